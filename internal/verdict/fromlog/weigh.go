package fromlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/signature"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

const howToAddAPattern = "If this failure does mean that no GPU was free, add a regular expression for it to rerun-patterns, or have the test print a line with \"" + Declaration + "why\"."

// weight orders the findings that count. Work that can never fit outweighs work that waits, and a time limit is mostly the result of another cause.
func weight(f *sighting) int {
	switch {
	case f.Cause == cause.Other:
		return 6
	case f.Cause == cause.Unsatisfiable:
		return 5
	case f.Reason == cause.RunnerLost:
		return 4
	case f.Cause == cause.Saturation:
		return 3
	case f.Cause == cause.GPUMemory:
		return 2
	case f.Cause == cause.Infrastructure && f.Reason != cause.ControllerLost:
		return 1
	}
	return 0
}

func byWeight(a, b *sighting) int {
	telling := func(f *sighting) int {
		if f.Weak {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(telling(b), telling(a)), cmp.Compare(b.line, a.line))
}

// verdict closes the log, and weighs all that it showed.
func (j *job) verdict() verdict.Job {
	j.closeStep()
	j.steps.settle()
	findings := j.sift()
	slices.SortStableFunc(findings, byWeight)

	cluster := j.clusterVerdict()
	findings = j.yieldTo(cluster, findings)
	decided := j.decide(cluster, findings)
	decided.SetAside = append(slices.Clip(decided.SetAside), j.ledger.aside...)
	if more := j.ledger.asideCount - len(j.ledger.aside); more > 0 {
		decided.Notes = append(slices.Clip(decided.Notes), fmt.Sprintf("At least %d more matching lines were set aside.", more))
	}
	decided.Notes = append(slices.Clip(decided.Notes), j.records.Notes()...)
	if decided.Evidence == nil {
		decided.Evidence = []verdict.Evidence{}
	}
	return verdict.Job{Verdict: decided, Records: j.records}
}

// speaks reports whether a cluster's verdict shows anything.
func speaks(cluster *verdict.Verdict) bool {
	return cluster != nil && cluster.Cause != cause.Unknown && (cluster.Cause != cause.Other || cluster.Reason != cause.NoEvidence)
}

// clusterVerdict gives the snapshot's verdict, or the last record's unless the job got past it.
func (j *job) clusterVerdict() *verdict.Verdict {
	if speaks(j.options.Cluster) || j.records.Verdict == nil {
		return j.options.Cluster
	}
	recorded := j.records.Verdict
	// A wait or a watch that ended the job leaves nothing for a later diagnosis to find.
	if at := j.earlierAt.step; !speaks(recorded) && speaks(j.earlier) && at == j.steps.first() && at != j.recorded.step &&
		!slices.ContainsFunc(j.steps.failed, func(s *step) bool { return s != at }) {
		recorded, j.recorded = j.earlier, j.earlierAt
	}
	recorded = locate(recorded.WithPatterns(nil, j.options.NeverPatterns), j.recorded)
	if !speaks(recorded) || recorded.Reason == cause.NeverPattern || !j.gotPastRecord() {
		return recorded
	}
	j.ledger.setAside(verdict.Evidence{Text: recorded.Message, Line: j.recorded.line, Step: j.recorded.step.title}, "the job went on after this record, and failed later")
	return j.options.Cluster
}

// locate gives a recorded verdict with the record's place in the log on its evidence.
func locate(located verdict.Verdict, at place) *verdict.Verdict {
	located.Evidence = slices.Clone(located.Evidence)
	if len(located.Evidence) == 0 {
		located.Evidence = []verdict.Evidence{{Text: located.Message}}
	}
	for i := range located.Evidence {
		located.Evidence[i].Line, located.Evidence[i].Step = at.line, at.step.title
	}
	return &located
}

// gotPastRecord reports whether the record is from a wait or a try that the job outlived.
func (j *job) gotPastRecord() bool {
	at, first := j.recorded, j.steps.first()
	switch {
	case first == nil:
		return false
	case at.step.retried:
		return true
	case at.step.number > first.number:
		return false // a diagnosis
	}
	failedLater := slices.ContainsFunc(j.steps.failed, func(s *step) bool {
		return slices.ContainsFunc(s.failures(), func(f failure) bool {
			return f.line > at.line && f.class >= unexplained && (f.test != nil || s != at.step && !at.step.failed || s == at.step && f.loud)
		})
	})
	return failedLater || j.ledger.lastPlacement > at.line
}

// yieldTo drops the log's word on shortages that the cluster has judged.
func (j *job) yieldTo(cluster *verdict.Verdict, findings []*sighting) []*sighting {
	if cluster == nil {
		return findings
	}
	return slices.DeleteFunc(findings, func(f *sighting) bool {
		if f.Cause != cause.Saturation && f.Cause != cause.Unsatisfiable || slices.Contains([]string{"Slurm", "clouds", "Ray"}, f.System) {
			return false
		}
		sameSubject := func(e verdict.Evidence) bool { return f.subject.name != "" && hasWord(e.Subject, f.subject.name) }
		// A user's own rule is about the same shortage only if it names the same work.
		ownRule := f.Reason == cause.Declared || f.Reason == cause.RerunPattern
		judged := slices.ContainsFunc(cluster.SetAside, sameSubject) || speaks(cluster) && (!ownRule || cluster.Cause != cause.Other || slices.ContainsFunc(cluster.Evidence, sameSubject))
		if judged && f.Cause != cluster.Cause {
			j.ledger.setAside(f.evidence(), "the cluster showed more about this shortage")
		}
		return judged
	})
}

func (j *job) decide(cluster *verdict.Verdict, findings []*sighting) verdict.Verdict {
	if j.never != nil {
		j.overrule(findings, "never-rerun-patterns win over everything")
		return fromLog(cause.Other, cause.NeverPattern, "A line matches one of never-rerun-patterns.", *j.never)
	}
	var decided verdict.Verdict
	switch {
	case speaks(cluster) && (len(findings) == 0 || cluster.Reason == cause.NeverPattern || !outweighsCluster(findings[0], cluster)):
		decided = *cluster
	case len(findings) > 0:
		decided = fromFindings(findings)
	default:
		return j.nothingFound(cluster)
	}
	if decided.Cause == cause.Other && decided.Source == verdict.FromLog {
		j.overrule(slices.DeleteFunc(findings, func(f *sighting) bool { return f.Cause == cause.Other }), "a real failure stands beside it")
	}
	if decided.Reason == cause.NeverPattern || decided.Reason == cause.RealFailure || decided.Cause == cause.Unsatisfiable {
		return decided
	}
	independent := j.independentFailure(decided, findings)
	if independent == nil {
		return decided
	}
	for _, evidence := range decided.Evidence[:min(len(decided.Evidence), 2)] {
		j.ledger.setAside(evidence, "a real failure stands beside it")
	}
	message := "The job has a failure of its own, which a rerun would not cure or would hide."
	if decided.Cause == cause.Saturation {
		message = "Some work was short of GPUs, but the job also has a failure of its own, which a rerun would not cure or would hide."
	}
	return fromLog(cause.Other, cause.RealFailure, message, independent.quotation())
}

// outweighsCluster reports whether the log's best finding, which the cluster has not judged, stands more in the way of a rerun, or says more.
func outweighsCluster(f *sighting, cluster *verdict.Verdict) bool {
	if cluster.Cause == cause.Other || cluster.Cause == cause.Timeout {
		return f.Cause != cause.Timeout && cluster.Reason != cause.RealFailure || cluster.Reason == cause.NotGPUWork
	}
	return cluster.Cause.Rerunnable() && (f.Cause == cause.Other || f.Cause == cause.Unsatisfiable)
}

func (j *job) overrule(findings []*sighting, why string) {
	for _, f := range findings[:min(len(findings), maxQuotations)] {
		j.ledger.setAside(f.evidence(), why)
	}
}

func fromLog(c cause.Cause, reason cause.Reason, message string, evidence ...verdict.Evidence) verdict.Verdict {
	return verdict.Verdict{Cause: c, Reason: reason, Message: message, Source: verdict.FromLog, Evidence: evidence}
}

func fromFindings(findings []*sighting) verdict.Verdict {
	best := findings[0]
	decided := fromLog(best.Cause, best.Reason, best.Explanation)
	for _, f := range findings {
		if f.Cause == best.Cause && len(decided.Evidence) < maxQuotations && !slices.ContainsFunc(decided.Evidence, func(e verdict.Evidence) bool { return e.Text == f.text }) {
			decided.Evidence = append(decided.Evidence, f.evidence())
		}
	}
	return decided
}

// independentFailure finds a failure that the cause in hand does not account for.
func (j *job) independentFailure(decided verdict.Verdict, findings []*sighting) *failure {
	for i, s := range j.steps.failed {
		for _, f := range s.failures() {
			// A debugging step may well stumble over what is missing.
			if (i == 0 || f.test != nil || f.class == wrong) && standsAlone(f, decided, findings) {
				return &f
			}
		}
	}
	if decided.Cause == cause.Saturation {
		if crashed := j.crashedWhileAwaited(findings); crashed != nil {
			return crashed
		}
	}
	if decided.Cause == cause.Timeout {
		return nil
	}
	return j.steps.crashed
}

func standsAlone(f failure, decided verdict.Verdict, findings []*sighting) bool {
	hit := f.test != nil && slices.ContainsFunc(findings, func(found *sighting) bool {
		return found.Reason != cause.RunnerLost && (found.test == f.test || found.test != nil && found.test.Name != "" && strings.HasPrefix(f.test.Name, found.test.Name+"/"))
	})
	nothingRan := decided.Cause == cause.Saturation || decided.Reason == cause.RunnerLost
	switch f.class {
	case wrong:
		return true
	case crash:
		// A card or node that is lost, or full, makes the programs on it crash in any manner.
		onCard := signature.NamesAccelerator(f.text) || containsAny(f.text, "NCCL", "core dumped", "egmentation")
		return nothingRan || decided.Cause != cause.Timeout && !hit && !onCard
	case unexplained:
		return nothingRan && f.test != nil && !hit
	default:
		return false
	}
}

// crashedWhileAwaited finds a pod that the job waited for, and that got its node and crashed.
func (j *job) crashedWhileAwaited(findings []*sighting) *failure {
	text := j.failureText()
	if slices.ContainsFunc(findings, func(f *sighting) bool { return names(text, f.subject) }) {
		return nil
	}
	for _, p := range j.ledger.crashing {
		if p.subject.name != "" && names(text, p.subject) {
			return &failure{place: p.place, class: crash, text: p.text}
		}
	}
	return nil
}

func (f *failure) quotation() verdict.Evidence {
	quoted := verdict.Evidence{Text: excerpt([]byte(f.text), 0), Line: f.line, Step: f.step.title}
	if f.test != nil && f.test.Name != "" {
		quoted.Subject = "test " + verdict.Clip(f.test.Name, maxTitleBytes)
	}
	return quoted
}

// nothingFound shows the last error, so that a message that the catalogue lacks is never missed in silence.
func (j *job) nothingFound(cluster *verdict.Verdict) verdict.Verdict {
	decided := fromLog(cause.Other, cause.NoEvidence, "The log shows no shortage of GPUs that explains the failure.")
	if cluster != nil {
		decided.SetAside, decided.Notes = cluster.SetAside, slices.Clone(cluster.Notes)
	}
	if j.steps.first() == nil {
		decided.Message = "The log shows no failed step."
		return decided
	}
	var gravest failure
	for i, s := range j.steps.failed {
		for _, f := range s.failures() {
			if f.class > gravest.class && (i == 0 || f.class == wrong || gravest.class == silent) && (f.loud || f.test != nil || gravest.class == silent || f.class >= crash) {
				gravest = f
			}
		}
	}
	switch {
	case gravest.class >= crash:
		decided.Reason, decided.Message = cause.RealFailure, "The job has a failure of its own, and no shortage of GPUs explains it."
	case slices.ContainsFunc(j.ledger.open, func(f *sighting) bool { return f.why == whyNotGPUs }):
		decided.Reason, decided.Message = cause.NotGPUWork, "Something was short, but the log does not show it to be an accelerator."
	}
	if gravest.class != silent {
		decided.Evidence = []verdict.Evidence{gravest.quotation()}
	} else if said := j.steps.first().runnerSaid; said.Line > 0 {
		decided.Evidence = []verdict.Evidence{said}
	}
	decided.Notes = append(decided.Notes, howToAddAPattern)
	return decided
}
