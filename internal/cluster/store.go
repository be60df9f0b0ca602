package cluster

import (
	"slices"
	"time"
)

// maxEvents limits the events that are kept while following. The newest stay.
const maxEvents = 5000

// store holds a followed cluster.
type store struct {
	objects map[objectID]object
	events  int
	// evidence is nil unless what is deleted must be remembered.
	evidence *evidence
}

// set replaces an object, or with nil removes it.
func (s *store) set(id objectID, o object, now time.Time) {
	old := s.objects[id]
	if id.kind == KindEvents {
		s.setEvent(id, old, o)
		return
	}
	if old != nil && o != nil && uidOf(old) != uidOf(o) {
		s.set(id, nil, now) // another object has taken its name
		old = nil
	}
	if s.evidence != nil && (old != nil || o != nil) {
		s.evidence.observe(change{id, old, o, now})
	}
	if o == nil {
		delete(s.objects, id)
	} else {
		s.objects[id] = o
	}
}

// setEvent ignores deletion: what an event says stays true.
func (s *store) setEvent(id objectID, old, o object) {
	if o == nil {
		return
	}
	s.objects[id] = o
	if old == nil {
		s.events++
	}
	if s.events <= maxEvents+maxEvents/4 {
		return
	}
	events := make([]*Event, 0, s.events)
	for _, o := range s.objects {
		if event, ok := o.(*Event); ok {
			events = append(events, event)
		}
	}
	slices.SortFunc(events, func(a, b *Event) int { return b.Last.Compare(a.Last) })
	for _, event := range events[maxEvents:] {
		delete(s.objects, event.id())
	}
	s.events = maxEvents
}

// replace makes the objects for which covers is true match a new list.
func (s *store) replace(covers func(objectID) bool, objects []object, now time.Time) {
	var gone map[objectID]bool
	for id := range s.objects {
		if covers(id) {
			if gone == nil {
				gone = map[objectID]bool{}
			}
			gone[id] = true
		}
	}
	for _, o := range objects {
		delete(gone, o.id())
	}
	// The job's own removals go first, since the order is lost: see evidence.
	for _, own := range []bool{true, false} {
		for id := range gone {
			if (uidOf(s.objects[id]) != "") == own {
				s.set(id, nil, now)
			}
		}
	}
	for _, o := range objects {
		if covers(o.id()) {
			s.set(o.id(), o, now)
		}
	}
}

// uidOf is empty except for the pods and workloads of the job's namespaces.
func uidOf(o object) string {
	switch o := o.(type) {
	case *Pod:
		if o.Detail != nil {
			return o.Detail.UID
		}
	case *Workload:
		return o.UID
	}
	return ""
}
