package fit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// claimAsks is what a pod asks of DRA.
type claimAsks struct {
	// each is allocated for every pod, and shared once for all the pods that name it.
	each, shared []*resourcev1.ResourceClaim
	// standIns has the claim that serves an extended resource on a node with no device plugin for it.
	standIns map[corev1.ResourceName]*resourcev1.ResourceClaim
	only     corev1.ResourceName
	// kinds is what the claims come to, the accelerators first.
	kinds []ask
	// unread is set if a claim or its class could not be read.
	unread bool
	key    string
}

// on gives the claims of one more pod on a node.
func (c *claimAsks) on(node *state.Node, first bool) deviceAsk {
	claims := slices.Clip(c.each)
	if first {
		claims = append(claims, c.shared...)
	}
	for _, resource := range slices.Sorted(maps.Keys(c.standIns)) {
		if node.Allocatable[resource] <= 0 {
			claims = append(claims, c.standIns[resource])
		}
	}
	return deviceAsk{claims, c.only}
}

func (c *claimAsks) any() bool { return len(c.each)+len(c.shared)+len(c.standIns) > 0 }

func claimFor(class string, count int64) *resourcev1.ResourceClaim {
	return &resourcev1.ResourceClaim{Spec: resourcev1.ResourceClaimSpec{Devices: resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{{
		Name: "devices", Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: class, AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: count},
	}}}}}
}

// addClaims adds what the pod's claims ask for to its demand.
func (v *View) addClaims(d *demand) {
	for _, ref := range d.spec.ResourceClaims {
		name := claimName(d.pod.Detail, ref)
		claim := v.devices.claims[objectName{d.pod.Namespace, name}]
		switch {
		case claim == nil && ref.ResourceClaimName != nil && !d.pod.Deleted && v.readClaims(d.pod.Namespace):
			d.impossible = fmt.Sprintf("its ResourceClaim %q does not exist", name)
		case claim == nil:
			d.claims.unread = true
			d.skip("a device claim that could not be read")
		case len(claim.Allocated) > 0:
			v.addAllocated(d, claim)
		default:
			asked := &resourcev1.ResourceClaim{
				ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: name}, Spec: resourcev1.ResourceClaimSpec{Devices: claim.Asks},
			}
			switch {
			case !v.addRequests(d, asked):
			case ref.ResourceClaimName != nil:
				d.claims.shared, d.claims.key = append(d.claims.shared, asked), d.claims.key+name
			default:
				d.claims.each = append(d.claims.each, asked)
			}
		}
	}
}

// addAllocated ties the pod to the devices that its claim already holds.
func (v *View) addAllocated(d *demand, claim *state.ResourceClaim) {
	reach := claim.Reach
	for i := range claim.Allocated {
		held := v.devices.of(&claim.Allocated[i])
		if held == nil {
			d.claims.unread = true
			continue
		}
		d.claims.kinds = withAsk(d.claims.kinds, ask{held.kind, 1})
		if reach == nil && held.node != anyNode {
			reach = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{nodeNamed(v.cluster.Nodes[held.node].Name)}}
		}
	}
	if reach != nil {
		d.ties = append(d.ties, tieTo(*reach, unselected))
	}
}

func nodeNamed(name string) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{
		MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{name}}},
	}
}

// addRequests works out which devices a claim is about, and reports whether the allocator can be asked.
func (v *View) addRequests(d *demand, claim *resourcev1.ResourceClaim) bool {
	if v.cluster.Missing(state.KindResourceSlices, "") || len(v.cluster.Devices.Classes) == 0 && d.claims.only == "" {
		d.claims.unread = true
		d.skip("devices that could not be read")
		return false
	}
	encoded, _ := claim.Spec.Marshal() // generated code that cannot fail
	d.claims.key += string(encoded)
	for _, request := range claim.Spec.Devices.Requests {
		least := v.leastOf(request, d.claims.only)
		if least.amount == 0 {
			d.impossible, d.claims.unread = least.whyNone, d.claims.unread || !least.isOther
			continue
		}
		d.claims.kinds = withAsk(d.claims.kinds, least.ask)
	}
	return true
}

// deviceMatch is the kind and number of devices that a request takes, or why there are none.
type deviceMatch struct {
	ask
	whyNone string
	// isOther is set if there are none, and the class is not named as one of accelerators would be.
	isOther bool
}

// leastOf gives the smallest of a request's alternatives for which some device exists.
func (v *View) leastOf(request resourcev1.DeviceRequest, only corev1.ResourceName) deviceMatch {
	if request.Exactly != nil {
		return v.matchOf(*request.Exactly, only)
	}
	var least deviceMatch
	for _, r := range request.FirstAvailable {
		exact := resourcev1.ExactDeviceRequest{DeviceClassName: r.DeviceClassName, Selectors: r.Selectors, AllocationMode: r.AllocationMode, Count: r.Count}
		match := v.matchOf(exact, only)
		if v.devices.classes[r.DeviceClassName] == nil {
			return match // the scheduler then tries none of them
		}
		if least.amount == 0 || match.amount > 0 && match.amount < least.amount {
			least = match
		}
	}
	return least
}

// matchOf looks for a device that suits a request, whoever holds it.
func (v *View) matchOf(request resourcev1.ExactDeviceRequest, only corev1.ResourceName) deviceMatch {
	encoded, _ := request.Marshal() // generated code that cannot fail
	key := string(encoded) + string(only)
	if match, ok := v.devices.matches[key]; ok {
		return match
	}
	probe := claimFor(request.DeviceClassName, 1)
	exact := probe.Spec.Devices.Requests[0].Exactly
	exact.Selectors, exact.AllocationMode = request.Selectors, request.AllocationMode
	exact.Tolerations = []resourcev1.DeviceToleration{{Operator: resourcev1.DeviceTolerationOpExists}}

	match := deviceMatch{whyNone: "no device matches its claim", isOther: otherDriver.MatchString(request.DeviceClassName)}
	if _, err := v.devices.classes.Get(request.DeviceClassName); err != nil {
		match.whyNone = err.Error()
	} else if only != "" {
		match.ask = ask{only, request.Count}
	} else {
		for node := 0; node < len(v.cluster.Nodes) && match.amount == 0; node++ {
			results, err := v.allocate(*nothingHeld(), node, deviceAsk{claims: []*resourcev1.ResourceClaim{probe}})
			if len(results) > 0 && v.devices.of(&results[0]) != nil {
				match.ask = ask{v.devices.of(&results[0]).kind, max(request.Count, int64(len(results)))}
			} else if err != nil {
				match.whyNone = "its claim cannot be evaluated (" + strings.TrimLeft(strings.TrimPrefix(err.Error(), "claim "), ":, ") + ")"
			}
		}
	}
	v.devices.matches[key] = match
	return match
}

// classServing names the device class that stands in for an extended resource.
func (v *View) classServing(resource corev1.ResourceName) string {
	for _, class := range v.cluster.Devices.Classes {
		if class.ExtendedResource == resource || strings.TrimPrefix(string(resource), resourcev1.ResourceDeviceClassPrefix) == class.Name && strings.Contains(string(resource), "/") {
			return class.Name
		}
	}
	return ""
}

// addStandIn lets DRA serve a request for an extended resource, if some device could.
func (v *View) addStandIn(d *demand, asked ask) {
	class := v.classServing(asked.resource)
	if class == "" {
		return
	}
	claim := claimFor(class, asked.amount)
	if match := v.leastOf(claim.Spec.Devices.Requests[0], ""); match.amount > 0 {
		if d.claims.standIns == nil {
			d.claims.standIns = map[corev1.ResourceName]*resourcev1.ResourceClaim{}
		}
		d.claims.standIns[asked.resource], d.claims.kinds = claim, withAsk(d.claims.kinds, match.ask)
	}
}

// addByName is for a need, which names a kind of device or a class as if it were a resource. It reports whether this one does.
func (v *View) addByName(d *demand, asked ask) bool {
	class := string(asked.resource)
	if v.devices.isKind(asked.resource) {
		d.claims.only, class = asked.resource, anyDevice
	} else if v.devices.classes[class] == nil || !IsDriver(class) || !slices.Contains(v.options.Resources, class) {
		return false
	}
	if claim := claimFor(class, asked.amount); v.addRequests(d, claim) {
		d.claims.each = append(d.claims.each, claim)
	}
	return true
}

// askLeastShare is for a need, which does not say how much of a shared card it wants. A claim that says nothing takes all.
func (v *View) askLeastShare(d *demand) {
	if len(d.claims.kinds) == 0 {
		return
	}
	devices := v.devices.kinds[d.claims.kinds[0].resource].devices
	shared := slices.IndexFunc(devices, (*device).isShared)
	if shared < 0 {
		return
	}
	least := &resourcev1.CapacityRequirements{Requests: map[resourcev1.QualifiedName]resource.Quantity{}}
	for name := range devices[shared].Capacity {
		if !slices.ContainsFunc(devices, func(d *device) bool { return new(d.Capacity[name].Value).IsZero() }) {
			least.Requests[name] = *resource.NewQuantity(1, resource.DecimalSI)
		}
	}
	for _, claim := range slices.AppendSeq(slices.Clone(d.claims.each), maps.Values(d.claims.standIns)) {
		claim.Spec.Devices.Requests[0].Exactly.Capacity = least
	}
}

// readClaims tells a claim that does not exist from a dump that has no DRA objects at all.
func (v *View) readClaims(namespace string) bool {
	all := v.cluster.Devices
	return !v.cluster.Missing(state.KindResourceClaims, namespace) && len(all.Claims)+len(all.Slices)+len(all.Classes) > 0
}

func claimName(detail *state.PodDetail, ref corev1.PodResourceClaim) string {
	if ref.ResourceClaimName != nil {
		return *ref.ResourceClaimName
	}
	for _, status := range detail.Status.ResourceClaimStatuses {
		if status.Name == ref.Name && status.ResourceClaimName != nil {
			return *status.ResourceClaimName
		}
	}
	return ""
}
