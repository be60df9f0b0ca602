package wire

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// poolMarks are the labels and annotations by which the owners of node groups know their nodes.
var poolMarks = []string{
	"karpenter.sh/nodepool", "cloud.google.com/gke-nodepool", "eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name",
	"kubernetes.azure.com/agentpool", "machine.openshift.io/machine", "cluster.x-k8s.io/machine", "kops.k8s.io/instancegroup",
	"worker.gardener.cloud/pool", "doks.digitalocean.com/node-pool", "oci.oraclecloud.com/node-pool-id", "lke.linode.com/pool-id",
}

func (d *Decoder) node(api *corev1.Node) state.Object {
	allocatable := api.Status.Allocatable
	if len(allocatable) == 0 {
		allocatable = api.Status.Capacity // the API server's own default
	}
	node := &state.Node{
		Name:          api.Name,
		Labels:        d.labelsOf(api.Labels),
		Taints:        api.Spec.Taints,
		Unschedulable: api.Spec.Unschedulable,
		Allocatable:   state.ResourcesOf(allocatable),
	}
	node.Cards = cardsOf(api.Annotations, node.Allocatable)
	node.Pooled = slices.ContainsFunc(poolMarks, func(key string) bool { return api.Labels[key]+api.Annotations[key] != "" })
	for name, quantity := range api.Status.Capacity {
		if amount := state.AmountOf(name, quantity); strings.Contains(string(name), "/") && amount > node.Allocatable[name] {
			if node.Withheld == nil {
				node.Withheld = state.Resources{}
			}
			node.Withheld[name] = amount
		}
	}
	for _, condition := range api.Status.Conditions {
		d.sawTime(condition.LastHeartbeatTime.Time)
		d.sawTime(condition.LastTransitionTime.Time)
		if condition.Type == corev1.NodeReady {
			node.Ready = condition.Status == corev1.ConditionTrue
		}
	}
	return node
}

func (d *Decoder) namespace(api *corev1.Namespace) state.Object {
	set := map[string]string{corev1.LabelMetadataName: api.Name}
	maps.Copy(set, api.Labels)
	return &state.Namespace{Name: api.Name, Labels: d.labelsOf(set)}
}

// wireEvent is a core/v1 event, with the fields that events.k8s.io renames.
// Its times are text because people's tools drop the microseconds that metav1.MicroTime demands.
type wireEvent struct {
	corev1.Event
	EventTime string `json:"eventTime"`
	Series    struct {
		LastObservedTime string `json:"lastObservedTime"`
	} `json:"series"`
	Regarding                corev1.ObjectReference `json:"regarding"`
	Note                     string                 `json:"note"`
	Controller               string                 `json:"reportingController"`
	DeprecatedSource         corev1.EventSource     `json:"deprecatedSource"`
	DeprecatedFirstTimestamp string                 `json:"deprecatedFirstTimestamp"`
	DeprecatedLastTimestamp  string                 `json:"deprecatedLastTimestamp"`
}

func (d *Decoder) event(api *wireEvent) state.Object {
	core := &api.Event
	core.InvolvedObject = cmp.Or(core.InvolvedObject, api.Regarding)
	core.Message = cmp.Or(core.Message, api.Note)
	core.ReportingController = cmp.Or(core.ReportingController, api.Controller)
	core.Source = cmp.Or(core.Source, api.DeprecatedSource)
	if core.Namespace == state.DefaultNamespace {
		core.Namespace = cmp.Or(core.InvolvedObject.Namespace, core.Namespace)
	}
	var times []time.Time
	for _, text := range []string{api.EventTime, api.Series.LastObservedTime, api.DeprecatedFirstTimestamp, api.DeprecatedLastTimestamp} {
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			times = append(times, t)
		}
	}
	return d.coreEvent(core, times)
}

func (d *Decoder) coreEvent(api *corev1.Event, times []time.Time) *state.Event {
	event := &state.Event{
		Namespace: d.share(api.Namespace),
		Name:      api.Name,
		Object:    state.Ref{Kind: d.share(api.InvolvedObject.Kind), Name: api.InvolvedObject.Name, UID: string(api.InvolvedObject.UID)},
		Reason:    d.share(api.Reason),
		Message:   api.Message,
		Component: d.share(cmp.Or(api.Source.Component, api.ReportingController)),
	}
	times = append(times, api.FirstTimestamp.Time, api.LastTimestamp.Time, api.EventTime.Time)
	if api.Series != nil {
		times = append(times, api.Series.LastObservedTime.Time)
	}
	for _, t := range times {
		if !t.IsZero() && (event.First.IsZero() || t.Before(event.First)) {
			event.First = t.UTC()
		}
		if t.After(event.Last) {
			event.Last = t.UTC()
		}
	}
	if event.Last.IsZero() {
		event.First, event.Last = api.CreationTimestamp.UTC(), api.CreationTimestamp.UTC()
	}
	d.sawTime(event.Last)
	return event
}
