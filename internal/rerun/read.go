package rerun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/github"
	"github.com/gpurerun/gpu-rerun/internal/joblog"
	"github.com/gpurerun/gpu-rerun/internal/policy"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// A log, or a job's conclusion, can arrive a moment after the job has ended.
var (
	briefWaits = []time.Duration{500 * time.Millisecond, time.Second, 2 * time.Second}
	// longWaits are for the log of a job that has justEnded.
	longWaits = slices.Concat(briefWaits, []time.Duration{4 * time.Second, 4 * time.Second})
)

const justEnded = 2 * time.Minute

// Reader fetches a run's attempts and judges their failed jobs. A green job's
// log is never read: that would take a call for every job of the run.
type Reader struct {
	Client                       *github.Client
	RerunPatterns, NeverPatterns []*regexp.Regexp
	Pool                         *GivenPool
	// Settled is set for runs that ended long ago, whose missing logs will not come.
	Settled bool
}

// Reading is what a Reader found.
type Reading struct {
	// Attempts are the first to the one that was asked for.
	Attempts []policy.Attempt
	// Warnings name what could not be read.
	Warnings []string
	// Obstacle is a fault that kept a job of the last attempt from being judged, and that the user can mend.
	Obstacle error
}

// Read judges every attempt up to run's. It fails only if the jobs of that one cannot be listed.
func (r Reader) Read(ctx context.Context, run github.Run) (Reading, error) {
	var reading Reading
	// Attempts go in order, since each may carry jobs over from the one before.
	var standing []policy.Job
	for number := 1; number <= run.Attempt; number++ {
		attempt, jobs, err := r.list(ctx, run, number)
		if err != nil && number == run.Attempt {
			return reading, err
		}
		if err != nil {
			reading.warn(err)
			reading.Attempts = append(reading.Attempts, policy.Attempt{Number: number, Unreadable: true})
			continue
		}
		if i := slices.IndexFunc(jobs, unfinished); i >= 0 {
			reading.warn(fmt.Errorf("job %q has no conclusion, though attempt %d has ended, and is left out", jobs[i].Name, number))
		}
		reading.Obstacle = nil
		judged := r.judgeAttempt(ctx, attempt, jobs, standing, &reading)
		if reading.Attempts = append(reading.Attempts, judged); judged.Ran {
			standing = judged.Failed
		}
	}
	return reading, ctx.Err()
}

func (reading *Reading) warn(err error) {
	if errors.Is(err, context.Canceled) {
		err = errors.New("stopped by a signal before all was read or posted")
	}
	if err != nil && !slices.Contains(reading.Warnings, err.Error()) {
		reading.Warnings = append(reading.Warnings, err.Error())
	}
}

func (r Reader) list(ctx context.Context, run github.Run, number int) (attempt github.Run, jobs []github.Job, err error) {
	if attempt = run; number != run.Attempt {
		if attempt, err = r.Client.Attempt(ctx, run.ID, number); err != nil {
			return attempt, nil, err
		}
	}
	jobs, err = r.Client.Jobs(ctx, attempt)
	// A job that the list still shows as running could be the real failure.
	for _, wait := range briefWaits {
		if r.Settled || number != run.Attempt || !slices.ContainsFunc(jobs, unfinished) || github.Sleep(ctx, r.Client.Clock, wait) != nil {
			break
		}
		jobs, err = r.Client.Jobs(ctx, attempt)
	}
	// GitHub may file our own check among the run's jobs.
	ours := func(job github.Job) bool {
		return job.Conclusion == github.Neutral && strings.HasPrefix(job.Name, verdict.Tool)
	}
	return attempt, slices.DeleteFunc(jobs, ours), err
}

func unfinished(job github.Job) bool { return job.Conclusion == "" }

// judgeAttempt reads the failed jobs that ran in this attempt, and adds those of standing that were not rerun.
func (r Reader) judgeAttempt(ctx context.Context, run github.Run, jobs []github.Job, standing []policy.Job, reading *Reading) policy.Attempt {
	attempt := policy.Attempt{Number: run.Attempt, Ran: len(jobs) > 0}
	if !attempt.Ran {
		return attempt
	}
	carried := carriedOver(run, jobs)
	attempt.Duration, attempt.Ended = span(run, slices.DeleteFunc(slices.Clone(jobs), carried))

	var clones, fresh []github.Job
	for _, job := range where(jobs, func(job github.Job) bool { return job.Conclusion.Failed() }) {
		if carried(job) && slices.ContainsFunc(standing, func(old policy.Job) bool { return isCloneOf(job, old) }) {
			clones = append(clones, job)
		} else {
			fresh = append(fresh, job)
		}
	}
	results := make([]jobReading, len(fresh))
	var readers sync.WaitGroup // the client bounds how many requests are open
	for i, job := range fresh {
		readers.Go(func() { results[i] = r.judgeJob(ctx, verdict.Attempt{Run: run.ID, Number: run.Attempt}, job) })
	}
	readers.Wait()
	for _, result := range results {
		attempt.Failed = append(attempt.Failed, result.job)
		reading.warn(result.annotationsErr)
		reading.Obstacle = cmp.Or(reading.Obstacle, result.obstacle())
	}
	if run.Conclusion != github.Success {
		attempt.Failed = append(attempt.Failed, carry(standing, jobs, clones)...)
	}
	return attempt
}

// span goes by the jobs for the end, as a run's updated_at also moves for other reasons.
func span(run github.Run, jobs []github.Job) (length time.Duration, end time.Time) {
	start := run.Started
	for _, job := range jobs {
		if job.Conclusion == github.Skipped {
			continue
		}
		if !job.Started.IsZero() && (start.IsZero() || job.Started.Before(start)) {
			start = job.Started
		}
		if job.Completed.After(end) {
			end = job.Completed
		}
	}
	if end = cmp.Or(end, run.Updated); end.IsZero() || cmp.Or(start, run.Created).IsZero() {
		return 0, end
	}
	return max(end.Sub(cmp.Or(start, run.Created)), 0), end
}

type jobReading struct {
	job                    policy.Job
	annotationsErr, logErr error
}

func (j jobReading) obstacle() error {
	if j.job.Stop == policy.ByUnknown && j.annotationsErr != nil {
		return j.annotationsErr
	}
	if kind := github.KindOf(j.logErr); kind == github.NoPermission || kind == github.BadToken || kind == github.RateLimited {
		return j.logErr
	}
	return nil
}

func (r Reader) judgeJob(ctx context.Context, attempt verdict.Attempt, job github.Job) jobReading {
	result := jobReading{job: policy.Job{ID: job.ID, Name: job.Name, URL: job.URL, Started: job.Started, Completed: job.Completed}}
	result.job.Interrupted = job.Conclusion != github.Failure
	annotations, err := r.Client.Annotations(ctx, job.ID)
	if github.KindOf(err) != github.NotFound {
		result.annotationsErr = err
	}
	ending := endingOf(job.Conclusion, annotations)

	var logged verdict.Job
	if !ending.deliberate() {
		logged, result.logErr = r.readLog(ctx, attempt, job, r.logWaits(job, ending))
	}
	kind := github.KindOf(result.logErr)
	if result.logErr != nil {
		logged = verdict.Job{Verdict: unreadLog(result.logErr)}
	}
	if banned, found := r.neverAnnotated(annotations); found && logged.Verdict.Reason != cause.NeverPattern {
		logged.Verdict = banned
	}
	result.job.Records = logged.Records
	result.job.LogUnread = result.logErr != nil && (kind != github.NotFound || ending == nil)
	result.job.Verdict, result.job.Stop = ending.weigh(logged.Verdict)

	// A log that exists and was not read might have overruled the annotation.
	if result.logErr != nil && kind != github.NotFound && kind != github.Expired {
		if result.job.Verdict = logged.Verdict; result.job.Stop == policy.ByFailFast {
			result.job.Stop = policy.NotStopped
		}
	}
	return result
}

// logWaits are the pauses between looks at a log that is not there.
func (r Reader) logWaits(job github.Job, ending *ending) []time.Duration {
	switch {
	// Jobs that were cut short often have no log at all. A timed-out job's is worth waiting for.
	case r.Settled, ending != nil && ending.cause != cause.Timeout:
		return nil
	case r.Client.Clock.Now().Sub(job.Completed) < justEnded:
		return longWaits
	default:
		return briefWaits
	}
}

func (r Reader) readLog(ctx context.Context, attempt verdict.Attempt, job github.Job, waits []time.Duration) (verdict.Job, error) {
	options := joblog.Options{Attempt: attempt, RerunPatterns: r.RerunPatterns, NeverPatterns: r.NeverPatterns}
	for _, step := range job.Steps {
		options.Steps = append(options.Steps, joblog.ListedStep{Name: step.Name, Started: step.Started, Completed: step.Completed, Failed: step.Conclusion.Failed()})
	}
	options.Pool = func(jobPod string) *verdict.Verdict {
		// The cluster has moved on since the job ran, so only a pod that the log names is looked for in it.
		if jobPod == "" {
			return nil
		}
		return r.Pool.jobPod(ctx, jobPod)
	}
	for try := 0; ; try++ {
		var judged verdict.Job
		var judgeErr error
		err := r.Client.Log(ctx, job.ID, func(log io.Reader) { judged, judgeErr = joblog.Judge(log, options) })
		if github.KindOf(err) != github.NotFound || try == len(waits) {
			return judged, cmp.Or(err, judgeErr)
		}
		if err := github.Sleep(ctx, r.Client.Clock, waits[try]); err != nil {
			return judged, err
		}
	}
}

func unreadLog(err error) verdict.Verdict {
	message := fmt.Sprintf("The job's log is unreadable (%v).", err)
	switch github.KindOf(err) {
	case github.NotFound:
		message = "GitHub has no log for this job."
	case github.Expired:
		message = "The job's log has expired."
	default:
	}
	return verdict.Verdict{Cause: cause.Unknown, Reason: cause.Unreadable, Message: message, Source: verdict.FromLog}
}
