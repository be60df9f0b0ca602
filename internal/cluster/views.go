package cluster

import (
	"maps"
	"slices"
	"time"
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
	var objects []object
	var events []*Event
	for _, o := range standing {
		if event, ok := o.(*Event); ok {
			events = append(events, event)
			continue
		}
		if e.isWork(o) {
			uid := uidOf(o)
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
			work = last // it has the scheduler's word
		}
		return markDeleted(work)
	case abandoned && (s == nil || isWaiting(work)):
		return nil
	case s != nil && isWaiting(work) && latest != nil && !isWaiting(latest):
		return markDeleted(latest) // it was placed after all
	}
	return work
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
