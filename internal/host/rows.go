package host

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// inventory has a row for each card. One is used if a run has it, or if too little of its memory is free.
func (m machine) inventory(given []card) pool.Inventory {
	inventory := pool.Inventory{Rows: []pool.Row{}}
	var counted []string
	for _, c := range m.cards {
		row := pool.Row{Name: m.name, Resource: c.resource, Model: c.model, Card: &c.Card, Schedulable: c.fault == "", State: c.fault}
		var used int64
		switch {
		case c.isSplit:
			row.State = "split into MIG devices"
		case slices.Contains(counted, c.lock):
			row.State = "shares its memory with the device before it"
		case slices.Contains(locksOf(given), c.lock):
			row.Allocatable, used, row.State = 1, 1, "given to this job"
		case m.isLocked(c):
			row.Allocatable, used, row.State = 1, 1, "locked by another run"
		case c.fault == "" && m.FreeMemory.couldMeet(c) && m.FreeMemory.isShort(c):
			row.Allocatable, used, row.State = 1, 1, "memory held outside the queue"
		default:
			row.Allocatable = 1
		}
		if counted = append(counted, c.lock); used > 0 || row.Allocatable == 0 || c.isMeasured() {
			row.Used, row.Free = &used, new(row.Allocatable-used)
		}
		if m.ShowTenants {
			row.Holders = holdersOf(c)
		}
		inventory.Rows = append(inventory.Rows, row)
	}
	inventory.Totals = slices.DeleteFunc(pool.TotalsOf(inventory.Rows), func(t pool.Total) bool { return t.Allocatable == 0 })
	return inventory
}

// holdersOf keeps only each program's name: the rest of a command line may hold a secret.
func holdersOf(c card) (holders []pool.Holder) {
	for _, line := range c.names {
		program, _, _ := strings.Cut(line, " ")
		name := path.Base(program)
		i := slices.IndexFunc(holders, func(h pool.Holder) bool { return h.Process == name })
		if i < 0 {
			i, holders = len(holders), append(holders, pool.Holder{Process: name})
		}
		holders[i].Count++
	}
	return holders
}

func (m machine) turns(server string) []pool.Turn {
	turns := []pool.Turn{}
	for _, t := range m.ahead {
		turn := pool.Turn{Run: t.Run, URL: t.Run.URL(server), Need: t.Need, Arrived: t.Arrived, Given: []string{}}
		for _, lock := range t.Holds {
			name := "a card that this job cannot see"
			if i := slices.Index(locksOf(m.cards), lock); i >= 0 {
				name = "card " + m.cards[i].Index
			}
			turn.Given = append(turn.Given, name)
		}
		turns = append(turns, turn)
	}
	return turns
}

// queueNotes say who was ahead of a run whose turn never came.
func (m machine) queueNotes(server string, now time.Time) []string {
	notes := []string{pool.PlaceAmong(m.turns(server))}
	if i := slices.IndexFunc(m.ahead, func(t ticket) bool { return len(t.Holds) > 0 }); i >= 0 {
		notes = append(notes, "The earliest of the runs that have cards arrived "+pool.Span(max(now.Sub(m.ahead[i].Arrived), 0))+" ago.")
	}
	return notes
}
