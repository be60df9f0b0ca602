package state

import corev1 "k8s.io/api/core/v1"

// Storage is what ties pods to nodes, or to one another, through their volumes.
type Storage struct {
	Volumes []Volume
	Claims  []VolumeClaim
}

// Volume is a PersistentVolume.
type Volume struct {
	Name string
	// Reach has the selectors that a node must all match to mount it.
	Reach []corev1.NodeSelector
}

// VolumeClaim is a PersistentVolumeClaim.
type VolumeClaim struct {
	Namespace, Name string
	// Volume is empty until it is bound.
	Volume string
	// OnePod is the access mode ReadWriteOncePod.
	OnePod bool
}
