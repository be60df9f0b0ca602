package state

import (
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
)

// Devices is the state of dynamic resource allocation. Every API version is read into v1's types, which the allocator takes.
type Devices struct {
	Classes []DeviceClass
	Slices  []ResourceSlice
	Claims  []ResourceClaim
	Taints  []DeviceTaintRule
}

// DeviceClass selects devices.
type DeviceClass struct {
	Name      string
	Selectors []resourcev1.DeviceSelector
	// ExtendedResource is the resource name through which pods may also ask for the class.
	ExtendedResource corev1.ResourceName
}

// ResourceSlice is part of a driver's pool of devices.
type ResourceSlice struct {
	Name string
	Spec resourcev1.ResourceSliceSpec
}

// ResourceClaim asks for devices, and may hold some.
type ResourceClaim struct {
	Namespace, Name string
	// Asks is kept only in the job's namespaces.
	Asks      resourcev1.DeviceClaim
	Allocated []resourcev1.DeviceRequestAllocationResult
	// Reach is where the allocated devices can be used, or nil for everywhere.
	Reach *corev1.NodeSelector
	// ReservedFor names the pods that use the claim.
	ReservedFor []string
}

// DeviceTaintRule is an administrator's taint on some devices.
type DeviceTaintRule struct {
	Name string
	Spec resourcev1.DeviceTaintRuleSpec
}
