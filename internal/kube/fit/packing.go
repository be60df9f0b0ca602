package fit

import (
	"cmp"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// packingSteps bounds one search to some milliseconds, since exact packing is intractable.
const packingSteps = 200_000

// deviceSteps is how many steps it counts for to ask the allocator.
const deviceSteps = 50

// packing searches for a way to place several gangs at once. It leaves out spread
// constraints and slices, which each gang has passed by itself, so its "no" is sure.
type packing struct {
	gangs []placing
	// wary are the filters whose pods may not go beside every other.
	wary  []*filter
	steps int
}

// placing is a gang with a filter and the domains for each of its pools.
type placing struct {
	count   int64
	filters []*filter
	domains [][]domainNodes
}

// choices gives the nodes of every domain of every pool.
func (g placing) choices(yield func(*filter, []int) bool) {
	for i, f := range g.filters {
		for _, domain := range g.domains[i] {
			if !yield(f, domain.nodes) {
				return
			}
		}
	}
}

// firstUnplaced gives a gang that is proved not to fit beside the others, where each fits by itself.
// With none, sure says whether they were shown to fit, or the search gave up.
func firstUnplaced(gangs []*gang, w *world) (unplaced *gang, sure bool) {
	if fits, sure := pack(gangs, w); fits || !sure {
		return nil, sure
	}
	const mostPodSets = 8 // Kueue's limit
	for i := 1; i < min(len(gangs)-1, mostPodSets); i++ {
		if fits, sure := pack(gangs[:i+1], w); !fits && sure {
			return gangs[i], true
		}
	}
	return gangs[len(gangs)-1], true
}

func pack(gangs []*gang, w *world) (fits, sure bool) {
	if len(gangs) == 1 {
		return true, true
	}
	p := packing{steps: packingSteps}
	for _, g := range slices.SortedStableFunc(slices.Values(gangs), func(a, b *gang) int {
		return cmp.Or(cmp.Compare(b.gpu().amount, a.gpu().amount), cmp.Compare(b.count, a.count))
	}) {
		placed := placing{count: g.count}
		for _, group := range g.pools {
			f := w.filterFor(group.demand)
			if d := f.demand; len(d.antiAffinity)+len(d.pod.HostPorts)+len(d.soleVolumes) > 0 || slices.ContainsFunc(gangs, repelsAny) {
				p.wary = append(p.wary, f)
			}
			placed.filters, placed.domains = append(placed.filters, f), append(placed.domains, w.view.domainsOf(group))
		}
		p.gangs = append(p.gangs, placed)
	}
	if p.firstFit() {
		return true, true
	}
	if p.exceedsTotal() {
		return false, true
	}
	fits = p.place(0)
	return fits, fits || p.steps > 0
}

func repelsAny(g *gang) bool { return len(g.pools[0].demand.antiAffinity) > 0 }

func (p *packing) occupy(f *filter, r nodeRoom) undos {
	if r.room == 0 {
		return nil
	}
	undo := f.occupy(r.node, r.room)
	for _, other := range p.wary {
		if other != f {
			undo = append(undo, other.meet(f.demand, r.node))
		}
	}
	return undo
}

// firstFit is the quick try, which looks at no more nodes than it uses.
func (p *packing) firstFit() bool {
	var undo undos
	defer func() { undo.run() }()
gangs:
	for _, g := range p.gangs {
		for f, nodes := range g.choices {
			if rooms := f.roomsOn(nodes, g.count); roomOf(rooms) >= g.count {
				rooms[len(rooms)-1].room -= roomOf(rooms) - g.count
				for _, r := range rooms {
					undo = append(undo, p.occupy(f, r)...)
				}
				continue gangs
			}
		}
		return false
	}
	return true
}

// exceedsTotal reports whether the gangs ask for more of a resource than their nodes have free in all.
// That settles at once what a search of many like nodes never would.
func (p *packing) exceedsTotal() bool {
	type place struct {
		resource corev1.ResourceName
		node     int
	}
	left, counted := map[corev1.ResourceName]float64{}, map[place]bool{}
	for _, g := range p.gangs {
		d := g.filters[0].demand
		for i, a := range d.asks {
			if d.claims.standIns[a.resource] != nil {
				continue
			}
			left[a.resource] -= float64(a.amount) * float64(g.count)
			for f, nodes := range g.choices {
				for _, r := range f.roomsOn(nodes, math.MaxInt64) {
					if at := (place{a.resource, r.node}); !counted[at] {
						counted[at] = true
						left[a.resource] += float64(f.allocatable[i][r.node] - f.used[i][r.node])
					}
				}
			}
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(left)), func(amount float64) bool { return amount < 0 })
}

func (p *packing) spend(f *filter, steps int) (left bool) {
	if f.demand.claims.any() {
		steps *= deviceSteps
	}
	p.steps -= steps
	return p.steps > 0
}

// place finds room for the gang at this position and all after it.
func (p *packing) place(position int) bool {
	if position == len(p.gangs) {
		return true
	}
	for f, nodes := range p.gangs[position].choices {
		if !p.spend(f, len(nodes)) {
			return false
		}
		rooms := f.roomsOn(nodes, math.MaxInt64)
		if p.divide(position, f, p.gangs[position].count, rooms, roomOf(rooms)) {
			return true
		}
	}
	return false
}

// divide tries every way to divide count pods among rooms, which hold total in all.
func (p *packing) divide(position int, f *filter, count int64, rooms []nodeRoom, total int64) bool {
	if count == 0 {
		return p.place(position + 1)
	}
	if total < count {
		return false
	}
	total -= rooms[0].room
	for pods := min(rooms[0].room, count); pods >= max(count-total, 0) && p.spend(f, 1); pods-- {
		undo := p.occupy(f, nodeRoom{rooms[0].node, pods})
		fits := p.divide(position, f, count-pods, rooms[1:], total)
		if undo.run(); fits {
			return true
		}
	}
	return false
}
