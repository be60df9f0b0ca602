package cluster

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	groupCore   = ""
	groupEvents = "events.k8s.io"
	groupDRA    = "resource.k8s.io"
	groupKueue  = "kueue.x-k8s.io"
)

// apiResource is a kind of object that is read, in any version of its group.
type apiResource struct {
	kind       Kind
	group      string
	objectKind string
	namespaced bool
	fromJSON   func(*decoder, []byte) (object, error)
	// fromProtobuf is nil for the kinds that are only asked for as JSON.
	fromProtobuf func(*decoder, []byte) (object, error)
}

var apiResources = []apiResource{
	{KindNodes, groupCore, "Node", false, viaJSON((*decoder).node), (*decoder).nodeFromProtobuf},
	{KindPods, groupCore, "Pod", true, viaJSON((*decoder).pod), (*decoder).podFromProtobuf},
	{KindEvents, groupCore, "Event", true, viaJSON((*decoder).event), (*decoder).eventFromProtobuf},
	{KindNamespaces, groupCore, "Namespace", false, viaJSON((*decoder).namespace), (*decoder).namespaceFromProtobuf},
	{KindDeviceClasses, groupDRA, "DeviceClass", false, viaJSON((*decoder).deviceClass), nil},
	{KindResourceSlices, groupDRA, "ResourceSlice", false, viaJSON((*decoder).resourceSlice), nil},
	{KindResourceClaims, groupDRA, "ResourceClaim", true, viaJSON((*decoder).resourceClaim), nil},
	{KindWorkloads, groupKueue, "Workload", true, viaJSON((*decoder).workload), nil},
	{KindLocalQueues, groupKueue, "LocalQueue", true, viaJSON((*decoder).localQueue), nil},
	{KindClusterQueues, groupKueue, "ClusterQueue", false, viaJSON((*decoder).clusterQueue), nil},
	{KindResourceFlavors, groupKueue, "ResourceFlavor", false, viaJSON((*decoder).flavor), nil},
	{KindTopologies, groupKueue, "Topology", false, viaJSON((*decoder).topology), nil},
}

// decoder turns API objects into values, sharing what repeats. It serves one goroutine.
type decoder struct {
	// namespaces are the job's, whose pods keep their Detail.
	namespaces []string
	// spareDetails is how many more running pods may keep theirs.
	spareDetails int
	// version is the resourceVersion of the object last decoded.
	version []byte
	// newest is the latest time seen in any object.
	newest time.Time

	strings        memo[string]
	labels         memo[Labels]
	label          memo[Label]
	footprints     memo[footprint]
	antiAffinities memo[[]corev1.PodAffinityTerm]
	// scratch is reused to build the keys of labels and footprints.
	scratch []byte
}

// maxRunningDetails keeps memory small when one namespace holds a whole cluster's pods.
const maxRunningDetails = 5000

// detailed decides whether a pod keeps its Detail.
func (d *decoder) detailed(namespace string, running bool) bool {
	if !slices.Contains(d.namespaces, namespace) || running && d.spareDetails == 0 {
		return false
	}
	if running {
		d.spareDetails--
	}
	return true
}

func viaJSON[T any, P interface {
	*T
	metav1.Object
}](convert func(*decoder, P) object) func(*decoder, []byte) (object, error) {
	return func(d *decoder, raw []byte) (object, error) {
		if bytes.Count(raw, []byte(",")) > maxObjectValues {
			return nil, errTooManyValues
		}
		wire := P(new(T))
		if err := json.Unmarshal(raw, wire); err != nil {
			return nil, err
		}
		if wire.GetName() == "" {
			wire.SetName(wire.GetGenerateName())
		}
		if wire.GetNamespace() == "" {
			wire.SetNamespace(defaultNamespace)
		}
		d.version = []byte(wire.GetResourceVersion())
		d.sawTime(wire.GetCreationTimestamp().Time)
		return convert(d, wire), nil
	}
}

func (d *decoder) sawTime(t time.Time) {
	if t.After(d.newest) {
		d.newest = t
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

func (d *decoder) share(text string) string {
	if shared, ok := d.strings[text]; ok {
		return shared
	}
	d.strings.put(text, text, maxSharedStrings)
	return text
}

func (d *decoder) labelsOf(set map[string]string) Labels {
	if len(set) == 0 {
		return nil
	}
	labels := LabelsOf(set)
	for i, label := range labels {
		labels[i] = Label{d.share(label.Key), d.share(label.Value)}
	}
	return labels
}

func refsOf(owners []metav1.OwnerReference) []Ref {
	var refs []Ref
	for _, owner := range owners {
		refs = append(refs, Ref{owner.Kind, owner.Name, string(owner.UID)})
	}
	return refs
}
