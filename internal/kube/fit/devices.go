package fit

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// anyNode is the position of a device that belongs to no one node.
const anyNode = -1

// devices indexes DRA.
type devices struct {
	kinds   map[corev1.ResourceName]*deviceKind
	byID    map[structured.DeviceID]*device
	claims  map[objectName]*state.ResourceClaim
	classes deviceClasses
	// slices has each node's, and under anyNode those that several nodes reach.
	slices map[int][]*resourcev1.ResourceSlice
	// matches keeps what each request has been found to ask for.
	matches map[string]deviceMatch
}

// deviceKind is devices that can be summed, and is counted like an extended resource. A driver's
// whole cards go by its name, and each other sort by the driver's name, a slash and the sort's.
type deviceKind struct {
	driver  string
	sharing pool.Sharing
	devices []*device
}

type device struct {
	*resourcev1.Device
	kind  corev1.ResourceName
	node  int
	users []deviceUser
}

func (d *device) isShared() bool {
	return d.AllowMultipleAllocations != nil && *d.AllowMultipleAllocations
}

// deviceUser holds a device, or a share of it.
type deviceUser struct {
	holder
	result *resourcev1.DeviceRequestAllocationResult
}

type objectName struct{ namespace, name string }

func (d *devices) isKind(resource corev1.ResourceName) bool { return d.kinds[resource] != nil }

func (v *View) indexDevices() {
	v.devices = devices{
		kinds: map[corev1.ResourceName]*deviceKind{}, byID: map[structured.DeviceID]*device{}, classes: classesOf(v.cluster),
		claims: map[objectName]*state.ResourceClaim{}, slices: map[int][]*resourcev1.ResourceSlice{}, matches: map[string]deviceMatch{},
	}
	newest := map[objectName]int64{}
	for _, slice := range v.cluster.Devices.Slices {
		key := objectName{slice.Spec.Driver, slice.Spec.Pool.Name}
		newest[key] = max(newest[key], slice.Spec.Pool.Generation)
	}
	var current []*resourcev1.ResourceSlice
	for _, slice := range v.cluster.Devices.Slices {
		if slice.Spec.Pool.Generation == newest[objectName{slice.Spec.Driver, slice.Spec.Pool.Name}] {
			current = append(current, v.withTaintRules(slice))
		}
	}
	sorts := sortsOf(current)
	for _, slice := range current {
		v.addSlice(slice, sorts)
	}
	v.indexClaims()
}

func (v *View) withTaintRules(slice state.ResourceSlice) *resourcev1.ResourceSlice {
	spec := slice.Spec
	allows := func(wanted *string, name string) bool { return wanted == nil || *wanted == name }
	for _, rule := range v.cluster.Devices.Taints {
		selector := rule.Spec.DeviceSelector
		if selector == nil || !allows(selector.Driver, spec.Driver) || !allows(selector.Pool, spec.Pool.Name) {
			continue
		}
		spec.Devices = slices.Clone(spec.Devices)
		for i := range spec.Devices {
			if d := &spec.Devices[i]; allows(selector.Device, d.Name) {
				d.Taints = append(slices.Clip(d.Taints), rule.Spec.Taint)
			}
		}
	}
	return &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: slice.Name}, Spec: spec}
}

func (v *View) addSlice(slice *resourcev1.ResourceSlice, sorts deviceSorts) {
	d, spec := &v.devices, &slice.Spec
	home, known := v.positionOf(spec.NodeName)
	if !known {
		return
	}
	// Since Kubernetes 1.35 a slice has either counters or devices, and the allocator reads it so.
	if len(spec.SharedCounters) > 0 && len(spec.Devices) > 0 {
		counters := *slice
		counters.Name, counters.Spec.Devices, spec.SharedCounters = slice.Name+"/counters", nil, nil
		d.slices[home] = append(d.slices[home], &counters)
	}
	d.slices[home] = append(d.slices[home], slice)
	for i := range spec.Devices {
		listed := &spec.Devices[i]
		id := structured.MakeDeviceID(spec.Driver, spec.Pool.Name, listed.Name)
		node, known := v.positionOf(cmp.Or(listed.NodeName, spec.NodeName))
		if !known || d.byID[id] != nil {
			continue
		}
		name, sharing := sorts.kindOf(spec, listed)
		if !d.isKind(name) {
			d.kinds[name], v.allocatable[name] = &deviceKind{driver: spec.Driver, sharing: sharing}, make([]int64, len(v.cluster.Nodes))
		}
		d.byID[id] = &device{Device: listed, kind: name, node: node}
		d.kinds[name].devices = append(d.kinds[name].devices, d.byID[id])
		if node != anyNode {
			v.allocatable[name][node]++
		}
	}
}

func (v *View) positionOf(name *string) (node int, known bool) {
	if name == nil || *name == "" {
		return anyNode, true
	}
	node, known = v.position[*name]
	return node, known
}

func (v *View) indexClaims() {
	claims := v.cluster.Devices.Claims
	if len(claims) == 0 {
		return
	}
	users := map[objectName]*state.Pod{}
	for i := range claims {
		v.devices.claims[objectName{claims[i].Namespace, claims[i].Name}] = &claims[i]
		for _, name := range claims[i].ReservedFor {
			users[objectName{claims[i].Namespace, name}] = nil
		}
	}
	for i := range v.cluster.Pods {
		pod := &v.cluster.Pods[i]
		if _, uses := users[objectName{pod.Namespace, pod.Name}]; uses && !pod.Deleted {
			users[objectName{pod.Namespace, pod.Name}] = pod
		}
	}
	for _, claim := range claims {
		// The claim is held for as long as its longest-staying pod.
		var user *state.Pod
		for _, name := range claim.ReservedFor {
			if pod := users[objectName{claim.Namespace, name}]; pod != nil && (user == nil || v.own.tenancyOf(pod) > v.own.tenancyOf(user)) {
				user = pod
			}
		}
		if user == nil {
			user = &state.Pod{Namespace: claim.Namespace}
		}
		for i := range claim.Allocated {
			if d := v.devices.of(&claim.Allocated[i]); d != nil && !isAdmin(&claim.Allocated[i]) {
				d.users = append(d.users, deviceUser{holder{user, int32(d.node), v.own.tenancyOf(user)}, &claim.Allocated[i]})
			}
		}
	}
}

func (d *devices) of(result *resourcev1.DeviceRequestAllocationResult) *device {
	return d.byID[idOf(result)]
}

func idOf(result *resourcev1.DeviceRequestAllocationResult) structured.DeviceID {
	return structured.MakeDeviceID(result.Driver, result.Pool, result.Device)
}

// isAdmin reports whether the device is only watched, which takes nothing from others.
func isAdmin(result *resourcev1.DeviceRequestAllocationResult) bool {
	return result.AdminAccess != nil && *result.AdminAccess
}
