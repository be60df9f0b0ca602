package fit

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// obstacle is what keeps a pod off a node. Up to ownPods they are lasting, and
// in rising order of how near the node comes to fitting.
type obstacle uint8

const (
	none obstacle = iota
	noAccelerator
	unselected
	tooSmall
	outOfReach
	cordoned
	tainted
	noCompanion
	repelled
	portTaken
	skewed
	volumeTaken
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
	*world
	demand *demand
	// allocatable and used have a column for each of the demand's asks.
	allocatable, used [][]int64
	// deviceRoom keeps what the allocator said of the nodes on which no search has put a pod.
	deviceRoom map[int]int64

	attractions, repulsions domains
	// first is set if the pod may start a series: no pod matches its affinity, but it does itself.
	first       bool
	portTaken   map[int]int
	volumeTaken bool
	skews       []*skew
	// apart has the topology keys of the anti-affinity terms that the pod matches itself.
	apart []string
}

func (w *world) filterFor(d *demand) *filter {
	v := w.view
	f := &filter{
		world: w, demand: d, deviceRoom: map[int]int64{}, portTaken: map[int]int{},
		attractions: w.attractions(d), repulsions: w.repulsions(d), volumeTaken: w.holdsSoleVolume(d), apart: v.keysApart(d, d),
	}
	f.first = len(f.attractions) == 0 && v.matchesAll(d.affinity, d.pod)
	for _, a := range d.asks {
		f.allocatable, f.used = append(f.allocatable, v.allocatableOf(a.resource)), append(f.used, w.usedOf(a.resource))
	}
	for _, rule := range d.spread {
		f.skews = append(f.skews, w.skewOf(d, rule))
	}
	if len(d.pod.HostPorts) > 0 {
		for _, h := range v.holders {
			if portsClash(d.pod.HostPorts, h.pod.HostPorts) && w.keeps(h) {
				f.portTaken[int(h.node)]++
			}
		}
	}
	return f
}

// counts reports whether the demand's ask at position i is a plain count on the node, and not served by DRA.
func (f *filter) counts(i, node int) bool {
	return f.allocatable[i][node] > 0 || f.demand.claims.standIns[f.demand.asks[i].resource] == nil
}

// room counts the pods that the node's free resources hold, and names the first resource to allow no more.
func (f *filter) room(node int) (pods int64, short corev1.ResourceName) {
	pods = math.MaxInt32
	if f.demand.takesDevices() {
		if fitting := f.roomInDevices(node); fitting < f.demand.copies {
			pods, short = fitting, f.shortDevice(node, fitting)
		}
	}
	for i, a := range f.demand.asks {
		if allowed := max(f.allocatable[i][node]-f.used[i][node], 0) / a.amount; allowed < pods && f.counts(i, node) {
			pods, short = allowed, a.resource
		}
	}
	if f.demand.takesDevices() {
		pods = min(pods, f.demand.copies)
	}
	return pods, short
}

func (f *filter) roomInDevices(node int) int64 {
	untouched := f.added[node] == 0
	if pods, known := f.deviceRoom[node]; known && untouched {
		return pods
	}
	pods, undo := f.take(node, f.demand.copies)
	undo.run()
	if untouched {
		f.deviceRoom[node] = pods
	}
	return pods
}

// take gives devices and shares of cards to as many pods as the node has them for, up to most.
func (f *filter) take(node int, most int64) (pods int64, undo undos) {
	d := f.demand
	for ; pods < most; pods++ {
		devices, hasDevices := f.takeDevices(node, d.claims.on(&f.view.cluster.Nodes[node], pods == 0))
		shares, hasShares := f.takeShares(node, d.shares)
		fraction, hasFraction := f.takeFraction(node, d.pod)
		taken := slices.Concat(devices, shares, fraction)
		if !hasDevices || !hasShares || !hasFraction {
			taken.run()
			break
		}
		undo = append(undo, taken...)
	}
	return pods, undo
}

// shortDevice names what is short where only so many pods get their devices: a kind that is no accelerator, if that alone is.
func (f *filter) shortDevice(node int, pods int64) corev1.ResourceName {
	d := f.demand
	if f.freeGPUs(node) >= (pods+1)*d.gpu.amount {
		if i := slices.IndexFunc(d.claims.kinds, func(a ask) bool { return !f.view.IsAccelerator(a.resource) }); i >= 0 {
			return d.claims.kinds[i].resource
		}
	}
	return d.gpu.resource
}

// gpuOn names the demand's accelerator as the node offers it.
func (v *View) gpuOn(d *demand, node int) corev1.ResourceName {
	if d.claims.standIns[d.gpu.resource] != nil && v.allocatableOf(d.gpu.resource)[node] <= 0 {
		return d.claims.kinds[0].resource
	}
	return d.gpu.resource
}

// freeGPUs counts the node's accelerators that the demand could have.
func (f *filter) freeGPUs(node int) int64 {
	d := f.demand
	if shared := f.view.cluster.Nodes[node].Cards; shared != nil && len(d.shares) > 0 && shared.Resource == d.gpu.resource {
		return f.freeCards(node, d.shares[0])
	}
	resource := f.view.gpuOn(d, node)
	return max(f.view.allocatableOf(resource)[node]-f.usedOf(resource)[node], 0)
}

// occupy adds pods that are known to fit to the world.
func (f *filter) occupy(node int, pods int64) undos {
	var undo undos
	if f.demand.takesDevices() {
		_, undo = f.take(node, pods)
	}
	add := func(pods int64) {
		f.added[node] += pods
		for i, a := range f.demand.asks {
			if f.counts(i, node) {
				f.used[i][node] += pods * a.amount
			}
		}
	}
	add(pods)
	return append(undo, func() { add(-pods) })
}

// replicas counts the copies of the pod that the node has room for. Copies that repel one another take a node each.
func (f *filter) replicas(node int) int64 {
	if f.keptAway(node).obstacle != none {
		return 0
	}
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
	if b := f.keptAway(node); b.obstacle != none {
		return b
	}
	for _, s := range f.skews {
		if !s.allows(&f.view.cluster.Nodes[node]) {
			return block{skewed, s.TopologyKey}
		}
	}
	return block{}
}

// keptAway gives what other pods have that this one cannot share with them.
func (f *filter) keptAway(node int) block {
	switch {
	case f.repulsions.contain(&f.view.cluster.Nodes[node]):
		return block{obstacle: repelled}
	case f.portTaken[node] > 0:
		return block{obstacle: portTaken}
	case f.volumeTaken:
		return block{obstacle: volumeTaken}
	}
	return block{}
}
