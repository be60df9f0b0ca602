package fit

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// spreadRule is one hard topology spread constraint.
type spreadRule struct {
	corev1.TopologySpreadConstraint
	selector labels.Selector
	// countsItself is set if the pod adds to the count of the domain that it joins.
	countsItself bool
}

func spreadRulesOf(d *demand) []spreadRule {
	var rules []spreadRule
	for _, constraint := range d.spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.ScheduleAnyway {
			continue
		}
		selector, own := selectorOf(constraint.LabelSelector), labels.Set{}
		for _, key := range constraint.MatchLabelKeys {
			if value, ok := d.pod.Labels.Lookup(key); ok {
				own[key] = value
			}
		}
		requirements, _ := labels.SelectorFromValidatedSet(own).Requirements()
		selector = selector.Add(requirements...)
		rules = append(rules, spreadRule{constraint, selector, selector.Matches(d.pod.Labels)})
	}
	return rules
}

func (r spreadRule) String() string {
	return fmt.Sprint(&r.TopologySpreadConstraint, r.selector, r.countsItself)
}

// skew counts a rule's pods in each domain that it takes into account.
type skew struct {
	spreadRule
	counts map[string]int
	// least is the smallest count, which atLeast domains have.
	least, atLeast int
}

func (w *world) skewOf(d *demand, rule spreadRule) *skew {
	nodes := w.view.cluster.Nodes
	s, counted := &skew{spreadRule: rule, counts: map[string]int{}}, make([]bool, len(nodes))
	policy := func(set *corev1.NodeInclusionPolicy, otherwise corev1.NodeInclusionPolicy) bool {
		return *cmp.Or(set, &otherwise) == corev1.NodeInclusionPolicyHonor
	}
	bySelector, byTaints := policy(rule.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor), policy(rule.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore)
	for i := range nodes {
		n := &nodes[i]
		counted[i] = (!bySelector || d.selects(n)) && (!byTaints || d.untolerated(n).obstacle == none) &&
			!slices.ContainsFunc(d.spread, func(r spreadRule) bool { return !n.Labels.Has(r.TopologyKey) })
		if counted[i] {
			s.counts[n.Labels.Get(rule.TopologyKey)] = 0
		}
	}
	for _, h := range w.view.holdersIn(d.pod.Namespace) {
		if counted[h.node] && h.pod.Node != "" && !h.pod.Terminating && !rule.selector.Empty() && rule.selector.Matches(h.pod.Labels) && w.keeps(h) {
			s.counts[nodes[h.node].Labels.Get(rule.TopologyKey)]++
		}
	}
	s.findLeast()
	return s
}

func (s *skew) findLeast() {
	s.least, s.atLeast = math.MaxInt32, 0
	for _, count := range s.counts {
		if count < s.least {
			s.least, s.atLeast = count, 0
		}
		if count == s.least {
			s.atLeast++
		}
	}
}

func (s *skew) allows(node *state.Node) bool {
	domain, labelled := node.Labels.Lookup(s.TopologyKey)
	count, least := s.counts[domain], s.least
	if s.countsItself {
		count++
	}
	if s.MinDomains != nil && len(s.counts) < int(*s.MinDomains) {
		least = 0
	}
	return labelled && count-least <= int(s.MaxSkew)
}

// add counts one more copy of the pod in.
func (s *skew) add(node *state.Node) {
	domain := node.Labels.Get(s.TopologyKey)
	count, counted := s.counts[domain]
	if !counted || !s.countsItself || s.selector.Empty() {
		return
	}
	if s.counts[domain]++; count == s.least {
		if s.atLeast--; s.atLeast == 0 {
			s.findLeast()
		}
	}
}
