package fit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

const ownPodsWords = "the job's own pods leave it no place, even with every other tenant gone"

// survey sums up how all the nodes stand to one pod.
type survey struct {
	now   int
	later []int
	// nearest is the lasting block of the node that comes nearest to fitting.
	nearest block
	// besideGPUs is what keeps the pod from a node whose GPUs are free.
	besideGPUs block
	// scattered counts the free GPUs on the nodes that the pod may use.
	scattered int64
	// elsewhere is set if a node that only the pod's own rules exclude has room.
	elsewhere bool
}

func (t *trial) survey() survey {
	var s survey
	d := t.demand
	for _, node := range t.shortlist() {
		stands, n := t.stand(node), &t.view.cluster.Nodes[node]
		switch stands.when {
		case pool.FitsNow:
			s.now++
		case pool.FitsLater:
			s.later = append(s.later, node)
			if s.besideGPUs.obstacle == none && !t.view.IsAccelerator(corev1.ResourceName(stands.name)) {
				s.besideGPUs = stands.block
			}
		case pool.FitsNever:
			if stands.obstacle > s.nearest.obstacle {
				s.nearest = stands.block
			}
			if !s.elsewhere && (stands.obstacle == unselected || stands.obstacle == noCompanion || stands.obstacle == outOfReach || stands.obstacle == skewed) {
				s.elsewhere = t.now.replicas(node) > 0 && d.refusal(n).obstacle == none
			}
		}
		if d.gpu.amount == 0 {
			continue
		}
		// A node that is too small for a claim may have the wrong devices, and not just too few.
		fewCards := stands.block == (block{tooSmall, string(d.gpu.resource)}) && d.refusal(n).obstacle == none && len(d.claims.each)+len(d.claims.shared) == 0
		if stands.when != pool.FitsNever || fewCards {
			s.scattered += t.now.freeGPUs(node)
		}
	}
	return s
}

// explainWait names what other tenants put in the way of a pod that fits later.
func (t *trial) explainWait(result *Result, s survey) {
	d, unit := t.demand, pool.Unit(result.Resource)
	together := t.sharedDomain()
	switch {
	case s.besideGPUs.obstacle != none:
		result.Reason, result.Why = explainBeside(s.besideGPUs, d.gpu.amount > 0)
	case s.elsewhere && together != "" && together != corev1.LabelHostname:
		result.domain, result.within = together, s.later
		result.Reason = cause.Topology
		result.Why = fmt.Sprintf("it must share a %s with the job's other pods, and other tenants fill that %[1]s", pool.DomainWord(together))
	case s.scattered >= d.gpu.amount && d.gpu.amount > 1 && !t.suitsOneNode(s.later) && together != corev1.LabelHostname:
		result.Reason, result.Why = cause.Fragmented, fmt.Sprintf("the %d free %ss are scattered, with too few on any one node", s.scattered, unit)
	case s.elsewhere && len(s.later) == 1:
		result.domain, result.within = corev1.LabelHostname, s.later
		result.Reason = cause.Pinned
		result.Why = fmt.Sprintf("it must run on node %s, where other tenants leave it no room, while %ss are free elsewhere",
			t.view.cluster.Nodes[s.later[0]].Name, unit)
	case s.elsewhere:
		result.Reason = cause.Pinned
		result.Why = fmt.Sprintf("other tenants fill the %d nodes that it may use, while %ss are free elsewhere", len(s.later), unit)
	default:
		result.Reason, result.Why = cause.Full, fullWords(unit, s.scattered, d.gpu.amount)
	}
}

// suitsOneNode reports whether one of the nodes has enough GPUs free, so that they must be the wrong ones.
func (t *trial) suitsOneNode(nodes []int) bool {
	return slices.ContainsFunc(nodes, func(node int) bool {
		return t.now.freeGPUs(node) >= t.demand.gpu.amount
	})
}

// sharedDomain gives the topology key by which pod affinity ties the pod to running pods.
func (t *trial) sharedDomain() string {
	if len(t.now.attractions) == 0 {
		return ""
	}
	if slices.ContainsFunc(t.demand.affinity, func(t term) bool { return t.key == corev1.LabelHostname }) {
		return corev1.LabelHostname
	}
	return t.demand.affinity[0].key
}

func fullWords(unit string, free, asked int64) string {
	if free == 0 || free >= asked {
		return fmt.Sprintf("every %s that it could use is taken", unit)
	}
	return fmt.Sprintf("other tenants leave only %d free", free)
}

func explainBeside(b block, gpuWork bool) (cause.Reason, string) {
	nodes := "the nodes that it could use"
	if gpuWork {
		nodes = "the nodes with free GPUs"
	}
	switch {
	case b.obstacle == repelled:
		return cause.AntiAffinity, "an anti-affinity rule keeps it away from other tenants' pods on " + nodes
	case b.obstacle == portTaken:
		return cause.HostPort, "other tenants hold its host port on " + nodes
	case b.obstacle == volumeTaken:
		return cause.Volume, "another tenant's pod has its volume, which only one pod may use"
	case b.obstacle == skewed:
		return cause.Spread, "other tenants' pods count against its spread constraint on " + nodes
	case b.obstacle == noCompanion:
		return cause.Pinned, "it must join a pod that has no place with room for it yet"
	case b.name == string(corev1.ResourcePods):
		return cause.PodLimit, nodes + " already run as many pods as they may"
	}
	reason := cause.OtherResource
	switch b.name {
	case string(corev1.ResourceCPU):
		reason = cause.CPU
	case string(corev1.ResourceMemory):
		reason = cause.Memory
	}
	return reason, fmt.Sprintf("other tenants hold the %s of %s", resourceWords(b.name), nodes)
}

// explainNever names what keeps the pod from the node that comes nearest.
func (t *trial) explainNever(nearest block) (cause.Reason, string) {
	switch nearest.obstacle {
	case noAccelerator:
		return cause.NoGPUs, "no node offers " + resourceWords(nearest.name)
	case unselected:
		return cause.NoSuchNode, "no suitable node matches its node selector or affinity"
	case tooSmall:
		return cause.TooLarge, t.tooLargeWords(corev1.ResourceName(nearest.name))
	case cordoned:
		return cause.Cordoned, "every suitable node is cordoned"
	case tainted:
		if trouble := troubleOf(nearest.name); trouble != "" {
			return cause.Taint, fmt.Sprintf("every suitable node is out of service (%s)", trouble)
		}
		return cause.Taint, fmt.Sprintf("every suitable node has a taint that it does not tolerate (%s)", nearest.name)
	case noCompanion:
		if len(t.now.attractions) > 0 && len(t.alone.attractions) == 0 {
			return cause.PodAffinity, "it must join a pod that is not the job's own, and there is no room beside that pod"
		}
		return cause.PodAffinity, "no suitable node has the pod that it must join"
	case repelled:
		return cause.AntiAffinity, "an anti-affinity rule keeps it away from pods that never leave the suitable nodes"
	case portTaken:
		return cause.HostPort, "pods that never leave hold its host port on every suitable node"
	case outOfReach:
		return cause.Volume, "no suitable node can reach its volume"
	case volumeTaken:
		return cause.Volume, "a pod that never leaves has its volume, which only one pod may use"
	case skewed:
		return cause.Spread, fmt.Sprintf("its spread constraint sends it to a %s with no node that could take it, even with every other tenant gone", pool.DomainWord(nearest.name))
	case ownPods:
		return cause.OwnPods, ownPodsWords
	case none, inUse, domainShort, noDomain:
	}
	return cause.NoSuchNode, "the cluster has no nodes"
}

func (t *trial) tooLargeWords(short corev1.ResourceName) string {
	if short == "" {
		return "no suitable node has the devices that it claims, even when empty"
	}
	if short != t.demand.gpu.resource {
		return fmt.Sprintf("no suitable node has enough %s, even when empty", resourceWords(string(short)))
	}
	var largest int64
	for _, node := range t.shortlist() {
		if t.demand.selects(&t.view.cluster.Nodes[node]) {
			largest = max(largest, t.empty.freeGPUs(node))
		}
	}
	switch d := t.demand; {
	case isFraction(d.pod) && largest >= d.gpu.amount, len(d.shares) > 0 && largest == 0:
		return "no suitable card is large enough for the part that it asks for, even when empty"
	case d.claims.any() && largest >= d.gpu.amount:
		return "no suitable node has enough devices that match its claims, even when empty"
	case largest >= d.gpu.amount:
		return "no suitable node is large enough for all that it asks, even when empty"
	}
	return fmt.Sprintf("the largest suitable node has only %d", largest)
}
