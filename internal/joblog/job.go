package joblog

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/joblog/facts"
	"github.com/gpurerun/gpu-rerun/internal/joblog/lines"
	"github.com/gpurerun/gpu-rerun/internal/joblog/testrun"
	"github.com/gpurerun/gpu-rerun/internal/signature"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// job reads the lines of one job.
type job struct {
	options Options
	sieve   *sieve
	facts   *facts.Reader
	steps   steps
	records records
	// banned is the first match of never-rerun-patterns.
	banned *verdict.Verdict
	// complete is set once the runner has begun to clean up after the whole job.
	complete bool

	// These follow the present step.
	tests     testrun.Session
	standings standings
	own       ownOutput

	// These are used anew for each line.
	hits  []signature.Hit
	heard facts.Line
}

func newJob(options Options, sieve *sieve) *job {
	j := &job{options: options, sieve: sieve, facts: facts.NewReader(options.Namespaces), steps: steps{listed: options.Steps}}
	j.Step("", "")
	return j
}

// Step opens a step, unless the header is a container hook's, which follows the step's own.
func (j *job) Step(title, stamp string) {
	if now := j.steps.current; now != nil && now.Title != "" && !now.printed && hookHeader().MatchString(title) {
		now.header = inHookHeader
		return
	}
	j.endStep()
	step := j.steps.open(title, stamp)
	j.tests, j.standings, j.own = testrun.Session{Failed: step.testFailed}, standings{}, ownOutput{}
}

var hookHeader = signature.Lazy(`^'\S+\.js'$`)

func (j *job) endStep() {
	if step := j.steps.current; step != nil {
		j.facts.EndStep()
		step.TestsPassed = j.tests.AnyPassed
		j.steps.close()
	}
}

// Echo reads a line of a step's header, or a command that an action shows.
func (j *job) Echo(text string) {
	if step := j.steps.current; step.header != inHookHeader || step.printed {
		step.echo(text)
		j.facts.Command(&step.Step, text)
	}
}

// Line reads a line of output.
func (j *job) Line(line *lines.Line) {
	step := j.steps.current
	step.saw(line)
	j.complete = j.complete || line.Text == "Cleaning up orphan processes"
	// Stack frames are a large part of real logs, and say nothing unless some work has waited.
	if isStackFrame(line) && len(j.options.NeverPatterns) == 0 && !j.facts.Waiting(&step.Step) {
		j.tests.Place(line)
		return
	}
	may := j.sift(line.Text)
	if j.own.holds(line, may&mayBeOwnOutput != 0) {
		if !line.Continued && verdict.IsRecord(line.Text) {
			j.addRecord(line)
		}
		return
	}
	if may&mayMatchNever != 0 && j.banned == nil {
		j.ban(line)
	}
	placed := j.tests.Place(line)
	stands := j.standingOf(line, placed)
	if stands == traced {
		command := strings.TrimLeft(line.Text, "+$ ")
		step.trace(command)
		j.facts.Command(&step.Step, command)
		return
	}
	heard := j.hear(line, placed, stands, may)
	if heard.Wait != nil && placed.Test != nil {
		placed.Test.Waited = true
	}
	switch {
	case heard.Dump:
		step.dumped(heard.Wait)
	case placed.Role != testrun.Output:
		placed.Keep(line.Number)
	case stands != quoted:
		step.said(line, heard)
	}
}

func (j *job) sift(text string) candidates {
	may := j.sieve.always
	j.hits = j.sieve.scanner.Scan(text, j.hits[:0])
	for _, hit := range j.hits {
		may |= j.sieve.of[hit.Literal]
	}
	return may
}

func (j *job) standingOf(line *lines.Line, placed testrun.Placed) standing {
	switch {
	case placed.Role == testrun.Frame || placed.Role == testrun.Wanted || placed.Text == "":
		return quoted
	case placed.Role != testrun.Output || line.Continued:
		return said
	}
	return j.standings.of(line)
}

func (j *job) hear(line *lines.Line, placed testrun.Placed, stands standing, may candidates) *facts.Line {
	heard := &j.heard
	*heard = facts.Line{
		Line: line, Body: placed.Text, Step: &j.steps.current.Step, Test: placed.Test,
		Quoted: stands != said, MayRemark: may&mayBeRemark != 0, Messages: heard.Messages[:0],
	}
	if heard.Body == "" {
		heard.Body = line.Text
	}
	messages := mayBeMessage
	if j.facts.Waiting(heard.Step) {
		messages |= maySayRuns
	}
	for _, hit := range j.hits {
		if j.sieve.of[hit.Literal]&messages != 0 {
			heard.Messages = append(heard.Messages, max(hit.Offset-len(line.Text)+len(heard.Body), 0))
		}
	}
	j.facts.Hear(heard)
	if may&mayMatchRerun != 0 && stands == said {
		if pattern := firstMatching(j.options.RerunPatterns, line.Text, placed.Text); pattern != nil {
			meaning := signature.Meaning{ID: "rerun-patterns", About: signature.Job, Explanation: fmt.Sprintf("A line matches %q of rerun-patterns.", pattern)}
			meaning.Shortage = signature.Shortage{Cause: cause.Saturation, Reason: cause.RerunPattern, Ends: signature.Progress, Final: true, Vouched: true}
			j.facts.Vouch(heard, meaning)
		}
	}
	return heard
}

// firstMatching tries a line as it stands, less a test runner's prefix, and with its escapes undone.
func firstMatching(patterns []*regexp.Regexp, text, body string) *regexp.Regexp {
	unescaped := lines.Unescape(text)
	for _, pattern := range patterns {
		if pattern.MatchString(text) || body != text && body != "" && pattern.MatchString(body) || unescaped != text && pattern.MatchString(unescaped) {
			return pattern
		}
	}
	return nil
}

func (j *job) ban(line *lines.Line) {
	if pattern := firstMatching(j.options.NeverPatterns, line.Text, line.Text); pattern != nil {
		j.banned = &verdict.Verdict{
			Cause: cause.Other, Reason: cause.NeverPattern, Source: verdict.FromLog,
			Message:  fmt.Sprintf("A line matches %q of never-rerun-patterns.", pattern),
			Evidence: []verdict.Evidence{quotation(&j.steps.current.Step, line.Text, line.Number)},
		}
	}
}

func quotation(step *facts.Step, text string, line int) verdict.Evidence {
	const maxQuotedBytes, maxTitleBytes = 600, 200
	return verdict.Evidence{Text: strings.Clone(verdict.Clip(text, maxQuotedBytes)), Line: line, Step: verdict.Clip(step.Title, maxTitleBytes)}
}
