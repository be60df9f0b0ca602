package fit

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// KAI gives fractions of a card to a group of pods, for which a pod of its own reserves the whole card.
const (
	kaiGroupLabel   = "runai-gpu-group"
	cardMemoryLabel = "nvidia.com/gpu.memory"
	// wholeCard is the unit in which fractions are counted.
	wholeCard = 10_000
)

func isFraction(pod *state.Pod) bool { return pod.Shares != nil && pod.Shares.Cards > 0 }

// groupsOf names the cards that a pod shares or reserves.
func groupsOf(pod *state.Pod) []string {
	var groups []string
	for _, label := range pod.Labels {
		if label.Key == kaiGroupLabel || strings.HasPrefix(label.Key, kaiGroupLabel+"/") {
			groups = append(groups, label.Value)
		}
	}
	if groups == nil && isFraction(pod) {
		return []string{pod.Namespace + "/" + pod.Name}
	}
	return groups
}

// lendReservations makes each reservation stay for as long as the pods that it is for.
func (v *View) lendReservations() {
	type card struct {
		node  int32
		group string
	}
	users := map[card]holder{}
	for _, sharers := range v.sharers {
		for _, h := range sharers {
			for _, group := range groupsOf(h.pod) {
				if user, seen := users[card{h.node, group}]; isFraction(h.pod) && (!seen || h.tenancy > user.tenancy) {
					users[card{h.node, group}] = h
				}
			}
		}
	}
	for i := 0; i < len(v.holders) && len(users) > 0; i++ {
		h := &v.holders[i]
		reserved := card{h.node, h.pod.Labels.Get(kaiGroupLabel)}
		if user, ok := users[reserved]; ok && h.pod.Requests[pool.NvidiaGPU] > 0 {
			h.tenancy = user.tenancy
			delete(users, reserved)
		}
	}
	// Its reservation may be in a namespace that was not read.
	for _, user := range users {
		user.pod = &state.Pod{Namespace: user.pod.Namespace, Node: user.pod.Node, Created: user.pod.Created, Requests: state.Resources{pool.NvidiaGPU: 1}}
		v.holders = append(v.holders, user)
	}
}

// fractionOn is the part of one of the node's cards that a pod asks for. Of a card of unknown size, any memory is the least part.
func fractionOn(node *state.Node, asked *state.Shares) int64 {
	if asked.Fraction > 0 {
		return max(int64(math.Round(asked.Fraction*wholeCard)), 1)
	}
	if memory, _ := strconv.ParseInt(node.Labels.Get(cardMemoryLabel), 10, 32); memory > 0 {
		return (asked.Memory*wholeCard + memory - 1) / memory
	}
	return 1
}

// fractionUses gives the use of each card of a node that is reserved for fractions.
func (w *world) fractionUses(node int) []cardUse {
	if uses, ok := w.fractions[node]; ok {
		return uses
	}
	var uses []cardUse
	for _, h := range w.view.sharers[node] {
		if !isFraction(h.pod) || !w.keeps(h) {
			continue
		}
		for _, group := range groupsOf(h.pod) {
			i := slices.IndexFunc(uses, func(use cardUse) bool { return use.id == group })
			if i < 0 {
				i, uses = len(uses), append(uses, cardUse{id: group})
			}
			uses[i].memory += fractionOn(&w.view.cluster.Nodes[node], h.pod.Shares)
		}
	}
	w.fractions[node] = uses
	return uses
}

// takeFraction fills reserved cards first, and then reserves free ones.
func (w *world) takeFraction(node int, pod *state.Pod) (undo undos, ok bool) {
	if !isFraction(pod) {
		return nil, true
	}
	before, used := w.fractionUses(node), w.usedOf(pool.NvidiaGPU)
	after, left, part := slices.Clone(before), pod.Shares.Cards, fractionOn(&w.view.cluster.Nodes[node], pod.Shares)
	for i := range after {
		if left > 0 && after[i].memory+part <= wholeCard {
			after[i].memory, left = after[i].memory+part, left-1
		}
	}
	if part > wholeCard || left > max(w.view.allocatableOf(pool.NvidiaGPU)[node]-used[node], 0) {
		return nil, false
	}
	w.fractions[node], used[node] = append(after, slices.Repeat([]cardUse{{memory: part}}, int(left))...), used[node]+left
	return undos{func() { w.fractions[node], used[node] = before, used[node]-left }}, true
}
