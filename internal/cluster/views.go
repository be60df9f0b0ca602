package cluster

import (
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// placementReasons are the events which say that waiting ended.
var placementReasons = []string{"Scheduled", "QuotaReserved", "Admitted"}

// views returns the cluster as it was at the end, then before each remembered
// clean-up, the latest first. Each piece of waiting work is in the views in which it was waiting.
func (e *evidence) views(current map[objectID]object, end time.Time, serverLost bool) [][]object {
	// If the cluster itself was being deleted, its end says nothing about what could have fitted.
	if s := e.open; s != nil && (s.lostNodes || serverLost) && end.Sub(s.lastDeletion) <= cleanUpGap {
		for _, o := range current {
			if e.isWork(o) && isWaiting(o) && !isTerminating(o) {
				e.abandon(s, o)
			}
		}
	}
	views := [][]object{e.view(current, nil)}
	for _, s := range slices.Backward(e.scenes) {
		views = append(views, e.view(current, s))
	}
	return views
}

// view is the cluster as scene s has it, or with nil as it is, with the evidence added.
func (e *evidence) view(current map[objectID]object, s *scene) []object {
	standing := current
	if s != nil {
		standing = maps.Clone(current)
		maps.Copy(standing, s.before)
	}
	work := e.latestWork(current)
	// omitted is the work that another view speaks for.
	omitted := map[string]object{}
	for _, other := range e.scenes {
		maps.Copy(omitted, other.abandoned)
	}
	retried := e.retried(s, standing, work, omitted)
	var objects []object
	var events []*Event
	for _, o := range standing {
		if event, ok := o.(*Event); ok {
			events = append(events, event)
			continue
		}
		if e.isWork(o) {
			uid := uidOf(o)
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
		case s != nil && isWaiting(o):
			omitted[uid] = o
		default:
			objects = append(objects, markDeleted(o))
		}
	}
	return append(objects, relevantEvents(events, omitted, s)...)
}

// latestWork is the last that was seen of the job's pods and workloads, by UID.
func (e *evidence) latestWork(current map[objectID]object) map[string]object {
	work := map[string]object{}
	for _, o := range e.gone {
		work[uidOf(o)] = o
	}
	for _, o := range current {
		if e.isWork(o) {
			work[uidOf(o)] = o
		}
	}
	return work
}

// present says how work that stands in a view appears in it, with nil for not at all.
func (s *scene) present(work, latest object, abandoned bool) object {
	switch {
	case s != nil && s.abandoned[uidOf(work)] != nil:
		if last := s.abandoned[uidOf(work)]; isWaiting(last) && !wasRefused(work) {
			return last // it has the scheduler's word
		}
		return work
	case abandoned && (s == nil || isWaiting(work)):
		return nil
	case s != nil && isWaiting(work) && latest != nil && !isWaiting(latest):
		return markDeleted(latest) // it was placed after all
	}
	return work
}

// retried finds the abandoned work whose like was made later, and placed: it got its GPUs in the end.
func (e *evidence) retried(s *scene, standing map[objectID]object, work, abandoned map[string]object) map[string]bool {
	if s == nil {
		return nil
	}
	earlier := map[string]bool{}
	for _, o := range e.gone[:max(0, len(e.gone)-(e.deletions-s.deletionsBefore))] {
		earlier[uidOf(o)] = true
	}
	retried, waited := map[string]bool{}, slices.Sorted(maps.Keys(s.abandoned))
	for _, uid := range slices.Sorted(maps.Keys(work)) {
		later := work[uid]
		if isWaiting(later) || abandoned[uid] != nil || uidOf(standing[later.id()]) == uid || earlier[uid] {
			continue
		}
		if i := slices.IndexFunc(waited, func(uid string) bool { return !retried[uid] && alike(s.abandoned[uid], later) }); i >= 0 {
			retried[waited[i]] = true
		}
	}
	return retried
}

// alike reports whether two pods or workloads ask for the same.
func alike(a, b object) bool {
	switch a := a.(type) {
	case *Pod:
		b, ok := b.(*Pod)
		return ok && b.Node != "" && maps.Equal(a.Requests, b.Requests) && (a.Name == b.Name || sameConstraints(&a.Detail.Spec, &b.Detail.Spec))
	case *Workload:
		b, ok := b.(*Workload)
		return ok && slices.EqualFunc(a.PodSets, b.PodSets, func(a, b PodSet) bool {
			return a.Count == b.Count && a.RequiredLevel == b.RequiredLevel && maps.Equal(a.Template.Requests, b.Template.Requests)
		})
	}
	return false
}

func sameConstraints(a, b *corev1.PodSpec) bool {
	return maps.Equal(a.NodeSelector, b.NodeSelector) && reflect.DeepEqual(a.Affinity, b.Affinity) && len(a.ResourceClaims) == len(b.ResourceClaims)
}

func markDeleted(work object) object {
	switch work := work.(type) {
	case *Pod:
		deleted := *work
		deleted.Deleted = true
		return &deleted
	case *Workload:
		deleted := *work
		deleted.Deleted = true
		return &deleted
	}
	return work
}

// relevantEvents drops the events of omitted work, and the placements that only a clean-up made possible.
func relevantEvents(events []*Event, omitted map[string]object, s *scene) []object {
	omittedNames := map[objectID]bool{}
	for _, work := range omitted {
		omittedNames[objectID{namespace: work.id().namespace, name: work.id().name}] = true
	}
	var kept []object
	for _, event := range events {
		about := event.Object
		switch {
		case omitted[about.UID] != nil, about.UID == "" && omittedNames[objectID{namespace: event.Namespace, name: about.Name}]:
		case s != nil && s.abandoned[about.UID] != nil && !isWaiting(s.abandoned[about.UID]) && slices.Contains(placementReasons, event.Reason):
		default:
			kept = append(kept, event)
		}
	}
	return kept
}
