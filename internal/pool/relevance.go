package pool

import (
	"cmp"
	"slices"
)

// ByRelevance returns a copy of rows with those that best explain a verdict first.
func ByRelevance(rows []Row) []Row {
	sorted := slices.Clone(rows)
	slices.SortStableFunc(sorted, func(a, b Row) int {
		if a.Card != nil && b.Card != nil {
			return 0 // a machine's cards are few, and read best by their numbers
		}
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(b.KnownFree(), a.KnownFree()))
	})
	return sorted
}

func (r Row) rank() int {
	tiers := [...]bool{
		r.Own > 0 && r.Nuisance, r.Own > 0, r.Nuisance && r.Fit != FitsNever, r.Leftover > 0,
		r.Fit == FitsNow, r.Fit == FitsLater, r.Nuisance, r.Terminating > 0, r.Schedulable, true,
	}
	return slices.Index(tiers[:], true)
}

// KnownFree is 0 where Free is unknown.
func (r Row) KnownFree() int64 {
	if r.Free == nil {
		return 0
	}
	return *r.Free
}
