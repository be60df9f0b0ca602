package wire

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// wireGroup is a StatefulSet, or a PodGroup of any scheduler.
type wireGroup struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct{ Replicas, MinMember int }
}

func group(kind state.Kind, apiGroup, objectKind string) Resource {
	return Resource{kind, apiGroup, objectKind, Namespaced | OfJobs | Rare, viaJSON(func(_ *Decoder, api *wireGroup) state.Object {
		return &state.Group{Kind: kind, Namespace: api.Namespace, Name: api.Name, Size: max(api.Spec.Replicas, api.Spec.MinMember)}
	}), nil}
}
