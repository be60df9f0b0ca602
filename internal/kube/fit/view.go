// Package fit counts accelerators and works out what fits where, as the
// scheduler would. It does no I/O.
package fit

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// View is a cluster indexed for one job's questions. It caches as it answers,
// so it is not safe for concurrent use.
type View struct {
	cluster *state.Cluster
	own     Ownership
	options Options

	position    map[string]int
	holders     []holder
	byNamespace map[string][]holder
	// evictedIn has the namespaces in which Kueue has evicted a workload. It leaves no mark on a Job's pods.
	evictedIn   map[string]bool
	devices     devices
	allocatable map[corev1.ResourceName][]int64
	accelerator map[corev1.ResourceName]bool

	// now is the cluster as it is, alone is without other tenants, and empty without the job too.
	now, alone, empty *world

	repellers map[string][]repeller
	fits      map[string]*Result
	ceilings  map[corev1.ResourceName]Ceiling

	everyNode           []int
	byHostname, samples map[string][]int
}

// holder is a pod, or the devices of a claim, on the node at some position.
type holder struct {
	pod     *state.Pod
	node    int32
	tenancy tenancy
}

// NewView indexes state in one pass over its pods.
func NewView(cluster *state.Cluster, ownership Ownership, options Options) *View {
	v := &View{
		cluster: cluster, own: ownership, options: options,
		position:    make(map[string]int, len(cluster.Nodes)),
		holders:     make([]holder, 0, len(cluster.Pods)),
		allocatable: map[corev1.ResourceName][]int64{},
		accelerator: map[corev1.ResourceName]bool{},
		evictedIn:   map[string]bool{},
		repellers:   map[string][]repeller{},
		fits:        map[string]*Result{},
		ceilings:    map[corev1.ResourceName]Ceiling{},
		samples:     map[string][]int{},
	}
	for i := range cluster.Nodes {
		v.position[cluster.Nodes[i].Name] = i
	}
	for i := range cluster.Pods {
		pod := &cluster.Pods[i]
		if node, known := v.position[pod.Node]; known && pod.Holds() {
			v.holders = append(v.holders, holder{pod, int32(node), ownership.tenancyOf(pod)})
		}
	}
	for i := range cluster.Queues.Workloads {
		if w := &cluster.Queues.Workloads[i]; !ownership.Predates(w.Created) && slices.ContainsFunc(w.Conditions, func(c metav1.Condition) bool {
			return c.Type == "Evicted" && c.Status == metav1.ConditionTrue
		}) {
			v.evictedIn[w.Namespace] = true
		}
	}
	v.indexDevices()
	v.now = v.worldOf(func(holder) bool { return true })
	v.alone = v.worldOf(func(h holder) bool { return h.tenancy == permanent || h.tenancy == own && !v.displaced(h.pod) })
	v.empty = v.worldOf(func(h holder) bool { return h.tenancy == permanent })
	return v
}

// displaced reports whether one of the job's pods is on its way out because the scheduler or Kueue took its place away.
// What waits to replace it is not starved by its own job.
func (v *View) displaced(pod *state.Pod) bool {
	if !pod.Terminating || pod.Detail == nil {
		return false
	}
	if slices.ContainsFunc(pod.Detail.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Status == corev1.ConditionTrue && (c.Type == corev1.DisruptionTarget || c.Type == "TerminationTarget")
	}) {
		return true
	}
	return v.evictedIn[pod.Namespace]
}

// KnowsNodes reports whether the nodes could be read. Without them, nothing can be fitted.
func (v *View) KnowsNodes() bool { return !v.cluster.Missing(state.KindNodes, "") }

// KnowsUsage reports whether every holder of a resource or DRA driver could be read.
func (v *View) KnowsUsage(resource string) bool {
	if v.devices.isDriver(corev1.ResourceName(resource)) {
		return !v.cluster.Missing(state.KindResourceClaims, "")
	}
	return !v.cluster.Missing(state.KindPods, "")
}

// IsAccelerator reports whether asking for a resource or DRA driver makes a pod GPU work.
func (v *View) IsAccelerator(resource corev1.ResourceName) bool {
	is, seen := v.accelerator[resource]
	if !seen {
		name := string(resource)
		is = slices.Contains(v.options.Resources, name) || pool.IsAccelerator(name) ||
			v.devices.isDriver(resource) && !otherDriver.MatchString(name)
		v.accelerator[resource] = is
	}
	return is
}

// Advertises reports whether any node offers some of the resource.
func (v *View) Advertises(resource string) bool {
	return slices.ContainsFunc(v.allocatableOf(corev1.ResourceName(resource)), func(n int64) bool { return n > 0 })
}

// allocatableOf gives each node's amount, by position.
func (v *View) allocatableOf(resource corev1.ResourceName) []int64 {
	if column, ok := v.allocatable[resource]; ok {
		return column
	}
	column := make([]int64, len(v.cluster.Nodes))
	for i := range column {
		amount, stated := v.cluster.Nodes[i].Allocatable[resource]
		if !stated && (resource == corev1.ResourcePods || resource == corev1.ResourceCPU || resource == corev1.ResourceMemory) {
			amount = math.MaxInt64 / 2 // every kubelet states these, so the dump was trimmed
		}
		column[i] = amount
	}
	v.allocatable[resource] = column
	return column
}

func (v *View) holdersOf(resource corev1.ResourceName) []holder {
	if v.devices.isDriver(resource) {
		return v.devices.holders
	}
	return v.holders
}

func (v *View) holdersIn(namespace string) []holder {
	if v.byNamespace == nil {
		v.byNamespace = map[string][]holder{}
		for _, h := range v.holders {
			v.byNamespace[h.pod.Namespace] = append(v.byNamespace[h.pod.Namespace], h)
		}
	}
	return v.byNamespace[namespace]
}

// world is the cluster with only some of its holders.
type world struct {
	view  *View
	keeps func(holder) bool
	used  map[corev1.ResourceName][]int64
}

func (v *View) worldOf(keeps func(holder) bool) *world {
	return &world{view: v, keeps: keeps, used: map[corev1.ResourceName][]int64{}}
}

// usedOf gives each node's use, by position.
func (w *world) usedOf(resource corev1.ResourceName) []int64 {
	if column, ok := w.used[resource]; ok {
		return column
	}
	column := make([]int64, len(w.view.cluster.Nodes))
	for _, h := range w.view.holdersOf(resource) {
		switch {
		case !w.keeps(h):
		case resource == corev1.ResourcePods:
			column[h.node]++
		default:
			column[h.node] += h.pod.Requests[resource]
		}
	}
	w.used[resource] = column
	return column
}

// scratch returns a copy whose use may be added to.
func (w *world) scratch() *world {
	copied := w.view.worldOf(w.keeps)
	for resource, column := range w.used {
		copied.used[resource] = slices.Clone(column)
	}
	return copied
}
