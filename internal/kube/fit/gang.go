package fit

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// gang is pods of one shape that must all be placed, in one of several pools.
type gang struct {
	name  string
	count int64
	// level is the label key of the one domain that must hold them, or empty.
	level string
	// piecemeal is set where the scheduler places a first pod with no thought for the rest, which Kueue never does.
	piecemeal bool
	pools     []nodeGroup
}

// nodeGroup is one way to place a gang.
type nodeGroup struct {
	demand *demand
	// flavor names the demand's pool.
	flavor string
	// path names the gang's domain. If it is empty, the nodeGroup is one domain.
	path []string
}

// nodeRoom is a node with room for some of a gang.
type nodeRoom struct {
	node int
	room int64
}

// roomsIn lists the nodes with room in a world, by domain.
func (p nodeGroup) roomsIn(w *world) map[string][]nodeRoom {
	t := w.view.trialOf(p.demand, w)
	found := map[string][]nodeRoom{}
	for node := range w.view.cluster.Nodes {
		if t.unsuitable(node).obstacle != none || t.now.crowding(node).obstacle != none {
			continue
		}
		if domain, ok := domainOf(&w.view.cluster.Nodes[node], p.path); ok {
			found[domain] = append(found[domain], nodeRoom{node, t.now.replicas(node)})
		}
	}
	return found
}

func roomOf(rooms []nodeRoom) int64 {
	var room int64
	for _, b := range rooms {
		room += b.room
	}
	return room
}

// roomIn counts the gang's pods that fit in the best domain, and in the best nodeGroup's domains together.
func (g *gang) roomIn(w *world) (largest, total int64) {
	for _, p := range g.pools {
		var sum int64
		for _, rooms := range p.roomsIn(w) {
			room := roomOf(rooms)
			largest, sum = max(largest, room), sum+room
		}
		total = max(total, sum)
	}
	return largest, total
}

func (g *gang) gpu() ask { return g.pools[0].demand.gpu }

// fitGangs judges gangs as a whole.
func (v *View) fitGangs(gangs []*gang, now *world) *Result {
	for _, g := range gangs {
		if largest, _ := g.roomIn(v.alone); largest < g.count {
			result := v.fitAbout(g, now, pool.FitsNever)
			result.Reason, result.Why = v.explainGangNever(g, largest)
			return result
		}
	}
	unplaced, sure := firstUnplaced(gangs, v.alone)
	if unplaced != nil {
		result := v.fitAbout(unplaced, now, pool.FitsNever)
		result.Reason, result.Why = cause.TooLarge, "the suitable nodes cannot hold it together with the other pod sets, even with every other tenant gone"
		return result
	}
	var result *Result
	if waiting, _ := firstUnplaced(gangs, now); waiting != nil {
		result = v.fitAbout(waiting, now, pool.FitsLater)
		result.Reason, result.Why = v.explainGangWait(waiting, now)
	} else {
		result = v.fitAbout(slices.MaxFunc(gangs, func(a, b *gang) int {
			return cmp.Compare(a.count*a.gpu().amount, b.count*b.gpu().amount)
		}), now, pool.FitsNow)
	}
	for _, g := range gangs {
		result.Unmodelled = append(result.Unmodelled, g.pools[0].demand.unmodelled...)
	}
	if !sure {
		result.Unmodelled = append(result.Unmodelled, "whether its pod sets fit together, as there are too many ways to pack them")
	}
	result.Unmodelled = slices.Compact(slices.Sorted(slices.Values(result.Unmodelled)))
	return result
}

func (v *View) fitAbout(g *gang, now *world, when pool.NodeFit) *Result {
	gpu := g.gpu()
	return &Result{
		When: when, Resource: string(gpu.resource), PerPod: gpu.amount, PodSet: g.name,
		Contended: !slices.Equal(now.usedOf(gpu.resource), v.alone.usedOf(gpu.resource)),
		domain:    g.level,
		size:      &pool.Size{Resource: string(gpu.resource), PerPod: gpu.amount, Pods: int(g.count), SameDomain: g.level},
		standings: func() func(int) standing { return v.gangStandings(g, now) },
	}
}

// gangStandings gives each node's best standing among the gang's pools.
func (v *View) gangStandings(g *gang, now *world) func(node int) standing {
	best := make([]standing, len(v.cluster.Nodes))
	for i, p := range g.pools {
		t := v.trialOf(p.demand, now)
		holdsNow, holdsAlone := g.domainsHolding(p, now), g.domainsHolding(p, v.alone)
		for node := range best {
			s := t.stand(node)
			domain, labelled := domainOf(&v.cluster.Nodes[node], p.path)
			switch short := (block{domainShort, g.level}); {
			case s.when == pool.FitsNever || g.level == "":
			case !labelled:
				s = standing{when: pool.FitsNever, block: block{noDomain, g.level}}
			case !holdsAlone[domain]:
				s = standing{pool.FitsNever, short, s.when == pool.FitsNow && g.piecemeal}
			case s.when == pool.FitsNow && !holdsNow[domain]:
				s = standing{pool.FitsLater, short, g.piecemeal}
			}
			if i == 0 || s.betterThan(best[node]) {
				best[node] = s
			}
		}
	}
	return func(node int) standing { return best[node] }
}

func (g *gang) domainsHolding(p nodeGroup, w *world) map[string]bool {
	holding := map[string]bool{}
	for domain, rooms := range p.roomsIn(w) {
		holding[domain] = roomOf(rooms) >= g.count
	}
	return holding
}

func (s standing) betterThan(other standing) bool {
	order := []pool.NodeFit{pool.FitsNever, pool.FitsLater, pool.FitsNow}
	return cmp.Or(cmp.Compare(slices.Index(order, s.when), slices.Index(order, other.when)), cmp.Compare(s.obstacle, other.obstacle)) > 0
}

func (v *View) explainGangNever(g *gang, largest int64) (cause.Reason, string) {
	if withoutJob, _ := g.roomIn(v.empty); withoutJob >= g.count {
		return cause.OwnPods, ownPodsWords
	}
	switch {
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
		return cause.Full, "other tenants leave too little room for it together with the other pod sets"
	case total >= g.count && g.level == corev1.LabelHostname:
		return cause.Fragmented, fmt.Sprintf("other tenants leave room for at most %s on any node", pool.Count(largest, "pod"))
	case total >= g.count:
		return cause.Topology, fmt.Sprintf("other tenants leave room for at most %s in any %s", pool.Count(largest, "pod"), pool.DomainWord(g.level))
	}
	for _, p := range g.pools {
		t := v.trialOf(p.demand, now)
		if short := t.shortBesideGPUs(g.count); total > 0 && short != "" {
			return explainBeside(block{inUse, string(short)}, true)
		}
		if s := t.survey(); len(s.later) > 0 && total == 0 {
			result := Result{Resource: string(g.gpu().resource)}
			t.explainWait(&result, s)
			return result.Reason, result.Why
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
		count -= max(t.now.allocatable[0][node]-t.now.used[0][node], 0) / gpu.amount
		if _, tightest := t.now.room(node); tightest != gpu.resource {
			short = tightest
		}
	}
	if count > 0 {
		return ""
	}
	return short
}
