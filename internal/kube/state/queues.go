package state

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Queues is Kueue's state, the same for every API version.
type Queues struct {
	Workloads     []Workload
	LocalQueues   []LocalQueue
	ClusterQueues []ClusterQueue
	Flavors       []Flavor
	Topologies    []Topology
}

// Workload is a group of pod sets that Kueue admits as a whole.
type Workload struct {
	Namespace, Name, UID string
	Labels               Labels
	Created              time.Time
	Owners               []Ref
	Queue                string
	Inactive             bool
	// Deleted marks a workload that is gone, kept by a follower as evidence.
	Deleted bool
	// Missed marks a deleted one whose last changes were not seen.
	Missed     bool
	PodSets    []PodSet
	Conditions []metav1.Condition
	Checks     []AdmissionCheck
}

// PodSet is Count pods of one shape.
type PodSet struct {
	Name string
	// MinCount is zero unless partial admission is allowed.
	Count, MinCount int
	// Template has Labels, Requests and Detail. Limits stand in for requests that are not set.
	Template Pod
	// RequiredLevel and PreferredLevel are node label keys, or empty.
	RequiredLevel, PreferredLevel string
	// Slices divide the pods into groups that each lie in one domain, the widest first.
	Slices []Slice
}

// Slice is Size pods in one domain of the level Topology.
type Slice struct {
	Topology string
	Size     int64
}

// AdmissionCheck is a step between reserving quota and admission.
type AdmissionCheck struct{ Name, State, Message string }

// LocalQueue leads from a namespace to a ClusterQueue.
type LocalQueue struct{ Namespace, Name, ClusterQueue string }

// ClusterQueue holds quota by flavor.
type ClusterQueue struct {
	Name, Cohort string
	Flavors      []FlavorQuota
}

// FlavorQuota is a ClusterQueue's nominal quota in one flavor.
type FlavorQuota struct {
	Name    string
	Nominal Resources
}

// Flavor is a Kueue ResourceFlavor.
type Flavor struct {
	Name, Topology string
	NodeLabels     map[string]string
	NodeTaints     []corev1.Taint
	Tolerations    []corev1.Toleration
}

// Topology lists node label keys, the widest level first.
type Topology struct {
	Name   string
	Levels []string
}
