package cluster

import (
	"cmp"
	"slices"
)

// object is anything that goes into a State. Once decoded, it is never changed.
type object interface {
	id() objectID
	addTo(*State)
}

type objectID struct {
	kind            Kind
	namespace, name string
}

func (a objectID) compare(b objectID) int {
	if a.kind != b.kind {
		return cmp.Compare(a.kind, b.kind)
	}
	if a.namespace != b.namespace {
		return cmp.Compare(a.namespace, b.namespace)
	}
	return cmp.Compare(a.name, b.name)
}

// assemble builds a State whose order does not depend on that of objects, which it sorts.
func assemble(objects []object) *State {
	slices.SortStableFunc(objects, func(a, b object) int { return a.id().compare(b.id()) })
	pods := 0
	for _, o := range objects {
		if _, ok := o.(*Pod); ok {
			pods++
		}
	}
	state := &State{Pods: slices.Grow([]Pod(nil), pods)}
	for _, o := range objects {
		o.addTo(state)
	}
	slices.SortStableFunc(state.Events, func(a, b Event) int { return a.Last.Compare(b.Last) })
	return state
}

type namespace struct {
	name   string
	labels Labels
}

// deviceSlice is one ResourceSlice object, split wherever its devices name their own nodes.
type deviceSlice struct {
	name  string
	parts []ResourceSlice
}

func (n *Node) id() objectID          { return objectID{KindNodes, "", n.Name} }
func (p *Pod) id() objectID           { return objectID{KindPods, p.Namespace, p.Name} }
func (e *Event) id() objectID         { return objectID{KindEvents, e.Namespace, e.Name} }
func (n *namespace) id() objectID     { return objectID{KindNamespaces, "", n.name} }
func (c *DeviceClass) id() objectID   { return objectID{KindDeviceClasses, "", c.Name} }
func (d *deviceSlice) id() objectID   { return objectID{KindResourceSlices, "", d.name} }
func (c *ResourceClaim) id() objectID { return objectID{KindResourceClaims, c.Namespace, c.Name} }
func (w *Workload) id() objectID      { return objectID{KindWorkloads, w.Namespace, w.Name} }
func (q *LocalQueue) id() objectID    { return objectID{KindLocalQueues, q.Namespace, q.Name} }
func (q *ClusterQueue) id() objectID  { return objectID{KindClusterQueues, "", q.Name} }
func (f *Flavor) id() objectID        { return objectID{KindResourceFlavors, "", f.Name} }
func (t *Topology) id() objectID      { return objectID{KindTopologies, "", t.Name} }

func (n *Node) addTo(s *State)          { s.Nodes = append(s.Nodes, *n) }
func (p *Pod) addTo(s *State)           { s.Pods = append(s.Pods, *p) }
func (e *Event) addTo(s *State)         { s.Events = append(s.Events, *e) }
func (c *DeviceClass) addTo(s *State)   { s.Devices.Classes = append(s.Devices.Classes, *c) }
func (d *deviceSlice) addTo(s *State)   { s.Devices.Slices = append(s.Devices.Slices, d.parts...) }
func (c *ResourceClaim) addTo(s *State) { s.Devices.Claims = append(s.Devices.Claims, *c) }
func (w *Workload) addTo(s *State)      { s.Queues.Workloads = append(s.Queues.Workloads, *w) }
func (q *LocalQueue) addTo(s *State)    { s.Queues.LocalQueues = append(s.Queues.LocalQueues, *q) }
func (q *ClusterQueue) addTo(s *State)  { s.Queues.ClusterQueues = append(s.Queues.ClusterQueues, *q) }
func (f *Flavor) addTo(s *State)        { s.Queues.Flavors = append(s.Queues.Flavors, *f) }
func (t *Topology) addTo(s *State)      { s.Queues.Topologies = append(s.Queues.Topologies, *t) }

func (n *namespace) addTo(s *State) {
	if s.NamespaceLabels == nil {
		s.NamespaceLabels = map[string]Labels{}
	}
	s.NamespaceLabels[n.name] = n.labels
}
