package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// waiting reports whether the pod still needs a node.
func (p *Pod) waiting() bool { return p.Node == "" && p.Phase == corev1.PodPending }

// waiting reports whether the workload still needs admission.
func (w *Workload) waiting() bool {
	return !slices.ContainsFunc(w.Conditions, func(c metav1.Condition) bool {
		return (c.Type == "Admitted" || c.Type == "Finished") && c.Status == metav1.ConditionTrue
	})
}

func isWaiting(o object) bool {
	work, ok := o.(interface{ waiting() bool })
	return ok && work.waiting()
}
