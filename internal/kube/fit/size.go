package fit

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// Whole widens one pod's fit to what another attempt would need: that pod, the
// others that wait like it, and those of the job that are already placed beside it.
// The fit that it returns also flags nuisance nodes.
func (v *View) Whole(result *Result, waiting []*Result) (*Result, *pool.Size) {
	if result.PerPod == 0 {
		return result, nil
	}
	if result.size != nil {
		return result, result.size
	}
	size := pool.Size{Resource: result.Resource, PerPod: result.PerPod, SameDomain: result.domain}
	var total int64
	add := func(amount int64) {
		total += amount
		if amount == size.PerPod {
			size.Pods++
		}
	}
	for _, other := range waiting {
		if other.Resource == result.Resource && other.domain == result.domain && slices.Equal(other.within, result.within) {
			add(other.PerPod)
		}
	}
	resource, beside := corev1.ResourceName(result.Resource), v.besideOf(result)
	for _, h := range v.holdersOf(resource) {
		if h.tenancy == own && h.pod.Node != "" && beside(int(h.node)) {
			add(h.pod.Requests[resource])
		}
	}
	size.Pods = max(size.Pods, 1)
	if result.domain == "" {
		return result, &size
	}
	if result.domain == corev1.LabelHostname && total > size.PerPod*int64(size.Pods) {
		size.PerPod, size.Pods = total, 1 // pods of several sizes on one node
	}
	flagged := *result
	flagged.standings = func() func(int) standing { return v.flagNuisances(result, total) }
	return &flagged, &size
}

// flagNuisances marks the nodes that would take the job's first pod, in a domain with less room than the total that it needs.
func (v *View) flagNuisances(result *Result, total int64) func(node int) standing {
	resource, beside, stand := corev1.ResourceName(result.Resource), v.besideOf(result), result.standings()
	allocatable, used, kept, fixed := v.allocatableOf(resource), v.now.usedOf(resource), v.alone.usedOf(resource), v.empty.usedOf(resource)
	domainAt := func(node int) string {
		domain, _ := domainOf(&v.cluster.Nodes[node], []string{result.domain})
		return domain
	}
	room := map[string]int64{}
	for node := range allocatable {
		room[domainAt(node)] += max(allocatable[node]-used[node], 0)
	}
	return func(node int) standing {
		s, free := stand(node), allocatable[node]-used[node]
		switch {
		case beside(node):
			s.nuisance = free+kept[node]-fixed[node] > 0
		// A pod that is pinned by name was pinned to where the first one landed, which could have been here.
		case s.obstacle == noCompanion || s.obstacle == unselected && result.domain == corev1.LabelHostname:
			s.nuisance = free >= result.PerPod && room[domainAt(node)] < total
		}
		return s
	}
}

// besideOf reports whether a node is in a domain that the pod is tied to.
func (v *View) besideOf(result *Result) func(node int) bool {
	switch result.domain {
	case "":
		return func(int) bool { return true }
	case corev1.LabelHostname:
		return func(node int) bool { return slices.Contains(result.within, node) }
	}
	tied := domains{}
	for _, node := range result.within {
		tied.add(&v.cluster.Nodes[node], result.domain)
	}
	return func(node int) bool { return tied.contain(&v.cluster.Nodes[node]) }
}

// SizeFits reports whether a recorded need fits now. A record holds no tolerations, nor the size of a share,
// so any node in service counts, and any share. known is false if usage could not be read, or if the need
// exceeds even the empty cluster, as when a pool has yet to grow.
func (v *View) SizeFits(size pool.Size) (fits, known bool) {
	if !v.KnowsNodes() || !v.KnowsUsage(size.Resource) || size.PerPod <= 0 {
		return false, false
	}
	need := Need{GPUs: size.PerPod, Pods: size.Pods, SameDomain: size.SameDomain, Tolerations: []corev1.Toleration{}}
	if parts, isShared := partsOf[corev1.ResourceName(size.Resource)]; isShared && v.sharesCards {
		need.Requests = state.Resources{parts[0]: 1}
	}
	for i := range v.cluster.Nodes {
		for _, taint := range v.cluster.Nodes[i].Taints {
			if toleration := (corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists}); troubleOf(taint.Key) == "" && !slices.Contains(need.Tolerations, toleration) {
				need.Tolerations = append(need.Tolerations, toleration)
			}
		}
	}
	p := v.Place(need)
	fits = p.When == pool.FitsNow
	if fits && size.Total > 0 {
		need.GPUs, need.Pods, need.SameDomain = 1, int(min(size.Total, math.MaxInt32)), ""
		fits = v.Place(need).When == pool.FitsNow
	}
	return fits, p.When != pool.FitsNever || p.Outage
}
