package signature

import (
	"slices"
	"strings"
)

// acceleratorWords are whole words, and acceleratorParts any part, of an accelerator resource's name.
var (
	acceleratorWords = []string{"tpu", "tpus", "npu", "npus", "xpu", "hpu", "ipu", "mlu", "dcu", "gcu", "vpu", "mig", "xe", "i915", "rocm", "cuda", "gres"}
	acceleratorParts = []string{"gpu", "gaudi", "habana", "neuron", "ascend", "accelerator", "cambricon", "tenstorrent", "inferentia", "trainium"}
	// networkParts mark the NVIDIA resources that are not cards.
	networkParts = []string{"rdma", "mlnx", "sriov", "hostdev", "roce", "/ib"}
)

// NamesAccelerator reports whether text, a resource name or a command, names an accelerator of any vendor.
func NamesAccelerator(text string) bool {
	text = strings.ToLower(text)
	if containsAny(text, acceleratorParts...) {
		return true
	}
	// NVIDIA's plugin can rename a card after its model, as in nvidia.com/a100.
	if strings.Contains(text, "nvidia.com/") && !containsAny(text, networkParts...) {
		return true
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }) {
		if slices.Contains(acceleratorWords, word) {
			return true
		}
	}
	return false
}

var (
	acceleratorMachine = Lazy(`(?i)\b(?:(?:p[2-6]|g[3-7]|gr6|inf[12]|trn[12]|dl[12])[a-z0-9-]*\.(?:\d*x?large|metal)|a[234]x?-(?:high|mega|ultra|edge)gpu|g[24]-standard|ct\d[a-z]*-(?:standard|hightpu)|` +
		`standard_?n[cdvg]|nvidia[-_](?:tesla|[a-z]{1,2}\d)|(?:bm|vm)\.gpu|accelerators?\b|tpus?\b|gpus\b|[ahb][12]00\b)`)
	anyMachine = Lazy(`(?i)\b(?:[a-z]{1,3}\d[a-z0-9-]*\.(?:\d*x?large|metal|medium|small|micro|nano)|(?:[cemt]\d[a-z]?|n[24][a-z]?)-(?:standard|highmem|highcpu|medium|small|micro)|standard_[a-z]+\d)`)
)

// NamesAcceleratorMachine reports whether text names a cloud machine type, or an attachment, with accelerators.
func NamesAcceleratorMachine(text string) bool { return acceleratorMachine().MatchString(text) }

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
