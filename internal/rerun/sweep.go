package rerun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/github"
	"github.com/gpurerun/gpu-rerun/internal/policy"
)

const (
	// defaultSweepPeriod is how far back a sweep looks unless told.
	defaultSweepPeriod = 24 * time.Hour
	// longestRun is how long before its failure a run may have been created, as when a fork
	// waits over a weekend for approval. GitHub lists runs only by their creation.
	longestRun = 3 * 24 * time.Hour
)

// Sweep says which runs to look at.
type Sweep struct {
	Workflows []string
	// Since is the earliest end of a run, or nil for the default.
	Since     *time.Time
	MaxReruns int
}

// Swept is what became of the runs of a sweep.
type Swept struct {
	// Outcomes are in the order in which the runs began, so that the longest wait is served first.
	Outcomes []Outcome
	// Unread counts the runs that were left for a later sweep because of a fault or the rate limit.
	Unread   int
	Warnings []string
	// PoolNow is set if a pool was given and a job failed.
	PoolNow *PoolNow
	// Err joins what went wrong. The other runs were still handled, where that made sense.
	Err error
}

// Sweep decides on recent failed runs. It never waits for one: what is not due is left for the next sweep.
func (c *Controller) Sweep(ctx context.Context, sweep Sweep) Swept {
	var swept Swept
	// A run must stay in view until its delay has passed.
	since := *cmp.Or(sweep.Since, new(c.Client.Clock.Now().Add(-defaultSweepPeriod-c.Rules.Delay)))
	all, err := ListRuns(ctx, c.Client, sweep.Workflows, since.Add(-longestRun))
	swept.Err = err
	due := slices.DeleteFunc(slices.Clone(all), func(run github.Run) bool {
		greenAfterRerun := run.Conclusion == github.Success && run.Attempt > 1 && c.Check
		old := run.Created.Before(since) && run.Updated.Before(since)
		return old || !run.Completed || !slices.Contains(c.Rules.Events, run.Event) || !run.Conclusion.Failed() && !greenAfterRerun
	})
	reruns := 0
	for i, run := range due {
		if c.Client.Quota().Low() {
			swept.Unread += len(due) - i
			swept.Warnings = append(swept.Warnings, "the sweep stopped early, to leave the rest of the hourly rate limit to the repository's other jobs")
			break
		}
		outcome, err := c.sweepRun(ctx, run, all, reruns >= sweep.MaxReruns)
		if err != nil {
			swept.Unread++
		} else if outcome.Decision.Reason != policy.Passed {
			swept.Outcomes = append(swept.Outcomes, outcome)
		}
		swept.PoolNow = cmp.Or(swept.PoolNow, outcome.PoolNow)
		if outcome.Decision.Action == policy.Rerun {
			reruns++
		}
		err = cmp.Or(err, outcome.Err)
		swept.Err = errors.Join(swept.Err, err)
		// These would meet every other run too.
		if kind := github.KindOf(err); ctx.Err() != nil || kind == github.BadToken || kind == github.RateLimited || outcome.Decision.Reason == policy.NoPermission {
			swept.Unread += len(due) - i - 1
			break
		}
	}
	return swept
}

// ListRuns lists the runs of some workflows, the oldest first. A workflow that cannot be listed does not stop the others.
func ListRuns(ctx context.Context, client *github.Client, workflows []string, since time.Time) ([]github.Run, error) {
	var all []github.Run
	var problems error
	for _, workflow := range workflows {
		runs, err := runsOf(ctx, client, workflow, since)
		all, problems = append(all, runs...), errors.Join(problems, err)
	}
	slices.SortFunc(all, github.CompareAge)
	return slices.CompactFunc(all, func(a, b github.Run) bool { return a.ID == b.ID }), problems
}

// runsOf takes a workflow's file or id, or else its name, which is what workflow_run knows it by.
func runsOf(ctx context.Context, client *github.Client, workflow string, since time.Time) ([]github.Run, error) {
	runs, err := client.RunsSince(ctx, strings.TrimPrefix(strings.TrimPrefix(workflow, "./"), ".github/workflows/"), since)
	if github.KindOf(err) != github.NotFound {
		return runs, err
	}
	ids, listErr := client.WorkflowsNamed(ctx, workflow)
	if len(ids) == 0 && (listErr == nil || github.KindOf(listErr) == github.NotFound) {
		return nil, fmt.Errorf("%w. Name each workflow by its file, such as e2e.yml, or by its exact name", err)
	}
	for _, id := range ids {
		more, err := client.RunsSince(ctx, id, since)
		runs, listErr = append(runs, more...), cmp.Or(listErr, err)
	}
	return runs, listErr
}

func (c *Controller) sweepRun(ctx context.Context, run github.Run, all []github.Run, capReached bool) (Outcome, error) {
	facts := FactsOf(run, c.Client.Clock.Now())
	if decision, pass := c.passOver(ctx, run, facts, all); pass {
		return Outcome{Run: run, Rules: c.Rules, DryRun: c.DryRun, Decision: decision}, nil
	}
	outcome, err := c.judge(ctx, run, &facts)
	if err != nil {
		return outcome, err
	}
	facts.CapReached = capReached
	if outcome.Decision.Reason == policy.GuardUnreadable {
		for _, job := range c.Rules.Having(policy.Qualifying, outcome.Failed()) {
			facts.Room = max(facts.Room, c.Pool.room(ctx, job.Verdict))
		}
	}
	if err := c.act(ctx, &outcome, facts); err != nil {
		return outcome, err
	}
	c.explain(ctx, &outcome, true)
	return outcome, nil
}

// passOver spares the logs of a run that is stale or was settled before, since
// every sweep meets it again. What cannot be read here is left to the guards.
func (c *Controller) passOver(ctx context.Context, run github.Run, facts policy.Facts, all []github.Run) (policy.Decision, bool) {
	passed := policy.Decision{Action: policy.Skip, Reason: policy.Passed}
	facts.Guards = &policy.Guards{PullOpen: true, PullSHA: run.SHA}
	if newer := slices.IndexFunc(all, func(other github.Run) bool { return other.Supersedes(run) }); newer >= 0 && !policy.NeedsRecord(run.Event) {
		if facts.Guards.NewerRun = all[newer].ID; facts.Passed {
			return passed, true
		}
		return policy.Stale(facts)
	}
	if c.Check {
		keys, _ := c.Client.CheckKeys(ctx, run.SHA, checkName(run))
		rerunByUs := slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, fmt.Sprintf("%d/", run.ID)) })
		switch {
		case facts.Passed:
			// Only a check of ours that still says "rerun" needs bringing up to date.
			return passed, !rerunByUs || settled(keys, run)
		case settled(keys, run):
			return policy.Decision{Action: policy.Skip, Reason: policy.AlreadyExplained, Message: "An earlier check holds the decision on this attempt."}, true
		}
	}
	if policy.TestsPull(run.Event) {
		if pull, err := c.Client.PullOf(ctx, run); err == nil {
			facts.Guards.PullOpen, facts.Guards.PullSHA = pull.Open, pull.SHA
			return policy.Stale(facts)
		}
	}
	return policy.Decision{}, false
}

// Decision sums the sweep up: a rerun if any run was rerun, else a failure if any was let stand.
func (s Swept) Decision() policy.Decision {
	decision := policy.Decision{Action: policy.Skip, Reason: policy.NothingToRerun}
	if s.Unread > 0 || s.Err != nil {
		decision.Reason = policy.SweepIncomplete
	}
	rank := []policy.Action{policy.Skip, policy.Fail, policy.Rerun}
	for i, outcome := range s.Outcomes {
		if i == 0 || slices.Index(rank, outcome.Decision.Action) > slices.Index(rank, decision.Action) {
			decision.Action, decision.Reason = outcome.Decision.Action, outcome.Decision.Reason
		}
	}
	return decision
}
