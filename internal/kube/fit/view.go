// Package fit counts accelerators and works out what fits where, as the
// scheduler would. It does no I/O.
package fit

import (
	"cmp"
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
	evictedIn map[string]bool
	devices   devices
	// sharers has, by node, the holders of parts of cards.
	sharers map[int][]holder
	// sharesCards is set if some node lists its shared cards.
	sharesCards bool
	storage     storage
	allocatable map[corev1.ResourceName][]int64
	accelerator map[corev1.ResourceName]bool

	// now is the cluster as it is, alone is without other tenants, and empty without the job too.
	now, alone, empty *world

	repellers map[string][]repeller
	fits      map[string]*Result
	ceilings  map[corev1.ResourceName]Ceiling

	everyNode           []int
	byHostname, samples map[string][]int
	// The maps below keep what would take a look at every node, for every pod.
	candidateNodes     map[string][]domainNodes
	paths              map[string][]string
	offered, contended map[corev1.ResourceName]bool
	flavorNodes        map[string]flavorNodes
	// surveys counts the results for which every node was looked at.
	surveys int

	// promises are taken in now, and not in unpromised, which is nil if there are none.
	promises   []Promise
	unpromised *View

	// repaired is nil until it is needed, and the view itself if no node is out of service.
	repaired *View
}

// holder is a pod on the node at some position, or promised to it.
type holder struct {
	pod     *state.Pod
	node    int32
	tenancy tenancy
}

// NewView indexes a cluster in one pass over its pods.
func NewView(cluster *state.Cluster, ownership Ownership, options Options) *View {
	v := &View{
		cluster: cluster, own: ownership, options: options,
		position:       make(map[string]int, len(cluster.Nodes)),
		holders:        make([]holder, 0, len(cluster.Pods)),
		allocatable:    map[corev1.ResourceName][]int64{},
		accelerator:    map[corev1.ResourceName]bool{},
		evictedIn:      map[string]bool{},
		repellers:      map[string][]repeller{},
		fits:           map[string]*Result{},
		ceilings:       map[corev1.ResourceName]Ceiling{},
		samples:        map[string][]int{},
		sharers:        map[int][]holder{},
		candidateNodes: map[string][]domainNodes{},
		paths:          map[string][]string{},
		offered:        map[corev1.ResourceName]bool{},
		contended:      map[corev1.ResourceName]bool{},
		flavorNodes:    map[string]flavorNodes{},
	}
	for i := range cluster.Nodes {
		v.position[cluster.Nodes[i].Name] = i
		v.sharesCards = v.sharesCards || cluster.Nodes[i].Cards != nil
	}
	for i := range cluster.Pods {
		pod := &cluster.Pods[i]
		if node, known := v.position[cmp.Or(pod.Node, pod.Promised)]; known && (pod.Holds() || isPromised(pod)) {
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
	v.indexShares()
	v.now = v.worldOf(func(holder) bool { return true })
	v.alone = v.worldOf(func(h holder) bool { return h.tenancy == permanent || h.tenancy == own && !v.displaced(h.pod) })
	v.empty = v.worldOf(func(h holder) bool { return h.tenancy == permanent })
	return v
}

func isPromised(pod *state.Pod) bool {
	return pod.Promised != "" && pod.Waiting() && !pod.Deleted && !pod.Terminating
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

// Cluster is what the view is of.
func (v *View) Cluster() *state.Cluster { return v.cluster }

// KnowsNodes reports whether the nodes could be read. Without them, nothing can be fitted.
func (v *View) KnowsNodes() bool { return !v.cluster.Missing(state.KindNodes, "") }

// KnowsUsage reports whether every holder of a resource or a kind of device could be read.
func (v *View) KnowsUsage(resource string) bool {
	name := corev1.ResourceName(resource)
	ofClaims := v.devices.isKind(name) || v.classServing(name) != ""
	return (!ofClaims || !v.cluster.Missing(state.KindResourceClaims, "")) && (v.devices.isKind(name) || !v.cluster.Missing(state.KindPods, ""))
}

// IsAccelerator reports whether asking for a resource or a kind of device makes a pod GPU work.
func (v *View) IsAccelerator(resource corev1.ResourceName) bool {
	is, seen := v.accelerator[resource]
	if !seen {
		name := string(resource)
		is = slices.Contains(v.options.Resources, name) || pool.IsAccelerator(name) ||
			v.devices.isKind(resource) && !otherDriver.MatchString(v.devices.kinds[resource].driver)
		v.accelerator[resource] = is
	}
	return is
}

// Advertises reports whether any node offers some of the resource.
func (v *View) Advertises(resource string) bool {
	name := corev1.ResourceName(resource)
	offered, seen := v.offered[name]
	if !seen {
		offered = slices.ContainsFunc(v.allocatableOf(name), func(n int64) bool { return n > 0 })
		v.offered[name] = offered
	}
	return offered
}

// IsContended reports whether other tenants hold any of the resource.
func (v *View) IsContended(resource string) bool {
	name := corev1.ResourceName(resource)
	contended, seen := v.contended[name]
	if !seen {
		contended = !slices.Equal(v.now.usedOf(name), v.alone.usedOf(name))
		for _, sharers := range v.sharers {
			contended = contended || slices.ContainsFunc(sharers, func(h holder) bool { return !v.alone.keeps(h) })
		}
		v.contended[name] = contended
	}
	return contended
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

// holdersOf gives a kind of device's holders as pods that ask for one each. A shared device counts once.
func (v *View) holdersOf(resource corev1.ResourceName) []holder {
	if !v.devices.isKind(resource) {
		return v.holders
	}
	var holders []holder
	one := state.Resources{resource: 1}
	for _, d := range v.devices.kinds[resource].devices {
		if d.node != anyNode && len(d.users) > 0 {
			user := slices.MaxFunc(d.users, func(a, b deviceUser) int { return cmp.Compare(a.tenancy, b.tenancy) })
			pod := *user.pod
			pod.Requests, pod.Node = one, v.cluster.Nodes[d.node].Name
			holders = append(holders, holder{&pod, int32(d.node), user.tenancy})
		}
	}
	return holders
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
