package fit

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// demand is what one pod asks of a node.
type demand struct {
	pod  *state.Pod
	spec *corev1.PodSpec
	// asks are the plain counts, the accelerators first.
	asks   []ask
	claims claimAsks
	shares []shareAsk
	// gpu is the accelerator that it asks for in any of these ways, or zero.
	gpu ask
	// copies is how many such pods on one node are worth counting.
	copies int64

	// pool, if set, narrows the nodes further: to a flavor's, or to those of wait's selector.
	pool     func(*state.Node) bool
	nodeRule nodeaffinity.RequiredNodeAffinity
	ties     []tie
	// probe stands in for each node in turn, with only the labels that nodeRule and ties read.
	probe     corev1.Node
	probeKeys []string

	affinity, antiAffinity []term
	// neighbours is nil until it is needed.
	neighbours *neighbours
	spread     []spreadRule
	// soleVolumes are its claims that only one pod may use.
	soleVolumes []string

	unmodelled []string
	// impossible says why no device can serve the pod, whatever the nodes are.
	impossible string
}

type ask struct {
	resource corev1.ResourceName
	amount   int64
}

// tie keeps a pod to the nodes that can reach a volume or a device of its own.
type tie struct {
	terms    []corev1.NodeSelectorTerm
	selector *nodeaffinity.LazyErrorNodeSelector
	// otherwise is what stands in the way on other nodes.
	otherwise obstacle
}

func tieTo(selector corev1.NodeSelector, otherwise obstacle) tie {
	return tie{selector.NodeSelectorTerms, nodeaffinity.NewLazyErrorNodeSelector(&selector), otherwise}
}

func (v *View) demandOf(pod *state.Pod) *demand {
	d := &demand{pod: pod, spec: &corev1.PodSpec{}, asks: []ask{{corev1.ResourcePods, 1}}, copies: 1}
	if pod.Detail != nil {
		d.spec = &pod.Detail.Spec
	}
	v.addClaims(d)
	v.addVolumes(d)
	for _, resource := range slices.Sorted(maps.Keys(pod.Requests)) {
		switch a := (ask{resource, pod.Requests[resource]}); {
		case a.amount <= 0 || resource == corev1.ResourcePods || v.addByName(d, a):
		case !v.leftToScheduler(pod, resource):
			d.asks = append(d.asks, a)
			v.addStandIn(d, a)
		case !v.sharesCards || !pool.IsPartOfAccelerator(string(resource)):
			d.skip("the resource " + string(resource))
		}
	}
	if v.sharesCards {
		d.shares = shareAsksOf(pod)
	}
	v.nameAccelerator(d)
	d.readNodeRule()
	v.readPodRules(d)
	d.spread = spreadRulesOf(d)
	slices.Sort(d.unmodelled)
	return d
}

// nameAccelerator picks what a report calls the pod's GPUs.
func (v *View) nameAccelerator(d *demand) {
	byRank := func(a, b ask) int {
		return cmp.Or(cmp.Compare(v.askRank(a), v.askRank(b)), cmp.Compare(a.resource, b.resource))
	}
	slices.SortFunc(d.asks, byRank)
	slices.SortFunc(d.claims.kinds, byRank)
	counted := d.asks[0]
	onlyThroughDRA := d.claims.standIns[counted.resource] != nil && !v.Advertises(string(counted.resource))
	switch {
	case v.IsAccelerator(counted.resource) && !onlyThroughDRA:
		d.gpu = counted
	case len(d.claims.kinds) > 0 && v.IsAccelerator(d.claims.kinds[0].resource):
		d.gpu = d.claims.kinds[0]
	case len(d.shares) > 0:
		d.gpu = ask{d.shares[0].resource, d.shares[0].cards}
	case isFraction(d.pod):
		d.gpu = ask{pool.NvidiaGPU, d.pod.Shares.Cards}
	}
}

// leftToScheduler reports whether the resource is one that no node advertises
// because the pod's own scheduler keeps count of it, as HAMi does for GPU memory.
func (v *View) leftToScheduler(pod *state.Pod, resource corev1.ResourceName) bool {
	name := string(resource)
	return (OtherScheduler(pod) != "" || v.sharesCards && pool.IsPartOfAccelerator(name)) &&
		strings.Contains(name, "/") && !v.IsAccelerator(resource) && !v.Advertises(name)
}

func withAsk(asks []ask, more ask) []ask {
	if i := slices.IndexFunc(asks, func(a ask) bool { return a.resource == more.resource }); i >= 0 {
		asks[i].amount += more.amount
		return asks
	}
	return append(asks, more)
}

// takesDevices reports whether more than counting is needed to tell whether the pod fits.
func (d *demand) takesDevices() bool { return d.claims.any() || len(d.shares) > 0 || isFraction(d.pod) }

func (d *demand) readNodeRule() {
	d.nodeRule = nodeaffinity.NewRequiredNodeAffinity(d.spec.NodeSelector, d.spec.Affinity)
	d.probe.Labels = map[string]string{}
	d.probeKeys = slices.Collect(maps.Keys(d.spec.NodeSelector))
	for _, term := range slices.Concat(d.nodeTerms()...) {
		for _, expression := range term.MatchExpressions {
			d.probeKeys = append(d.probeKeys, expression.Key)
		}
	}
}

// nodeTerms gives each list of terms of which a node must match one.
func (d *demand) nodeTerms() [][]corev1.NodeSelectorTerm {
	var lists [][]corev1.NodeSelectorTerm
	if a := d.spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		lists = append(lists, a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms)
	}
	for _, t := range d.ties {
		lists = append(lists, t.terms)
	}
	return lists
}

// whereKey is equal for demands that the same nodes suit, were they large enough.
func (d *demand) whereKey() string {
	rules, _ := json.Marshal([]any{d.gpu.resource, d.claims.any(), d.spec.NodeSelector, d.nodeTerms(), d.spec.Tolerations}) // API types always encode
	return string(rules)
}

func (d *demand) probeOf(node *state.Node) *corev1.Node {
	d.probe.Name = node.Name
	clear(d.probe.Labels)
	for _, key := range d.probeKeys {
		if value, ok := node.Labels.Lookup(key); ok {
			d.probe.Labels[key] = value
		}
	}
	return &d.probe
}

// selects applies the node selector and the required node affinity.
func (d *demand) selects(node *state.Node) bool {
	if d.pool != nil && !d.pool(node) {
		return false
	}
	matches, _ := d.nodeRule.Match(d.probeOf(node)) // like the scheduler, take a term that does not parse as no match
	return matches
}

// unreachable gives the tie that keeps the pod off the node.
func (d *demand) unreachable(node *state.Node) block {
	for _, t := range d.ties {
		if matches, _ := t.selector.Match(d.probeOf(node)); !matches {
			return block{obstacle: t.otherwise}
		}
	}
	return block{}
}

// numericOperators are allowed: the API server accepts them only where the scheduler obeys them.
const numericOperators = true

// refusal gives the cordon or the taint that keeps the pod off the node.
func (d *demand) refusal(node *state.Node) block {
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if node.Unschedulable && !corehelpers.TolerationsTolerateTaint(klog.Logger{}, d.spec.Tolerations, &cordon, numericOperators) {
		return block{obstacle: cordoned}
	}
	return d.untolerated(node)
}

func (d *demand) untolerated(node *state.Node) block {
	if taint, found := corehelpers.FindMatchingUntoleratedTaint(klog.Logger{}, node.Taints, d.spec.Tolerations, repels, numericOperators); found {
		return block{tainted, taint.Key}
	}
	return block{}
}

// OtherScheduler names the pod's scheduler, unless it is the default one.
func OtherScheduler(pod *state.Pod) string {
	if pod.Detail == nil || pod.Detail.Spec.SchedulerName == corev1.DefaultSchedulerName {
		return ""
	}
	return pod.Detail.Spec.SchedulerName
}

func (v *View) askRank(a ask) int {
	tiers := [...]bool{v.IsAccelerator(a.resource), a.resource == corev1.ResourceCPU, a.resource == corev1.ResourceMemory, true}
	return slices.Index(tiers[:], true)
}

func (d *demand) skip(constraint string) {
	if !slices.Contains(d.unmodelled, constraint) {
		d.unmodelled = append(d.unmodelled, constraint)
	}
}

func repels(taint *corev1.Taint) bool {
	return taint.Effect == corev1.TaintEffectNoSchedule || taint.Effect == corev1.TaintEffectNoExecute
}

func portsClash(wanted, open []state.HostPort) bool {
	for _, a := range wanted {
		for _, b := range open {
			if a.Number == b.Number && a.Protocol == b.Protocol && (a.Address == b.Address || a.Address == "" || b.Address == "") {
				return true
			}
		}
	}
	return false
}
