package fit

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// shareAsk is what one container asks of each of some cards, under HAMi or Volcano.
type shareAsk struct {
	resource corev1.ResourceName
	cards    int64
	// memory is in MiB. Without it, percent of the card's is meant.
	memory, percent, cores int64
}

// cardUse is how much of one card is taken.
type cardUse struct {
	id                    string
	shares, memory, cores int64
}

// partsOf names the resources for a card's memory, the same in percent, and its cores.
var partsOf = map[corev1.ResourceName][3]corev1.ResourceName{
	pool.NvidiaGPU:           {"nvidia.com/gpumem", "nvidia.com/gpumem-percentage", "nvidia.com/gpucores"},
	"volcano.sh/vgpu-number": {"volcano.sh/vgpu-memory", "volcano.sh/vgpu-memory-percentage", "volcano.sh/vgpu-cores"},
}

const hundredPercent = 100

// shareAsksOf reads each container where it can, since the parts are of each card and do not add up.
func shareAsksOf(pod *state.Pod) []shareAsk {
	containers := []state.Resources{pod.Requests}
	if pod.Detail != nil && len(pod.Detail.Spec.Containers) > 1 {
		containers = nil
		for _, container := range pod.Detail.Spec.Containers {
			containers = append(containers, state.ResourcesOf(container.Resources.Requests))
		}
	}
	var asks []shareAsk
	for _, requests := range containers {
		for resource, parts := range partsOf {
			a := shareAsk{resource, requests[resource], requests[parts[0]], requests[parts[1]], requests[parts[2]]}
			if a.memory+a.percent+a.cores > 0 {
				a.cards = max(a.cards, 1)
			}
			if a.percent = min(cmp.Or(a.percent, hundredPercent), hundredPercent+1); a.cards > 0 {
				asks = append(asks, a)
			}
		}
	}
	return asks
}

func (a shareAsk) memoryOn(card state.Card) int64 {
	return cmp.Or(a.memory, card.Memory*a.percent/hundredPercent)
}

// fits applies the schedulers' rules. All of a card's cores are given only to its one user.
func (a shareAsk) fits(card state.Card, use cardUse) bool {
	return card.Healthy && use.shares < card.Shares && a.memoryOn(card) <= card.Memory-use.memory &&
		min(a.cores, hundredPercent) <= card.Cores-use.cores && (card.Cores == 0 || use.cores < card.Cores) &&
		(a.cores < hundredPercent || card.Cores != hundredPercent || use.shares == 0)
}

func (a shareAsk) addTo(use *cardUse, card state.Card) {
	use.shares, use.memory, use.cores = use.shares+1, use.memory+a.memoryOn(card), use.cores+min(a.cores, hundredPercent)
}

// give puts a container on the first cards with room, and reports whether there were enough.
func (a shareAsk) give(cards []state.Card, uses []cardUse) bool {
	left := a.cards
	for i := 0; i < len(cards) && left > 0; i++ {
		if a.fits(cards[i], uses[i]) {
			a.addTo(&uses[i], cards[i])
			left--
		}
	}
	return left == 0
}

func (v *View) indexShares() {
	for _, h := range v.holders {
		if cards := v.cluster.Nodes[h.node].Cards; h.pod.Shares != nil || cards != nil && len(shareAsksOf(h.pod)) > 0 {
			v.sharers[int(h.node)] = append(v.sharers[int(h.node)], h)
		}
	}
	v.lendReservations()
}

// cardUses gives the use of each of a node's shared cards. Nothing may write to the result.
func (w *world) cardUses(node int) []cardUse {
	if uses, ok := w.cards[node]; ok {
		return uses
	}
	shared := w.view.cluster.Nodes[node].Cards
	uses := make([]cardUse, len(shared.Cards))
	var unplaced []shareAsk
	for _, h := range w.view.sharers[node] {
		if w.keeps(h) && !addGiven(h.pod, shared.Cards, uses) {
			unplaced = append(unplaced, shareAsksOf(h.pod)...)
		}
	}
	// A pod whose annotations do not say where it is must be somewhere.
	for _, a := range unplaced {
		if a.resource == shared.Resource {
			a.give(shared.Cards, uses)
		}
	}
	w.cards[node] = uses
	return uses
}

func addGiven(pod *state.Pod, cards []state.Card, uses []cardUse) (found bool) {
	if pod.Shares == nil {
		return false
	}
	for _, share := range pod.Shares.Given {
		id, _, _ := strings.Cut(share.Card, "[") // a MIG instance follows its card
		if i := slices.IndexFunc(cards, func(c state.Card) bool { return c.ID == id }); i >= 0 {
			shareAsk{memory: share.Memory, cores: share.Cores}.addTo(&uses[i], cards[i])
			found = true
		}
	}
	return found
}

// takeShares gives a pod its parts of a node's cards, if they fit.
func (w *world) takeShares(node int, asks []shareAsk) (undo undos, ok bool) {
	shared := w.view.cluster.Nodes[node].Cards
	if shared == nil || len(asks) == 0 {
		return nil, true
	}
	before := w.cardUses(node)
	after := slices.Clone(before)
	for _, a := range asks {
		if a.resource == shared.Resource && !a.give(shared.Cards, after) {
			return nil, false
		}
	}
	w.cards[node] = after
	return undos{func() { w.cards[node] = before }}, true
}

// freeShares counts the shares of the cards that have memory and cores left.
func (w *world) freeShares(node int) (free int64) {
	for i, card := range w.view.cluster.Nodes[node].Cards.Cards {
		if use := w.cardUses(node)[i]; (shareAsk{memory: 1}).fits(card, use) {
			free += card.Shares - use.shares
		}
	}
	return free
}

// freeCards counts the cards that could take the share.
func (w *world) freeCards(node int, a shareAsk) (free int64) {
	for i, card := range w.view.cluster.Nodes[node].Cards.Cards {
		if a.fits(card, w.cardUses(node)[i]) {
			free++
		}
	}
	return free
}
