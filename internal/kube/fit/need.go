package fit

import (
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// Need is pods that do not exist yet, and must all fit at once.
type Need struct {
	// Resources are the accelerators of which any one will do. With none, the view's are meant.
	Resources []string
	GPUs      int64
	Pods      int
	// Requests is what else each pod asks for.
	Requests state.Resources
	// NodeSelector may be nil.
	NodeSelector labels.Selector
	// Tolerations, if nil, is the taint named after the resource.
	Tolerations []corev1.Toleration
	SameDomain  string
	// Priority, if set, makes what pods of a lower one hold obtainable.
	Priority *int32
	// Autoscaling is set if the pool can grow.
	Autoscaling bool
	// Seed picks among the places with room, so that concurrent runs spread out.
	Seed uint64
	// Avoid names nodes to keep off.
	Avoid map[string]bool
}

// Placement is where a need could go.
type Placement struct {
	*Result
	// Node is the first of Chosen, if the need fits now.
	Node string
	// Preempts is set if it fits only in place of pods of a lower priority.
	Preempts bool
	// Fitting names every node that could take one of the pods now.
	Fitting []string
	// Chosen together hold the need, and Others are the other nodes of every place that would.
	Chosen []Spot
	Others []string
}

// Spot is a node, and how many of a need's pods go there.
type Spot struct {
	Node string `json:"node"`
	Pods int64  `json:"pods"`
}

// Place fits a need as a whole. Of several chosen resources, any one will do.
func (v *View) Place(need Need) Placement {
	var best Placement
	for i, resource := range v.Candidates(need) {
		if p := v.place(need, resource); i == 0 || (standing{when: p.When}).betterThan(standing{when: best.When}) || best.When == pool.FitsNever && p.Outage {
			best = p
		}
	}
	return best
}

// Candidates gives the chosen resources, or else the one that a pod most likely asks for.
// A free card of another vendor, or a slice of one, would not serve it.
func (v *View) Candidates(need Need) []string {
	if len(need.Resources) > 0 {
		return need.Resources
	}
	if len(v.options.Resources) > 0 {
		return v.options.Resources
	}
	if len(v.demandOf(need.pod(pool.NvidiaGPU)).claims.standIns) > 0 {
		return []string{pool.NvidiaGPU}
	}
	likeliest, most := pool.NvidiaGPU, int64(0)
	for _, resource := range v.shownResources() {
		var offered int64
		for node, amount := range v.allocatableOf(resource) {
			if need.selects(&v.cluster.Nodes[node]) {
				offered += amount
			}
		}
		if resource == pool.NvidiaGPU && offered > 0 {
			return []string{pool.NvidiaGPU}
		}
		// Slices of cards are the last resort, however many there are.
		if kind := v.devices.kinds[resource]; kind != nil && kind.driver != string(resource) {
			offered = min(offered, 1)
		} else {
			offered *= 2
		}
		if offered > most || most == 0 && !v.Advertises(likeliest) && (v.Advertises(string(resource)) || likeliest == pool.NvidiaGPU) {
			likeliest, most = string(resource), offered
		}
	}
	return []string{likeliest}
}

func (n Need) selects(node *state.Node) bool {
	return !n.Avoid[node.Name] && (n.NodeSelector == nil || n.NodeSelector.Matches(node.Labels))
}

func (n Need) pod(resource string) *state.Pod {
	pod := &state.Pod{Requests: state.Resources{}, Detail: &state.PodDetail{}}
	maps.Copy(pod.Requests, n.Requests)
	pod.Requests[corev1.ResourceName(resource)] = n.GPUs
	pod.Detail.Spec.Tolerations = n.Tolerations
	if n.Tolerations == nil {
		pod.Detail.Spec.Tolerations = []corev1.Toleration{{Key: resource, Operator: corev1.TolerationOpExists}}
	}
	return pod
}

func (v *View) gangFor(need Need, resource string) *gang {
	p := nodeGroup{demand: v.demandOf(need.pod(resource)), path: v.pathTo(need.SameDomain), flavor: fmt.Sprint(need.NodeSelector, need.Avoid)}
	p.demand.pool, p.demand.copies = need.selects, int64(max(need.Pods, mostOnOneNode))
	v.askLeastShare(p.demand)
	return &gang{count: int64(max(need.Pods, 1)), level: need.SameDomain, piecemeal: need.Pods > 1, isNeed: true, pools: []nodeGroup{p}}
}

func (v *View) place(need Need, resource string) Placement {
	g := v.gangFor(need, resource)
	p, obtainable := g.pools[0], v.now
	// The scheduler does not preempt for DRA devices.
	if need.Priority != nil && !v.devices.isKind(corev1.ResourceName(resource)) {
		obtainable = v.claimed(v.worldOf(func(h holder) bool { return h.tenancy == permanent || h.pod.Priority >= *need.Priority }))
	}
	placement := Placement{Fitting: []string{}}
	placement.Result = v.orOutage(v.fitGangs([]*gang{g}, obtainable), func(repaired *View) *Result { return repaired.place(need, resource).Result })
	if !v.KnowsUsage(resource) {
		return placement
	}
	places := p.roomsIn(obtainable)
	for _, r := range slices.Concat(places...) {
		placement.Fitting = append(placement.Fitting, v.cluster.Nodes[r.node].Name)
	}
	slices.Sort(placement.Fitting)
	if placement.When != pool.FitsNow {
		return placement
	}
	placement.Chosen, placement.Others = v.choose(p.roomsIn(v.now), g.count, need.Seed)
	if placement.Preempts = placement.Chosen == nil; placement.Preempts {
		placement.Chosen, placement.Others = v.choose(places, g.count, need.Seed)
	}
	placement.Node = placement.Chosen[0].Node
	return placement
}

// mostOnOneNode bounds how many pods' devices are counted on a node, to tell the roomier ones.
const mostOnOneNode = 16

// roomsIn lists the nodes with room in a world, for each domain that has some.
func (p nodeGroup) roomsIn(w *world) (places [][]nodeRoom) {
	f := w.filterFor(p.demand)
	for _, domain := range w.view.domainsOf(p) {
		if rooms := f.roomsOn(domain.nodes, math.MaxInt64); rooms != nil {
			places = append(places, rooms)
		}
	}
	return places
}
