package fromcluster

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/cluster"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

func (q *inquiry) judgeWorkloads() {
	for i := range q.state.Queues.Workloads {
		w := &q.state.Queues.Workloads[i]
		if !q.own.Covers(w.Namespace) {
			continue
		}
		about := object{kindWorkload, w.Namespace, w.Name}
		s := q.storyOfWorkload(about, w)
		switch belongs := workloadBelonging(q.own, w); {
		case belongs == foreign:
		case q.own.Predates(w.Created):
			q.putAside(about, s, whyPredates)
		case belongs == ignored:
			q.putAside(about, s, whyIgnored)
		case w.Deleted && q.kin.present[about].After(w.Created):
			q.putAside(about, s, "another workload took its place")
		case holds(w, "Admitted") || holds(w, "Finished") && !isStated(w, "QuotaReserved", metav1.ConditionFalse):
			q.putAside(about, s, "the workload was admitted afterwards")
			if f, ok := q.mishap(about, s, true); ok {
				q.findings = append(q.findings, f)
			}
		default:
			q.findings = append(q.findings, q.judgeQueued(about, w, s))
		}
	}
}

func holds(w *cluster.Workload, condition string) bool {
	return isStated(w, condition, metav1.ConditionTrue)
}

func isStated(w *cluster.Workload, condition string, status metav1.ConditionStatus) bool {
	return slices.ContainsFunc(w.Conditions, func(c metav1.Condition) bool { return c.Type == condition && c.Status == status })
}

// storyOfWorkload adds the workload's conditions to its events.
func (q *inquiry) storyOfWorkload(about object, w *cluster.Workload) story {
	s := q.stories[about].of(w.UID)
	for _, c := range w.Conditions {
		if c.Type == "QuotaReserved" && c.Status == metav1.ConditionFalse || c.Type == "Evicted" && c.Status == metav1.ConditionTrue {
			s = append(s, q.remark(c.Reason, c.Message))
		}
	}
	return s
}

func (q *inquiry) judgeQueued(about object, w *cluster.Workload, s story) finding {
	gpuWork := false
	for i := range w.PodSets {
		template := w.PodSets[i].Template
		gpuWork = gpuWork || w.PodSets[i].Count > 0 && q.view.AsksForAccelerator(&template)
	}
	if holds(w, "QuotaReserved") {
		return q.judgeChecks(about, w, gpuWork)
	}
	if w.Inactive {
		return q.stillQueued(about, s, "it was deactivated")
	}
	r, refused := s.refusal()
	fit := q.view.FitWorkload(w, func(podSet, flavor string) bool { return tooSmallFor(r.text, podSet, flavor) })
	var f finding
	switch {
	case fit != nil && fit.When == pool.FitsNever && r.word != "Inadmissible" && r.word != "Misconfigured",
		fit != nil && fit.When == pool.FitsLater && (r.Cause == "" || r.Reason == cause.Topology):
		f = q.byFit(about, fit, s, gpuWork)
	case refused:
		f = byWords(about, s, r, gpuWork)
		f.fit = fit
		if fit == nil && r.Reason == cause.Topology {
			f.notes = append(f.notes, "The nodes were not consulted, and Kueue words a busy domain like one that is too small.")
		}
	case len(w.Conditions) == 0 && gpuWork && fit != nil && fit.Contended:
		// A strictly ordered queue tries only its first workload, and says nothing of the rest.
		f = finding{
			cause: cause.Saturation, reason: cause.Queued, fit: fit, evidence: []verdict.Evidence{about.quote(silence)},
			message: fmt.Sprintf("%s was still waiting for its turn in the queue, while other tenants hold GPUs.", about),
		}
	default:
		return q.stillQueued(about, s, "Kueue has given no cause")
	}
	if lost, ok := q.mishap(about, s, gpuWork); ok {
		f.evidence = append(f.evidence, lost.evidence...)
	}
	f.notes = append(f.notes, unmodelledNotes(about, fit)...)
	return f
}

// stillQueued judges a workload that waits with no word of a shortage.
func (q *inquiry) stillQueued(about object, s story, why string) finding {
	if f, ok := q.mishap(about, s, true); ok {
		return f
	}
	f := finding{cause: cause.Other, reason: cause.Queued, message: fmt.Sprintf("%s has not been admitted, but %s.", about, why)}
	if len(s) > 0 {
		f.evidence = []verdict.Evidence{about.quote(s[len(s)-1])}
	}
	return f
}

// judgeChecks judges a workload that has its quota, and waits for an admission check.
func (q *inquiry) judgeChecks(about object, w *cluster.Workload, gpuWork bool) finding {
	for _, check := range w.Checks {
		if check.State == "Ready" {
			continue
		}
		r := q.remark(check.State, check.Message)
		f := finding{
			cause: cause.Other, reason: cause.Queued, evidence: []verdict.Evidence{about.quote(r)},
			message: fmt.Sprintf("%s has its quota, but the admission check %s has not passed.", about, check.Name),
		}
		provisions := strings.Contains(strings.ToLower(check.Name+check.Message), "provision")
		if gpuWork && check.State != "Rejected" && (provisions || r.Cause == cause.Saturation) {
			f.cause, f.reason = cause.Saturation, cause.ScalingUp
			f.message = fmt.Sprintf("%s has its quota, and was still waiting for new nodes.", about)
		}
		return f
	}
	return q.stillQueued(about, nil, "it has its quota")
}

var flavorOverMaximum = regexp.MustCompile(`insufficient quota for \S+ in flavor ([\w.-]*\w)`)

// tooSmallFor reports whether Kueue's message rules a flavor out for a pod set. That covers what a cohort could lend.
func tooSmallFor(message, podSet, flavor string) bool {
	_, reasons, _ := strings.Cut(message, "pod set "+podSet+": ")
	reasons, _, _ = strings.Cut(reasons, "flavors to pod set ")
	return slices.ContainsFunc(flavorOverMaximum.FindAllStringSubmatch(reasons, -1), func(found []string) bool { return found[1] == flavor })
}
