package fit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

func (v *View) explainGangNever(g *gang) (cause.Reason, string) {
	first := g.pools[0]
	if first.demand.impossible != "" {
		return cause.NoSuchDevice, first.demand.impossible
	}
	if g.fitsIn(v.empty) && !g.hasPlaced {
		return cause.OwnPods, ownPodsWords
	}
	largest, _ := g.roomIn(v.alone)
	plainRoom := func(nodes domainNodes) int64 {
		return roomOf(v.alone.filterFor(first.demand).roomsOn(nodes.nodes, g.count))
	}
	heldBack := slices.ContainsFunc(v.domainsOf(first), func(nodes domainNodes) bool { return plainRoom(nodes) >= g.count })
	switch d := first.demand; {
	case heldBack && len(first.slices) > 0:
		layer := first.slices[len(first.slices)-1]
		return cause.TooLarge, fmt.Sprintf("they go in slices of %d to a %s, and too few of those fit, even on empty nodes", layer.size, pool.DomainWord(layer.path[len(layer.path)-1]))
	case heldBack && len(d.soleVolumes) > 0:
		return cause.OwnPods, "they share a volume that only one pod may use"
	case heldBack && len(d.spread) > 0:
		return cause.Spread, "its spread constraint leaves some of them no place, even with every other tenant gone"
	case heldBack && largest > 0 && len(v.keysApart(d, d)) > 0:
		return cause.AntiAffinity, "they repel one another, and there are too few places to keep them apart"
	case largest > 0 && g.hasPlaced:
		return cause.TooLarge, fmt.Sprintf("the suitable nodes have room for only %d of the %d that wait, even with every other tenant gone", largest, g.count)
	case largest > 0 && g.level == "":
		return cause.TooLarge, fmt.Sprintf("the suitable nodes hold only %s, even when empty", pool.Count(largest, "such pod"))
	case largest > 0:
		return cause.TooLarge, fmt.Sprintf("the largest %s holds only %s, even when empty", pool.DomainWord(g.level), pool.Count(largest, "such pod"))
	}
	var nearest *trial
	var obstacle block
	for _, p := range g.pools {
		t := v.trialOf(p.demand, v.alone)
		s := t.survey()
		if s.now > 0 {
			return cause.NoSuchNode, "no suitable node has the label " + g.level
		}
		if nearest == nil || s.nearest.obstacle > obstacle.obstacle {
			nearest, obstacle = t, s.nearest
		}
	}
	return nearest.explainNever(obstacle)
}

func (v *View) explainGangWait(g *gang, now *world) (cause.Reason, string) {
	largest, total := g.roomIn(now)
	switch {
	case largest >= g.count:
		return cause.Full, "other tenants leave too little room for it together with the job's other pods"
	case total >= g.count && g.level == corev1.LabelHostname:
		return cause.Fragmented, fmt.Sprintf("other tenants leave room for at most %s on any node", pool.Count(largest, "pod"))
	case total >= g.count:
		return cause.Topology, fmt.Sprintf("other tenants leave room for at most %s in any %s", pool.Count(largest, "pod"), pool.DomainWord(g.level))
	}
	for _, p := range g.pools {
		t := v.trialOf(p.demand, now)
		s := t.survey()
		var short corev1.ResourceName
		if total > 0 {
			short = t.shortBesideGPUs(g.count)
		}
		switch {
		case len(p.slices) > 0 && s.now > 0:
			return cause.Topology, "other tenants leave room for too few of its slices"
		case short != "":
			return explainBeside(block{inUse, string(short)}, true)
		case total == 0 && len(s.later) > 0:
			result := Result{Resource: string(g.gpu().resource)}
			if t.explainWait(&result, s); result.Reason != cause.Fragmented || s.scattered >= g.gpus() {
				return result.Reason, result.Why
			}
		case s.scattered >= g.gpus() && g.gpu().amount > 1 && len(t.now.apart) == 0:
			return cause.Fragmented, fmt.Sprintf("the %d free %ss are scattered, and hold only %s", s.scattered, pool.Unit(string(g.gpu().resource)), pool.Count(total, "pod"))
		}
	}
	return cause.Full, fmt.Sprintf("other tenants leave room for only %s", pool.Count(total, "pod"))
}

// shortBesideGPUs names the resource that is short although GPUs are free for count pods.
func (t *trial) shortBesideGPUs(count int64) (short corev1.ResourceName) {
	gpu := t.demand.gpu
	for node := range t.view.cluster.Nodes {
		if gpu.amount == 0 || t.stand(node).when == pool.FitsNever {
			continue
		}
		free := t.now.freeGPUs(node)
		count -= free / gpu.amount
		if pods, tightest := t.now.room(node); tightest != gpu.resource && pods < free/gpu.amount {
			short = tightest
		}
	}
	if count > 0 {
		return ""
	}
	return short
}
