package fit

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// inService returns the view with every node back in service, or nil if none is out.
func (v *View) inService() *View {
	if v.unpromised != nil {
		return v.unpromised.inService()
	}
	if v.repaired == nil {
		v.repaired = v
		if cluster, changed := v.repair(); changed {
			v.repaired = NewView(cluster, v.own, v.options)
			v.repaired.repaired = v.repaired
		}
	}
	if v.repaired == v {
		return nil
	}
	return v.repaired
}

func (v *View) repair() (cluster *state.Cluster, changed bool) {
	cluster = new(*v.cluster)
	cluster.Nodes, cluster.Devices.Slices = slices.Clone(cluster.Nodes), slices.Clone(cluster.Devices.Slices)
	largest := state.Resources{}
	for i := range cluster.Nodes {
		for _, amounts := range []state.Resources{cluster.Nodes[i].Allocatable, cluster.Nodes[i].Withheld} {
			for resource, amount := range amounts {
				largest[resource] = max(largest[resource], amount)
			}
		}
	}
	for i := range cluster.Nodes {
		node := &cluster.Nodes[i]
		if v.outageOf(i) == "" {
			continue
		}
		changed, node.Unschedulable = true, false
		node.Taints = slices.DeleteFunc(slices.Clone(node.Taints), func(t corev1.Taint) bool { return troubleOf(t.Key) != "" })
		lost := v.lostCards(node)
		node.Allocatable = maps.Clone(node.Allocatable)
		for _, resource := range lost {
			labelled, _ := strconv.ParseInt(node.Labels.Get(string(resource)+".count"), 10, 32)
			// A node that no longer says how many it has is taken to be like the others, or else large enough.
			node.Allocatable[resource] = cmp.Or(node.Withheld[resource], labelled, largest[resource], math.MaxInt32)
		}
		if node.Cards != nil {
			node.Cards = &state.SharedCards{Resource: node.Cards.Resource, Cards: slices.Clone(node.Cards.Cards)}
			for j := range node.Cards.Cards {
				node.Cards.Cards[j].Healthy = true
			}
		}
	}
	cluster.Devices.Taints = nil
	for i := range cluster.Devices.Slices {
		if spec := &cluster.Devices.Slices[i].Spec; slices.ContainsFunc(spec.Devices, isTainted) {
			changed, spec.Devices = true, slices.Clone(spec.Devices)
			for j := range spec.Devices {
				spec.Devices[j].Taints = nil
			}
		}
	}
	return cluster, changed
}

func isTainted(d resourcev1.Device) bool {
	return slices.ContainsFunc(d.Taints, func(t resourcev1.DeviceTaint) bool {
		return t.Effect == resourcev1.DeviceTaintEffectNoSchedule || t.Effect == resourcev1.DeviceTaintEffectNoExecute
	})
}

// lostCards names the accelerators that a node lists and cannot give. One of which it offers none
// is not lost if it offers another: its cards were cut into slices, renamed, or handed to DRA.
func (v *View) lostCards(node *state.Node) []corev1.ResourceName {
	var lost []corev1.ResourceName
	offersAny := slices.ContainsFunc(v.devices.slices[v.position[node.Name]], func(s *resourcev1.ResourceSlice) bool {
		return len(s.Spec.Devices) > 0 && !otherDriver.MatchString(s.Spec.Driver)
	})
	for resource, amount := range node.Allocatable {
		if v.IsAccelerator(resource) {
			if offersAny = offersAny || amount > 0; amount == 0 || node.Withheld[resource] > 0 {
				lost = append(lost, resource)
			}
		}
	}
	return slices.DeleteFunc(lost, func(r corev1.ResourceName) bool { return offersAny && node.Allocatable[r] == 0 })
}

// outageOf says in what way a node is out of service, if it is.
func (v *View) outageOf(position int) cause.Reason {
	node := &v.cluster.Nodes[position]
	cordoned := node.Unschedulable
	for i := range node.Taints {
		if key := node.Taints[i].Key; key == corev1.TaintNodeUnschedulable {
			cordoned = true
		} else if troubleOf(key) != "" && repels(&node.Taints[i]) {
			return cause.NodeLost
		}
	}
	taintedDevices := slices.ContainsFunc(v.devices.slices[position], func(s *resourcev1.ResourceSlice) bool { return slices.ContainsFunc(s.Spec.Devices, isTainted) })
	switch {
	case cordoned:
		return cause.Cordoned
	case taintedDevices, len(v.lostCards(node)) > 0, node.Cards != nil && slices.ContainsFunc(node.Cards.Cards, func(c state.Card) bool { return !c.Healthy }):
		return cause.CardLost
	}
	return ""
}

var outageWords = map[cause.Reason]string{
	cause.Cordoned: "the nodes that could take it are cordoned",
	cause.NodeLost: "the nodes that could take it are not ready, or are being removed",
	cause.CardLost: "the nodes that could take it list GPUs that are out of service, as when the driver or the device plugin is down",
}

// orOutage puts a result that is never down to an outage, if the work would fit with every node in service.
func (v *View) orOutage(result *Result, again func(*View) *Result) *Result {
	if result.When != pool.FitsNever || v.inService() == nil {
		return result
	}
	repaired := again(v.inService())
	if repaired == nil || repaired.When == pool.FitsNever {
		return result
	}
	reason := cause.CardLost // of a device that belongs to no node
	if repaired.standings != nil {
		stand := repaired.standings()
		for node := range v.cluster.Nodes {
			if outage := v.outageOf(node); outage != "" && stand(node).when != pool.FitsNever {
				reason = outage
				break
			}
		}
	}
	result.Outage, result.Reason, result.Why = true, reason, outageWords[reason]
	return result
}

// Outage tells whether every node that lists an accelerator is out of service. An empty resource is any.
func (v *View) Outage(resource string) (reason cause.Reason, why string) {
	repaired := v.inService()
	if repaired == nil {
		return "", ""
	}
	for _, r := range repaired.shownResources() {
		for node, amount := range repaired.allocatableOf(r) {
			if amount == 0 || resource != "" && resource != string(r) {
				continue
			}
			if schedulable, _ := v.conditionOf(&v.cluster.Nodes[node]); schedulable && v.allocatableOf(r)[node] > 0 {
				return "", ""
			}
			reason = cmp.Or(reason, v.outageOf(node))
		}
	}
	return reason, outageWords[reason]
}

// conditionOf says whether a node takes pods. One that is reserved by a taint does, from those who tolerate it.
func (v *View) conditionOf(node *state.Node) (schedulable bool, condition string) {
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
		condition = cmp.Or(condition, "tainted "+taint.Key)
	}
	if !node.Ready {
		condition = "not ready"
	}
	return true, condition
}

// troubleOf reads the taints that Kubernetes and the autoscalers put on a node that is out of service.
func troubleOf(taint string) string {
	switch taint {
	case corev1.TaintNodeUnschedulable:
		return "cordoned"
	case "ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted":
		return "being removed"
	case "node.cloudprovider.kubernetes.io/uninitialized", "node.cloudprovider.kubernetes.io/shutdown", "karpenter.sh/unregistered":
		return "not ready"
	}
	if trouble, ok := strings.CutPrefix(taint, "node.kubernetes.io/"); ok {
		return strings.ReplaceAll(trouble, "-", " ")
	}
	return ""
}
