package wire

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// The annotations in which HAMi, Volcano and KAI keep their count of cards.
const (
	hamiCards, hamiGiven       = "hami.io/node-nvidia-register", "hami.io/vgpu-devices-allocated"
	volcanoCards, volcanoGiven = "volcano.sh/node-vgpu-register", "volcano.sh/vgpu-ids-new"
	kaiFraction, kaiMemory     = "gpu-fraction", "gpu-memory"
	kaiCards                   = "gpu-fraction-num-devices"
)

const volcanoShares corev1.ResourceName = "volcano.sh/vgpu-number"

const (
	allCores = 100
	// mostCards bounds what a node or a pod can make the judge count.
	mostCards = 128
)

func isShareAnnotation(key []byte) bool {
	switch string(key) {
	case hamiGiven, volcanoGiven, kaiFraction, kaiMemory, kaiCards:
		return true
	}
	return false
}

// entriesOf splits "a,b:c,d:;e,f:" into the entries that have at least so many fields.
func entriesOf(text string, least int) [][]string {
	var entries [][]string
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ':' || r == ';' }) {
		if fields := strings.Split(entry, ","); len(fields) >= least && len(entries) < mostCards {
			entries = append(entries, fields)
		}
	}
	return entries
}

// amountIn is 0 for what is no amount, as it is to the schedulers.
func amountIn(text string) int64 {
	amount, _ := strconv.ParseInt(text, 10, 32)
	return max(amount, 0)
}

func sharesOf(annotations map[string]string) *state.Shares {
	var shares state.Shares
	// Each is: card, type, memory, cores.
	for _, entry := range entriesOf(annotations[hamiGiven]+":"+annotations[volcanoGiven], 4) {
		if entry[0] != "" {
			shares.Given = append(shares.Given, state.Share{Card: entry[0], Memory: amountIn(entry[2]), Cores: amountIn(entry[3])})
		}
	}
	if fraction, _ := strconv.ParseFloat(annotations[kaiFraction], 64); fraction > 0 {
		shares.Fraction = min(fraction, 2)
	}
	if shares.Memory = amountIn(annotations[kaiMemory]); shares.Fraction > 0 || shares.Memory > 0 {
		shares.Cards = min(max(amountIn(annotations[kaiCards]), 1), mostCards)
	}
	if shares.Given == nil && shares.Cards == 0 {
		return nil
	}
	return new(shares)
}

func cardsOf(annotations map[string]string, allocatable state.Resources) *state.SharedCards {
	if cards := hamiCardsIn(annotations[hamiCards]); len(cards) > 0 {
		return &state.SharedCards{Resource: "nvidia.com/gpu", Cards: cards}
	}
	var cards []state.Card
	// Each is: card, shares, memory, type, health.
	for _, entry := range entriesOf(annotations[volcanoCards], 5) {
		cards = append(cards, state.Card{ID: entry[0], Shares: amountIn(entry[1]), Memory: amountIn(entry[2]), Cores: allCores, Healthy: entry[4] == "true"})
	}
	// Without the annotation, the cores tell how many cards there are.
	if count := min(allocatable["volcano.sh/vgpu-cores"]/allCores, mostCards); cards == nil && count > 0 {
		card := state.Card{Shares: allocatable[volcanoShares] / count, Memory: allocatable["volcano.sh/vgpu-memory"] / count, Cores: allCores, Healthy: true}
		cards = slices.Repeat([]state.Card{card}, int(count))
	}
	if cards == nil {
		return nil
	}
	return &state.SharedCards{Resource: volcanoShares, Cards: cards}
}

func hamiCardsIn(text string) []state.Card {
	var cards []state.Card
	if strings.HasPrefix(text, "[") {
		var listed []struct {
			ID                     string
			Count, Devmem, Devcore int32
			Health                 bool
		}
		_ = json.Unmarshal([]byte(text), &listed) // what cannot be read leaves the node's own count
		for _, c := range listed[:min(len(listed), mostCards)] {
			cards = append(cards, state.Card{ID: c.ID, Shares: int64(c.Count), Memory: int64(c.Devmem), Cores: int64(c.Devcore), Healthy: c.Health})
		}
		return cards
	}
	// Each is: card, shares, memory, cores, type, NUMA node, health.
	for _, entry := range entriesOf(text, 7) {
		cards = append(cards, state.Card{ID: entry[0], Shares: amountIn(entry[1]), Memory: amountIn(entry[2]), Cores: amountIn(entry[3]), Healthy: entry[6] == "true"})
	}
	return cards
}
