package fit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// shortlist gives the nodes that a survey must look at. A test may pin a pod to
// each of thousands of nodes, so for a pinned pod these are its own node and a
// few that show what the others have to offer.
func (t *trial) shortlist() []int {
	v := t.view
	pins, pinned := v.pinsOf(t.demand)
	if !pinned || t.demand.pool != nil {
		return v.everyNode
	}
	key := fmt.Sprint(t.demand.asks, t.demand.claims.key, t.demand.spec.Tolerations)
	samples, ok := v.samples[key]
	if !ok {
		samples = t.samples()
		v.samples[key] = samples
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(pins, samples))))
}

// samples picks two nodes that offer the accelerator and two with room, as one of each may be the pod's own.
func (t *trial) samples() []int {
	var offering, roomy []int
	for _, node := range t.view.everyNode {
		if !t.view.offers(t.demand, node) {
			continue
		}
		if len(offering) < 2 {
			offering = append(offering, node)
		}
		if room, _ := t.now.room(node); room > 0 && t.demand.refusal(&t.view.cluster.Nodes[node]).obstacle == none {
			if roomy = append(roomy, node); len(roomy) == 2 {
				break
			}
		}
	}
	return slices.Concat(t.view.everyNode[:min(len(t.view.everyNode), 1)], offering, roomy)
}

// pinsOf finds the nodes that a pod names, if it can run on no others.
func (v *View) pinsOf(d *demand) (nodes []int, pinned bool) {
	if v.everyNode == nil {
		v.byHostname = map[string][]int{}
		for i := range v.cluster.Nodes {
			hostname := v.cluster.Nodes[i].Labels.Get(corev1.LabelHostname)
			v.everyNode, v.byHostname[hostname] = append(v.everyNode, i), append(v.byHostname[hostname], i)
		}
	}
	if hostname, ok := d.spec.NodeSelector[corev1.LabelHostname]; ok {
		return v.byHostname[hostname], true
	}
	for _, terms := range d.nodeTerms() {
		if len(terms) != 1 {
			continue
		}
		for _, r := range slices.Concat(terms[0].MatchFields, terms[0].MatchExpressions) {
			if r.Operator != corev1.NodeSelectorOpIn || len(r.Values) != 1 {
				continue
			}
			if r.Key == corev1.LabelHostname {
				return v.byHostname[r.Values[0]], true
			}
			if node, known := v.position[r.Values[0]]; known && r.Key == metav1.ObjectNameField && len(terms[0].MatchFields) > 0 {
				return []int{node}, true
			}
		}
	}
	return nil, false
}
