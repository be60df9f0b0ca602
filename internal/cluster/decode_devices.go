package cluster

import (
	"cmp"
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The wire types below are the union of resource.k8s.io v1, v1beta2 and v1beta1.

type wireSelector struct {
	CEL struct{ Expression string }
}

type wireDeviceClass struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Selectors            []wireSelector
		ExtendedResourceName string
	}
}

type wireDevice struct {
	Name         string
	NodeName     string
	NodeSelector *corev1.NodeSelector
	Attributes   map[string]struct{ String string }
	// Basic holds all but the name in v1beta1.
	Basic *wireDevice
}

type wireResourceSlice struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Driver, NodeName string
		NodeSelector     *corev1.NodeSelector
		Pool             struct {
			Name       string
			Generation int64
		}
		Devices []wireDevice
	}
}

type wireDeviceRequest struct {
	DeviceClassName, AllocationMode string
	Count                           int64
	AdminAccess                     bool
	Selectors                       []wireSelector
	// Exactly holds the fields above from v1beta2 on.
	Exactly        *wireDeviceRequest
	FirstAvailable []wireDeviceRequest
}

type wireResourceClaim struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Devices struct {
			Requests    []wireDeviceRequest
			Constraints []struct{}
		}
	}
	Status struct {
		Allocation struct {
			Devices struct {
				Results []struct {
					DeviceID
					AdminAccess bool
				}
			}
		}
		ReservedFor []struct{ Resource, Name string }
	}
}

func expressionsOf(selectors []wireSelector) []string {
	var expressions []string
	for _, selector := range selectors {
		expressions = append(expressions, selector.CEL.Expression)
	}
	return expressions
}

func (*decoder) deviceClass(wire *wireDeviceClass) object {
	return &DeviceClass{Name: wire.Name, Selectors: expressionsOf(wire.Spec.Selectors), ExtendedResource: wire.Spec.ExtendedResourceName}
}

func (d *decoder) resourceSlice(wire *wireResourceSlice) object {
	spec := &wire.Spec
	common := ResourceSlice{Driver: spec.Driver, Pool: spec.Pool.Name, Generation: spec.Pool.Generation, Node: spec.NodeName, NodeSelector: spec.NodeSelector}
	var parts []ResourceSlice
	for _, device := range spec.Devices {
		fields := cmp.Or(device.Basic, &device)
		part := common
		part.Node, part.NodeSelector = cmp.Or(fields.NodeName, part.Node), cmp.Or(fields.NodeSelector, part.NodeSelector)
		if last := len(parts) - 1; last < 0 || parts[last].Node != part.Node || parts[last].NodeSelector != part.NodeSelector {
			parts = append(parts, part)
		}
		last := &parts[len(parts)-1]
		last.Devices = append(last.Devices, Device{Name: d.share(device.Name), Model: d.share(fields.model())})
	}
	if len(parts) == 0 {
		parts = append(parts, common) // even an empty slice outdates older generations
	}
	return &deviceSlice{name: wire.Name, parts: parts}
}

// model reads the attributes that drivers use for it, with or without their domain.
func (w *wireDevice) model() string {
	names := slices.Sorted(maps.Keys(w.Attributes))
	for _, wanted := range []string{"productName", "model", "product"} {
		for _, name := range names {
			if path.Base(name) == wanted {
				return w.Attributes[name].String
			}
		}
	}
	return ""
}

func (d *decoder) resourceClaim(wire *wireResourceClaim) object {
	claim := &ResourceClaim{
		Namespace:   d.share(wire.Namespace),
		Name:        wire.Name,
		Requests:    deviceRequestsOf(wire.Spec.Devices.Requests),
		Constrained: len(wire.Spec.Devices.Constraints) > 0,
	}
	for _, result := range wire.Status.Allocation.Devices.Results {
		if !result.AdminAccess {
			claim.Allocated = append(claim.Allocated, result.DeviceID)
		}
	}
	for _, user := range wire.Status.ReservedFor {
		if user.Resource == string(KindPods) {
			claim.ReservedFor = append(claim.ReservedFor, user.Name)
		}
	}
	return claim
}

func deviceRequestsOf(wires []wireDeviceRequest) []DeviceRequest {
	var requests []DeviceRequest
	for _, wire := range wires {
		if len(wire.FirstAvailable) > 0 {
			requests = append(requests, DeviceRequest{FirstAvailable: deviceRequestsOf(wire.FirstAvailable)})
			continue
		}
		fields := cmp.Or(wire.Exactly, &wire)
		request := DeviceRequest{
			Class:       fields.DeviceClassName,
			All:         fields.AllocationMode == "All",
			AdminAccess: fields.AdminAccess,
			Selectors:   expressionsOf(fields.Selectors),
		}
		if !request.All {
			request.Count = max(fields.Count, 1)
		}
		requests = append(requests, request)
	}
	return requests
}
