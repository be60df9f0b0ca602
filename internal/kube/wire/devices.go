package wire

import (
	"cmp"
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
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
					state.DeviceID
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

func (*Decoder) deviceClass(api *wireDeviceClass) state.Object {
	return &state.DeviceClass{Name: api.Name, Selectors: expressionsOf(api.Spec.Selectors), ExtendedResource: api.Spec.ExtendedResourceName}
}

func (d *Decoder) resourceSlice(api *wireResourceSlice) state.Object {
	spec := &api.Spec
	common := state.ResourceSlice{Driver: spec.Driver, Pool: spec.Pool.Name, Generation: spec.Pool.Generation, Node: spec.NodeName, NodeSelector: spec.NodeSelector}
	var parts []state.ResourceSlice
	for _, device := range spec.Devices {
		fields := cmp.Or(device.Basic, &device)
		part := common
		part.Node, part.NodeSelector = cmp.Or(fields.NodeName, part.Node), cmp.Or(fields.NodeSelector, part.NodeSelector)
		if last := len(parts) - 1; last < 0 || parts[last].Node != part.Node || parts[last].NodeSelector != part.NodeSelector {
			parts = append(parts, part)
		}
		last := &parts[len(parts)-1]
		last.Devices = append(last.Devices, state.Device{Name: d.share(device.Name), Model: d.share(fields.model())})
	}
	if len(parts) == 0 {
		parts = append(parts, common) // even an empty slice outdates older generations
	}
	return &state.DeviceSlice{Name: api.Name, Parts: parts}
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

func (d *Decoder) resourceClaim(api *wireResourceClaim) state.Object {
	claim := &state.ResourceClaim{
		Namespace:   d.share(api.Namespace),
		Name:        api.Name,
		Requests:    deviceRequestsOf(api.Spec.Devices.Requests),
		Constrained: len(api.Spec.Devices.Constraints) > 0,
	}
	for _, result := range api.Status.Allocation.Devices.Results {
		if !result.AdminAccess {
			claim.Allocated = append(claim.Allocated, result.DeviceID)
		}
	}
	for _, user := range api.Status.ReservedFor {
		if user.Resource == string(state.KindPods) {
			claim.ReservedFor = append(claim.ReservedFor, user.Name)
		}
	}
	return claim
}

func deviceRequestsOf(wires []wireDeviceRequest) []state.DeviceRequest {
	var requests []state.DeviceRequest
	for _, api := range wires {
		if len(api.FirstAvailable) > 0 {
			requests = append(requests, state.DeviceRequest{FirstAvailable: deviceRequestsOf(api.FirstAvailable)})
			continue
		}
		fields := cmp.Or(api.Exactly, &api)
		request := state.DeviceRequest{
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
