package fit

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// rowsOf gives a row by position for each node that names the resource, even with an amount of zero.
func (v *View) rowsOf(resource corev1.ResourceName, domainKeys []string) []*pool.Row {
	rows := make([]*pool.Row, len(v.cluster.Nodes))
	allocatable, used := v.allocatableOf(resource), v.now.usedOf(resource)
	known, servedByDRA := v.KnowsUsage(string(resource)), v.classServing(resource) != ""
	for i := range rows {
		node := &v.cluster.Nodes[i]
		if _, named := node.Allocatable[resource]; allocatable[i] == 0 && (!named && used[i] == 0 || servedByDRA && len(v.devices.slices[i]) > 0) {
			continue
		}
		row := &pool.Row{
			Name: node.Name, Resource: string(resource), Allocatable: allocatable[i],
			Model: modelOf(node, string(resource)), Sharing: sharingOf(node, string(resource)),
		}
		row.Schedulable, row.State = v.conditionOf(node)
		if known {
			row.Used, row.Free = new(used[i]), new(min(max(allocatable[i]-used[i], 0), v.usableShares(resource, i)))
		}
		for _, key := range domainKeys {
			row.Domain = append(row.Domain, node.Labels.Get(key))
		}
		rows[i] = row
	}
	for _, h := range v.holdersOf(resource) {
		if row, amount := rows[h.node], h.pod.Requests[resource]; row != nil && amount > 0 {
			addHolder(row, h, amount, v.options.ShowTenants)
		}
	}
	if v.devices.isKind(resource) {
		v.describeDevices(resource, rows)
	}
	return rows
}

// usableShares bounds a node's free shares by its cards' memory, since a full card still has shares to its name.
func (v *View) usableShares(resource corev1.ResourceName, node int) int64 {
	if shared := v.cluster.Nodes[node].Cards; shared != nil && shared.Resource == resource {
		return v.now.freeShares(node)
	}
	if parts, isShared := partsOf[resource]; isShared && v.allocatableOf(parts[0])[node] > 0 && v.allocatableOf(parts[0])[node] <= v.now.usedOf(parts[0])[node] {
		return 0
	}
	return math.MaxInt64
}

// describeDevices adds what only the devices tell. A device is free if it could be given out: not if
// it is tainted, nor if a part of it is taken, but also if it is shared and has capacity left.
func (v *View) describeDevices(resource corev1.ResourceName, rows []*pool.Row) {
	kind := v.devices.kinds[resource]
	free, toAsk := make([]int64, len(rows)), map[int]bool{}
	for _, d := range kind.devices {
		if d.node == anyNode {
			continue
		}
		row := rows[d.node]
		row.Model, row.Sharing = cmp.Or(attributeOf(kind.driver, d.Device, "productName", "model", "product"), row.Model), cmp.Or(kind.sharing, row.Sharing)
		switch {
		case isTainted(*d.Device):
			row.State = cmp.Or(row.State, "has tainted devices")
		case d.isShared():
			if row.Sharing = pool.Shares; hasCapacityLeft(d) {
				free[d.node]++
			}
		case len(d.ConsumesCounters) > 0:
			toAsk[d.node] = true
		case len(d.users) == 0:
			free[d.node]++
		}
	}
	one := &demand{pod: &state.Pod{}, claims: claimAsks{each: []*resourcev1.ResourceClaim{claimFor(anyDevice, 1)}, only: resource}}
	for node, row := range rows {
		if row == nil || row.Free == nil {
			continue
		}
		if *row.Free = free[node]; toAsk[node] {
			var undo undos
			*row.Free, undo = v.now.filterFor(one).take(node, row.Allocatable)
			undo.run()
		}
	}
}

func hasCapacityLeft(d *device) bool {
	for name, capacity := range d.Capacity {
		left := capacity.Value.DeepCopy()
		for _, user := range d.users {
			left.Sub(user.result.ConsumedCapacity[name])
		}
		if left.Sign() <= 0 {
			return false
		}
	}
	return true
}

func addHolder(r *pool.Row, h holder, amount int64, named bool) {
	if h.pod.Node == "" {
		if r.Promised += amount; r.Used != nil {
			*r.Used -= amount
		}
		return
	}
	switch h.tenancy {
	case own:
		r.Own += amount
	case leftover:
		r.Leftover += amount
	case tenant, permanent:
	}
	if h.pod.Terminating {
		r.Terminating += amount
	}
	if !named {
		return
	}
	at, found := slices.BinarySearchFunc(r.Holders, h.pod.Namespace, func(h pool.Holder, namespace string) int {
		return cmp.Compare(h.Namespace, namespace)
	})
	if !found {
		r.Holders = slices.Insert(r.Holders, at, pool.Holder{Namespace: h.pod.Namespace})
	}
	r.Holders[at].Count += amount
}
