package timeline

import (
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// placementReasons are the events which say that waiting ended.
var placementReasons = []string{"Scheduled", "QuotaReserved", "Admitted"}

// Views returns the cluster as it was at the end, then before each remembered
// clean-up, the latest first. Each piece of waiting work is in the views in which it was waiting.
func (e *Memory) Views(current map[state.ID]state.Object, end time.Time, serverLost bool) [][]state.Object {
	// If the cluster itself was being deleted, its end says nothing about what could have fitted.
	if s := e.open; s != nil && (s.lostNodes || serverLost) && end.Sub(s.lastDeletion) <= cleanUpGap {
		for _, o := range current {
			if e.isWork(o) && state.IsWaiting(o) && !isTerminating(o) {
				e.abandon(s, o)
			}
		}
	}
	views := [][]state.Object{e.view(current, nil)}
	for _, s := range slices.Backward(e.cleanUps) {
		views = append(views, e.view(current, s))
	}
	return views
}

// view is the cluster as it was before the clean-up s, or with nil as it is, with the evidence added.
func (e *Memory) view(current map[state.ID]state.Object, s *cleanUp) []state.Object {
	standing := current
	if s != nil {
		standing = maps.Clone(current)
		maps.Copy(standing, s.before)
	}
	work := e.latestWork(current)
	// omitted is the work that another view speaks for.
	omitted := map[string]state.Object{}
	for _, other := range e.cleanUps {
		maps.Copy(omitted, other.abandoned)
	}
	retried := e.retried(s, standing, work, omitted)
	var objects []state.Object
	var events []*state.Event
	for _, o := range standing {
		if event, ok := o.(*state.Event); ok {
			events = append(events, event)
			continue
		}
		if e.isWork(o) {
			uid := UIDOf(o)
			if retried[uid] {
				continue
			}
			if o = s.present(o, work[uid], omitted[uid] != nil); o != nil {
				delete(omitted, uid)
				delete(work, uid)
			}
		}
		if o != nil {
			objects = append(objects, o)
		}
	}
	for uid, o := range work {
		switch {
		case omitted[uid] != nil:
		case s != nil && state.IsWaiting(o):
			omitted[uid] = o
		default:
			objects = append(objects, markDeleted(o))
		}
	}
	return append(objects, relevantEvents(events, omitted, s)...)
}

// latestWork is the last that was seen of the job's pods and workloads, by UID.
func (e *Memory) latestWork(current map[state.ID]state.Object) map[string]state.Object {
	work := map[string]state.Object{}
	for _, o := range e.gone {
		work[UIDOf(o)] = o
	}
	for _, o := range current {
		if e.isWork(o) {
			work[UIDOf(o)] = o
		}
	}
	return work
}

// present says how work that stands in a view appears in it, with nil for not at all.
func (s *cleanUp) present(work, latest state.Object, abandoned bool) state.Object {
	switch {
	case s != nil && s.abandoned[UIDOf(work)] != nil:
		if last := s.abandoned[UIDOf(work)]; state.IsWaiting(last) && !wasRefused(work) {
			return last // it has the scheduler's word
		}
		return work
	case abandoned && (s == nil || state.IsWaiting(work)):
		return nil
	case s != nil && state.IsWaiting(work) && latest != nil && !state.IsWaiting(latest):
		return markDeleted(latest) // it was placed after all
	}
	return work
}

// retried finds the abandoned work whose like was made later, and placed: it got its GPUs in the end.
func (e *Memory) retried(s *cleanUp, standing map[state.ID]state.Object, work, abandoned map[string]state.Object) map[string]bool {
	if s == nil {
		return nil
	}
	earlier := map[string]bool{}
	for _, o := range e.gone[:max(0, len(e.gone)-(e.deletions-s.deletionsBefore))] {
		earlier[UIDOf(o)] = true
	}
	retried, waited := map[string]bool{}, slices.Sorted(maps.Keys(s.abandoned))
	for _, uid := range slices.Sorted(maps.Keys(work)) {
		later := work[uid]
		if state.IsWaiting(later) || abandoned[uid] != nil || UIDOf(standing[state.IDOf(later)]) == uid || earlier[uid] {
			continue
		}
		if i := slices.IndexFunc(waited, func(uid string) bool { return !retried[uid] && alike(s.abandoned[uid], later) }); i >= 0 {
			retried[waited[i]] = true
		}
	}
	return retried
}

// alike reports whether two pods or workloads ask for the same.
func alike(a, b state.Object) bool {
	switch a := a.(type) {
	case *state.Pod:
		b, ok := b.(*state.Pod)
		return ok && b.Node != "" && maps.Equal(a.Requests, b.Requests) && (a.Name == b.Name || sameConstraints(&a.Detail.Spec, &b.Detail.Spec))
	case *state.Workload:
		b, ok := b.(*state.Workload)
		return ok && slices.EqualFunc(a.PodSets, b.PodSets, func(a, b state.PodSet) bool {
			return a.Count == b.Count && a.RequiredLevel == b.RequiredLevel && maps.Equal(a.Template.Requests, b.Template.Requests)
		})
	}
	return false
}

func sameConstraints(a, b *corev1.PodSpec) bool {
	return maps.Equal(a.NodeSelector, b.NodeSelector) && reflect.DeepEqual(a.Affinity, b.Affinity) && len(a.ResourceClaims) == len(b.ResourceClaims)
}

func markDeleted(work state.Object) state.Object {
	switch work := work.(type) {
	case *state.Pod:
		deleted := *work
		deleted.Deleted = true
		return &deleted
	case *state.Workload:
		deleted := *work
		deleted.Deleted = true
		return &deleted
	}
	return work
}

// relevantEvents drops the events of omitted work, and the placements that only a clean-up made possible.
func relevantEvents(events []*state.Event, omitted map[string]state.Object, s *cleanUp) []state.Object {
	omittedNames := map[state.ID]bool{}
	for _, work := range omitted {
		omittedNames[state.ID{Namespace: state.IDOf(work).Namespace, Name: state.IDOf(work).Name}] = true
	}
	var kept []state.Object
	for _, event := range events {
		about := event.Object
		switch {
		case omitted[about.UID] != nil, about.UID == "" && omittedNames[state.ID{Namespace: event.Namespace, Name: about.Name}]:
		case s != nil && s.abandoned[about.UID] != nil && !state.IsWaiting(s.abandoned[about.UID]) && slices.Contains(placementReasons, event.Reason):
		default:
			kept = append(kept, event)
		}
	}
	return kept
}
