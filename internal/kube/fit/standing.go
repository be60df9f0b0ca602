package fit

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// standing is how one node stands to a need.
type standing struct {
	when pool.NodeFit
	block
	nuisance bool
}

func (s standing) annotate(row *pool.Row) {
	if row.Used == nil && s.when != pool.FitsNever {
		return
	}
	row.Fit, row.WhyNot, row.Nuisance = s.when, s.words(row), s.nuisance
}

func (s standing) words(row *pool.Row) string {
	switch s.obstacle {
	case none:
	case noAccelerator:
		return "offers no " + resourceWords(s.name)
	case unselected:
		return "not selected by the pod"
	case tooSmall:
		return "too small: " + resourceWords(s.name)
	case cordoned:
		return "cordoned"
	case tainted:
		if trouble := troubleOf(s.name); trouble != "" {
			return trouble
		}
		return "taint " + s.name + " not tolerated"
	case noCompanion:
		return "lacks the pod that it must join"
	case repelled:
		return "ruled out by anti-affinity"
	case portTaken:
		return "host port taken"
	case outOfReach:
		return "cannot reach the pod's volume"
	case volumeTaken:
		return "the pod's volume is in use"
	case skewed:
		return "ruled out by a spread constraint"
	case ownPods:
		return "taken by the job's own pods"
	case inUse:
		switch {
		case s.name == string(corev1.ResourcePods):
			return "at its pod limit"
		case s.name != row.Resource && !pool.IsAccelerator(s.name):
			return "not enough free " + resourceWords(s.name)
		case row.KnownFree() == 0:
			return "full"
		}
		return fmt.Sprintf("only %d free", row.KnownFree())
	case noDomain:
		return "is in no " + pool.DomainWord(s.name)
	case domainShort:
		if s.name == corev1.LabelHostname {
			return "no room for all the pods"
		}
		return "its " + pool.DomainWord(s.name) + " has no room for all the pods"
	}
	return ""
}

func resourceWords(resource string) string {
	switch resource {
	case pool.NvidiaGPU:
		return "GPUs"
	case "":
		return "devices"
	case string(corev1.ResourceCPU):
		return "CPU"
	case string(corev1.ResourcePods):
		return "room for pods"
	}
	return resource
}
