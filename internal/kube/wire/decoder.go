// Package wire turns API objects, in JSON or protobuf, into the values of package state.
package wire

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// Decoder turns API objects into values, sharing what repeats. It serves one goroutine.
type Decoder struct {
	// Namespaces are the job's, whose pods keep their Detail.
	Namespaces []string
	// SpareDetails is how many more running pods may keep theirs.
	SpareDetails int
	// Version is the resourceVersion of the object last decoded.
	Version []byte
	// Newest is the latest time seen in any object.
	Newest time.Time

	strings        memo[string]
	labels         memo[state.Labels]
	label          memo[state.Label]
	footprints     memo[footprint]
	antiAffinities memo[[]corev1.PodAffinityTerm]
	// scratch is reused to build the keys of labels and footprints.
	scratch []byte
}

// MaxRunningDetails keeps memory small when one namespace holds a whole cluster's pods.
const MaxRunningDetails = 5000

// detailed decides whether a pod keeps its Detail.
func (d *Decoder) detailed(namespace string, running bool) bool {
	if !slices.Contains(d.Namespaces, namespace) || running && d.SpareDetails == 0 {
		return false
	}
	if running {
		d.SpareDetails--
	}
	return true
}

func viaJSON[T any, P interface {
	*T
	metav1.Object
}](convert func(*Decoder, P) state.Object) func(*Decoder, []byte) (state.Object, error) {
	return func(d *Decoder, raw []byte) (state.Object, error) {
		if bytes.Count(raw, []byte(",")) > MaxObjectValues {
			return nil, ErrTooManyValues
		}
		api := P(new(T))
		if err := json.Unmarshal(raw, api); err != nil {
			return nil, err
		}
		if api.GetName() == "" {
			api.SetName(api.GetGenerateName())
		}
		if api.GetNamespace() == "" {
			api.SetNamespace(state.DefaultNamespace)
		}
		d.Version = []byte(api.GetResourceVersion())
		d.sawTime(api.GetCreationTimestamp().Time)
		return convert(d, api), nil
	}
}

func (d *Decoder) sawTime(t time.Time) {
	if t.After(d.Newest) {
		d.Newest = t
	}
}

// memo shares equal values. It forgets everything when full, so that it stays small under churn.
type memo[V any] map[string]V

// The strings include every node's name. What else repeats does so among neighbours in a list.
const maxSharedStrings, maxSharedValues = 1 << 14, 1 << 9

func (m *memo[V]) put(key string, value V, most int) {
	if *m == nil {
		*m = memo[V]{}
	}
	if len(*m) >= most {
		clear(*m)
	}
	(*m)[key] = value
}

func (d *Decoder) share(text string) string {
	if shared, ok := d.strings[text]; ok {
		return shared
	}
	d.strings.put(text, text, maxSharedStrings)
	return text
}

func (d *Decoder) labelsOf(set map[string]string) state.Labels {
	if len(set) == 0 {
		return nil
	}
	labels := state.LabelsOf(set)
	for i, label := range labels {
		labels[i] = state.Label{Key: d.share(label.Key), Value: d.share(label.Value)}
	}
	return labels
}

func refsOf(owners []metav1.OwnerReference) []state.Ref {
	var refs []state.Ref
	for _, owner := range owners {
		refs = append(refs, state.Ref{Kind: owner.Kind, Name: owner.Name, UID: string(owner.UID)})
	}
	return refs
}
