package queue

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// Expiry is how long a counter may stand still before anyone drops its entry.
	Expiry = 30 * time.Second
	// beatEvery lets two beats fail, and keeps 50 runs at 5 writes a second.
	beatEvery = Expiry / 3
	// holdEvery is how soon a run that has its turn notices that its entry is gone.
	holdEvery = 2 * time.Second
	// leaveLimit fits within the time that is left after a signal.
	leaveLimit = 750 * time.Millisecond
)

// Member keeps one run's entry in the queue. It is not safe for concurrent use.
type Member struct {
	Lease Lease
	Entry Entry
	Warn  func(string)

	// Entries is the queue as it was last read.
	Entries []Entry
	beaten  time.Time
	pulses  pulses
	warned  string
}

// Sync joins the queue or stays in it, and drops the dead. While the run waits,
// claim is asked whether it may go, and what it gives is written in the same swap.
func (m *Member) Sync(ctx context.Context, claim func([]Entry) *Claim) error {
	own := m.Entry
	err := m.swap(ctx, func(entries []Entry) (edited []Entry, changed bool) {
		own, edited = m.Entry, m.pulses.withoutDead(entries, m.Entry.ID, time.Now())
		at := slices.IndexFunc(edited, func(e Entry) bool { return e.ID == own.ID })
		changed = at < 0 || len(edited) < len(entries) || time.Since(m.beaten) >= beatEvery || (edited[at].Claim == nil) != (own.Claim == nil)
		if at < 0 {
			at, edited = len(edited), append(edited, own)
		}
		if edited[at] = own; own.Claim == nil {
			own.Claim = claim(edited)
			changed = changed || own.Claim != nil
		}
		if changed {
			own.Beat++
		}
		edited[at] = own
		return edited, changed
	})
	switch {
	case err == nil && own.Beat != m.Entry.Beat:
		m.Entry, m.beaten = own, time.Now()
	case err != nil && !errors.Is(err, errConflict) && !errors.Is(err, errFull):
		m.pulses = nil // the others may have been unable to beat as well
	}
	return err
}

// IsBusy reports whether Sync failed only because of the other runs.
func IsBusy(err error) bool { return errors.Is(err, errConflict) || errors.Is(err, errFull) }

// swap reads the queue, and writes it back if edit has changed it and nobody else has.
func (m *Member) swap(ctx context.Context, edit func([]Entry) (edited []Entry, changed bool)) error {
	const tries, firstPause = 8, 20 * time.Millisecond
	for try := 1; ; try++ {
		object, err := m.Lease.read(ctx)
		if err != nil {
			return err
		}
		entries, damage := m.Lease.entriesIn(object)
		m.warn(damage)
		m.Entries = entries
		edited, changed := edit(entries)
		if changed {
			err = m.Lease.write(ctx, object, edited)
		}
		if err == nil {
			m.Entries = edited
		}
		if !errors.Is(err, errConflict) || try == tries {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(rand.N(firstPause << min(try, 5))):
		}
	}
}

func (m *Member) warn(text string) {
	if text != "" && text != m.warned {
		m.warned = text
		m.Warn(text)
	}
}

// Hold keeps the turn until ctx ends. Whatever fails meanwhile, the command goes on.
func (m *Member) Hold(ctx context.Context) {
	warned := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(holdEvery):
		}
		if err := m.Sync(ctx, nil); err != nil && ctx.Err() == nil && !IsBusy(err) && !warned {
			warned = true
			m.Warn("The command goes on, but later runs may not see its turn: " + err.Error())
		}
	}
}

// Leave takes the entry out, even after a signal. If it cannot, the others will.
func (m *Member) Leave(ctx context.Context) {
	limit := requestLimit
	if ctx.Err() != nil {
		limit = leaveLimit
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	err := m.swap(ctx, func(entries []Entry) ([]Entry, bool) {
		others := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.ID == m.Entry.ID })
		return others, len(others) < len(entries)
	})
	if err != nil && m.Entry.Beat > 0 {
		m.Warn("This run's entry stays in the queue for 30 seconds more: " + err.Error())
	}
}

// pulses has, by ID, each entry's counter and since when it has stood there, by this run's own clock.
type pulses map[string]pulse

type pulse struct {
	beat  int64
	since time.Time
}

func (p *pulses) withoutDead(entries []Entry, own string, now time.Time) []Entry {
	var living []Entry
	next := pulses{}
	for _, e := range entries {
		last, seen := (*p)[e.ID]
		if !seen || last.beat != e.Beat {
			last = pulse{e.Beat, now}
		}
		if next[e.ID] = last; e.ID == own || now.Sub(last.since) < Expiry {
			living = append(living, e)
		}
	}
	*p = next
	return living
}
