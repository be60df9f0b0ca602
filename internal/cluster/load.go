package cluster

import (
	"context"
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

const defaultNamespace = "default"

// Load reads the cluster once. What only part of the rights allow is returned
// with Gaps; if nothing can be read, the error gives the cause and the fix.
func Load(ctx context.Context, source Source, scope Scope) (*State, error) {
	if len(source.Snapshots) > 0 {
		return loadSnapshots(ctx, source, scope)
	}
	return loadLive(ctx, source, scope)
}

func (s Source) getenv(name string) string {
	if s.Getenv == nil {
		return ""
	}
	return s.Getenv(name)
}

// namespacesOr returns the job's namespaces, each once.
func (s Scope) namespacesOr(fallback string) []string {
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
