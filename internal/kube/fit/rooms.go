package fit

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// nodeRoom is a node with room for some of a gang.
type nodeRoom struct {
	node int
	room int64
}

func roomOf(rooms []nodeRoom) int64 {
	var room int64
	for _, r := range rooms {
		room += r.room
	}
	return room
}

// domainNodes is the nodes of one domain that suit a demand, however full they are.
type domainNodes struct {
	name  string
	nodes []int
}

// domainsOf is the same for all the pods that differ only in size, and is kept for them.
func (v *View) domainsOf(p nodeGroup) []domainNodes {
	d := p.demand
	key := fmt.Sprint(p.flavor, p.path, d.whereKey())
	if found, ok := v.candidateNodes[key]; ok {
		return found
	}
	nodes, pinned := v.pinsOf(d)
	if !pinned {
		nodes = v.everyNode
	}
	var found []domainNodes
	position := map[string]int{}
	for _, node := range nodes {
		n := &v.cluster.Nodes[node]
		name, labelled := domainOf(n, p.path)
		if !labelled || d.impossible != "" || !v.offers(d, node) || !d.selects(n) || cmp.Or(d.unreachable(n), d.refusal(n)).obstacle != none {
			continue
		}
		if _, seen := position[name]; !seen {
			position[name], found = len(found), append(found, domainNodes{name: name})
		}
		found[position[name]].nodes = append(found[position[name]].nodes, node)
	}
	v.candidateNodes[key] = found
	return found
}

// roomsOn lists the nodes with room, each as if the others stayed as they are. It stops once they hold enough.
func (f *filter) roomsOn(nodes []int, enough int64) []nodeRoom {
	var rooms []nodeRoom
	for _, node := range nodes {
		if !f.joins(node) {
			continue
		}
		if room := f.replicas(node); room > 0 {
			if rooms, enough = append(rooms, nodeRoom{node, room}), enough-room; enough <= 0 {
				break
			}
		}
	}
	return rooms
}

// isCoupled reports whether a copy of the pod on one node can change what fits on another.
func (f *filter) isCoupled() bool {
	d := f.demand
	return len(d.spread)+len(d.soleVolumes) > 0 || d.claims.any() && len(f.view.devices.slices[anyNode]) > 0 ||
		slices.ContainsFunc(f.apart, func(key string) bool { return key != corev1.LabelHostname })
}

// placeInTurn counts the copies that the scheduler would place, one after another, up to most. It uses the filter up.
func (f *filter) placeInTurn(nodes []int, most int64) (placed int64) {
	var undo undos
	defer func() { undo.run() }()
	for before := int64(-1); before < placed; {
		before = placed
		for _, node := range nodes {
			if placed == most {
				return placed
			}
			if !f.joins(node) || f.crowding(node).obstacle != none {
				continue
			}
			placed, undo = placed+1, append(undo, f.occupy(node, 1)...)
			clear(f.deviceRoom)
			f.meet(f.demand, node)
			for _, s := range f.skews {
				s.add(&f.view.cluster.Nodes[node])
			}
		}
	}
	return placed
}

// meet keeps the filter's pod away from another that has been put on a node, as far as their rules say.
func (f *filter) meet(other *demand, node int) (undo func()) {
	d, v := f.demand, f.view
	keys, hadVolume := slices.Concat(v.keysApart(d, other), v.keysApart(other, d)), f.volumeTaken
	change := func(by int) {
		for _, key := range keys {
			f.repulsions.change(&v.cluster.Nodes[node], key, by)
		}
		if portsClash(d.pod.HostPorts, other.pod.HostPorts) {
			f.portTaken[node] += by
		}
	}
	change(1)
	f.volumeTaken = hadVolume || len(d.soleVolumes) > 0 && usesAny(other.pod, d.soleVolumes)
	return func() {
		change(-1)
		f.volumeTaken = hadVolume
	}
}

// roomInSlices counts the pods that the rooms hold in whole slices, each within one domain of its level.
func (v *View) roomInSlices(rooms []nodeRoom, layers []sliceLayer) int64 {
	if len(layers) == 0 {
		return roomOf(rooms)
	}
	byDomain := map[string][]nodeRoom{}
	for _, r := range rooms {
		if domain, labelled := domainOf(&v.cluster.Nodes[r.node], layers[0].path); labelled {
			byDomain[domain] = append(byDomain[domain], r)
		}
	}
	var room int64
	for _, within := range byDomain {
		room += v.roomInSlices(within, layers[1:]) / layers[0].size * layers[0].size
	}
	return room
}
