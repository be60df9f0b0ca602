package fit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// demand is what one pod asks of a node.
type demand struct {
	pod  *state.Pod
	spec *corev1.PodSpec
	// asks has the accelerators first.
	asks []ask
	// gpu is the first accelerator of asks, or zero.
	gpu    ask
	claims bool
	// boundTo names the nodes of devices that the pod's claims already hold.
	boundTo []string

	// pool, if set, narrows the nodes further: to a flavor's, or to those of wait's selector.
	pool     func(*state.Node) bool
	nodeRule nodeaffinity.RequiredNodeAffinity
	// probe stands in for each node in turn, with only the labels that nodeRule reads.
	probe     corev1.Node
	probeKeys []string

	affinity, antiAffinity []term
	// neighbours is nil until it is needed.
	neighbours *neighbours

	unmodelled []string
	// impossible says why the pod fits nowhere, whatever the nodes are.
	impossible string
}

type ask struct {
	resource corev1.ResourceName
	amount   int64
	// all asks for every device that the node has.
	all bool
}

func (v *View) demandOf(pod *state.Pod) *demand {
	d := &demand{pod: pod, spec: &corev1.PodSpec{}}
	if pod.Detail != nil {
		d.spec = &pod.Detail.Spec
		v.addClaims(d)
	}
	d.add(ask{resource: corev1.ResourcePods, amount: 1})
	for resource, amount := range pod.Requests {
		switch {
		case amount <= 0 || resource == corev1.ResourcePods:
		case v.classServing(resource) != "":
			d.claims = true
			v.addDeviceRequest(d, state.DeviceRequest{Class: v.classServing(resource), Count: amount})
		case v.leftToScheduler(pod, resource):
			d.skip("the resource " + string(resource))
		default:
			d.add(ask{resource: resource, amount: amount})
		}
	}
	slices.SortFunc(d.asks, func(a, b ask) int {
		return cmp.Or(cmp.Compare(v.askRank(a), v.askRank(b)), cmp.Compare(a.resource, b.resource))
	})
	if v.IsAccelerator(d.asks[0].resource) {
		d.gpu = d.asks[0]
	}
	d.readNodeRule()
	v.readPodRules(d)
	if slices.ContainsFunc(d.spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }) {
		d.skip("volumes")
	}
	if slices.ContainsFunc(d.spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
		return c.WhenUnsatisfiable != corev1.ScheduleAnyway
	}) {
		d.skip("topology spread constraints")
	}
	slices.Sort(d.unmodelled)
	return d
}

// leftToScheduler reports whether the resource is one that no node advertises
// because the pod's own scheduler keeps count of it, as HAMi does for GPU memory.
func (v *View) leftToScheduler(pod *state.Pod, resource corev1.ResourceName) bool {
	return OtherScheduler(pod) != "" && strings.Contains(string(resource), "/") &&
		!v.IsAccelerator(resource) && !v.Advertises(string(resource))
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

func (d *demand) add(more ask) {
	for i := range d.asks {
		if a := &d.asks[i]; a.resource == more.resource {
			a.amount, a.all = a.amount+more.amount, a.all || more.all
			return
		}
	}
	d.asks = append(d.asks, more)
}

func (d *demand) skip(constraint string) {
	if !slices.Contains(d.unmodelled, constraint) {
		d.unmodelled = append(d.unmodelled, constraint)
	}
}

func (d *demand) readNodeRule() {
	d.nodeRule = nodeaffinity.NewRequiredNodeAffinity(d.spec.NodeSelector, d.spec.Affinity)
	d.probe.Labels = map[string]string{}
	d.probeKeys = slices.Collect(maps.Keys(d.spec.NodeSelector))
	for _, term := range requiredNodeTerms(d.spec) {
		for _, expression := range term.MatchExpressions {
			d.probeKeys = append(d.probeKeys, expression.Key)
		}
	}
}

// selects applies the node selector and the required node affinity.
func (d *demand) selects(node *state.Node) bool {
	if d.pool != nil && !d.pool(node) || slices.ContainsFunc(d.boundTo, func(name string) bool { return name != node.Name }) {
		return false
	}
	d.probe.Name = node.Name
	clear(d.probe.Labels)
	for _, key := range d.probeKeys {
		if value, ok := node.Labels.Lookup(key); ok {
			d.probe.Labels[key] = value
		}
	}
	matches, _ := d.nodeRule.Match(&d.probe) // like the scheduler, take a term that does not parse as no match
	return matches
}

// refusal gives the cordon or the taint that keeps the pod off the node.
func (d *demand) refusal(node *state.Node) block {
	const numericOperators = true // the API server accepts them only where the scheduler obeys them
	var silent klog.Logger
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if node.Unschedulable && !corehelpers.TolerationsTolerateTaint(silent, d.spec.Tolerations, &cordon, numericOperators) {
		return block{obstacle: cordoned}
	}
	if taint, found := corehelpers.FindMatchingUntoleratedTaint(silent, node.Taints, d.spec.Tolerations, repels, numericOperators); found {
		return block{tainted, taint.Key}
	}
	return block{}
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
