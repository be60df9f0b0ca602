package state

import (
	"cmp"
	"slices"
)

// Object is anything that goes into a State. Once decoded, it is never changed.
type Object interface {
	ID() ID
	addTo(*Cluster)
}

type ID struct {
	Kind            Kind
	Namespace, Name string
}

func (a ID) Compare(b ID) int {
	if a.Kind != b.Kind {
		return cmp.Compare(a.Kind, b.Kind)
	}
	if a.Namespace != b.Namespace {
		return cmp.Compare(a.Namespace, b.Namespace)
	}
	return cmp.Compare(a.Name, b.Name)
}

// Assemble builds a State whose order does not depend on that of objects, which it sorts.
func Assemble(objects []Object) *Cluster {
	slices.SortStableFunc(objects, func(a, b Object) int { return a.ID().Compare(b.ID()) })
	pods := 0
	for _, o := range objects {
		if _, ok := o.(*Pod); ok {
			pods++
		}
	}
	cluster := &Cluster{Pods: slices.Grow([]Pod(nil), pods)}
	for _, o := range objects {
		o.addTo(cluster)
	}
	slices.SortStableFunc(cluster.Events, func(a, b Event) int { return a.Last.Compare(b.Last) })
	return cluster
}

type Namespace struct {
	Name   string
	Labels Labels
}

// DeviceSlice is one ResourceSlice object, split wherever its devices name their own nodes.
type DeviceSlice struct {
	Name  string
	Parts []ResourceSlice
}

func (n *Node) ID() ID          { return ID{KindNodes, "", n.Name} }
func (p *Pod) ID() ID           { return ID{KindPods, p.Namespace, p.Name} }
func (e *Event) ID() ID         { return ID{KindEvents, e.Namespace, e.Name} }
func (n *Namespace) ID() ID     { return ID{KindNamespaces, "", n.Name} }
func (c *DeviceClass) ID() ID   { return ID{KindDeviceClasses, "", c.Name} }
func (d *DeviceSlice) ID() ID   { return ID{KindResourceSlices, "", d.Name} }
func (c *ResourceClaim) ID() ID { return ID{KindResourceClaims, c.Namespace, c.Name} }
func (w *Workload) ID() ID      { return ID{KindWorkloads, w.Namespace, w.Name} }
func (q *LocalQueue) ID() ID    { return ID{KindLocalQueues, q.Namespace, q.Name} }
func (q *ClusterQueue) ID() ID  { return ID{KindClusterQueues, "", q.Name} }
func (f *Flavor) ID() ID        { return ID{KindResourceFlavors, "", f.Name} }
func (t *Topology) ID() ID      { return ID{KindTopologies, "", t.Name} }

func (n *Node) addTo(s *Cluster)          { s.Nodes = append(s.Nodes, *n) }
func (p *Pod) addTo(s *Cluster)           { s.Pods = append(s.Pods, *p) }
func (e *Event) addTo(s *Cluster)         { s.Events = append(s.Events, *e) }
func (c *DeviceClass) addTo(s *Cluster)   { s.Devices.Classes = append(s.Devices.Classes, *c) }
func (d *DeviceSlice) addTo(s *Cluster)   { s.Devices.Slices = append(s.Devices.Slices, d.Parts...) }
func (c *ResourceClaim) addTo(s *Cluster) { s.Devices.Claims = append(s.Devices.Claims, *c) }
func (w *Workload) addTo(s *Cluster)      { s.Queues.Workloads = append(s.Queues.Workloads, *w) }
func (q *LocalQueue) addTo(s *Cluster)    { s.Queues.LocalQueues = append(s.Queues.LocalQueues, *q) }
func (q *ClusterQueue) addTo(s *Cluster)  { s.Queues.ClusterQueues = append(s.Queues.ClusterQueues, *q) }
func (f *Flavor) addTo(s *Cluster)        { s.Queues.Flavors = append(s.Queues.Flavors, *f) }
func (t *Topology) addTo(s *Cluster)      { s.Queues.Topologies = append(s.Queues.Topologies, *t) }

func (n *Namespace) addTo(s *Cluster) {
	if s.NamespaceLabels == nil {
		s.NamespaceLabels = map[string]Labels{}
	}
	s.NamespaceLabels[n.Name] = n.Labels
}
