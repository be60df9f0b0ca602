// Package fromlog judges a job by its log, and weighs that against the job's records.
package fromlog

import (
	"bufio"
	"io"
	"regexp"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/signature"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// Options is what is known of the job apart from its log.
type Options struct {
	Attempt                      verdict.Attempt
	Namespaces                   []string
	RerunPatterns, NeverPatterns []*regexp.Regexp
	Cluster                      *verdict.Verdict
	// RerunOn lets JudgeFile name the job that stands in the way, when several failed.
	RerunOn []cause.Cause
}

// Judge reads one job's plain-text log: the last record decides, or else the last known message.
func Judge(log io.Reader, options Options) (verdict.Job, error) {
	job := verdict.Job{Verdict: verdict.Verdict{Cause: cause.Other, Reason: cause.NoEvidence, Message: "The log shows no shortage of GPUs.", Source: verdict.FromLog}}
	lines := bufio.NewScanner(log)
	lines.Buffer(nil, 1<<20)
	for n := 1; lines.Scan(); n++ {
		line := lines.Text()
		if stamp, rest, _ := strings.Cut(line, " "); strings.HasSuffix(stamp, "Z") {
			line = rest
		}
		if verdict.IsRecord(line) {
			job.Records.Add(line, options.Attempt)
		} else if match, ok := signature.Classify(line); ok && (match.Accelerator || match.Cause != cause.Saturation) {
			job.Verdict.Cause, job.Verdict.Reason, job.Verdict.Message = match.Cause, match.Reason, match.Explanation
			job.Verdict.Evidence = []verdict.Evidence{{Text: line, Line: n, Signature: match.ID}}
		}
	}
	if recorded := job.Records.Verdict; recorded != nil && recorded.Cause != cause.Other && recorded.Cause != cause.Unknown {
		job.Verdict = *recorded
	}
	return job, lines.Err()
}

// JudgeFile is Judge for a file that a user brings.
func JudgeFile(file io.Reader, options Options) (verdict.Job, error) { return Judge(file, options) }
