package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// world is the cluster with only some of its holders. A search adds pods to it, and takes them out again.
type world struct {
	view  *View
	keeps func(holder) bool
	used  map[corev1.ResourceName][]int64
	// devices, cards and fractions are worked out when they are first needed.
	devices          *structured.AllocatedState
	cards, fractions map[int][]cardUse
	// added counts the pods that a search has put on each node.
	added map[int]int64
}

func (v *View) worldOf(keeps func(holder) bool) *world {
	return &world{
		view: v, keeps: keeps, used: map[corev1.ResourceName][]int64{},
		cards: map[int][]cardUse{}, fractions: map[int][]cardUse{}, added: map[int]int64{},
	}
}

func (w *world) without(pod *state.Pod) *world {
	return w.view.worldOf(func(h holder) bool { return h.pod != pod && w.keeps(h) })
}

// usedOf gives each node's use, by position.
func (w *world) usedOf(resource corev1.ResourceName) []int64 {
	if column, ok := w.used[resource]; ok {
		return column
	}
	column := make([]int64, len(w.view.cluster.Nodes))
	w.used[resource] = column
	if w.view.devices.isKind(resource) {
		for _, d := range w.view.devices.kinds[resource].devices {
			if d.node != anyNode && slices.ContainsFunc(d.users, func(u deviceUser) bool { return w.keeps(u.holder) }) {
				column[d.node]++
			}
		}
		return column
	}
	for _, h := range w.view.holders {
		switch {
		case !w.keeps(h):
		case resource == corev1.ResourcePods:
			column[h.node]++
		default:
			column[h.node] += h.pod.Requests[resource]
		}
	}
	return column
}

// undos takes back what a search has added, the latest first.
type undos []func()

func (u undos) run() {
	for _, undo := range slices.Backward(u) {
		undo()
	}
}
