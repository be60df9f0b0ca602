package state

import (
	"slices"
)

// Scope says how much to read.
type Scope struct {
	// Namespaces hold the job's own work. Empty means the context's.
	Namespaces []string
	// InventoryOnly leaves out events, workloads, queues and finished pods.
	InventoryOnly bool
}

// DefaultNamespace is the job's if neither the user nor the kubeconfig names one.
const DefaultNamespace = "default"

// NamespacesOr returns the job's namespaces, each once.
func (s Scope) NamespacesOr(fallback string) []string {
	var names []string
	for _, name := range s.Namespaces {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return []string{fallback}
	}
	return names
}

// WrongNamespaceWarning speaks up when the job's work is probably not in the namespace that was assumed.
func WrongNamespaceWarning(cluster *Cluster) []string {
	waitingElsewhere := false
	for i := range cluster.Pods {
		if cluster.Pods[i].Namespace == DefaultNamespace {
			return nil
		}
		waitingElsewhere = waitingElsewhere || cluster.Pods[i].Waiting()
	}
	for i := range cluster.Queues.Workloads {
		if cluster.Queues.Workloads[i].Namespace == DefaultNamespace {
			return nil
		}
		waitingElsewhere = waitingElsewhere || cluster.Queues.Workloads[i].Waiting()
	}
	if !waitingElsewhere {
		return nil
	}
	return []string{`No namespace was given, and "default" is empty while work is waiting in others. Set namespace to the job's own.`}
}

// DoubtDefaultNamespace adds a warning if a live cluster was read for "default" and the job's work is probably elsewhere.
func (s *Cluster) DoubtDefaultNamespace() {
	if slices.Equal(s.Namespaces, []string{DefaultNamespace}) {
		s.Warnings = append(s.Warnings, WrongNamespaceWarning(s)...)
	}
}
