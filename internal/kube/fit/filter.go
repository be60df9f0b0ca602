package fit

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// obstacle is what keeps a pod off a node. Up to ownPods they are lasting, and
// in rising order of how near the node comes to fitting.
type obstacle uint8

const (
	none obstacle = iota
	noAccelerator
	unselected
	tooSmall
	cordoned
	tainted
	noCompanion
	repelled
	portTaken
	ownPods
	inUse
	domainShort
	noDomain
)

// block is an obstacle, with the resource, taint key or label key that it concerns.
type block struct {
	obstacle obstacle
	name     string
}

// filter tests one demand against the nodes of one world, as kube-scheduler's filter plugins do.
type filter struct {
	view   *View
	demand *demand
	// allocatable and used have a column for each of the demand's asks.
	allocatable, used [][]int64

	attractions, repulsions domains
	// first is set if the pod may start a series: no pod matches its affinity, but it does itself.
	first     bool
	portTaken map[int]bool
	// apart has the topology keys of the anti-affinity terms that the pod matches itself.
	apart []string
}

func (w *world) filterFor(d *demand) *filter {
	v := w.view
	f := &filter{view: v, demand: d, attractions: w.attractions(d), repulsions: w.repulsions(d)}
	f.first = len(f.attractions) == 0 && v.matchesAll(d.affinity, d.pod)
	for _, a := range d.asks {
		f.allocatable, f.used = append(f.allocatable, v.allocatableOf(a.resource)), append(f.used, w.usedOf(a.resource))
	}
	for _, t := range d.antiAffinity {
		if v.matchesAll([]term{t}, d.pod) {
			f.apart = append(f.apart, t.key)
		}
	}
	if len(d.pod.HostPorts) > 0 {
		f.portTaken = map[int]bool{}
		for _, h := range v.holders {
			if portsClash(d.pod.HostPorts, h.pod.HostPorts) && w.keeps(h) {
				f.portTaken[int(h.node)] = true
			}
		}
	}
	return f
}

// room counts the pods that the node's free resources hold, and names the first resource to allow no more.
func (f *filter) room(node int) (pods int64, short corev1.ResourceName) {
	pods = math.MaxInt32
	for i, a := range f.demand.asks {
		amount := a.amount
		if a.all {
			amount = max(amount, f.allocatable[i][node])
		}
		if allowed := max(f.allocatable[i][node]-f.used[i][node], 0) / amount; allowed < pods {
			pods, short = allowed, a.resource
		}
	}
	return pods, short
}

// replicas counts the copies of the pod that the node has room for. Copies that repel one another take a node each.
func (f *filter) replicas(node int) int64 {
	pods, _ := f.room(node)
	if len(f.demand.pod.HostPorts) > 0 || slices.ContainsFunc(f.apart, f.view.cluster.Nodes[node].Labels.Has) {
		return min(pods, 1)
	}
	return pods
}

// joins applies the required pod affinity.
func (f *filter) joins(node int) bool {
	n := &f.view.cluster.Nodes[node]
	for _, t := range f.demand.affinity {
		if !n.Labels.Has(t.key) || !f.first && f.attractions.count(n, t.key) == 0 {
			return false
		}
	}
	return true
}

// crowding gives what the pods of this world leave in the way.
func (f *filter) crowding(node int) block {
	if pods, short := f.room(node); pods == 0 {
		return block{inUse, string(short)}
	}
	if f.repulsions.contain(&f.view.cluster.Nodes[node]) {
		return block{obstacle: repelled}
	}
	if f.portTaken[node] {
		return block{obstacle: portTaken}
	}
	return block{}
}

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

// unsuitable gives what rules the node out whoever runs on it.
func (t *trial) unsuitable(node int) block {
	d, n := t.demand, &t.view.cluster.Nodes[node]
	if d.gpu.amount > 0 && t.empty.allocatable[0][node] <= 0 {
		return block{noAccelerator, string(d.gpu.resource)}
	}
	if !d.selects(n) {
		return block{obstacle: unselected}
	}
	if pods, short := t.empty.room(node); pods == 0 {
		return block{tooSmall, string(short)}
	}
	return d.refusal(n)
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
	if b := t.empty.crowding(node); b.obstacle != none {
		return standing{when: pool.FitsNever, block: b}
	}
	if b := t.alone.crowding(node); b.obstacle != none {
		return standing{when: pool.FitsNever, block: block{ownPods, b.name}}
	}
	return standing{when: pool.FitsLater, block: crowding}
}
