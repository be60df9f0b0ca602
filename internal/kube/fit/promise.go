package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// Promise is GPUs on one node that a run has been given and has yet to use.
type Promise struct {
	Need     Need
	Resource string
	Node     string
	GPUs     int64
}

// Beside returns a view in which the promised room is taken.
func (v *View) Beside(promises []Promise) *View {
	if len(promises) == 0 {
		return v
	}
	beside := *v
	beside.promises, beside.unpromised = promises, v
	beside.now = beside.claimed(v.worldOf(func(holder) bool { return true }))
	return &beside
}

// claimed puts the pods that the promises are for into a world.
func (v *View) claimed(w *world) *world {
	for _, p := range v.promises {
		node, known := v.position[p.Node]
		if !known {
			continue
		}
		occupy := func(need Need, pods int64) {
			w.filterFor(v.gangFor(need, p.Resource).pools[0].demand).occupy(node, pods)
		}
		occupy(p.Need, p.GPUs/p.Need.GPUs)
		// A run may use what it was given in smaller pods than it said.
		if rest := p.Need; p.GPUs%rest.GPUs > 0 {
			rest.GPUs, rest.Requests = p.GPUs%rest.GPUs, state.Resources{}
			for resource, amount := range p.Need.Requests {
				if rest.Requests[resource] = amount; !pool.IsPartOfAccelerator(string(resource)) {
					rest.Requests[resource] = amount / p.Need.GPUs * rest.GPUs
				}
			}
			occupy(rest, 1)
		}
	}
	return w
}

// showPromises moves what is promised from the rows' free GPUs to their promised ones.
func (v *View) showPromises(resource corev1.ResourceName, rows []*pool.Row) {
	for _, p := range v.promises {
		node, known := v.position[p.Node]
		promised := corev1.ResourceName(p.Resource)
		if known && rows[node] != nil && rows[node].Free != nil && (promised == resource || v.standInFor(promised) == resource) {
			amount := min(p.GPUs, *rows[node].Free)
			rows[node].Promised, *rows[node].Free = rows[node].Promised+amount, *rows[node].Free-amount
		}
	}
}

// Holding is what one pod holds of an accelerator.
type Holding struct {
	Pod  *state.Pod
	GPUs int64
}

// HoldingsOf lists the placed pods that hold a resource. One that holds several devices is there once for each.
func (v *View) HoldingsOf(resource string) []Holding {
	var holdings []Holding
	name := corev1.ResourceName(resource)
	add := func(name corev1.ResourceName, counts func(node int32) bool) {
		for _, h := range v.holdersOf(name) {
			if amount := h.pod.Requests[name]; amount > 0 && h.pod.Node != "" && counts(h.node) {
				holdings = append(holdings, Holding{h.pod, amount})
			}
		}
	}
	add(name, func(node int32) bool { return v.allocatableOf(name)[node] > 0 })
	if standIn := v.standInFor(name); standIn != "" {
		add(standIn, func(node int32) bool { return v.allocatableOf(name)[node] == 0 })
	}
	return holdings
}

// NodesWanted names the nodes on which a later need could take what an earlier one waits for.
func (v *View) NodesWanted(earlier, later Need) []string {
	var names []string
	for _, resource := range v.Candidates(earlier) {
		if !v.contend(earlier, resource, later) {
			continue
		}
		g := v.gangFor(earlier, resource)
		fits, repaired := g.fitsIn(v.empty), v.inService()
		if !fits && !earlier.Autoscaling && (repaired == nil || !repaired.gangFor(earlier, resource).fitsIn(repaired.empty)) {
			continue // it is about to leave
		}
		for _, rooms := range g.pools[0].roomsIn(v.empty) {
			if roomOf(rooms) < g.count && fits {
				continue
			}
			for _, r := range rooms {
				names = append(names, v.cluster.Nodes[r.node].Name)
			}
		}
	}
	return names
}

// contend reports whether two needs could draw on the same thing of a node. Devices of two kinds may share a card.
func (v *View) contend(earlier Need, resource string, later Need) bool {
	for name := range earlier.Requests {
		if later.Requests[name] > 0 {
			return true
		}
	}
	byDevices := func(need Need, resource string) bool { return v.demandOf(need.pod(resource)).claims.any() }
	return slices.ContainsFunc(v.Candidates(later), func(other string) bool {
		return other == resource || byDevices(earlier, resource) && byDevices(later, other)
	})
}
