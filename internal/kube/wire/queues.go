package wire

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// The wire types below are the union of kueue.x-k8s.io v1beta2, v1beta1 and v1alpha1.

const (
	requiredTopologyAnnotation  = "kueue.x-k8s.io/podset-required-topology"
	sliceTopologyAnnotation     = "kueue.x-k8s.io/podset-slice-required-topology"
	sliceSizeAnnotation         = "kueue.x-k8s.io/podset-slice-size"
	preferredTopologyAnnotation = "kueue.x-k8s.io/podset-preferred-topology"
)

type wirePodSet struct {
	Name            string
	Count           *int
	MinCount        int
	Template        corev1.PodTemplateSpec
	TopologyRequest struct {
		Required, Preferred                    string
		PodSetSliceRequiredTopology            string
		PodSetSliceSize                        int64
		PodsetSliceRequiredTopologyConstraints []state.Slice
	}
}

type wireWorkload struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		QueueName string
		Active    *bool
		PodSets   []wirePodSet
	}
	Status struct {
		Conditions      []metav1.Condition
		AdmissionChecks []state.AdmissionCheck
	}
}

type wireLocalQueue struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct{ ClusterQueue string }
}

type wireClusterQueue struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		// Cohort became CohortName in v1beta2.
		Cohort, CohortName string
		ResourceGroups     []struct {
			Flavors []struct {
				Name      string
				Resources []struct {
					Name         corev1.ResourceName
					NominalQuota resource.Quantity
				}
			}
		}
	}
}

type wireFlavor struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		TopologyName string
		NodeLabels   map[string]string
		NodeTaints   []corev1.Taint
		Tolerations  []corev1.Toleration
	}
}

type wireTopology struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Levels []struct{ NodeLabel string }
	}
}

func (d *Decoder) workload(api *wireWorkload) state.Object {
	workload := &state.Workload{
		Namespace:  d.share(api.Namespace),
		Name:       api.Name,
		UID:        string(api.UID),
		Labels:     d.labelsOf(api.Labels),
		Created:    api.CreationTimestamp.UTC(),
		Owners:     refsOf(api.OwnerReferences),
		Queue:      api.Spec.QueueName,
		Inactive:   api.Spec.Active != nil && !*api.Spec.Active,
		Conditions: api.Status.Conditions,
		Checks:     api.Status.AdmissionChecks,
	}
	for _, condition := range workload.Conditions {
		d.sawTime(condition.LastTransitionTime.Time)
	}
	for i := range api.Spec.PodSets {
		workload.PodSets = append(workload.PodSets, d.podSet(workload.Namespace, &api.Spec.PodSets[i]))
	}
	return workload
}

func (d *Decoder) podSet(namespace string, api *wirePodSet) state.PodSet {
	template := &corev1.Pod{ObjectMeta: api.Template.ObjectMeta, Spec: api.Template.Spec}
	template.Namespace = namespace
	set := state.PodSet{
		Name:           cmp.Or(api.Name, "main"),
		Count:          1,
		MinCount:       api.MinCount,
		Template:       d.podOf(template),
		RequiredLevel:  cmp.Or(api.TopologyRequest.Required, template.Annotations[requiredTopologyAnnotation]),
		PreferredLevel: cmp.Or(api.TopologyRequest.Preferred, template.Annotations[preferredTopologyAnnotation]),
	}
	slice := state.Slice{
		Topology: cmp.Or(api.TopologyRequest.PodSetSliceRequiredTopology, template.Annotations[sliceTopologyAnnotation]),
		Size:     cmp.Or(api.TopologyRequest.PodSetSliceSize, amountIn(template.Annotations[sliceSizeAnnotation])),
	}
	for _, s := range append(api.TopologyRequest.PodsetSliceRequiredTopologyConstraints, slice) {
		if s.Topology != "" && s.Size > 0 {
			set.Slices = append(set.Slices, s)
		}
	}
	set.Template.Detail = detailOf(template)
	if api.Count != nil {
		set.Count = max(*api.Count, 0)
	}
	return set
}

func (*Decoder) localQueue(api *wireLocalQueue) state.Object {
	return &state.LocalQueue{Namespace: api.Namespace, Name: api.Name, ClusterQueue: api.Spec.ClusterQueue}
}

func (*Decoder) clusterQueue(api *wireClusterQueue) state.Object {
	queue := &state.ClusterQueue{Name: api.Name, Cohort: cmp.Or(api.Spec.CohortName, api.Spec.Cohort)}
	for _, group := range api.Spec.ResourceGroups {
		for _, flavor := range group.Flavors {
			nominal := state.Resources{}
			for _, quota := range flavor.Resources {
				nominal[quota.Name] = state.AmountOf(quota.Name, quota.NominalQuota)
			}
			queue.Flavors = append(queue.Flavors, state.FlavorQuota{Name: flavor.Name, Nominal: nominal})
		}
	}
	return queue
}

func (*Decoder) flavor(api *wireFlavor) state.Object {
	spec := &api.Spec
	return &state.Flavor{Name: api.Name, Topology: spec.TopologyName, NodeLabels: spec.NodeLabels, NodeTaints: spec.NodeTaints, Tolerations: spec.Tolerations}
}

func (*Decoder) topology(api *wireTopology) state.Object {
	topology := &state.Topology{Name: api.Name}
	for _, level := range api.Spec.Levels {
		topology.Levels = append(topology.Levels, level.NodeLabel)
	}
	return topology
}
