package fromlog

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/verdict/fromlog/joblog"
)

// sift gives the findings that count, and sets the rest aside with the reason.
func (j *job) sift() []*sighting {
	open := slices.DeleteFunc(slices.Clone(j.ledger.open), func(f *sighting) bool { return f.why != "" })
	for _, f := range open {
		j.context.refine(f)
	}
	// Each pass judges by what the one before it left.
	for _, pass := range []func(f *sighting, all []*sighting) string{j.misplaced, j.outweighed, j.notAboutGPUs} {
		reasons := make([]string, len(open))
		for i, f := range open {
			reasons[i] = pass(f, open)
		}
		for i, f := range open {
			if f.why = reasons[i]; f.why != "" {
				j.ledger.setAside(f.evidence(), f.why)
			}
		}
		open = slices.DeleteFunc(open, func(f *sighting) bool { return f.why != "" })
	}
	return open
}

func (j *job) worthKeeping(f *sighting) int {
	switch {
	case f.test != nil && f.test.Outcome == joblog.Passed, j.foreign(f) != "":
		return 0
	case f.Cause == cause.Saturation && !f.Accelerator && !f.Unnamed:
		return 1
	case f.step != j.steps.current && !f.step.failed && j.steps.first() == nil:
		return 2
	}
	return 3 + weight(f)
}

// misplaced says why a finding is not about what failed, if it is not.
func (j *job) misplaced(f *sighting, all []*sighting) string {
	if why := j.foreign(f); why != "" {
		return why
	}
	if why := j.wrongTest(f, all); why != "" {
		return why
	}
	if why := j.wrongStep(f); why != "" {
		return why
	}
	if !f.listed || f.subject.name == "" || f.subject.anonymous() || j.knows(f.subject) {
		return ""
	}
	if j.predatesJob(f) {
		return "it is older than the job"
	}
	if awaited := j.awaited(); f.Cause != cause.Saturation && j.identity.created && slices.ContainsFunc(all, func(other *sighting) bool {
		return other.Cause == cause.Saturation && names(awaited.name, other.subject)
	}) {
		return "the job did not create it, and waited for " + awaited.String()
	}
	if awaited := j.awaited(); j.identity.created && awaited.name != "" {
		if _, placed := j.ledger.placed.get(awaited.name); placed {
			return "the job did not create it, and waited for " + awaited.String() + ", which was placed"
		}
	}
	return ""
}

func (j *job) wrongTest(f *sighting, all []*sighting) string {
	switch test := f.test; {
	case test == nil:
		if f.subject.name != "" && !names(j.failureText(), f.subject) && slices.ContainsFunc(all, func(other *sighting) bool {
			return other.subject.name == f.subject.name && other.test != nil && other.test.Outcome == joblog.Passed
		}) {
			return "a test that passed had it wait on purpose"
		}
	case test.Outcome == joblog.Passed:
		return "it is the output of a test that passed"
	case tookUnder(test, 0.1) && !test.Parent && f.ends&(endsPlacement|endsAdmission) != 0 && f.Reason != cause.RerunPattern,
		// A test that asks a real cluster for its free GPUs needs a moment at least.
		tookUnder(test, 0.005) && !test.Parent && f.Weak && f.Cause == cause.Saturation:
		return "its test took no time, so it is that test's data"
	}
	return ""
}

func (j *job) wrongStep(f *sighting) string {
	first := j.steps.first()
	switch {
	case first == nil:
		return "no step failed"
	case f.step.retried:
		return "its step was run again, and passed"
	case f.step.number < first.number:
		// A step that only starts work can pass while that work waits.
		waiting := f.ends&(endsPlacement|endsAdmission|endsAllocation) != 0 && f.subject.name != "" && !strings.Contains(f.step.commands, "wait")
		if !waiting || !j.failedWaiting() || !names(first.commands+j.failureText(), f.subject) {
			return "its step passed, before the one that failed"
		}
	case f.step.number > first.number:
		if strings.HasPrefix(f.System, "GitHub") && !j.failedWaiting() || f.Reason == cause.ControllerLost {
			return "it came after the job had failed"
		}
	}
	if (f.passing || f.Weak && f.ends == endsProgress && f.Cause == cause.Saturation && !f.final && f.test == nil) && f.subject.name == "" {
		for _, failed := range f.step.failures() {
			if failed.class == unexplained && failed.line > f.line+1 && (failed.loud || failed.test != nil) && (f.test == nil || failed.test == f.test) &&
				!containsAny(strings.ToLower(failed.text), "gpu", "capacity", "allocat", "instance", "resource", "zone", "queue") {
				return fmt.Sprintf("the program went on, and failed on something else (line %d)", failed.line)
			}
		}
	}
	return ""
}

// predatesJob compares an event's age with the job's. The margin covers a log whose start is missing.
func (j *job) predatesJob(f *sighting) bool {
	const margin = 35 * time.Minute
	start, startErr := time.Parse(time.RFC3339, j.context.firstStamp)
	listed, listedErr := time.Parse(time.RFC3339, f.stamp)
	if startErr != nil || listedErr != nil || !f.when.known || f.when.listing == 0 {
		return false
	}
	return listed.Add(time.Duration(f.when.seconds)*time.Second + margin).Before(start)
}

func (j *job) ranOutOfTime(s *step) bool {
	return slices.ContainsFunc(j.ledger.open, func(f *sighting) bool { return f.step == s && f.Cause == cause.Timeout })
}

func sameWork(a, b *sighting) bool {
	if a.subject.name == "" || b.subject.name == "" {
		return a.step == b.step && a.test == b.test
	}
	return a.subject.name == b.subject.name || a.subject.kind == "podgroup" && strings.HasPrefix(b.subject.name, strings.TrimPrefix(a.subject.owner(), "pg-"))
}

// outweighed says which other message about the same work overrules a finding, if one does.
func (j *job) outweighed(f *sighting, all []*sighting) string {
	for _, other := range all {
		if other == f || !sameWork(f, other) {
			continue
		}
		waits := other.Cause == cause.Saturation && j.context.aboutGPUs(other)
		var overruled bool
		switch {
		case other.Reason == cause.RerunPattern:
		case f.Cause == cause.Saturation:
			overruled = f.Unnamed && (f.Weak || f.System == "clouds") && other.Cause == cause.Saturation && !other.Unnamed && !other.Accelerator
		case f.Cause != cause.Unsatisfiable || !waits:
		case f.Weak:
			overruled = other.Reason != cause.Queued
		case other.Reason == cause.ScalingUp || other.Reason == cause.StockOut:
			overruled = f.System == "kube-scheduler" && poolCanGrow(other, f)
		default:
			overruled = !other.Weak && isOlder(f, other) && (f.subject.name != "" || f.System == other.System || f.System == "kube-scheduler")
		}
		if overruled {
			return fmt.Sprintf("line %d says more about the same work", other.line)
		}
	}
	return ""
}

// poolCanGrow reports whether an autoscaler would add the node that the scheduler finds missing.
// A group that is merely at its limit may be any group, so that counts only where GPUs are what is short.
func poolCanGrow(scaling, missing *sighting) bool {
	if !strings.Contains(scaling.text, "max ") || strings.Contains(scaling.text, "(max:") || strings.Contains(scaling.text, "backoff") {
		return true
	}
	return missing.Reason == cause.TooLarge && !strings.Contains(scaling.text, "Insufficient") && !strings.Contains(scaling.text, "max node group size")
}

const whyNotGPUs = "the shortage names no accelerator"

func (j *job) notAboutGPUs(f *sighting, _ []*sighting) string {
	namesOther := !f.Accelerator && !f.Unnamed
	if f.Cause == cause.Saturation && !j.context.aboutGPUs(f) || f.Cause == cause.Unsatisfiable && namesOther {
		return whyNotGPUs
	}
	return ""
}
