package fit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// FitWorkload judges all the pod sets of a Kueue workload together, against the
// nodes and each flavor's limit. Quota that is in use is left to Kueue's own
// message. refused reports the flavors that Kueue has called too small for a pod set.
// The result is nil if the nodes say nothing about the workload.
func (v *View) FitWorkload(w *state.Workload, refused func(podSet, flavor string) bool) *Result {
	var gangs []*gang
	for i := range w.PodSets {
		set := &w.PodSets[i]
		if set.Count <= 0 {
			continue
		}
		g := &gang{count: int64(cmp.Or(set.MinCount, set.Count)), level: set.RequiredLevel}
		if len(w.PodSets) > 1 {
			g.name = set.Name
		}
		if result := v.addPools(g, w, set, refused); result != nil {
			return result
		}
		if len(g.pools) > 0 {
			gangs = append(gangs, g)
		}
	}
	if result := v.overQuota(w); result != nil {
		return result
	}
	// An admission check can bring nodes, or send the workload to another cluster.
	if len(gangs) == 0 || len(w.Checks) > 0 || !v.KnowsNodes() || len(v.cluster.Nodes) == 0 {
		return nil
	}
	var shape strings.Builder
	for _, g := range gangs {
		for _, p := range g.pools {
			fmt.Fprintln(&shape, g.name, g.count, g.level, p.flavor, p.slices, v.shapeOf(p.demand))
		}
	}
	if v.fits[shape.String()] == nil {
		v.fits[shape.String()] = v.orOutage(v.fitGangs(gangs, v.now), func(repaired *View) *Result { return repaired.FitWorkload(w, refused) })
	}
	return v.fits[shape.String()]
}

// overQuota finds pod sets that together exceed all flavors together. Kueue
// stops at the first pod set that must wait, so its message may not say so.
func (v *View) overQuota(w *state.Workload) *Result {
	queue := v.clusterQueueOf(w)
	if queue == nil || queue.Cohort != "" {
		return nil
	}
	left := map[corev1.ResourceName]float64{}
	for _, quota := range queue.Flavors {
		for resource, amount := range quota.Nominal {
			left[resource] += float64(amount)
		}
	}
	for _, resource := range slices.Sorted(maps.Keys(left)) {
		for _, set := range w.PodSets {
			left[resource] -= float64(set.Template.Requests[resource]) * float64(cmp.Or(set.MinCount, set.Count))
		}
		if left[resource] < 0 {
			return &Result{
				When: pool.FitsNever, Reason: cause.OverLimit,
				Why: "its pod sets together ask for more " + resourceWords(string(resource)) + " than its queue's quota can ever give",
			}
		}
	}
	return nil
}

// addPools gives the gang a pool for each flavor that could take it, or none if
// its nodes may not exist yet. It returns a fit only if every flavor is ruled out.
func (v *View) addPools(g *gang, w *state.Workload, set *state.PodSet, refused func(podSet, flavor string) bool) *Result {
	template := set.Template
	template.Namespace = w.Namespace
	size := v.Asked(&template)
	size.Pods, size.SameDomain = int(g.count), g.level
	never := &Result{When: pool.FitsNever, Resource: size.Resource, PerPod: size.PerPod, PodSet: g.name, size: &size}

	var open, mayGrow bool
	for _, f := range v.flavorsFor(w, set, corev1.ResourceName(size.Resource)) {
		p := v.poolOf(template, f, g.level)
		for _, slice := range set.Slices {
			p.slices = append(p.slices, sliceLayer{v.pathIn(f, slice.Topology), slice.Size})
		}
		reason, why := f.objection(p.demand, g)
		if reason == "" && refused(set.Name, f.Name) {
			reason, why = cause.OverLimit, "that is more than its queue's quota can ever give"
		}
		if reason != "" {
			never.Reason, never.Why = reason, why
			continue
		}
		g.pools = append(g.pools, p)
		// Kueue looks at nodes only for a topology. Without one, the pods are made first and the pool grows for them.
		if f.Topology == "" && g.level == "" && p.slices == nil {
			nodes := v.nodesOf(p)
			open, mayGrow = open || !nodes.present, mayGrow || nodes.pooled
		}
	}
	switch {
	case len(g.pools) == 0:
		return never
	case open:
		g.pools = nil
	case mayGrow:
		g.count = 1
	}
	return nil
}

// flavor is a ResourceFlavor as one ClusterQueue offers it.
type flavor struct {
	state.Flavor
	// read is false where nothing is known of the flavor, which then stands for every node.
	read bool
	// levels is nil if the Topology could not be read.
	levels []string
	// limit is nil if it could not be read, or if the queue can borrow.
	limit state.Resources
}

// flavorsFor lists the flavors that could serve a pod set. What could not be read rules nothing out.
func (v *View) flavorsFor(w *state.Workload, set *state.PodSet, accelerator corev1.ResourceName) []flavor {
	queues := &v.cluster.Queues
	describe := func(name string) flavor {
		f := flavor{Flavor: state.Flavor{Name: name}}
		if at := slices.IndexFunc(queues.Flavors, func(f state.Flavor) bool { return f.Name == name }); at >= 0 {
			f.Flavor, f.read = queues.Flavors[at], true
		}
		if at := slices.IndexFunc(queues.Topologies, func(t state.Topology) bool { return t.Name == f.Topology }); at >= 0 {
			f.levels = queues.Topologies[at].Levels
		}
		return f
	}
	var found []flavor
	if queue := v.clusterQueueOf(w); queue != nil {
		for _, quota := range queue.Flavors {
			if covers(quota.Nominal, set.Template.Requests, accelerator) {
				f := describe(quota.Name)
				if queue.Cohort == "" {
					f.limit = quota.Nominal
				}
				found = append(found, f)
			}
		}
	}
	if len(found) == 0 {
		for _, f := range queues.Flavors {
			found = append(found, describe(f.Name))
		}
	}
	if len(found) == 0 {
		return []flavor{{}}
	}
	return found
}

func covers(quota, requests state.Resources, accelerator corev1.ResourceName) bool {
	for resource := range quota {
		if resource == accelerator || accelerator == "" && requests[resource] > 0 {
			return true
		}
	}
	return false
}

func (v *View) clusterQueueOf(w *state.Workload) *state.ClusterQueue {
	queues := &v.cluster.Queues
	for _, local := range queues.LocalQueues {
		if local.Namespace != w.Namespace || local.Name != w.Queue {
			continue
		}
		if at := slices.IndexFunc(queues.ClusterQueues, func(q state.ClusterQueue) bool { return q.Name == local.ClusterQueue }); at >= 0 {
			return &queues.ClusterQueues[at]
		}
	}
	return nil
}

func (v *View) poolOf(template state.Pod, f flavor, level string) nodeGroup {
	var detail state.PodDetail
	if template.Detail != nil {
		detail = *template.Detail
	}
	detail.Spec.Tolerations = slices.Concat(detail.Spec.Tolerations, f.Tolerations)
	template.Detail = &detail
	p := nodeGroup{demand: v.demandOf(&template), flavor: f.Name, path: v.pathIn(f, level)}
	if len(p.demand.affinity) > 0 {
		p.demand.affinity = nil
		p.demand.skip("affinity to pods that are not made until it is admitted")
	}
	selector := labels.SelectorFromValidatedSet(f.NodeLabels)
	p.demand.pool = func(node *state.Node) bool {
		_, inTopology := domainOf(node, f.levels)
		return inTopology && selector.Matches(node.Labels)
	}
	return p
}

func (v *View) pathIn(f flavor, level string) []string {
	if at := slices.Index(f.levels, level); at >= 0 {
		return f.levels[:at+1]
	}
	return v.pathTo(level)
}

// objection says why the flavor can never take the gang, whatever its nodes are.
func (f flavor) objection(d *demand, g *gang) (cause.Reason, string) {
	if g.level != "" && f.read && (f.Topology == "" || f.levels != nil && !slices.Contains(f.levels, g.level)) {
		return cause.NoSuchNode, "none of its queue's flavors has the topology level " + g.level
	}
	if b := d.refusal(&state.Node{Taints: f.NodeTaints}); b.obstacle != none {
		return cause.Taint, fmt.Sprintf("it does not tolerate the taint %s of its queue's flavor", b.name)
	}
	for _, a := range d.asks {
		if limit, limited := f.limit[a.resource]; limited && a.amount > limit/g.count {
			return cause.OverLimit, "that is more than its queue's quota of " + resourceWords(string(a.resource)) + " can ever give"
		}
	}
	return "", ""
}

// flavorNodes says whether a flavor has nodes of the right kind, and whether an autoscaler may add more.
type flavorNodes struct{ present, pooled bool }

func (v *View) nodesOf(p nodeGroup) flavorNodes {
	key := p.flavor + " " + string(p.demand.gpu.resource)
	found, seen := v.flavorNodes[key]
	for i := 0; i < len(v.cluster.Nodes) && !seen; i++ {
		if node := &v.cluster.Nodes[i]; p.demand.pool(node) && v.offers(p.demand, i) {
			found = flavorNodes{true, found.pooled || node.Pooled}
		}
	}
	v.flavorNodes[key] = found
	return found
}
