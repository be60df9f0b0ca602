package fit

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// Group is pods of the job that must all run at once.
type Group struct {
	Placed, Waiting []*state.Pod
	// Size is how many must run, or 0 for all. It may count pods that their controller has yet to make.
	Size int
}

// missing gives the waiting pods that the group cannot do without: the smallest, if it can do without some.
func (v *View) missing(group Group) []*state.Pod {
	waiting := slices.DeleteFunc(slices.Clone(group.Waiting), isPromised)
	count := cmp.Or(group.Size, len(group.Placed)+len(group.Waiting)) - len(group.Placed) - (len(group.Waiting) - len(waiting))
	if count <= 0 || len(waiting) == 0 {
		return nil
	}
	if count < len(waiting) {
		slices.SortStableFunc(waiting, func(a, b *state.Pod) int { return cmp.Compare(v.Asked(a).PerPod, v.Asked(b).PerPod) })
		return waiting[:count]
	}
	// A pod that is yet to be made is like the last, but will have volumes of its own.
	planned := *waiting[len(waiting)-1]
	planned.Detail = new(*planned.Detail)
	planned.Detail.Spec.Volumes = nil
	const mostPlanned = 10_000
	return append(waiting, slices.Repeat([]*state.Pod{&planned}, min(count-len(waiting), mostPlanned))...)
}

// FitTogether judges the pods that a group still lacks as a whole. It gives nil if there are not several.
func (v *View) FitTogether(group Group) *Result {
	missing := v.missing(group)
	if len(missing) < 2 {
		return nil
	}
	var gangs []*gang
	byShape := map[string]*gang{}
	for _, pod := range missing {
		d := v.demandOf(pod)
		shape := v.shapeOf(d)
		if byShape[shape] == nil {
			byShape[shape] = v.gangOf(d)
			byShape[shape].hasPlaced = len(group.Placed) > 0
			gangs = append(gangs, byShape[shape])
		}
		byShape[shape].count++
	}
	result := v.fitGangs(gangs, v.now)
	if size := v.SizeOf(group); size != nil {
		size.SameDomain = result.domain
		result.size, result.Resource, result.PerPod = size, size.Resource, size.PerPod
	}
	return v.orOutage(result, func(repaired *View) *Result { return repaired.FitTogether(group) })
}

// gangOf reads from a pod's rules where its like must go.
func (v *View) gangOf(d *demand) *gang {
	g := &gang{piecemeal: true, pools: []nodeGroup{{demand: d}}}
	p := &g.pools[0]
	switch f := v.alone.filterFor(d); {
	case len(f.attractions) > 0:
	case f.first:
		// The first may go anywhere, and the others must join it.
		for _, t := range d.affinity {
			g.level, p.path = t.key, append(p.path, t.key)
		}
	default:
		d.affinity = nil // it follows a pod that waits too, as each pod's own fit has shown that it can
	}
	if len(d.claims.shared) > 0 && len(v.devices.slices[anyNode]) == 0 {
		g.level, p.path = corev1.LabelHostname, []string{corev1.LabelHostname}
	}
	return g
}

// SizeOf is all that a group needs, or nil if it needs no accelerator.
func (v *View) SizeOf(group Group) *pool.Size {
	pods := slices.Concat(group.Placed, slices.DeleteFunc(slices.Clone(group.Waiting), func(p *state.Pod) bool { return !isPromised(p) }), v.missing(group))
	counts := map[ask]int64{}
	for _, pod := range pods {
		counts[v.demandOf(pod).gpu]++
	}
	return sizeOf(counts)
}

// SizeOfWorkload is SizeOf for all the pod sets.
func (v *View) SizeOfWorkload(w *state.Workload) *pool.Size {
	counts := map[ask]int64{}
	for i := range w.PodSets {
		set := &w.PodSets[i]
		counts[v.demandOf(&set.Template).gpu] += int64(cmp.Or(set.MinCount, set.Count))
	}
	return sizeOf(counts)
}

// sizeOf goes by the pods that have most of the GPUs, and adds the others to the total.
func sizeOf(counts map[ask]int64) *pool.Size {
	main := slices.MaxFunc(append(slices.Collect(maps.Keys(counts)), ask{}), func(a, b ask) int {
		return cmp.Or(cmp.Compare(counts[a]*a.amount, counts[b]*b.amount), cmp.Compare(a.amount, b.amount), cmp.Compare(a.resource, b.resource))
	})
	if main.amount*counts[main] == 0 {
		return nil
	}
	size := &pool.Size{Resource: string(main.resource), PerPod: main.amount, Pods: int(counts[main])}
	for other, count := range counts {
		if other != main && other.resource == main.resource {
			size.Total = cmp.Or(size.Total, counts[main]*main.amount) + count*other.amount
		}
	}
	return size
}
