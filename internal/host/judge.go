package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// machine is one look at the cards and the other runs. Its methods do no I/O.
type machine struct {
	Options
	name  string
	cards []card
	// ahead are the runs that have cards, and those that came earlier and wait.
	ahead []ticket
}

func (m machine) need() pool.Size {
	size := pool.Size{Resource: cmp.Or(m.Resource, pool.GPU), PerPod: m.GPUs, Pods: 1}
	if m.Resource == "" && len(m.cards) > 0 && !slices.ContainsFunc(m.cards, func(c card) bool { return c.resource == pool.GPU && !c.isSplit }) {
		size.Resource = string(pool.MIG)
	}
	return size
}

func (m machine) isLocked(c card) bool {
	return slices.ContainsFunc(m.ahead, func(t ticket) bool { return slices.Contains(t.Holds, c.lock) })
}

// anyCard is what a run wants before it has seen the cards.
const anyCard = "*"

// isWanted keeps a later run off the cards that an earlier one could use, so that small needs cannot starve a large one.
func (m machine) isWanted(c card) bool {
	return slices.ContainsFunc(m.ahead, func(t ticket) bool {
		return len(t.Holds) == 0 && (slices.Contains(t.Wants, c.lock) || slices.Contains(t.Wants, anyCard))
	})
}

// ofItsKind gives the cards that count, each share of memory once.
func (m machine) ofItsKind() []card {
	var cards []card
	for _, c := range m.cards {
		if c.resource == m.need().Resource && !c.isSplit && !slices.Contains(locksOf(cards), c.lock) {
			cards = append(cards, c)
		}
	}
	return cards
}

func where(cards []card, keep func(card) bool) []card {
	return slices.DeleteFunc(slices.Clone(cards), func(c card) bool { return !keep(c) })
}

func locksOf(cards []card) (locks []string) {
	for _, c := range cards {
		locks = append(locks, c.lock)
	}
	return locks
}

// judge gives the cards that the run may take now, or else those that it waits for and why it has none.
func (m machine) judge() (given, wanted []card, v verdict.Verdict) {
	need, all := m.need(), m.ofItsKind()
	large := where(all, m.FreeMemory.couldMeet)
	healthy := where(large, func(c card) bool { return c.fault == "" })
	// The memory of a locked card is its run's, and comes back.
	reachable := where(healthy, func(c card) bool { return m.isLocked(c) || !m.FreeMemory.isShort(c) })
	free := where(reachable, func(c card) bool { return !m.isLocked(c) && !m.isWanted(c) })

	short := func(cards []card) bool { return int64(len(cards)) < m.GPUs }
	because := func(c cause.Cause, reason cause.Reason, format string, args ...any) verdict.Verdict {
		return verdict.Verdict{
			Cause: c, Reason: reason, Source: verdict.FromCluster, Need: &need,
			Message: fmt.Sprintf("The job needs %s with %s of memory free, but %s.", need, m.FreeMemory, fmt.Sprintf(format, args...)),
		}
	}
	switch {
	case len(all) == 0:
		return nil, nil, because(cause.Unsatisfiable, cause.NoGPUs, "it can see none")
	case short(all):
		return nil, nil, because(cause.Unsatisfiable, cause.TooLarge, "it can see only %d", len(all))
	case short(large):
		return nil, nil, because(cause.Unsatisfiable, cause.TooLarge, "only %d of this machine's %d would have that much even when idle", len(large), len(all))
	case short(healthy):
		return nil, nil, because(cause.Infrastructure, cause.CardLost, "the driver has taken %d of %d out of service", len(large)-len(healthy), len(large))
	case short(reachable):
		return nil, healthy, because(cause.GPUMemory, cause.MemoryHeld, "something outside the queue holds the memory of %s, which leaves %d", pool.Count(len(healthy)-len(reachable), "card"), len(reachable))
	case short(free):
		return nil, healthy, because(cause.Saturation, cause.Queued, "other runs have the cards, or came earlier")
	}
	given = slices.Concat(where(free, card.isMeasured), where(free, func(c card) bool { return !c.isMeasured() }))[:m.GPUs]
	return given, healthy, verdictOnGiven(given)
}

// verdictOnGiven says how much was free, so that a later lack of memory is not put down to someone else.
func verdictOnGiven(given []card) verdict.Verdict {
	v := verdict.Verdict{Cause: cause.Other, Reason: cause.NoEvidence, Source: verdict.FromCluster}
	var amounts []string
	for _, c := range given {
		amount := "an unknown amount of memory"
		if c.isMeasured() {
			amount = pool.Bytes(*c.MemoryFree) + " of " + pool.Bytes(*c.MemoryTotal)
		}
		amounts = append(amounts, fmt.Sprintf("card %s had %s free", c.Index, amount))
	}
	v.Message = "Before the job's command, " + strings.Join(amounts, ", and ") + "."
	// A low free-memory lets a job share its cards, and then a neighbour may be to blame.
	if !slices.ContainsFunc(given, func(c card) bool { return !c.isMeasured() || *c.MemoryFree < *c.MemoryTotal/2 }) {
		v.RuledOut = []cause.Cause{cause.GPUMemory}
	}
	return v
}
