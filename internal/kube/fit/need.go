package fit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// Need is pods that do not exist yet, and must all fit at once.
type Need struct {
	GPUs int64
	Pods int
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
	// Seed picks among equally good nodes, so that concurrent runs spread out.
	Seed uint64
}

// Placement is where a need could go.
type Placement struct {
	*Result
	// Node is the best node, if the need fits now.
	Node string
	// Preempts is set if it fits only in place of pods of a lower priority.
	Preempts bool
	// Fitting names every node that could take one of the pods now.
	Fitting []string
	// Preferred names nodes, the best first, that together hold the need.
	Preferred []string
}

// Place fits a need as a whole. Of several chosen resources, any one will do.
func (v *View) Place(need Need) Placement {
	var best Placement
	for i, resource := range v.candidates(need) {
		if p := v.place(need, resource); i == 0 || (standing{when: p.When}).betterThan(standing{when: best.When}) || best.When == pool.FitsNever && p.Outage {
			best = p
		}
	}
	return best
}

// candidates gives the chosen resources, or else the one that a pod most likely asks for.
// A free card of another vendor, or a slice of one, would not serve it.
func (v *View) candidates(need Need) []string {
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
	return n.NodeSelector == nil || n.NodeSelector.Matches(node.Labels)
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

func (v *View) place(need Need, resource string) Placement {
	p := nodeGroup{demand: v.demandOf(need.pod(resource)), path: v.pathTo(need.SameDomain)}
	p.demand.pool, p.demand.copies, p.flavor = need.selects, int64(max(need.Pods, mostOnOneNode)), fmt.Sprint(need.NodeSelector)
	v.askLeastShare(p.demand)
	g := &gang{count: int64(max(need.Pods, 1)), level: need.SameDomain, piecemeal: need.Pods > 1, isNeed: true, pools: []nodeGroup{p}}
	obtainable := v.now
	// The scheduler does not preempt for DRA devices.
	if need.Priority != nil && !v.devices.isKind(corev1.ResourceName(resource)) {
		obtainable = v.worldOf(func(h holder) bool { return h.tenancy == permanent || h.pod.Priority >= *need.Priority })
	}
	placement := Placement{Fitting: []string{}, Preferred: []string{}}
	placement.Result = v.orOutage(v.fitGangs([]*gang{g}, obtainable), func(repaired *View) *Result { return repaired.place(need, resource).Result })
	if !v.KnowsUsage(resource) {
		return placement
	}
	byDomain := p.roomsIn(obtainable)
	for _, rooms := range byDomain {
		for _, b := range rooms {
			placement.Fitting = append(placement.Fitting, v.cluster.Nodes[b.node].Name)
		}
	}
	slices.Sort(placement.Fitting)
	if placement.When != pool.FitsNow {
		return placement
	}
	chosen := v.choose(p.roomsIn(v.now), g.count, need.Seed)
	if placement.Preempts = chosen == nil; placement.Preempts {
		chosen = v.choose(byDomain, g.count, need.Seed)
	}
	for _, b := range chosen {
		placement.Preferred = append(placement.Preferred, v.cluster.Nodes[b.node].Name)
	}
	placement.Node = placement.Preferred[0]
	return placement
}

// mostOnOneNode bounds how many pods' devices are counted on a node, to tell the roomier ones.
const mostOnOneNode = 16

// roomsIn lists the nodes with room in a world, by domain.
func (p nodeGroup) roomsIn(w *world) map[string][]nodeRoom {
	f, found := w.filterFor(p.demand), map[string][]nodeRoom{}
	for _, domain := range w.view.domainsOf(p) {
		if rooms := f.roomsOn(domain.nodes, math.MaxInt64); rooms != nil {
			found[domain.name] = rooms
		}
	}
	return found
}

// choose takes the roomiest domain and, within it, the roomiest nodes until they hold count pods.
// Nothing is reserved, so spare room is what survives a race with another tenant.
func (v *View) choose(byDomain map[string][]nodeRoom, count int64, seed uint64) []nodeRoom {
	readiness := func(b nodeRoom) int {
		if v.cluster.Nodes[b.node].Ready {
			return 1
		}
		return 0
	}
	lotOf := func(b nodeRoom) uint64 { return lot(seed, v.cluster.Nodes[b.node].Name) }
	var best []nodeRoom
	var bestRoom int64
	for _, rooms := range byDomain {
		room := roomOf(rooms)
		if room < count {
			continue
		}
		slices.SortFunc(rooms, func(a, b nodeRoom) int {
			if order := cmp.Or(cmp.Compare(readiness(b), readiness(a)), cmp.Compare(b.room, a.room)); order != 0 {
				return order
			}
			return cmp.Compare(lotOf(a), lotOf(b))
		})
		if best == nil || cmp.Or(cmp.Compare(readiness(rooms[0]), readiness(best[0])),
			cmp.Compare(room, bestRoom), cmp.Compare(lotOf(best[0]), lotOf(rooms[0]))) > 0 {
			best, bestRoom = rooms, room
		}
	}
	for i, b := range best {
		if count -= b.room; count <= 0 {
			return best[:i+1]
		}
	}
	return nil
}

// lot orders names at random, but the same way for the same seed.
func lot(seed uint64, name string) uint64 {
	hash := fnv.New64a()
	// FNV mixes the last bytes least, and node names differ at their end, so the seed follows the name.
	_, _ = hash.Write([]byte(name + strconv.FormatUint(seed, 10) + name)) // a hash never fails
	return hash.Sum64() * 0x9e3779b97f4a7c15
}

// Affinity is one line of JSON for a pod's affinity field, which prefers the
// chosen nodes. It is soft, so the pod still runs if they are taken meanwhile.
func (p Placement) Affinity() string {
	const strongest, mostNodes = 100, 200
	var terms []corev1.PreferredSchedulingTerm
	// The API server allows one value for a field, and a node's name need not be its hostname label.
	for _, name := range p.Preferred[:min(len(p.Preferred), mostNodes)] {
		terms = append(terms, corev1.PreferredSchedulingTerm{Weight: strongest, Preference: corev1.NodeSelectorTerm{
			MatchFields: []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: corev1.NodeSelectorOpIn, Values: []string{name}}},
		}})
	}
	var affinity corev1.Affinity
	if terms != nil {
		affinity.NodeAffinity = &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: terms}
	}
	line, _ := json.Marshal(affinity) // API types always encode
	return string(line)
}
