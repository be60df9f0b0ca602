package fit

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// Take counts the accelerators of every node.
func Take(cluster *state.Cluster, options Options) pool.Inventory {
	return NewView(cluster, Ownership{}, options).Inventory(nil)
}

// Inventory counts the accelerators of every node and, given a fit, says how each node stands to it.
func (v *View) Inventory(result *Result) pool.Inventory {
	inventory := pool.Inventory{Rows: []pool.Row{}, DomainKeys: v.domainKeys(result)}
	var stand func(node int) standing
	if result != nil && result.standings != nil {
		stand = result.standings()
	}
	for _, resource := range v.shownResources() {
		rows := cmp.Or(v.unpromised, v).rowsOf(resource, inventory.DomainKeys)
		v.showPromises(resource, rows)
		if stand != nil && (result.Resource == string(resource) || !v.Advertises(result.Resource) || resource == v.standInFor(corev1.ResourceName(result.Resource))) {
			for node, row := range rows {
				if row != nil {
					stand(node).annotate(row)
				}
			}
		}
		total := pool.Total{Resource: string(resource)}
		var used, free int64
		for _, row := range rows {
			if row == nil {
				continue
			}
			inventory.Rows = append(inventory.Rows, *row)
			total.Nodes++
			total.Allocatable += row.Allocatable
			if row.Used != nil {
				used, free = used+*row.Used, free+*row.Free
				total.Used, total.Free = &used, &free
			}
		}
		if total.Nodes > 0 {
			inventory.Totals = append(inventory.Totals, total)
		}
	}
	slices.SortFunc(inventory.Rows, func(a, b pool.Row) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Resource, b.Resource))
	})
	return inventory
}

// ResourcesWithRoom lists the accelerators of which some node in service is known to have one free.
func (v *View) ResourcesWithRoom() []string {
	found := []string{}
	for _, row := range v.Inventory(nil).Rows {
		if row.Schedulable && row.KnownFree() > 0 && !slices.Contains(found, row.Resource) {
			found = append(found, row.Resource)
		}
	}
	return found
}

// shownResources lists the chosen resources, or else every accelerator found.
func (v *View) shownResources() []corev1.ResourceName {
	found := map[corev1.ResourceName]bool{}
	for _, name := range v.options.Resources {
		found[corev1.ResourceName(name)], found[v.standInFor(corev1.ResourceName(name))] = true, true
		for kindName, kind := range v.devices.kinds {
			if kind.driver == name || v.devices.classes[name] != nil && !v.devices.isKind(corev1.ResourceName(name)) {
				found[kindName] = true
			}
		}
	}
	if len(found) == 0 {
		for i := range v.cluster.Nodes {
			for resource := range v.cluster.Nodes[i].Allocatable {
				found[resource] = true
			}
		}
		for kind := range v.devices.kinds {
			found[kind] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(found)), func(r corev1.ResourceName) bool { return !v.IsAccelerator(r) })
}

// standInFor names the kind of device that DRA gives for an extended resource, if there is one.
func (v *View) standInFor(resource corev1.ResourceName) corev1.ResourceName {
	if class := v.classServing(resource); class != "" {
		return v.leastOf(claimFor(class, 1).Spec.Devices.Requests[0], "").resource
	}
	return ""
}
