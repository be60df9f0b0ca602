package fit

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// packingSteps bounds one search to some milliseconds, since exact packing is intractable.
const packingSteps = 200_000

// packing searches for a way to place several gangs at once.
type packing struct {
	// choices has, for each gang, every domain of every pool that could hold it alone.
	choices [][]choice
	steps   int
}

type choice struct {
	count int64
	rooms []nodeRoom
	// filter reads the scratch world, to which the search adds the pods that it places.
	filter *filter
}

// firstUnplaced gives the first gang that is proved not to fit beside those before it.
// With none, sure says whether they were shown to fit, or the search gave up.
func firstUnplaced(gangs []*gang, w *world) (unplaced *gang, sure bool) {
	for i, g := range gangs {
		var fits bool
		if fits, sure = pack(gangs[:i+1], w); !fits && sure {
			return g, true
		}
	}
	return nil, sure
}

func pack(gangs []*gang, w *world) (fits, sure bool) {
	if len(gangs) == 1 {
		largest, _ := gangs[0].roomIn(w)
		return largest >= gangs[0].count, true
	}
	p, scratch := packing{steps: packingSteps}, w.scratch()
	largestFirst := slices.SortedStableFunc(slices.Values(gangs), func(a, b *gang) int {
		return cmp.Or(cmp.Compare(b.gpu().amount, a.gpu().amount), cmp.Compare(b.count, a.count))
	})
	for _, g := range largestFirst {
		choices := g.choicesIn(scratch)
		if len(choices) == 0 {
			return false, true
		}
		p.choices = append(p.choices, choices)
	}
	if p.exceedsTotal() {
		return false, true
	}
	fits = p.place(0)
	return fits, fits || p.steps > 0
}

func (g *gang) choicesIn(w *world) []choice {
	var choices []choice
	for _, p := range g.pools {
		f, byDomain := w.filterFor(p.demand), p.roomsIn(w)
		for _, domain := range slices.Sorted(maps.Keys(byDomain)) {
			if roomOf(byDomain[domain]) >= g.count {
				choices = append(choices, choice{g.count, byDomain[domain], f})
			}
		}
	}
	return choices
}

// exceedsTotal reports whether the gangs ask for more of a resource than their nodes have free in all.
// That settles at once what a search of many like nodes never would.
func (p *packing) exceedsTotal() bool {
	type place struct {
		resource corev1.ResourceName
		node     int
	}
	left, counted := map[corev1.ResourceName]float64{}, map[place]bool{}
	for _, choices := range p.choices {
		for i, a := range choices[0].filter.demand.asks {
			left[a.resource] -= float64(a.amount) * float64(choices[0].count)
			for _, c := range choices {
				for _, b := range c.rooms {
					if at := (place{a.resource, b.node}); !counted[at] {
						counted[at] = true
						left[a.resource] += float64(c.filter.allocatable[i][b.node] - c.filter.used[i][b.node])
					}
				}
			}
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(left)), func(amount float64) bool { return amount < 0 })
}

// place finds room for the gang at this position and all after it.
func (p *packing) place(position int) bool {
	if position == len(p.choices) {
		return true
	}
	for _, c := range p.choices[position] {
		if p.steps -= len(c.rooms); p.steps <= 0 {
			return false
		}
		c.rooms = slices.Clone(c.rooms)
		for i := range c.rooms {
			c.rooms[i].room = c.filter.replicas(c.rooms[i].node)
		}
		if p.spread(position, c, roomOf(c.rooms)) {
			return true
		}
	}
	return false
}

// spread tries every way to divide c.count pods among c.rooms, which have this much room in all.
func (p *packing) spread(position int, c choice, room int64) bool {
	if c.count == 0 {
		return p.place(position + 1)
	}
	if room < c.count {
		return false
	}
	b := c.rooms[0]
	room -= b.room
	for pods := min(b.room, c.count); pods >= max(c.count-room, 0); pods-- {
		if p.steps--; p.steps <= 0 {
			return false
		}
		c.filter.occupy(b.node, pods)
		if p.spread(position, choice{c.count - pods, c.rooms[1:], c.filter}, room) {
			return true
		}
		c.filter.occupy(b.node, -pods)
	}
	return false
}

func (f *filter) occupy(node int, pods int64) {
	for i, a := range f.demand.asks {
		f.used[i][node] += pods * a.amount
	}
}
