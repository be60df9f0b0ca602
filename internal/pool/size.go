package pool

import (
	"fmt"
)

// Size is how much a job needs, with nothing of its pods' specs.
type Size struct {
	Resource string `json:"resource"`
	// PerPod accelerators for each of Pods pods.
	PerPod int64 `json:"perPod"`
	Pods   int   `json:"pods"`
	// SameDomain is the label key of the domain that must hold them all, or empty.
	SameDomain string `json:"sameDomain,omitempty"`
	// Total is set if the job has pods of other sizes too, and counts theirs in.
	Total int64 `json:"total,omitempty"`
}

// String describes the size, such as "2 pods of 4 GPUs each in one rack".
func (s Size) String() string {
	if total := s.Total; total > 0 {
		s.Total = 0
		return fmt.Sprintf("%s in all, including %s", Count(total, Unit(s.Resource)), s.String())
	}
	words := Count(s.PerPod, Unit(s.Resource))
	if s.Pods <= 1 {
		return words
	}
	words = fmt.Sprintf("%d pods of %s each", s.Pods, words)
	switch s.SameDomain {
	case "":
		return words
	case HostDomain:
		return words + " on one node"
	}
	return words + " in one " + DomainWord(s.SameDomain)
}

const (
	// NvidiaGPU is the resource that is meant where none is named.
	NvidiaGPU = "nvidia.com/gpu"
	// GPU is the resource of a pool that has no names of its own for them. A colon and a model may follow.
	GPU = "gpu"
	// HostDomain is the label key whose domains are single nodes.
	HostDomain = "kubernetes.io/hostname"
)

// Room is whether a pool could take a failed job's work now.
type Room int

// What can be known of a pool's room, in rising order of how much it holds a rerun back.
const (
	NotAsked Room = iota
	Fits
	DoesNotFit
	CannotTell
)
