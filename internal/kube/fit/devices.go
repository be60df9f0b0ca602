package fit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// devices indexes DRA. Each driver is then counted like an extended resource of that name.
type devices struct {
	// models has an entry for each driver and each node on which it has a slice.
	models map[corev1.ResourceName]map[int]string
	// shared marks drivers with devices that belong to no one node.
	shared  map[corev1.ResourceName]bool
	nodeOf  map[state.DeviceID]int
	claims  map[objectName]*state.ResourceClaim
	holders []holder
}

type objectName struct{ namespace, name string }

func (d *devices) isDriver(resource corev1.ResourceName) bool { return d.models[resource] != nil }

func (v *View) indexDevices() {
	d := &v.devices
	d.models, d.shared = map[corev1.ResourceName]map[int]string{}, map[corev1.ResourceName]bool{}
	d.nodeOf = map[state.DeviceID]int{}
	type pool struct{ driver, name string }
	newest := map[pool]int64{}
	for _, slice := range v.cluster.Devices.Slices {
		key := pool{slice.Driver, slice.Pool}
		newest[key] = max(newest[key], slice.Generation)
	}
	for _, slice := range v.cluster.Devices.Slices {
		if slice.Generation == newest[pool{slice.Driver, slice.Pool}] {
			v.addSlice(slice)
		}
	}
	v.indexClaims()
}

func (v *View) addDriver(driver corev1.ResourceName) {
	if !v.devices.isDriver(driver) {
		v.devices.models[driver] = map[int]string{}
		v.allocatable[driver] = make([]int64, len(v.cluster.Nodes))
	}
}

func (v *View) addSlice(slice state.ResourceSlice) {
	d, driver := &v.devices, corev1.ResourceName(slice.Driver)
	v.addDriver(driver)
	node, known := v.position[slice.Node]
	if !known {
		d.shared[driver] = d.shared[driver] || slice.Node == ""
		return
	}
	model := d.models[driver][node]
	for _, device := range slice.Devices {
		id := state.DeviceID{Driver: slice.Driver, Pool: slice.Pool, Device: device.Name}
		if _, seen := d.nodeOf[id]; !seen {
			d.nodeOf[id] = node
			v.allocatable[driver][node]++
		}
		if model == "" {
			model = device.Model
		}
	}
	d.models[driver][node] = model
}

func (v *View) indexClaims() {
	d, claims := &v.devices, v.cluster.Devices.Claims
	d.claims = make(map[objectName]*state.ResourceClaim, len(claims))
	if len(claims) == 0 {
		return
	}
	users := map[objectName]*state.Pod{}
	for i := range claims {
		d.claims[objectName{claims[i].Namespace, claims[i].Name}] = &claims[i]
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
	taken := map[state.DeviceID]bool{}
	for _, claim := range claims {
		// The claim is held for as long as its longest-staying pod.
		user := state.Pod{Namespace: claim.Namespace}
		stay, found := v.own.tenancyOf(&user), false
		for _, name := range claim.ReservedFor {
			if pod := users[objectName{claim.Namespace, name}]; pod != nil && (!found || v.own.tenancyOf(pod) > stay) {
				user, stay, found = *pod, v.own.tenancyOf(pod), true
			}
		}
		for _, id := range claim.Allocated {
			if node, known := d.nodeOf[id]; known && !taken[id] {
				taken[id] = true
				device := user
				device.Requests = state.Resources{corev1.ResourceName(id.Driver): 1}
				d.holders = append(d.holders, holder{&device, int32(node), stay})
			}
		}
	}
}

// addClaims adds what the pod's claims ask for to its demand.
func (v *View) addClaims(d *demand) {
	detail := d.pod.Detail
	for _, ref := range detail.Spec.ResourceClaims {
		d.claims = true
		name := claimName(detail, ref)
		claim := v.devices.claims[objectName{d.pod.Namespace, name}]
		switch {
		case claim == nil && ref.ResourceClaimName != nil && !d.pod.Deleted && v.readClaims(d.pod.Namespace):
			d.impossible = fmt.Sprintf("its ResourceClaim %q does not exist", name)
		case claim == nil:
			d.skip("a device claim that could not be read")
		case len(claim.Allocated) > 0:
			if node, local := v.devices.nodeOf[claim.Allocated[0]]; local {
				d.boundTo = append(d.boundTo, v.cluster.Nodes[node].Name)
			}
		default:
			if claim.Constrained {
				d.skip("constraints across devices")
			}
			for _, request := range claim.Requests {
				v.addDeviceRequest(d, request)
			}
		}
	}
}

// classServing names the device class that stands in for an extended resource which no device plugin offers.
func (v *View) classServing(resource corev1.ResourceName) string {
	for _, class := range v.cluster.Devices.Classes {
		if class.ExtendedResource == string(resource) && !v.Advertises(string(resource)) {
			return class.Name
		}
	}
	return ""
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

func (v *View) addDeviceRequest(d *demand, request state.DeviceRequest) {
	if len(request.FirstAvailable) > 0 {
		smallest, alike := smallestAlternative(request.FirstAvailable)
		if !alike {
			d.skip("a choice between kinds of device")
			return
		}
		request = smallest
	}
	classes := v.cluster.Devices.Classes
	at := slices.IndexFunc(classes, func(c state.DeviceClass) bool { return c.Name == request.Class })
	if at < 0 {
		if len(classes) == 0 {
			d.skip("a device class that could not be read")
		} else {
			d.impossible = fmt.Sprintf("the device class %q does not exist", request.Class)
		}
		return
	}
	driver, exact := driverOf(slices.Concat(classes[at].Selectors, request.Selectors))
	if driver == "" && exact && len(v.devices.models) == 1 {
		for only := range v.devices.models {
			driver = only
		}
	}
	if !exact || driver == "" {
		d.skip("device selectors other than the driver's name")
	}
	switch {
	case driver == "":
	case v.cluster.Missing(state.KindResourceSlices, ""):
		d.skip("devices that could not be read")
	case v.devices.shared[driver]:
		d.skip("devices that several nodes share")
	case request.AdminAccess:
		d.skip("admin access to devices")
	default:
		v.addDriver(driver)
		if request.All {
			d.add(ask{resource: driver, amount: 1, all: exact})
		} else {
			d.add(ask{resource: driver, amount: max(request.Count, 1)})
		}
	}
}

// smallestAlternative gives the request that fits if any does, where they differ only in count.
func smallestAlternative(alternatives []state.DeviceRequest) (state.DeviceRequest, bool) {
	smallest := alternatives[0]
	for _, other := range alternatives {
		if other.All || other.Class != smallest.Class || !slices.Equal(other.Selectors, smallest.Selectors) {
			return smallest, false
		}
		smallest.Count = min(smallest.Count, other.Count)
	}
	return smallest, true
}

var driverTest = regexp.MustCompile(`^[\s(]*(?:device\.driver\s*==\s*["']([^"']+)["']|["']([^"']+)["']\s*==\s*device\.driver)[\s)]*$`)

// driverOf finds the driver that CEL selectors insist on, and whether they test nothing else.
func driverOf(selectors []string) (driver corev1.ResourceName, exact bool) {
	exact = true
	for _, expression := range selectors {
		if strings.Contains(expression, "||") || strings.Contains(expression, "?") || strings.Contains(expression, "!(") {
			exact = false
			continue
		}
		for test := range strings.SplitSeq(expression, "&&") {
			match := driverTest.FindStringSubmatch(test)
			if match == nil || driver != "" && string(driver) != match[1]+match[2] {
				exact = false
				continue
			}
			driver = corev1.ResourceName(match[1] + match[2])
		}
	}
	return driver, exact
}
