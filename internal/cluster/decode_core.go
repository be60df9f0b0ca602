package cluster

import (
	"cmp"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func (d *decoder) node(wire *corev1.Node) object {
	allocatable := wire.Status.Allocatable
	if len(allocatable) == 0 {
		allocatable = wire.Status.Capacity // the API server's own default
	}
	node := &Node{
		Name:          wire.Name,
		Labels:        d.labelsOf(wire.Labels),
		Taints:        wire.Spec.Taints,
		Unschedulable: wire.Spec.Unschedulable,
		Allocatable:   resourcesOf(allocatable),
	}
	for _, condition := range wire.Status.Conditions {
		d.sawTime(condition.LastHeartbeatTime.Time)
		d.sawTime(condition.LastTransitionTime.Time)
		if condition.Type == corev1.NodeReady {
			node.Ready = condition.Status == corev1.ConditionTrue
		}
	}
	return node
}

func (d *decoder) namespace(wire *corev1.Namespace) object {
	set := map[string]string{corev1.LabelMetadataName: wire.Name}
	maps.Copy(set, wire.Labels)
	return &namespace{name: wire.Name, labels: d.labelsOf(set)}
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

func (d *decoder) event(wire *wireEvent) object {
	core := &wire.Event
	core.InvolvedObject = cmp.Or(core.InvolvedObject, wire.Regarding)
	core.Message = cmp.Or(core.Message, wire.Note)
	core.ReportingController = cmp.Or(core.ReportingController, wire.Controller)
	core.Source = cmp.Or(core.Source, wire.DeprecatedSource)
	if core.Namespace == defaultNamespace {
		core.Namespace = cmp.Or(core.InvolvedObject.Namespace, core.Namespace)
	}
	var times []time.Time
	for _, text := range []string{wire.EventTime, wire.Series.LastObservedTime, wire.DeprecatedFirstTimestamp, wire.DeprecatedLastTimestamp} {
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			times = append(times, t)
		}
	}
	return d.coreEvent(core, times)
}

func (d *decoder) coreEvent(wire *corev1.Event, times []time.Time) *Event {
	event := &Event{
		Namespace: d.share(wire.Namespace),
		Name:      wire.Name,
		Object:    Ref{d.share(wire.InvolvedObject.Kind), wire.InvolvedObject.Name, string(wire.InvolvedObject.UID)},
		Reason:    d.share(wire.Reason),
		Message:   wire.Message,
		Component: d.share(cmp.Or(wire.Source.Component, wire.ReportingController)),
	}
	times = append(times, wire.FirstTimestamp.Time, wire.LastTimestamp.Time, wire.EventTime.Time)
	if wire.Series != nil {
		times = append(times, wire.Series.LastObservedTime.Time)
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
		event.First, event.Last = wire.CreationTimestamp.UTC(), wire.CreationTimestamp.UTC()
	}
	d.sawTime(event.Last)
	return event
}
