package fit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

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
		rows := v.rowsOf(resource, inventory.DomainKeys)
		if stand != nil && (result.Resource == string(resource) || !v.Advertises(result.Resource)) {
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
		found[corev1.ResourceName(name)] = true
	}
	if len(found) == 0 {
		for i := range v.cluster.Nodes {
			for resource := range v.cluster.Nodes[i].Allocatable {
				found[resource] = true
			}
		}
		for driver := range v.devices.models {
			found[driver] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(found)), func(r corev1.ResourceName) bool { return !v.IsAccelerator(r) })
}

// rowsOf gives a row by position for each node that names the resource, even with an amount of zero.
func (v *View) rowsOf(resource corev1.ResourceName, domainKeys []string) []*pool.Row {
	rows := make([]*pool.Row, len(v.cluster.Nodes))
	allocatable, used := v.allocatableOf(resource), v.now.usedOf(resource)
	known := v.KnowsUsage(string(resource))
	for i := range rows {
		node := &v.cluster.Nodes[i]
		model, hasSlice := v.devices.models[resource][i]
		if _, named := node.Allocatable[resource]; !named && !hasSlice && used[i] == 0 {
			continue
		}
		row := &pool.Row{
			Name: node.Name, Resource: string(resource), Allocatable: allocatable[i],
			Model: cmp.Or(model, modelOf(node, string(resource))), Sharing: sharingOf(node, string(resource)),
		}
		row.Schedulable, row.State = v.conditionOf(node)
		if known {
			row.Used, row.Free = new(used[i]), new(max(allocatable[i]-used[i], 0))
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
	return rows
}

func addHolder(r *pool.Row, h holder, amount int64, named bool) {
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

// conditionOf says whether a node takes pods. One that is reserved by a taint does, from those who tolerate it.
func (v *View) conditionOf(node *state.Node) (schedulable bool, cluster string) {
	if node.Unschedulable {
		return false, "cordoned"
	}
	for i := range node.Taints {
		taint := &node.Taints[i]
		if !repels(taint) || v.IsAccelerator(corev1.ResourceName(taint.Key)) {
			continue
		}
		if trouble := troubleOf(taint.Key); trouble != "" {
			return false, trouble
		}
		cluster = cmp.Or(cluster, "tainted "+taint.Key)
	}
	if !node.Ready {
		cluster = "not ready"
	}
	return true, cluster
}

// troubleOf reads the taints that Kubernetes and the autoscalers put on a node that is out of service.
func troubleOf(taint string) string {
	switch taint {
	case corev1.TaintNodeUnschedulable:
		return "cordoned"
	case "ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted":
		return "being removed"
	}
	if trouble, ok := strings.CutPrefix(taint, "node.kubernetes.io/"); ok {
		return strings.ReplaceAll(trouble, "-", " ")
	}
	return ""
}
