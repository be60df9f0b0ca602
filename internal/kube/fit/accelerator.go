package fit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// Options says what to count and show.
type Options struct {
	// Resources limits the table to these resources or DRA drivers, and makes each count as an accelerator.
	Resources []string
	// TopologyKeys are node label keys, the widest first.
	TopologyKeys []string
	ShowTenants  bool
}

// DRA is mostly used for accelerators, so a driver counts unless its name says otherwise.
var otherDriver = regexp.MustCompile(`(?:^|[.-])(?:dranet|network|nic|rdma|sriov\w*|compute-domain|cpu|memory)[.-]|^(?:dra\.)?net(?:\.|$)`)

// IsDriver tells a DRA driver's name from an extended resource's, which always has a slash.
func IsDriver(resource string) bool { return !strings.Contains(resource, "/") }

func modelOf(node *state.Node, resource string) string {
	vendor, _, _ := strings.Cut(resource, "/")
	keys := []string{strings.TrimSuffix(resource, ".shared") + ".product"}
	switch vendor {
	case "nvidia.com":
		keys = append(keys, "nvidia.com/gpu.product", "cloud.google.com/gke-accelerator",
			"karpenter.k8s.aws/instance-gpu-name", "k8s.amazonaws.com/accelerator")
	case "amd.com":
		keys = append(keys, "amd.com/gpu.product-name", "beta.amd.com/gpu.product-name")
	case "gpu.intel.com":
		keys = append(keys, "gpu.intel.com/product", "gpu.intel.com/family")
	case "habana.ai":
		keys = append(keys, "habana.ai/product.name")
	case "google.com":
		keys = append(keys, "cloud.google.com/gke-tpu-accelerator")
	case "aws.amazon.com":
		keys = append(keys, "karpenter.k8s.aws/instance-accelerator-name", "node.kubernetes.io/instance-type")
	}
	for _, key := range keys {
		if model := node.Labels.Get(key); model != "" {
			return model
		}
	}
	return ""
}

func sharingOf(node *state.Node, resource string) pool.Sharing {
	if node.Cards != nil && string(node.Cards.Resource) == resource {
		return pool.Shares
	}
	if !strings.HasPrefix(resource, "nvidia.com/") {
		return ""
	}
	model := modelOf(node, resource)
	if strings.HasPrefix(resource, "nvidia.com/mig-") || strings.Contains(model, "-MIG-") ||
		node.Labels.Has("cloud.google.com/gke-gpu-partition-size") {
		return pool.MIG
	}
	renamed := strings.HasSuffix(resource, ".shared")
	if _, hasRenamed := node.Allocatable["nvidia.com/gpu.shared"]; hasRenamed && !renamed {
		return ""
	}
	strategies := []string{node.Labels.Get("nvidia.com/gpu.sharing-strategy"), node.Labels.Get("cloud.google.com/gke-gpu-sharing-strategy")}
	replicated := !slices.Contains([]string{"", "0", "1"}, node.Labels.Get("nvidia.com/gpu.replicas"))
	switch {
	case slices.Contains(strategies, "mps"):
		return pool.MPS
	case renamed, replicated, strings.HasSuffix(model, "-SHARED"),
		slices.Contains(strategies, "time-slicing"), slices.Contains(strategies, "time-sharing"):
		return pool.TimeSlicing
	}
	return ""
}
