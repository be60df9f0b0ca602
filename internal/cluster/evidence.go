package cluster

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// maxGone limits the deleted pods and workloads that are remembered. The latest stay.
	maxGone = 1000
	// maxScenes limits the clean-ups that are remembered.
	maxScenes = 4
	// cleanUpGap is the longest pause between two deletions of one clean-up.
	cleanUpGap = 10 * time.Second
	// placedInPassing is how soon work must be deleted, after its own clean-up
	// made room for it, to count as never placed.
	placedInPassing = 3 * time.Second
)

// evidence remembers what a test's clean-up destroys.
//
// A test that gives up deletes its pods one by one, and meanwhile other tenants
// come and go. So the first deletion opens a scene: a view of the cluster as it
// stood just before. The scene is kept if that clean-up takes work that was waiting.
type evidence struct {
	namespaces []string
	owns       func(*Pod) bool
	// gone is the latest of the deletions so far.
	gone      []object
	deletions int
	open      *scene
	scenes    []*scene
}

// scene holds only the objects that have changed since it was opened, so it never outgrows the cluster.
type scene struct {
	// before has nil for an object that did not exist.
	before map[objectID]object
	// abandoned is the waiting work that the clean-up deleted, by UID.
	abandoned map[string]object

	deletionsBefore int
	lastDeletion    time.Time
	// freed has the nodes that the clean-up made room on, and "" if it freed quota.
	freed map[string]bool
	// owners has the UIDs of the deleted pods' owners, which may replace them.
	owners map[string]bool
	// placed has the time at which waiting work took the freed room.
	placed    map[objectID]time.Time
	lostNodes bool
}

// change has nil for an object that is not there yet, or any more.
type change struct {
	id       objectID
	old, new object
	at       time.Time
}

func (e *evidence) observe(c change) {
	switch {
	case c.old == nil && e.isWork(c.new):
		if e.open != nil && !e.open.replaces(c.new) {
			e.open = nil // a test that makes new work has moved on
		}
	case e.isCleanUp(c):
		e.cleanUp(c)
	case e.open != nil && c.new != nil && isWaiting(c.old) && !isWaiting(c.new) && e.open.freed[nodeOf(c.new)]:
		e.open.placed[c.id] = c.at
	}
	for _, s := range e.scenes {
		s.record(c)
	}
	if e.open != nil && len(e.open.abandoned) == 0 { // otherwise it is among the scenes
		e.open.record(c)
	}
	if c.new == nil && e.isWork(c.old) {
		e.deletions++
		e.gone = append(slices.Delete(e.gone, 0, max(0, len(e.gone)+1-maxGone)), c.old)
	}
}

func (e *evidence) isWork(o object) bool {
	switch o := o.(type) {
	case *Pod:
		return o.Detail != nil && e.owns(o)
	case *Workload:
		return true
	}
	return false
}

// isCleanUp reports whether the job's work, or something that it needs, is going away.
func (e *evidence) isCleanUp(c change) bool {
	switch c.id.kind {
	case KindPods:
		return e.isWork(c.old) && (c.new == nil || isTerminating(c.new) && !isTerminating(c.old))
	case KindResourceClaims:
		return c.new == nil && slices.Contains(e.namespaces, c.id.namespace)
	case KindNamespaces:
		return false
	}
	return c.new == nil
}

func (e *evidence) cleanUp(c change) {
	if isTerminating(c.old) {
		if e.open != nil {
			e.open.lastDeletion = c.at // the end of a deletion that began earlier
		}
		return
	}
	if s := e.open; s == nil || c.at.Sub(s.lastDeletion) > cleanUpGap || len(s.abandoned) == 0 && isWaiting(c.old) && !isWaiting(s.viewOf(c)) {
		e.open = &scene{
			deletionsBefore: e.deletions, before: map[objectID]object{}, abandoned: map[string]object{},
			freed: map[string]bool{}, owners: map[string]bool{}, placed: map[objectID]time.Time{},
		}
	}
	s := e.open
	s.lastDeletion, s.lostNodes = c.at, s.lostNodes || c.id.kind == KindNodes
	if !e.isWork(c.old) {
		return
	}
	if isWaiting(c.old) || c.at.Sub(s.placed[c.id]) < placedInPassing && !hasStarted(c.old) {
		e.abandon(s, c.old)
	}
	if !isWaiting(c.old) {
		s.freed[nodeOf(c.old)] = true
	}
	if pod, ok := c.old.(*Pod); ok {
		for _, owner := range pod.Detail.Owners {
			s.owners[owner.UID] = true
		}
	}
}

func (e *evidence) abandon(s *scene, work object) {
	if len(s.abandoned) == 0 {
		if len(e.scenes) == maxScenes {
			// The oldest goes, unless there is one whose work was deleted before it was refused.
			spare := max(0, slices.IndexFunc(e.scenes, func(s *scene) bool {
				return !slices.ContainsFunc(slices.Collect(maps.Values(s.abandoned)), wasRefused)
			}))
			e.scenes = slices.Delete(e.scenes, spare, spare+1)
		}
		e.scenes = append(e.scenes, s)
	}
	if len(s.abandoned) < maxGone {
		s.abandoned[uidOf(work)] = work
	}
}

// wasRefused reports whether a scheduler or Kueue has spoken of the work.
func wasRefused(work object) bool {
	switch work := work.(type) {
	case *Pod:
		return len(work.Detail.Status.Conditions) > 0
	case *Workload:
		return len(work.Conditions) > 0
	}
	return false
}

func (s *scene) record(c change) {
	before, recorded := s.before[c.id]
	switch {
	case !recorded:
		s.before[c.id] = c.old
	case before == nil && c.new == nil:
		delete(s.before, c.id) // it came and went
	}
}

// viewOf returns the changing object as the scene has it.
func (s *scene) viewOf(c change) object {
	if before, recorded := s.before[c.id]; recorded {
		return before
	}
	return c.old
}

func (s *scene) replaces(work object) bool {
	pod, ok := work.(*Pod)
	return ok && slices.ContainsFunc(pod.Detail.Owners, func(owner Ref) bool { return s.owners[owner.UID] })
}

func isTerminating(o object) bool {
	pod, ok := o.(*Pod)
	return ok && pod.Terminating
}

func hasStarted(o object) bool {
	pod, ok := o.(*Pod)
	return ok && pod.Phase != corev1.PodPending
}

func nodeOf(o object) string {
	if pod, ok := o.(*Pod); ok {
		return pod.Node
	}
	return ""
}
