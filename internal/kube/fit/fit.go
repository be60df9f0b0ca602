package fit

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// Result is how a pod, or a group of pods, stands to the whole cluster.
type Result struct {
	When pool.NodeFit
	// Reason and Why are set unless it fits now. Why is a clause that can follow "but", and names no other tenant.
	Reason cause.Reason
	Why    string
	// Resource and PerPod are the accelerator asked for, if any.
	Resource string
	PerPod   int64
	// Outage is set if it never fits the nodes that are in service, but would fit with the others back.
	Outage bool
	// Skimmed is set if all that was worked out is that it fits with other tenants gone. When is then FitsLater.
	Skimmed bool
	// Unmodelled lists the constraints that were left out, so that When may be too hopeful.
	Unmodelled []string

	// PodSet names the part of a workload that Why is about, if it has several.
	PodSet string

	// domain is the label key of the one domain that must hold it all, or empty.
	domain string
	// standings works the nodes out again: to keep them for every pod would take pods x nodes of memory.
	standings func() func(node int) standing
	// size is set for a group; a pod's depends on the job's other pods.
	size *pool.Size
	// within lists the nodes that a pinned pod waits for.
	within []int
}

// mostSurveys bounds the results that take a look at every node, so that time grows with pods plus nodes, not with their product.
// A report quotes only a few of them.
const mostSurveys = 12

// Fit judges one pod that waits, as if the job's other waiting pods did not.
// Pods that differ in nothing that matters share one answer.
func (v *View) Fit(pod *state.Pod) *Result {
	d := v.demandOf(pod)
	shape := v.shapeOf(d)
	if v.fits[shape] == nil {
		v.fits[shape] = v.orOutage(v.despiteOwnPromise(pod).fitOne(d), func(repaired *View) *Result { return repaired.Fit(pod) })
	}
	return v.fits[shape]
}

// despiteOwnPromise returns a view in which the room that is kept for a pod is not in its way.
func (v *View) despiteOwnPromise(pod *state.Pod) *View {
	if !isPromised(pod) {
		return v
	}
	without := *v
	without.now, without.alone = v.now.without(pod), v.alone.without(pod)
	return &without
}

func (v *View) fitOne(d *demand) *Result {
	result := &Result{Resource: string(d.gpu.resource), PerPod: d.gpu.amount, Unmodelled: d.unmodelled}
	if d.impossible != "" {
		result.When, result.Reason, result.Why = pool.FitsNever, cause.NoSuchDevice, d.impossible
		return result
	}
	result.standings = func() func(int) standing { return v.trialAmong(d, nil).stand }
	t := v.trialAmong(d, nil)
	if len(t.shortlist()) > mostSurveys {
		if v.surveys++; v.surveys > mostSurveys && (&gang{count: 1, pools: []nodeGroup{{demand: d}}}).fitsIn(v.alone) {
			return skimmed(result)
		}
	}
	switch s := t.survey(); {
	case s.now > 0:
		result.When = pool.FitsNow
	case len(s.later) > 0:
		result.When = pool.FitsLater
		t.explainWait(result, s)
	default:
		result.When = pool.FitsNever
		result.Reason, result.Why = t.explainNever(s.nearest)
	}
	return result
}

func skimmed(result *Result) *Result {
	result.When, result.Skimmed, result.Reason, result.Why = pool.FitsLater, true, cause.Full, "other tenants leave it no room"
	return result
}

// IsWorseThan reports whether the work is further from running than the other's.
func (f *Result) IsWorseThan(other *Result) bool {
	distance := func(r *Result) int {
		tiers := [...]bool{r.When == pool.FitsNow || r.Skimmed, r.When == pool.FitsLater, r.Outage, true}
		return slices.Index(tiers[:], true)
	}
	return distance(f) > distance(other)
}

// Size is what the fit is about: one pod, or the pod set that decided it.
func (f *Result) Size() pool.Size {
	if f.size != nil {
		return *f.size
	}
	return pool.Size{Resource: f.Resource, PerPod: f.PerPod, Pods: 1}
}

// AsksForAccelerator reports whether the pod is GPU work. A claim for unknown devices is taken to be for GPUs.
func (v *View) AsksForAccelerator(pod *state.Pod) bool {
	d := v.demandOf(pod)
	return d.gpu.amount > 0 || d.claims.unread
}

// Asked gives the accelerator that the pod asks for, and how many.
func (v *View) Asked(pod *state.Pod) pool.Size {
	gpu := v.demandOf(pod).gpu
	return pool.Size{Resource: string(gpu.resource), PerPod: gpu.amount, Pods: 1}
}

// shapeOf is a key for all that decides a demand's fit. Labels count only through the rules that they match.
func (v *View) shapeOf(d *demand) string {
	var repelledBy []int
	for i, r := range v.repellersOf(d.pod.Namespace) {
		if r.term.selector.Matches(d.pod.Labels) {
			repelledBy = append(repelledBy, i)
		}
	}
	var promised string
	if isPromised(d.pod) {
		promised = d.pod.Name
	}
	var fraction state.Shares
	if isFraction(d.pod) {
		fraction = *d.pod.Shares
	}
	affinity, _ := json.Marshal(d.spec.Affinity) // API types always encode
	return fmt.Sprint(d.pod.Namespace, promised, d.asks, d.claims.key, d.claims.kinds, d.shares, fraction, d.pod.HostPorts, d.soleVolumes, d.spread,
		d.unmodelled, d.impossible, repelledBy, v.matchesAll(d.affinity, d.pod), v.keysApart(d, d), string(affinity), d.whereKey())
}

// Waits reports whether the pod has no node, and has not ended.
func Waits(pod *state.Pod) bool {
	return pod.Node == "" && pod.Phase != corev1.PodSucceeded && (pod.Phase != corev1.PodFailed || pod.Deleted || pod.Terminating)
}
