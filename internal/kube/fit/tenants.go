package fit

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Tenants sums up, with no names, what other tenants do with one accelerator.
type Tenants struct {
	// Waiting counts their pods that ask for it and have no node.
	Waiting int
	// Oldest and Newest are when the pods that hold it were created. They are zero if that is not known.
	Oldest, Newest time.Time
}

// TenantsOf leaves out the job's own pods.
func (v *View) TenantsOf(resource string) Tenants {
	var t Tenants
	for i := range v.cluster.Pods {
		pod := &v.cluster.Pods[i]
		if pod.Waiting() && !pod.Deleted && !pod.Terminating && pod.Requests[corev1.ResourceName(resource)] > 0 && !v.own.Owns(pod) {
			t.Waiting++
		}
	}
	for _, h := range v.HoldingsOf(resource) {
		if created := h.Pod.Created; !created.IsZero() && v.own.tenancyOf(h.Pod) < own {
			if t.Oldest.IsZero() || created.Before(t.Oldest) {
				t.Oldest = created
			}
			if created.After(t.Newest) {
				t.Newest = created
			}
		}
	}
	return t
}
