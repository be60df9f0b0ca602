package fit

import (
	"cmp"
	"slices"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"

	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// trial holds one demand's filters for the three worlds.
type trial struct {
	view              *View
	demand            *demand
	now, alone, empty *filter
	// companions each report whether a pod of the job that still waits could meet the affinity on a node.
	companions []func(node int) bool
}

// trialOf takes now as the present, which for a pod that may preempt is not the cluster as it is.
func (v *View) trialOf(d *demand, now *world) *trial {
	return &trial{view: v, demand: d, now: now.filterFor(d), alone: v.alone.filterFor(d), empty: v.empty.filterFor(d)}
}

// offers reports whether the node has any of the demand's accelerator, or could reach some.
func (v *View) offers(d *demand, node int) bool {
	return d.gpu.amount == 0 || v.allocatableOf(v.gpuOn(d, node))[node] > 0 ||
		d.claims.any() && len(v.devices.slices[anyNode])+len(v.devices.slices[node]) > 0 && v.devices.isKind(v.gpuOn(d, node))
}

// unsuitable gives what rules the node out whoever runs on it.
func (t *trial) unsuitable(node int) block {
	d, n := t.demand, &t.view.cluster.Nodes[node]
	if !t.view.offers(d, node) {
		return block{noAccelerator, string(d.gpu.resource)}
	}
	if !d.selects(n) {
		return block{obstacle: unselected}
	}
	if pods, short := t.empty.room(node); pods == 0 {
		return block{tooSmall, string(short)}
	}
	return cmp.Or(d.unreachable(n), d.refusal(n))
}

// stand answers the three questions for one node: now, later or never, and why.
func (t *trial) stand(node int) standing {
	if b := t.unsuitable(node); b.obstacle != none {
		return standing{when: pool.FitsNever, block: b}
	}
	crowding := t.now.crowding(node)
	if crowding.obstacle == none {
		if t.now.joins(node) {
			return standing{when: pool.FitsNow}
		}
		crowding = block{obstacle: noCompanion}
	}
	if !t.alone.joins(node) && !slices.ContainsFunc(t.companions, func(meets func(int) bool) bool { return meets(node) }) {
		return standing{when: pool.FitsNever, block: block{obstacle: noCompanion}}
	}
	b := t.alone.crowding(node)
	if b.obstacle == none {
		return standing{when: pool.FitsLater, block: crowding}
	}
	if b.obstacle != skewed {
		b = cmp.Or(t.empty.crowding(node), block{ownPods, b.name})
	}
	return standing{when: pool.FitsNever, block: b}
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
		both.asks = withAsk(both.asks, a)
	}
	both.asks = slices.DeleteFunc(both.asks, func(a ask) bool { return t.view.classServing(a.resource) != "" })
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
