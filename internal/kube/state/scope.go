package state

import (
	"io"
	"slices"
)

// Source says which cluster to read.
type Source struct {
	// Kubeconfig is a path, or the content, plain or in base64. If it is empty,
	// KUBECONFIG is tried, then ~/.kube/config, then the pod's service account.
	Kubeconfig string
	Context    string
	// Snapshots are files to read in place of a live cluster; "-" is Stdin.
	Snapshots []string
	Stdin     io.Reader
	// Getenv is the environment. Nil is an empty one.
	Getenv func(string) string
	// InContainer makes errors explain what a container action cannot see.
	InContainer bool
	// Mask, if set, is given each secret inside a kubeconfig that came as content.
	Mask func(secret string)
}

// Scope says how much to read.
type Scope struct {
	// Namespaces hold the job's own work. Empty means the context's.
	Namespaces []string
	// InventoryOnly leaves out events, workloads, queues and finished pods.
	InventoryOnly bool
}

const DefaultNamespace = "default"

func (s Source) Env(name string) string {
	if s.Getenv == nil {
		return ""
	}
	return s.Getenv(name)
}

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
