package capacity

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// standing is how one node stands to a need.
type standing struct {
	fit NodeFit
	block
	nuisance bool
}

func (s standing) annotate(row *Row) {
	if row.Used == nil && s.fit != FitsNever {
		return
	}
	row.Fit, row.WhyNot, row.Nuisance = s.fit, s.words(row), s.nuisance
}

func (s standing) words(row *Row) string {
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
	case ownPods:
		return "taken by the job's own pods"
	case inUse:
		switch {
		case s.name == string(corev1.ResourcePods):
			return "at its pod limit"
		case s.name != row.Resource:
			return "not enough free " + resourceWords(s.name)
		case row.knownFree() == 0:
			return "full"
		}
		return fmt.Sprintf("only %d free", row.knownFree())
	case noDomain:
		return "is in no " + domainWord(s.name)
	case domainShort:
		if s.name == corev1.LabelHostname {
			return "no room for all the pods"
		}
		return "its " + domainWord(s.name) + " has no room for all the pods"
	}
	return ""
}

func resourceWords(resource string) string {
	switch resource {
	case nvidiaGPU:
		return "GPUs"
	case string(corev1.ResourceCPU):
		return "CPU"
	case string(corev1.ResourcePods):
		return "room for pods"
	}
	return resource
}

// Count writes an amount with its noun, such as "1 GPU" or "2 pods".
func Count[N int | int64](amount N, noun string) string {
	if amount == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", amount, noun)
}

// String describes the size, such as "2 pods of 4 GPUs each in one rack".
func (s Size) String() string {
	words := Count(s.PerPod, Unit(s.Resource))
	if s.Pods <= 1 {
		return words
	}
	words = fmt.Sprintf("%d pods of %s each", s.Pods, words)
	switch s.SameDomain {
	case "":
		return words
	case corev1.LabelHostname:
		return words + " on one node"
	}
	return words + " in one " + domainWord(s.SameDomain)
}
