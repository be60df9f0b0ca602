package wire

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// The wire types below add to resource.k8s.io/v1 what v1beta1 puts elsewhere. v1beta2 is laid out as v1 is.

type wireResourceSlice struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		resourcev1.ResourceSliceSpec
		Devices []struct {
			resourcev1.Device
			Basic *resourcev1.Device
		} `json:"devices"`
	}
}

type wireResourceClaim struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Devices struct {
			Requests []struct {
				resourcev1.DeviceRequest
				resourcev1.ExactDeviceRequest
			}
			Constraints []resourcev1.DeviceConstraint
		}
	}
	Status struct {
		Allocation struct {
			Devices struct {
				Results []resourcev1.DeviceRequestAllocationResult
			}
			NodeSelector *corev1.NodeSelector
		}
		ReservedFor []struct{ Resource, Name string }
	}
}

func (*Decoder) deviceClass(api *resourcev1.DeviceClass) state.Object {
	class := &state.DeviceClass{Name: api.Name, Selectors: api.Spec.Selectors}
	if name := api.Spec.ExtendedResourceName; name != nil {
		class.ExtendedResource = corev1.ResourceName(*name)
	}
	return class
}

func (*Decoder) deviceTaintRule(api *resourcev1.DeviceTaintRule) state.Object {
	return &state.DeviceTaintRule{Name: api.Name, Spec: api.Spec}
}

func (*Decoder) resourceSlice(api *wireResourceSlice) state.Object {
	slice := &state.ResourceSlice{Name: api.Name, Spec: api.Spec.ResourceSliceSpec}
	for _, listed := range api.Spec.Devices {
		device := *cmp.Or(listed.Basic, &listed.Device)
		device.Name = listed.Name
		slice.Spec.Devices = append(slice.Spec.Devices, device)
	}
	return slice
}

func (d *Decoder) resourceClaim(api *wireResourceClaim) state.Object {
	claim := &state.ResourceClaim{Namespace: d.share(api.Namespace), Name: api.Name, Allocated: api.Status.Allocation.Devices.Results}
	for _, user := range api.Status.ReservedFor {
		if user.Resource == string(state.KindPods) {
			claim.ReservedFor = append(claim.ReservedFor, user.Name)
		}
	}
	if !slices.Contains(d.Namespaces, claim.Namespace) {
		return claim
	}
	claim.Reach, claim.Asks.Constraints = api.Status.Allocation.NodeSelector, api.Spec.Devices.Constraints
	for _, listed := range api.Spec.Devices.Requests {
		request := listed.DeviceRequest
		if len(request.FirstAvailable) == 0 {
			request.Exactly = cmp.Or(request.Exactly, &listed.ExactDeviceRequest)
			defaultCount(&request.Exactly.AllocationMode, &request.Exactly.Count)
		}
		for i := range request.FirstAvailable {
			defaultCount(&request.FirstAvailable[i].AllocationMode, &request.FirstAvailable[i].Count)
		}
		claim.Asks.Requests = append(claim.Asks.Requests, request)
	}
	return claim
}

// defaultCount does what the API server would have, for a claim that was written by hand.
func defaultCount(mode *resourcev1.DeviceAllocationMode, count *int64) {
	if *mode = cmp.Or(*mode, resourcev1.DeviceAllocationModeExactCount); *mode == resourcev1.DeviceAllocationModeExactCount {
		*count = max(*count, 1)
	}
}
