package capacity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/cluster"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// Whole widens one pod's fit to what another attempt would need: that pod, the
// others that wait like it, and those of the job that are already placed beside it.
// The fit that it returns also flags nuisance nodes.
func (v *View) Whole(fit *Fit, waiting []*Fit) (*Fit, *pool.Size) {
	if fit.PerPod == 0 {
		return fit, nil
	}
	if fit.size != nil {
		return fit, fit.size
	}
	size := pool.Size{Resource: fit.Resource, PerPod: fit.PerPod, SameDomain: fit.domain}
	var total int64
	add := func(amount int64) {
		total += amount
		if amount == size.PerPod {
			size.Pods++
		}
	}
	for _, other := range waiting {
		if other.Resource == fit.Resource && other.domain == fit.domain && slices.Equal(other.within, fit.within) {
			add(other.PerPod)
		}
	}
	resource, beside := corev1.ResourceName(fit.Resource), v.besideOf(fit)
	for _, h := range v.holders {
		if h.tenure == own && beside(int(h.node)) {
			add(h.pod.Requests[resource])
		}
	}
	size.Pods = max(size.Pods, 1)
	if fit.domain == "" {
		return fit, &size
	}
	if fit.domain == corev1.LabelHostname && total > size.PerPod*int64(size.Pods) {
		size.PerPod, size.Pods = total, 1 // pods of several sizes on one node
	}
	flagged := *fit
	flagged.standings = func() func(int) standing { return v.flagNuisances(fit, total) }
	return &flagged, &size
}

// flagNuisances marks the nodes that would take the job's first pod, in a domain with less room than the total that it needs.
func (v *View) flagNuisances(fit *Fit, total int64) func(node int) standing {
	resource, beside, stand := corev1.ResourceName(fit.Resource), v.besideOf(fit), fit.standings()
	allocatable, used, kept, fixed := v.allocatableOf(resource), v.now.usedOf(resource), v.alone.usedOf(resource), v.empty.usedOf(resource)
	domainAt := func(node int) string {
		domain, _ := domainOf(&v.state.Nodes[node], []string{fit.domain})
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
		case s.obstacle == noCompanion || s.obstacle == unselected && fit.domain == corev1.LabelHostname:
			s.nuisance = free >= fit.PerPod && room[domainAt(node)] < total
		}
		return s
	}
}

// besideOf reports whether a node is in a domain that the pod is tied to.
func (v *View) besideOf(fit *Fit) func(node int) bool {
	switch fit.domain {
	case "":
		return func(int) bool { return true }
	case corev1.LabelHostname:
		return func(node int) bool { return slices.Contains(fit.within, node) }
	}
	tied := domains{}
	for _, node := range fit.within {
		tied.add(&v.state.Nodes[node], fit.domain)
	}
	return func(node int) bool { return tied.contain(&v.state.Nodes[node]) }
}

// SizeFits reports whether a recorded need fits now. A record holds no
// tolerations, so any node in service counts. known is false if usage could not
// be read, or if the need exceeds even the empty cluster, as when a pool has yet to grow.
func SizeFits(state *cluster.State, size pool.Size) (fits, known bool) {
	v := NewView(state, Ownership{}, Options{Resources: []string{size.Resource}})
	if !v.KnowsNodes() || !v.KnowsUsage(size.Resource) || size.PerPod <= 0 {
		return false, false
	}
	resource, path := corev1.ResourceName(size.Resource), v.pathTo(size.SameDomain)
	fitsIn := func(w *world) bool {
		allocatable, used, room := v.allocatableOf(resource), w.usedOf(resource), map[string]int64{}
		for i := range state.Nodes {
			domain, labelled := domainOf(&state.Nodes[i], path)
			if schedulable, _ := v.conditionOf(&state.Nodes[i]); labelled && schedulable {
				if room[domain] += max(allocatable[i]-used[i], 0) / size.PerPod; room[domain] >= int64(max(size.Pods, 1)) {
					return true
				}
			}
		}
		return false
	}
	fits = fitsIn(v.now)
	return fits, fits || fitsIn(v.empty)
}
