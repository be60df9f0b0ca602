package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// Spent is what a run has used of its budget.
type Spent struct {
	Tries int
	Time  time.Duration
}

// Tries is what the attempt counts for: as many as its most persistent job made.
func (a Attempt) Tries() int {
	if !a.Ran && !a.Unreadable {
		return 0
	}
	tries := 1
	for _, job := range a.Failed {
		if !job.Carried {
			tries = max(tries, job.Records.InnerAttempts)
		}
	}
	return tries
}

// Sum adds up attempts. Where one was unreadable, the result is a lower bound.
func Sum(attempts []Attempt) Spent {
	var spent Spent
	for _, attempt := range attempts {
		spent.Tries += attempt.Tries()
		spent.Time += attempt.Duration
	}
	return spent
}

// overBudget expects the next attempt to cost as much as the last.
func (r Rules) overBudget(attempts []Attempt, toRerun []Job) (Decision, bool) {
	spent, last := Sum(attempts), attempts[len(attempts)-1]
	if spent.Tries+last.Tries() > r.MaxAttempts {
		if last.Tries() > 1 {
			return fail(MaxAttempts, fmt.Sprintf("The budget is spent: counting the job's own retries, %d tries were used, and %d more would pass max-attempts (%d).",
				spent.Tries, last.Tries(), r.MaxAttempts)), true
		}
		return fail(MaxAttempts, fmt.Sprintf("The budget is spent: this was attempt %d of %d (max-attempts).", spent.Tries, r.MaxAttempts)), true
	}
	if spent.Time+last.Duration > r.MaxTotalTime {
		return fail(MaxTotalTime, fmt.Sprintf("The time budget is spent: %s so far, and another %s would pass max-total-time (%s).",
			pool.Span(spent.Time), pool.Span(last.Duration), pool.Span(r.MaxTotalTime))), true
	}
	for _, attempt := range attempts {
		// In the last attempt, an unread log matters only if its job would run again.
		mayHideRecord := attempt.Failed
		if attempt.Number == last.Number {
			mayHideRecord = toRerun
		}
		damaged := slices.ContainsFunc(attempt.Failed, func(job Job) bool { return job.Records.BudgetUnreadable })
		unread := slices.ContainsFunc(mayHideRecord, func(job Job) bool { return job.LogUnread && r.Role(job) != Ignored })
		switch {
		case damaged:
			return fail(BudgetUnknown, fmt.Sprintf("The tries cannot be counted: the budget fields of a record in attempt %d are unreadable.", attempt.Number)), true
		case unread || attempt.Unreadable:
			return fail(BudgetUnknown, fmt.Sprintf("The tries cannot be counted: part of attempt %d could not be read.", attempt.Number)), true
		}
	}
	return Decision{}, false
}
