package rerun

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/github"
	"github.com/gpurerun/gpu-rerun/internal/policy"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
	"github.com/gpurerun/gpu-rerun/internal/verdict/fromlog"
)

// A log can arrive a moment after its job has ended.
var logWaits = []time.Duration{500 * time.Millisecond, time.Second, 2 * time.Second}

// Reader fetches a run's attempts and judges their failed jobs. A green job's
// log is never read: that would take a call for every job of the run.
type Reader struct {
	Client                       *github.Client
	RerunPatterns, NeverPatterns []*regexp.Regexp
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
		reading.Obstacle = nil
		judged := r.judgeAttempt(ctx, attempt, jobs, standing, &reading)
		if reading.Attempts = append(reading.Attempts, judged); judged.Ran {
			standing = judged.Failed
		}
	}
	return reading, ctx.Err()
}

func (reading *Reading) warn(err error) {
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
	// GitHub may file our own check among the run's jobs.
	ours := func(job github.Job) bool {
		return job.Conclusion == github.Neutral && strings.HasPrefix(job.Name, verdict.Tool)
	}
	return attempt, slices.DeleteFunc(jobs, ours), err
}

// judgeAttempt reads the failed jobs that ran in this attempt. Those carried over keep the judgement that they had in standing.
func (r Reader) judgeAttempt(ctx context.Context, run github.Run, jobs []github.Job, standing []policy.Job, reading *Reading) policy.Attempt {
	attempt := policy.Attempt{Number: run.Attempt, Ran: len(jobs) > 0}
	if !attempt.Ran {
		return attempt
	}
	carried := carriedOver(run, jobs)
	attempt.Duration, attempt.Ended = span(run, slices.DeleteFunc(slices.Clone(jobs), carried))

	failed := slices.DeleteFunc(slices.Clone(jobs), func(job github.Job) bool { return !job.Conclusion.Failed() })
	results := make([]jobReading, len(failed))
	var readers sync.WaitGroup // the client bounds how many requests are open
	for i, job := range failed {
		if original := slices.IndexFunc(standing, func(old policy.Job) bool { return old.Name == job.Name }); original >= 0 && carried(job) {
			results[i].job = standing[original]
			results[i].job.ID, results[i].job.Carried = job.ID, true
			continue
		}
		readers.Go(func() { results[i] = r.judgeJob(ctx, verdict.Attempt{Run: run.ID, Number: run.Attempt}, job) })
	}
	readers.Wait()
	for _, result := range results {
		attempt.Failed = append(attempt.Failed, result.job)
		reading.warn(result.annotationsErr)
		reading.Obstacle = cmp.Or(reading.Obstacle, result.obstacle())
	}

	// GitHub has at times left carried jobs out of the list. They still stand failed.
	for _, old := range standing {
		if run.Conclusion != github.Success && !slices.ContainsFunc(jobs, func(job github.Job) bool { return job.Name == old.Name }) {
			old.Carried = true
			attempt.Failed = append(attempt.Failed, old)
		}
	}
	return attempt
}

// carriedOver tells the clones of jobs that were not rerun: they keep their old times.
func carriedOver(run github.Run, jobs []github.Job) func(github.Job) bool {
	older := func(job github.Job) bool {
		return job.Attempt != 0 && job.Attempt < run.Attempt || !job.Started.IsZero() && job.Started.Before(run.Started)
	}
	// Every attempt runs something. If no job seems to have, the times cannot be trusted.
	if run.Attempt == 1 || !slices.ContainsFunc(jobs, func(job github.Job) bool { return !older(job) && job.Conclusion != github.Skipped }) {
		return func(github.Job) bool { return false }
	}
	return older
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
	annotations, err := r.Client.Annotations(ctx, job.ID)
	if github.KindOf(err) != github.NotFound {
		result.annotationsErr = err
	}
	ending := endingOf(job.Conclusion, annotations)

	var logged verdict.Job
	if !ending.deliberate() {
		// Jobs that were cut short often have no log at all. A timed-out job's is worth waiting for.
		patient := !r.Settled && (ending == nil || ending.cause == cause.Timeout)
		logged, result.logErr = r.readLog(ctx, attempt, job.ID, patient)
	}
	kind := github.KindOf(result.logErr)
	if result.logErr != nil {
		logged = verdict.Job{Verdict: unreadLog(result.logErr)}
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

func (r Reader) readLog(ctx context.Context, attempt verdict.Attempt, job int64, patient bool) (verdict.Job, error) {
	options := fromlog.Options{Attempt: attempt, RerunPatterns: r.RerunPatterns, NeverPatterns: r.NeverPatterns}
	for try := 0; ; try++ {
		var judged verdict.Job
		var judgeErr error
		err := r.Client.Log(ctx, job, func(log io.Reader) { judged, judgeErr = fromlog.Judge(log, options) })
		if github.KindOf(err) != github.NotFound || !patient || try == len(logWaits) {
			return judged, cmp.Or(err, judgeErr)
		}
		if err := github.Sleep(ctx, r.Client.Clock, logWaits[try]); err != nil {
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
