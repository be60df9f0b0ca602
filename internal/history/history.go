// Package history replays past runs: why they failed, what reruns achieved, and
// what the rules would have done. It writes nothing to GitHub.
package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/github"
	"github.com/gpurerun/gpu-rerun/internal/policy"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/rerun"
)

const (
	// DefaultPeriod is how far back it looks unless told.
	DefaultPeriod = 30 * 24 * time.Hour
	mostNodes     = 10
	runsAtOnce    = 4
)

// Summary is a period's figures. Its JSON names are part of the interface.
type Summary struct {
	Workflows []string  `json:"workflows"`
	Since     time.Time `json:"since"`
	// Runs counts the finished runs. Unread of them needed a closer look and did not get it, so are in no other figure.
	Runs   int `json:"runs"`
	Unread int `json:"unread"`
	// FailedRuns had a failed job in some attempt. Runs that were only cancelled on purpose are not among them.
	FailedRuns int     `json:"failedRuns"`
	Causes     []Cause `json:"causes"`
	// Reruns counts the attempts that followed a failed one, whoever asked for them.
	Reruns Reruns `json:"reruns"`
	// SaturationSeconds is the runner time of the jobs that failed for saturation.
	SaturationSeconds int64 `json:"saturationSeconds"`
	// WouldRerun counts the failed attempts that the rules would have rerun, staleness aside.
	WouldRerun int    `json:"wouldRerun"`
	Nodes      []Node `json:"nodes"`
	// Warnings say what is missing from the figures.
	Warnings []string `json:"warnings,omitempty"`
}

// Cause sums up the failures of one cause.
type Cause struct {
	Cause cause.Cause `json:"cause"`
	// Jobs counts failed jobs, less bystanders and ignored ones, and Seconds their runner time.
	Jobs    int   `json:"jobs"`
	Seconds int64 `json:"seconds"`
	// Reruns are those of attempts that this cause decided.
	Reruns Reruns `json:"reruns"`
}

// Reruns counts reruns that have ended.
type Reruns struct {
	Made   int `json:"made"`
	Passed int `json:"passed"`
}

// Node is a node that records name in failures that a rerun can cure.
type Node struct {
	Name string `json:"name"`
	Jobs int    `json:"jobs"`
	// Nuisance counts those in which it had room for the first pod but not for the rest.
	Nuisance int `json:"nuisance"`
}

// Replay reads the runs of some workflows, the newest first. It stops early rather than spend the whole rate limit.
func Replay(ctx context.Context, reader rerun.Reader, rules policy.Rules, workflows []string, since time.Time) (Summary, error) {
	client := reader.Client
	reader.Settled = true
	client.Progress("listing the runs")
	listed, err := rerun.ListRuns(ctx, client, workflows, since)
	if err != nil {
		return Summary{}, err
	}
	runs := slices.DeleteFunc(listed.Runs, func(run github.Run) bool { return !run.Completed })
	t := tally{Summary: Summary{Workflows: workflows, Since: since, Runs: len(runs)}, rules: rules, causes: map[cause.Cause]Cause{}, nodes: map[string]Node{}}
	runs = slices.DeleteFunc(runs, func(run github.Run) bool { return run.Attempt == 1 && !run.Conclusion.Failed() })
	slices.Reverse(runs)
	if listed.Partial {
		t.warn(github.ErrReserve.Error() + "; use a shorter since, or a token with a higher limit")
	}

	client.KeepReserve()
	const progressLines = 20
	done, told := 0, 0
	for batch := range slices.Chunk(runs, runsAtOnce) {
		limited := t.read(ctx, reader, batch)
		if ctx.Err() != nil {
			return Summary{}, ctx.Err()
		}
		if done += len(batch); limited {
			t.Unread += len(runs) - done
			t.warn(fmt.Sprintf("stopped at runs from %s, to leave the rest of the hourly rate limit to the repository's jobs; use a shorter since, or a token with a higher limit",
				batch[0].Created.UTC().Format(time.DateOnly)))
			break
		}
		if done == len(runs) || done-told >= len(runs)/progressLines {
			told = done
			client.Progress(fmt.Sprintf("read %d of %d failed or rerun runs", done, len(runs)))
		}
	}
	return t.finish(), ctx.Err()
}

type tally struct {
	Summary
	rules  policy.Rules
	causes map[cause.Cause]Cause
	nodes  map[string]Node
	// attempts are all that were read.
	attempts []policy.Attempt
}

// read adds some runs, and reports whether the rate limit was in the way.
func (t *tally) read(ctx context.Context, reader rerun.Reader, runs []github.Run) (limited bool) {
	readings, errs := make([]rerun.Reading, len(runs)), make([]error, len(runs))
	var readers sync.WaitGroup
	for i, run := range runs {
		readers.Go(func() { readings[i], errs[i] = reader.Read(ctx, run) })
	}
	readers.Wait()
	for i, run := range runs {
		if err := cmp.Or(errs[i], readings[i].Obstacle); err != nil {
			t.Unread++
			if github.KindOf(err) == github.RateLimited && !github.Temporary(err) {
				limited = true
			} else {
				t.warn(err.Error())
			}
			continue
		}
		for _, warning := range readings[i].Warnings {
			t.warn(warning)
		}
		t.addRun(run, readings[i].Attempts)
	}
	return limited
}

func (t *tally) warn(text string) {
	const mostWarnings = 10
	if len(t.Warnings) < mostWarnings && !slices.Contains(t.Warnings, text) {
		t.Warnings = append(t.Warnings, text)
	}
}

func (t *tally) addRun(run github.Run, attempts []policy.Attempt) {
	t.attempts = append(t.attempts, attempts...)
	failedOnce := false
	for i, attempt := range attempts {
		counted := slices.DeleteFunc(slices.Clone(attempt.Failed), func(job policy.Job) bool {
			role := t.rules.Role(job)
			return role == policy.Bystander || role == policy.Ignored || job.Stop == policy.ByPerson || job.Stop == policy.ByConcurrency
		})
		decisive, failed := t.rules.Decisive(counted)
		if !failed {
			continue
		}
		failedOnce = true
		for _, job := range counted {
			t.addJob(job)
		}
		// The guards cannot be read as they were then, so they are taken as passed.
		facts := policy.Facts{Event: run.Event, Attempt: attempt.Number, Latest: attempt.Number, Attempts: attempts[:i+1]}
		if policy.Decide(t.rules, facts).Reason == policy.GuardUnreadable {
			t.WouldRerun++
		}
		if next := slices.IndexFunc(attempts[i+1:], func(a policy.Attempt) bool { return a.Ran }); next >= 0 {
			row := t.causes[decisive.Verdict.Cause]
			row.Reruns.Made++
			if len(attempts[i+1+next].Failed) == 0 {
				row.Reruns.Passed++
			}
			t.causes[decisive.Verdict.Cause] = row
		}
	}
	if failedOnce {
		t.FailedRuns++
	}
}

func (t *tally) addJob(job policy.Job) {
	if job.Carried {
		return
	}
	row := t.causes[job.Verdict.Cause]
	row.Jobs++
	row.Seconds += int64(job.Duration().Seconds())
	t.causes[job.Verdict.Cause] = row
	if job.Records.Inventory == nil || !job.Verdict.Cause.Rerunnable() {
		return
	}
	for name, nuisance := range involved(job.Records.Inventory.Rows) {
		node := t.nodes[name]
		if node.Name, node.Jobs = name, node.Jobs+1; nuisance {
			node.Nuisance++
		}
		t.nodes[name] = node
	}
}

// involved names the nodes that a failure turned on, and whether each was a nuisance. It takes the
// first of these that there are: where the job's pods were, where they were waiting to go, and what was full.
func involved(rows []pool.Row) map[string]bool {
	nodes := map[string]bool{}
	for _, applies := range []func(pool.Row) bool{
		func(row pool.Row) bool { return row.Own > 0 || row.Nuisance },
		func(row pool.Row) bool { return row.Fit == pool.FitsLater },
		func(row pool.Row) bool { return row.Allocatable > 0 && row.Free != nil && *row.Free == 0 },
	} {
		for _, row := range rows {
			if applies(row) {
				nodes[row.Name] = nodes[row.Name] || row.Nuisance
			}
		}
		if len(nodes) > 0 {
			break
		}
	}
	return nodes
}

func (t *tally) finish() Summary {
	for _, warning := range t.rules.UnmatchedGlobs(t.attempts) {
		t.warn(warning)
	}
	t.Causes = []Cause{}
	for _, name := range cause.All() {
		if row, seen := t.causes[name]; seen {
			row.Cause = name
			t.Causes = append(t.Causes, row)
			t.Reruns.Made += row.Reruns.Made
			t.Reruns.Passed += row.Reruns.Passed
		}
	}
	slices.SortStableFunc(t.Causes, func(a, b Cause) int { return cmp.Compare(b.Jobs, a.Jobs) })
	t.SaturationSeconds = t.causes[cause.Saturation].Seconds
	nodes := slices.SortedFunc(maps.Values(t.nodes), func(a, b Node) int { return cmp.Or(cmp.Compare(b.Jobs, a.Jobs), cmp.Compare(a.Name, b.Name)) })
	t.Nodes = append([]Node{}, nodes[:min(len(nodes), mostNodes)]...)
	return t.Summary
}
