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
	// Busy counts the nodes that only other tenants keep it from.
	Busy int
	// Contended is set if other tenants hold some of Resource; for one pod, on a node that suits it.
	Contended bool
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

// Result judges one pod that waits, as if the job's other waiting pods did not.
// Pods that differ in nothing that matters share one answer.
func (v *View) Fit(pod *state.Pod) *Result {
	d := v.demandOf(pod)
	shape := v.shapeOf(d)
	if result, ok := v.fits[shape]; ok {
		return result
	}
	result := &Result{Resource: string(d.gpu.resource), PerPod: d.gpu.amount, Unmodelled: d.unmodelled}
	v.fits[shape] = result
	if d.impossible != "" {
		result.When, result.Reason, result.Why = pool.FitsNever, cause.NoSuchDevice, d.impossible
		return result
	}
	result.standings = func() func(int) standing { return v.trialAmong(d, nil).stand }
	t := v.trialAmong(d, nil)
	s := t.survey()
	result.Busy, result.Contended = len(s.later), s.contended
	switch {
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

// Size is what the fit is about: one pod, or the pod set that decided it.
func (f *Result) Size() pool.Size {
	if f.size != nil {
		return *f.size
	}
	return pool.Size{Resource: f.Resource, PerPod: f.PerPod, Pods: 1}
}

// AsksForAccelerator reports whether the pod is GPU work.
func (v *View) AsksForAccelerator(pod *state.Pod) bool {
	d := v.demandOf(pod)
	if d.gpu.amount > 0 {
		return true
	}
	if pod.Detail == nil {
		return false
	}
	// KAI and Run:ai ask for part of a card by annotation.
	if notes := pod.Detail.Annotations; notes["gpu-fraction"] != "" || notes["gpu-memory"] != "" {
		return true
	}
	return d.claims && !slices.ContainsFunc(d.asks, func(a ask) bool { return v.devices.isDriver(a.resource) })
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
	rules, _ := json.Marshal(corev1.PodSpec{ // API types always encode
		NodeSelector: d.spec.NodeSelector, Affinity: d.spec.Affinity, Tolerations: d.spec.Tolerations,
	})
	return fmt.Sprint(d.pod.Namespace, d.asks, d.boundTo, d.pod.HostPorts, d.unmodelled, d.impossible,
		repelledBy, v.matchesAll(d.affinity, d.pod), string(rules))
}

// trialAmong prepares a trial in which the pod may join a pod of the job that
// still waits: once other tenants leave, that one is placed and this one follows.
func (v *View) trialAmong(d *demand, chain []*state.Pod) *trial {
	const longestChain, mostLeaders, mostLooks = 4, 3, 64
	t := v.trialOf(d, v.now)
	if len(d.affinity) == 0 || t.alone.first || len(t.alone.attractions) > 0 || len(chain) == longestChain {
		return t
	}
	chain = append(chain, d.pod)
	leaders := map[string]func(node int) bool{}
	for i, looks := 0, 0; i < len(v.cluster.Pods) && looks < mostLooks && len(leaders) < mostLeaders; i++ {
		pod := &v.cluster.Pods[i]
		if !Waits(pod) || pod.Deleted && !d.pod.Deleted || !v.own.Owns(pod) || slices.Contains(chain, pod) || !v.matchesAll(d.affinity, pod) {
			continue
		}
		looks++
		leader := v.demandOf(pod)
		if shape := v.shapeOf(leader); leaders[shape] == nil {
			leaders[shape] = t.following(v.trialAmong(leader, chain))
			t.companions = append(t.companions, leaders[shape])
		}
	}
	return t
}

// following reports for each node whether the pod could go there after the leader has taken its place.
func (t *trial) following(leader *trial) func(node int) bool {
	nodes := t.view.cluster.Nodes
	takesLeader, reach := make([]bool, len(nodes)), domains{}
	var keys []string
	for _, term := range t.demand.affinity {
		if !slices.Contains(keys, term.key) {
			keys = append(keys, term.key)
		}
	}
	for node := range nodes {
		if takesLeader[node] = leader.stand(node).when != pool.FitsNever; takesLeader[node] {
			for _, key := range keys {
				reach.add(&nodes[node], key)
			}
		}
	}
	both := demand{pod: t.demand.pod, asks: slices.Clone(t.demand.asks)}
	for _, a := range leader.demand.asks {
		both.add(a)
	}
	together := t.view.alone.filterFor(&both)
	return func(node int) bool {
		places := len(nodes)
		for _, key := range keys {
			places = min(places, reach.count(&nodes[node], key))
		}
		if room, _ := together.room(node); room == 0 && takesLeader[node] {
			places--
		}
		return places > 0
	}
}

// Waits reports whether the pod has no node, and has not ended.
func Waits(pod *state.Pod) bool {
	return pod.Node == "" && pod.Phase != corev1.PodSucceeded && (pod.Phase != corev1.PodFailed || pod.Deleted || pod.Terminating)
}
