package fromlog

import (
	"slices"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

const (
	maxCommandBytes = 4 << 10
	maxFailedSteps  = 64
	maxTitleBytes   = 120
)

// step is one step of the job, or the whole of a log that marks none.
type step struct {
	number int
	title  string
	// commands is the start of the step's script, inputs and environment, and of what it traced.
	commands string
	script   bool
	// failed is set if the runner said so; erred if the step printed any error annotation.
	failed, erred bool
	runnerSaid    verdict.Evidence
	// retried is set if the step failed, and a later one ran the same and passed.
	retried bool
	// lastLine is the number of its last line of output, or 0 if it printed none.
	lastLine int
	// allNamespaces is set if it lists other tenants' objects too, and namesNamespace if it works in a named one.
	allNamespaces, namesNamespace bool
	// gpuMachine is set if it asked a cloud for a machine with accelerators.
	gpuMachine bool

	// own is the failure outside any test. testFailures are the gravest of the tests'.
	own          failure
	testFailures []failure
}

func (s *step) addCommand(command string) {
	if len(s.commands)+len(command) <= maxCommandBytes {
		s.commands += command + "\n"
	}
}

func (s *step) noteError(text []byte, line int) {
	if s.erred = true; !s.failed && isRunnerVerdict(text) {
		s.failed, s.runnerSaid = true, verdict.Evidence{Text: excerpt(text, 0), Line: line, Step: s.title}
	}
}

func isRunnerVerdict(text []byte) bool {
	return hasPrefix(text, "Process completed with exit code") || hasPrefix(text, "The operation was canceled") || hasPrefix(text, "The runner has received") ||
		hasPrefix(text, "The ") && containsAny(string(head(text, 300)), "has timed out after", "maximum execution time", "lost communication")
}

// onlyReports is true of a step that does no work of its own, and so fails in an earlier one's name.
func (s *step) onlyReports() bool {
	for command := range strings.Lines(s.commands) {
		if word, _, _ := strings.Cut(strings.TrimSpace(command), " "); !slices.Contains([]string{"echo", "exit", "if", "else", "fi"}, word) {
			return s.lastLine == 0
		}
	}
	return s.lastLine == 0 || s.commands != ""
}

func (s *step) failures() []failure { return append(slices.Clip(s.testFailures), s.own) }

func (s *step) gravest() class {
	worst := s.own.class
	for _, f := range s.testFailures {
		worst = max(worst, f.class)
	}
	return worst
}

// steps keeps the steps that the verdict needs.
type steps struct {
	current *step
	failed  []*step
	// suspect is the last step that passed although it shows a failure: a later step may fail in its name.
	suspect *step
	// crashed is a failure shown by a step that passed after the job had failed, such as a pod's log.
	crashed *failure
	// last is the last step with output.
	last *step
	// ended is set if the log runs to the job's end, so that a failure would show.
	ended bool
}

func (s *steps) open(title []byte) {
	s.current = &step{number: s.current.number + 1, title: verdict.Clip(string(head(title, 2*maxTitleBytes)), maxTitleBytes)}
	s.ended = s.ended || strings.HasPrefix(s.current.title, "Post job cleanup")
}

func (s *steps) close() {
	closed := s.current
	if closed.lastLine > 0 {
		s.last = closed
	}
	// An action fails by an annotation alone. A script can print one and go on.
	if closed.failed = closed.failed || closed.erred && !closed.script; closed.failed {
		s.addFailed(closed)
		return
	}
	for _, earlier := range s.failed {
		if closed.lastLine > 0 && closed.commands != "" && earlier.commands == closed.commands && closed.gravest() < crash {
			earlier.retried = true
		}
	}
	switch {
	case len(s.failed) > 0:
		if closed.own.certain && s.crashed == nil {
			s.crashed = &closed.own
		}
	case closed.erred || len(closed.testFailures) > 0 || closed.own.class == symptom && closed.own.loud:
		s.suspect = closed
	}
}

func (s *steps) addFailed(failed *step) {
	if len(s.failed) == 0 && failed.onlyReports() && s.suspect != nil {
		s.suspect.failed = true
		s.failed = append(s.failed, s.suspect)
	}
	if len(s.failed) < maxFailedSteps {
		s.failed = append(s.failed, failed)
	} else if last := &s.failed[maxFailedSteps-1]; failed.gravest() >= (*last).gravest() {
		*last = failed
	}
}

// settle finds the failed steps, once the log has ended. It leaves none only if the job is seen to have passed.
func (s *steps) settle() {
	s.failed = slices.DeleteFunc(s.failed, func(failed *step) bool { return failed.retried })
	if len(s.failed) > 0 {
		return
	}
	assumed := s.last
	if s.suspect != nil && (s.suspect.erred || !s.ended) {
		assumed = s.suspect
	} else if s.ended {
		return
	}
	if assumed != nil {
		assumed.failed = true
		s.failed = []*step{assumed}
	}
}

// first is the step that failed first, or nil.
func (s *steps) first() *step {
	if len(s.failed) == 0 {
		return nil
	}
	return s.failed[0]
}

// sign is how clearly a job's log shows that it failed.
type sign int

const (
	passed sign = iota
	cutShort
	plainlyFailed
)

// showsFailure tells the failed jobs of a run from the rest. It holds only after the verdict.
func (j *job) showsFailure() sign {
	switch {
	case j.steps.first() == nil:
		return passed
	case slices.ContainsFunc(j.steps.failed, func(s *step) bool { return s.erred || s.gravest() >= crash }):
		return plainlyFailed
	}
	return cutShort
}
