package wire

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

type wireVolume struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		NodeAffinity struct{ Required *corev1.NodeSelector }
	}
}

type wireVolumeClaim struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		VolumeName  string
		AccessModes []corev1.PersistentVolumeAccessMode
	}
}

func (*Decoder) volume(api *wireVolume) state.Object {
	volume := &state.Volume{Name: api.Name}
	if required := api.Spec.NodeAffinity.Required; required != nil {
		volume.Reach = append(volume.Reach, *required)
	}
	// Older volumes give their zones as a label, which binds only the nodes that are in some zone.
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion} {
		if places := api.Labels[key]; places != "" {
			volume.Reach = append(volume.Reach, corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{
				{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: strings.Split(places, "__")}}},
				{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpDoesNotExist}}},
			}})
		}
	}
	return volume
}

func (*Decoder) volumeClaim(api *wireVolumeClaim) state.Object {
	return &state.VolumeClaim{
		Namespace: api.Namespace, Name: api.Name, Volume: api.Spec.VolumeName, OnePod: slices.Contains(api.Spec.AccessModes, corev1.ReadWriteOncePod),
	}
}
