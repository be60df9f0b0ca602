package fit

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Ceiling is what one resource offers a pod of which nothing else is known, with every other tenant gone.
type Ceiling struct {
	// PerNode is the most on any one node, with the job's own pods gone too.
	PerNode int64
	// Filled is set if the job's own pods hold all of it, and FilledAt is when the last of them was created.
	Filled   bool
	FilledAt time.Time
}

// CeilingOf is zero for a resource that no node offers.
func (v *View) CeilingOf(resource string) Ceiling {
	name := corev1.ResourceName(resource)
	if c, ok := v.ceilings[name]; ok {
		return c
	}
	c := Ceiling{Filled: v.Advertises(resource)}
	for node, amount := range v.allocatableOf(name) {
		c.PerNode = max(c.PerNode, amount-v.empty.usedOf(name)[node])
		c.Filled = c.Filled && amount <= v.alone.usedOf(name)[node]
	}
	for _, h := range v.holdersOf(name) {
		if h.tenancy == own && h.pod.Requests[name] > 0 && h.pod.Created.After(c.FilledAt) {
			c.FilledAt = h.pod.Created
		}
	}
	v.ceilings[name] = c
	return c
}
