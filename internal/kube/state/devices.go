package state

import corev1 "k8s.io/api/core/v1"

// Devices is the state of dynamic resource allocation, the same for every API version.
type Devices struct {
	Classes []DeviceClass
	Slices  []ResourceSlice
	Claims  []ResourceClaim
}

// DeviceClass selects devices with CEL expressions.
type DeviceClass struct {
	Name      string
	Selectors []string
	// ExtendedResource is the resource name through which pods may also ask for the class.
	ExtendedResource string
}

// ResourceSlice is part of a driver's pool of devices.
type ResourceSlice struct {
	Driver, Pool string
	// Generation: only a pool's newest slices count.
	Generation int64
	// Node is empty for devices that are not local to one node.
	Node         string
	NodeSelector *corev1.NodeSelector
	Devices      []Device
}

// Device is one allocatable device.
type Device struct{ Name, Model string }

// ResourceClaim asks for devices, and may hold some.
type ResourceClaim struct {
	Namespace, Name string
	Requests        []DeviceRequest
	// Constrained is set if the claim has constraints across its devices.
	Constrained bool
	Allocated   []DeviceID
	// ReservedFor names the pods that use the claim.
	ReservedFor []string
}

// DeviceRequest is one request of a claim: either Class is set, or FirstAvailable.
type DeviceRequest struct {
	Class          string
	Count          int64
	All            bool
	AdminAccess    bool
	Selectors      []string
	FirstAvailable []DeviceRequest
}

// DeviceID names an allocated device. Admin access takes none, and is left out.
type DeviceID struct{ Driver, Pool, Device string }
