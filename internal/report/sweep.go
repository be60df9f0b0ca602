package report

import (
	"fmt"
	"strconv"

	"github.com/gpurerun/gpu-rerun/internal/policy"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/rerun"
)

// SweepSummary is a sweep in one sentence.
func SweepSummary(swept rerun.Swept, dryRun bool) string {
	counts := map[policy.Action]int{}
	for _, o := range swept.Outcomes {
		counts[o.Decision.Action]++
	}
	var unread string
	if swept.Unread > 0 {
		unread = fmt.Sprintf(" %s could not be looked at.", pool.Count(swept.Unread, "run"))
	}
	switch {
	case len(swept.Outcomes) == 0 && swept.Err != nil:
		return "The sweep could not read the runs."
	case len(swept.Outcomes) == 0 && swept.Unread > 0:
		return "The sweep decided nothing." + unread
	case len(swept.Outcomes) == 0:
		return "The sweep found no failed run to decide on."
	}
	rerunWord := "rerun"
	if dryRun {
		rerunWord = "to rerun (this is a dry run)"
	}
	return fmt.Sprintf("The sweep looked at %s: %d %s, %d not rerun, %d skipped.%s",
		pool.Count(len(swept.Outcomes), "run"), counts[policy.Rerun], rerunWord, counts[policy.Fail], counts[policy.Skip], unread)
}

// Sweep is the report of a sweep.
func Sweep(swept rerun.Swept, dryRun bool) *Doc {
	table := Table{Noun: "run", Columns: []Column{
		{Title: "Run"}, {Title: "Branch", Optional: true}, {Title: "Attempt", Numeric: true}, {Title: "Cause"}, {Title: "Decision"}, {Title: "Why", Optional: true},
	}}
	var decided []rerun.Outcome
	for _, action := range []policy.Action{policy.Rerun, policy.Fail, policy.Skip} {
		for _, o := range swept.Outcomes {
			if o.Decision.Action != action {
				continue
			}
			table.Rows = append(table.Rows, []Line{
				{Link(strconv.FormatInt(o.Run.ID, 10), o.Run.URL)}, Text(o.Run.Branch), Text(strconv.Itoa(o.Run.Attempt)), {Code(string(CauseOf(o)))},
				{Code(string(action)), Plainf(" (%s)", o.Decision.Reason)}, Text(o.Decision.Message),
			})
			if action != policy.Skip {
				decided = append(decided, o)
			}
		}
	}
	d := &Doc{}
	d.Headline(Neutral, SweepSummary(swept, dryRun))
	d.Table(table)
	d.givenCluster(swept.PoolNow)
	d.Notes(swept.Warnings)
	for _, o := range decided {
		o.PoolNow = nil // it stands above
		d.Details(fmt.Sprintf("Run %d", o.Run.ID), func(d *Doc) { d.Append(Rerun(o)) })
	}
	return d
}
