package fit

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"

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
	// hasPlaced is set if others of their group already have a node.
	hasPlaced bool
	// isNeed is set for pods that are only planned, of which a command asks about one set.
	isNeed bool
	pools  []nodeGroup
}

// nodeGroup is one way to place a gang.
type nodeGroup struct {
	demand *demand
	// flavor names the demand's pool.
	flavor string
	// path names the gang's domain. If it is empty, all its nodes are one domain.
	path   []string
	slices []sliceLayer
}

func (g *gang) gpu() ask { return g.pools[0].demand.gpu }

func (s standing) betterThan(other standing) bool {
	order := []pool.NodeFit{pool.FitsNever, pool.FitsLater, pool.FitsNow}
	return cmp.Or(cmp.Compare(slices.Index(order, s.when), slices.Index(order, other.when)), cmp.Compare(s.obstacle, other.obstacle)) > 0
}

// sliceLayer divides a gang into groups of a size, each within one domain.
type sliceLayer struct {
	path []string
	size int64
}

// roomsByDomain gives how many of the gang's pods each domain holds. With early, it stops counting a domain that holds them all.
func (g *gang) roomsByDomain(p nodeGroup, w *world, early bool) iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		p.demand.copies = max(p.demand.copies, g.count)
		f := w.filterFor(p.demand)
		for _, domain := range w.view.domainsOf(p) {
			var room int64
			switch {
			case f.isCoupled():
				room = w.filterFor(p.demand).placeInTurn(domain.nodes, g.count)
			case early:
				// Slices leave room unused, so ever more nodes are tried.
				for enough := g.count; room < g.count; enough *= 2 {
					rooms := f.roomsOn(domain.nodes, enough)
					if room = w.view.roomInSlices(rooms, p.slices); roomOf(rooms) < enough {
						break
					}
				}
			default:
				room = w.view.roomInSlices(f.roomsOn(domain.nodes, math.MaxInt64), p.slices)
			}
			if !yield(domain.name, room) {
				return
			}
		}
	}
}

func (g *gang) fitsIn(w *world) bool {
	for _, p := range g.pools {
		for _, room := range g.roomsByDomain(p, w, true) {
			if room >= g.count {
				return true
			}
		}
	}
	return false
}

// roomIn counts the gang's pods that fit in the best domain, and in the best pool's domains together.
func (g *gang) roomIn(w *world) (largest, total int64) {
	for _, p := range g.pools {
		var sum int64
		for _, room := range g.roomsByDomain(p, w, false) {
			largest, sum = max(largest, room), sum+room
		}
		total = max(total, sum)
	}
	return largest, total
}

// fitGangs judges gangs as a whole.
func (v *View) fitGangs(gangs []*gang, now *world) *Result {
	for _, g := range gangs {
		if !g.fitsIn(v.alone) {
			result := v.fitAbout(g, gangs, now, pool.FitsNever)
			result.Reason, result.Why = v.explainGangNever(g)
			return result
		}
	}
	unplaced, sure := firstUnplaced(gangs, v.alone)
	if unplaced != nil {
		result := v.fitAbout(unplaced, gangs, now, pool.FitsNever)
		result.Reason, result.Why = cause.TooLarge, "the suitable nodes cannot hold it together with the job's other pods, even with every other tenant gone"
		return result
	}
	result := v.fitAbout(slices.MaxFunc(gangs, func(a, b *gang) int { return cmp.Compare(a.gpus(), b.gpus()) }), gangs, now, pool.FitsNow)
	if v.surveys++; v.surveys > mostSurveys && !gangs[0].isNeed {
		skimmed(result)
	} else if waiting := firstWaiting(gangs, now); waiting != nil {
		result = v.fitAbout(waiting, gangs, now, pool.FitsLater)
		result.Reason, result.Why = v.explainGangWait(waiting, now)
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

func firstWaiting(gangs []*gang, now *world) *gang {
	if i := slices.IndexFunc(gangs, func(g *gang) bool { return !g.fitsIn(now) }); i >= 0 {
		return gangs[i]
	}
	waiting, _ := firstUnplaced(gangs, now)
	return waiting
}

func (g *gang) gpus() int64 { return g.count * g.gpu().amount }

// fitAbout starts a result about one of the gangs.
func (v *View) fitAbout(g *gang, all []*gang, now *world, when pool.NodeFit) *Result {
	gpu := g.gpu()
	size := pool.Size{Resource: string(gpu.resource), PerPod: gpu.amount, Pods: int(g.count), SameDomain: g.level}
	for _, other := range all {
		if other != g && other.gpus() > 0 && other.gpu().resource == gpu.resource {
			size.Total = cmp.Or(size.Total, g.gpus()) + other.gpus()
		}
	}
	return &Result{
		When: when, Resource: size.Resource, PerPod: size.PerPod, PodSet: g.name, domain: g.level, size: &size,
		standings: func() func(int) standing { return v.gangStandings(g, now) },
	}
}

// gangStandings gives each node's best standing among the gang's pools.
func (v *View) gangStandings(g *gang, now *world) func(node int) standing {
	best := make([]standing, len(v.cluster.Nodes))
	for i, p := range g.pools {
		t := v.trialOf(p.demand, now)
		var roomNow, roomAlone map[string]int64
		if g.level != "" {
			roomNow, roomAlone = maps.Collect(g.roomsByDomain(p, now, true)), maps.Collect(g.roomsByDomain(p, v.alone, true))
		}
		for node := range best {
			s := t.stand(node)
			domain, labelled := domainOf(&v.cluster.Nodes[node], p.path)
			switch short := (block{domainShort, g.level}); {
			case s.when == pool.FitsNever || g.level == "":
			case !labelled:
				s = standing{when: pool.FitsNever, block: block{noDomain, g.level}}
			case roomAlone[domain] < g.count:
				s = standing{pool.FitsNever, short, s.when == pool.FitsNow && g.piecemeal}
			case s.when == pool.FitsNow && roomNow[domain] < g.count:
				s = standing{pool.FitsLater, short, g.piecemeal}
			}
			if i == 0 || s.betterThan(best[node]) {
				best[node] = s
			}
		}
	}
	return func(node int) standing { return best[node] }
}
