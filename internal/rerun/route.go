package rerun

import (
	"math/rand/v2"
	"slices"

	"github.com/gpurerun/gpu-rerun/internal/github"
)

const (
	// latestRuns are looked at in every sweep: the last one cannot have settled them.
	latestRuns    = 100
	stretchLength = 16
)

// A route is the order in which a sweep looks at runs, when the rate limit may not pay for all.
// A sweep has no memory, and even a settled run costs a call. So after the latest runs it takes
// the others in stretches, in a random order, and puts off a stretch in which it meets a settled
// run: an earlier sweep has most likely been through it.
type route struct {
	latest, stretch []github.Run
	stretches       [][]github.Run
	putOff          []github.Run
}

// newRoute takes the oldest run first.
func newRoute(runs []github.Run) *route {
	byEnd := slices.SortedStableFunc(slices.Values(runs), func(a, b github.Run) int { return a.Updated.Compare(b.Updated) })
	older := max(len(byEnd)-latestRuns, 0)
	r := &route{latest: byEnd[older:], stretches: slices.Collect(slices.Chunk(byEnd[:older], stretchLength))}
	rand.Shuffle(len(r.stretches), func(i, j int) { r.stretches[i], r.stretches[j] = r.stretches[j], r.stretches[i] })
	return r
}

func (r *route) next() (run github.Run, found bool) {
	if len(r.latest)+len(r.stretch) == 0 && len(r.stretches) > 0 {
		r.stretch, r.stretches = r.stretches[0], r.stretches[1:]
	}
	for _, runs := range []*[]github.Run{&r.latest, &r.stretch, &r.putOff} {
		if last := len(*runs) - 1; last >= 0 {
			run, *runs = (*runs)[last], (*runs)[:last]
			return run, true
		}
	}
	return github.Run{}, false
}

// putOffNeighbours is called when the last run turned out to be settled.
func (r *route) putOffNeighbours() {
	r.putOff, r.stretch = append(r.putOff, r.stretch...), nil
}
