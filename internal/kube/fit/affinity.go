package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// term is one required term of pod affinity or anti-affinity.
type term struct {
	key        string
	selector   labels.Selector
	namespaces []string
	// namespaceSelector is nil where only namespaces count.
	namespaceSelector labels.Selector
}

func termOf(rule *corev1.PodAffinityTerm, namespace string) term {
	t := term{key: rule.TopologyKey, selector: selectorOf(rule.LabelSelector), namespaces: rule.Namespaces}
	if rule.NamespaceSelector != nil {
		t.namespaceSelector = selectorOf(rule.NamespaceSelector)
	} else if len(t.namespaces) == 0 {
		t.namespaces = []string{namespace}
	}
	return t
}

func selectorOf(selector *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

func (v *View) reaches(t term, namespace string) bool {
	if slices.Contains(t.namespaces, namespace) {
		return true
	}
	if t.namespaceSelector == nil {
		return false
	}
	set, known := v.cluster.NamespaceLabels[namespace]
	if !known {
		set = state.Labels{{Key: corev1.LabelMetadataName, Value: namespace}}
	}
	return t.namespaceSelector.Matches(set)
}

func (v *View) matchesAll(terms []term, pod *state.Pod) bool {
	for _, t := range terms {
		if !t.selector.Matches(&pod.Labels) || !v.reaches(t, pod.Namespace) {
			return false
		}
	}
	return true
}

// keysApart gives the topology keys of the terms by which one pod repels another.
func (v *View) keysApart(from, other *demand) []string {
	var keys []string
	for _, t := range from.antiAffinity {
		if v.matchesAll([]term{t}, other.pod) {
			keys = append(keys, t.key)
		}
	}
	return keys
}

// matching gives the holders that match every one of the terms.
func (v *View) matching(terms ...term) []holder {
	candidates := v.holders
	if t := terms[0]; t.namespaceSelector == nil && len(t.namespaces) == 1 {
		candidates = v.holdersIn(t.namespaces[0])
	}
	var found []holder
	for _, h := range candidates {
		if v.matchesAll(terms, h.pod) {
			found = append(found, h)
		}
	}
	return found
}

func (v *View) readPodRules(d *demand) {
	read := func(rules []corev1.PodAffinityTerm) []term {
		var terms []term
		for i := range rules {
			t := termOf(&rules[i], d.pod.Namespace)
			if len(v.cluster.NamespaceLabels) == 0 && needsNamespaceLabels(t) {
				d.skip("a namespaceSelector, as the namespaces' labels were not read")
				return nil
			}
			terms = append(terms, t)
		}
		return terms
	}
	antiAffinity := d.pod.AntiAffinity
	if a := d.spec.Affinity; a != nil {
		if a.PodAffinity != nil {
			d.affinity = read(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
		}
		if a.PodAntiAffinity != nil {
			antiAffinity = a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		}
	}
	d.antiAffinity = read(antiAffinity)
	if v.cluster.Missing(state.KindPods, "") && slices.ContainsFunc(d.affinity, v.reachesOthers) {
		d.affinity = nil
		d.skip("affinity to pods that could not be read")
	}
}

func needsNamespaceLabels(t term) bool {
	if t.namespaceSelector == nil {
		return false
	}
	requirements, _ := t.namespaceSelector.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
}

func (v *View) reachesOthers(t term) bool {
	return t.namespaceSelector != nil || slices.ContainsFunc(t.namespaces, func(n string) bool { return !v.own.Covers(n) })
}

// repeller is an anti-affinity term, with the running pods whose domains it closes.
type repeller struct {
	term    term
	holders []holder
}

// repellersOf gives the running pods' terms that reach into a namespace. Replicas share one.
func (v *View) repellersOf(namespace string) []repeller {
	if found, ok := v.repellers[namespace]; ok {
		return found
	}
	var found []repeller
	position := map[string]int{}
	for _, h := range v.holders {
		for i := range h.pod.AntiAffinity {
			rule := &h.pod.AntiAffinity[i]
			if rule.NamespaceSelector == nil && len(rule.Namespaces) == 0 && h.pod.Namespace != namespace {
				continue
			}
			encoded, _ := rule.Marshal() // generated code that cannot fail
			at, seen := position[string(encoded)]
			if !seen {
				at, position[string(encoded)] = len(found), len(found)
				found = append(found, repeller{term: termOf(rule, h.pod.Namespace)})
			}
			found[at].holders = append(found[at].holders, h)
		}
	}
	found = slices.DeleteFunc(found, func(r repeller) bool { return !v.reaches(r.term, namespace) })
	v.repellers[namespace] = found
	return found
}

// domains counts pods or nodes by topology key and value.
type domains map[string]map[string]int

func (d domains) add(node *state.Node, key string) { d.change(node, key, 1) }

func (d domains) change(node *state.Node, key string, by int) {
	if value, ok := node.Labels.Lookup(key); ok {
		if d[key] == nil {
			d[key] = map[string]int{}
		}
		d[key][value] += by
	}
}

func (d domains) count(node *state.Node, key string) int {
	if value, ok := node.Labels.Lookup(key); ok {
		return d[key][value]
	}
	return 0
}

func (d domains) contain(node *state.Node) bool {
	for key := range d {
		if d.count(node, key) > 0 {
			return true
		}
	}
	return false
}

// neighbours are the running pods that a demand's rules concern, in any world.
type neighbours struct {
	// attracting pods match every one of the affinity terms.
	attracting []holder
	// repelling has the demand's own anti-affinity, and that of running pods against it.
	repelling []repeller
}

func (v *View) neighboursOf(d *demand) *neighbours {
	if d.neighbours != nil {
		return d.neighbours
	}
	d.neighbours = &neighbours{}
	if len(d.affinity) > 0 {
		d.neighbours.attracting = slices.DeleteFunc(v.matching(d.affinity...), func(h holder) bool { return h.pod.Node == "" })
	}
	for _, t := range d.antiAffinity {
		d.neighbours.repelling = append(d.neighbours.repelling, repeller{t, v.matching(t)})
	}
	for _, r := range v.repellersOf(d.pod.Namespace) {
		if r.term.selector.Matches(d.pod.Labels) {
			d.neighbours.repelling = append(d.neighbours.repelling, r)
		}
	}
	return d.neighbours
}

// attractions gives the domains that affinity opens to the pod.
func (w *world) attractions(d *demand) domains {
	found := domains{}
	for _, t := range d.affinity {
		w.addDomains(found, t.key, w.view.neighboursOf(d).attracting)
	}
	return found
}

// repulsions gives the domains that anti-affinity closes to the pod.
func (w *world) repulsions(d *demand) domains {
	found := domains{}
	for _, r := range w.view.neighboursOf(d).repelling {
		w.addDomains(found, r.term.key, r.holders)
	}
	return found
}

func (w *world) addDomains(to domains, key string, holders []holder) {
	for _, h := range holders {
		if w.keeps(h) {
			to.add(&w.view.cluster.Nodes[h.node], key)
		}
	}
}
