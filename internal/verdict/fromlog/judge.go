// Package fromlog judges a job by its log, and weighs that against the job's records.
//
// One pass gathers findings (messages that the catalogue knows), placements
// (which clear them) and failures. The verdict is drawn at the end, when it is
// known which steps and tests failed.
package fromlog

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/verdict/fromlog/joblog"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// Declaration opens the line by which any test declares saturation. Its own words for why follow.
const Declaration = "gpu-rerun-saturated: "

// Options is what is known of the job apart from its log.
type Options struct {
	// Attempt selects the records that count. Its zero value accepts all.
	Attempt verdict.Attempt
	// Namespaces are the job's own. With none, they are inferred from its commands.
	Namespaces                   []string
	RerunPatterns, NeverPatterns []*regexp.Regexp
	// Cluster is a verdict from a snapshot. It is weighed like a record, and in place of one.
	Cluster *verdict.Verdict
	// RerunOn lets JudgeFile name the job that stands in the way, when several failed.
	RerunOn []cause.Cause
}

// Judge reads one job's plain-text log. An empty or binary log is unknown; one that cannot be read to its end is an error.
func Judge(log io.Reader, options Options) (verdict.Job, error) {
	return judge(joblog.Read, log, options)
}

// JudgeFile is Judge for a file that may be gzipped, or hold a whole run: its
// zip, or the output of `gh run view --log`. Of a run, only the failed jobs
// count, and the verdict is that of the one that a rerun would help least.
func JudgeFile(file io.Reader, options Options) (verdict.Job, error) {
	return judge(joblog.ReadFile, file, options)
}

func judge(read func(io.Reader, joblog.Handler) error, log io.Reader, options Options) (verdict.Job, error) {
	switch r, err := gather(read, log, options); {
	case errors.Is(err, joblog.ErrEmpty) || errors.Is(err, joblog.ErrBinary):
		return verdict.Job{Verdict: unreadable(err, options.Cluster)}, nil
	case err != nil:
		return verdict.Job{}, err
	default:
		return r.conclude(), nil
	}
}

func gather(read func(io.Reader, joblog.Handler) error, log io.Reader, options Options) (*run, error) {
	r := &run{options: options, vocabulary: newVocabulary(options)}
	r.job = newJob(options, r.vocabulary)
	relay := newRelay(r)
	defer relay.close()
	return r, read(log, relay)
}

func unreadable(why error, cluster *verdict.Verdict) verdict.Verdict {
	message := fmt.Sprintf("The log cannot be read: %v.", why)
	if speaks(cluster) {
		shown := *cluster
		shown.Notes = append(slices.Clip(shown.Notes), message)
		return shown
	}
	return verdict.Verdict{Cause: cause.Unknown, Reason: cause.Unreadable, Message: message, Source: verdict.FromLog}
}

// run passes a file's lines to its current job, and keeps the verdict that decides.
type run struct {
	*job
	options    Options
	vocabulary *vocabulary
	name       string

	jobs, failed int
	// shown is the clearest sign of failure in any job. Jobs with a fainter one are taken to have passed.
	shown        sign
	deciding     verdict.Job
	decidingName string
	notes        []string
}

// openJob closes the job so far, and opens the next.
func (r *run) openJob(name string) {
	if r.name != "" {
		r.closeJob()
	}
	r.name, r.job = name, newJob(r.options, r.vocabulary)
}

func (r *run) closeJob() {
	const maxNamedJobs = 8
	judged := r.verdict()
	r.jobs++
	if r.jobs == 1 {
		r.deciding = judged
	}
	switch shown := r.showsFailure(); {
	case shown == passed || shown < r.shown:
		return
	case shown > r.shown:
		r.shown, r.failed, r.notes = shown, 0, nil
	}
	if r.failed++; r.failed == 1 || r.obstacle(judged.Verdict.Cause) > r.obstacle(r.deciding.Verdict.Cause) {
		r.deciding, r.decidingName = judged, r.name
	}
	if r.failed <= maxNamedJobs {
		r.notes = append(r.notes, fmt.Sprintf("Job %q: %s (%s).", r.name, judged.Verdict.Cause, judged.Verdict.Reason))
	}
}

// obstacle is higher for a cause that stands more in the way of a rerun.
func (r *run) obstacle(c cause.Cause) int {
	if slices.Contains(r.options.RerunOn, c) {
		return -1
	}
	return slices.Index([]cause.Cause{cause.Saturation, cause.Infrastructure, cause.GPUMemory, cause.Unknown, cause.Timeout, cause.Unsatisfiable, cause.Other}, c)
}

func (r *run) conclude() verdict.Job {
	r.closeJob()
	switch decided := &r.deciding.Verdict; {
	case r.jobs == 1:
	case r.failed == 0:
		*decided = verdict.Verdict{Cause: cause.Other, Reason: cause.NoEvidence, Source: verdict.FromLog,
			Message: fmt.Sprintf("None of the %d jobs in this log failed.", r.jobs)}
	default:
		summary := fmt.Sprintf("%d of %d jobs failed, and all that failed must qualify. The verdict and its line numbers are those of job %q.", r.failed, r.jobs, r.decidingName)
		decided.Notes = slices.Concat([]string{summary}, r.notes, decided.Notes)
	}
	return r.deciding
}
