package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/child"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/pool/backend"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

const (
	// The pause between looks grows with the job's age, since a controller serves a whole site.
	shortestPause, longestPause = 500 * time.Millisecond, 10 * time.Second
	// leastPatience gives the scheduler time to look at a job, however short timeout is.
	leastPatience = 5 * time.Second
	// mostMisses is how often in a row the controller must deny the job. One that is starting up may do so wrongly.
	mostMisses = 3
)

// follower follows one job from its submission to its end.
type follower struct {
	client
	log      io.Writer
	patience backend.Patience
	warn     func(string)

	job     job
	details description
	outputs []*output
	// hasRun is set once the job has been given nodes, and waited counts its time in the queue.
	hasRun bool
	waited time.Duration
	// limit is a shared limit that the job alone exceeds. checked is the reason for which that was last looked up.
	limit, checked string
	// silence is why the last look failed, and misses how often in a row the job was not known.
	silence error
	misses  int
}

// follow returns when the job has ended, can never start, has waited long enough, or ctx ends.
func (f *follower) follow(ctx context.Context) error {
	var pace backend.Pace
	began, lookedAt := time.Now(), time.Now()
	for {
		before := f.job
		if err := f.look(ctx); err != nil {
			return err
		}
		if before.state.waits() {
			f.waited += time.Since(lookedAt)
		}
		lookedAt = time.Now()
		if f.job.restarts > before.restarts {
			f.patience.Progress(fmt.Sprintf("Slurm has requeued job %s.", f.job.id))
		}
		// A file of an earlier job's stands until this one opens it, so the first look leaves it alone.
		if f.hasRun && (!before.state.waits() || f.job.state.hasEnded()) {
			f.copyOutput(ctx)
		}
		pause := min(max(time.Since(began)/20, shortestPause), longestPause)
		switch left := f.patience.Limit - f.waited; {
		case f.job.state.hasEnded(), ctx.Err() != nil:
			return nil //nolint:nilerr // the caller cancels the job and reports the signal
		case !f.job.state.waits():
			if before.state.waits() {
				f.patience.Progress(fmt.Sprintf("Job %s has started on %s.", f.job.id, f.job.nodes))
				pause = shortestPause
			}
		case (f.wait(false).cause == cause.Unsatisfiable || left <= 0) && (!f.job.isUnseen() || f.waited > leastPatience):
			return nil
		default:
			f.patience.Tell(&pace, f.waited, f.status())
			pause = min(pause, max(left, shortestPause))
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

// look fails only if the job cannot be followed. A controller that does not answer is no sign of the job's end.
func (f *follower) look(ctx context.Context) error {
	j, err := f.client.job(ctx, f.job.id)
	if f.misses++; !errors.Is(err, errForgotten) {
		f.misses = 0
	}
	switch {
	case ctx.Err() != nil:
		return nil //nolint:nilerr // a look that was cut short says nothing of the job
	case errors.Is(err, errManyParts):
		return fmt.Errorf("job %s cannot be followed, since %w; %s", f.job.id, err, insteadOfAnArray)
	case f.misses >= mostMisses:
		return f.lookInAccounts(ctx)
	case err != nil:
		if f.silence == nil && f.misses == 0 {
			f.warn(fmt.Sprintf("Job %s is still followed, although %v", f.job.id, err))
		}
		f.silence = err
		return nil
	}
	changed := j.state != f.job.state || f.details.account == "" && f.details.outputs == nil
	j.id = f.job.id
	f.job, f.silence, f.hasRun = j, nil, f.hasRun || j.nodes != "" || j.restarts > 0
	if changed {
		if details, err := f.describe(ctx, j); err == nil {
			f.details = details
		}
	}
	if j.state.waits() && j.reason != f.checked && sharedLimit.MatchString(j.reason) {
		f.limit, f.checked = f.limitBelow(ctx, j, f.details.account), j.reason
	}
	return nil
}

func (f *follower) lookInAccounts(ctx context.Context) error {
	ended, code, err := f.account(ctx, f.job)
	if err != nil {
		return fmt.Errorf("how job %s ended is not known, since %w (%w); ask for a longer MinJobAge, or for accounting", f.job.id, errForgotten, err)
	}
	if ended.state.hasEnded() {
		f.job, f.details.exitCode, f.hasRun, f.silence = ended, code, f.hasRun || ended.nodes != "", nil
	}
	return nil
}

func (f *follower) copyOutput(ctx context.Context) {
	for _, path := range f.details.outputs {
		if !slices.ContainsFunc(f.outputs, func(o *output) bool { return o.path == path }) {
			f.outputs = append(f.outputs, &output{path: path})
		}
	}
	for _, o := range f.outputs {
		o.copyTo(ctx, f.log, f.client)
	}
}

func (f *follower) wait(anyDown bool) meaning {
	m := waitOf(f.job, anyDown)
	switch {
	case f.silence != nil:
		return meaning{cause.Infrastructure, cause.ControllerLost, "was not seen to start, and " + f.silence.Error()}
	case f.limit != "":
		return meaning{cause.Unsatisfiable, cause.OverLimit, "by itself asks for more than the limit of " + f.limit + " that it shares with other jobs"}
	case m.cause == cause.Saturation && f.job.need() == nil && !f.details.namesGPUs:
		return meaning{cause.Other, cause.NotGPUWork, m.why + ", but asks for no GPU"}
	}
	return m
}

func (f *follower) status() string {
	if f.job.isUnseen() && f.silence == nil && f.job.restarts == 0 {
		return fmt.Sprintf("Slurm has yet to look at job %s.", f.job.id)
	}
	return fmt.Sprintf("Job %s %s. Reason: %s. Expected start: %s.", f.job.id, f.wait(false).why, f.job.reason, cmp.Or(f.job.start, "not known yet"))
}

// conclude gives the verdict, and the exit code of a job that ran. Only COMPLETED gives 0.
func (f *follower) conclude(inventory *pool.Inventory) (v verdict.Verdict, started bool, exitCode int) {
	j := f.job
	anyDown := inventory == nil || slices.ContainsFunc(inventory.Rows, func(row pool.Row) bool { return !row.Schedulable })
	switch {
	case j.state.waits(), j.state == failed && !f.hasRun && f.wait(anyDown).cause == cause.Unsatisfiable:
		return f.wait(anyDown).about(j), false, 0
	case j.state == pastDue && !f.hasRun:
		return endings[pastDue].about(j), false, 0
	case !j.state.hasEnded():
		return meaning{cause.Other, cause.NoEvidence, "was running when this step was stopped"}.about(j), true, child.ExitStopped
	case j.state == pastDue:
		j.state = timedOut
	case j.state == completed:
		return endings[completed].about(j), true, 0
	}
	v, exitCode = endings[j.state].about(j), 1
	if j.state == failed || j.state == outOfMemory {
		exitCode = cmp.Or(f.details.exitCode, 1)
		if j.restarts > 0 {
			v.RuledOut = []cause.Cause{cause.Infrastructure} // the log tells of the earlier tries too
		}
	}
	return v, f.hasRun, exitCode
}
