package cluster

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The wire types below are the union of kueue.x-k8s.io v1beta2, v1beta1 and v1alpha1.

const (
	requiredTopologyAnnotation  = "kueue.x-k8s.io/podset-required-topology"
	preferredTopologyAnnotation = "kueue.x-k8s.io/podset-preferred-topology"
)

type wirePodSet struct {
	Name            string
	Count           *int
	MinCount        int
	Template        corev1.PodTemplateSpec
	TopologyRequest struct{ Required, Preferred string }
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
		AdmissionChecks []AdmissionCheck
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

func (d *decoder) workload(wire *wireWorkload) object {
	workload := &Workload{
		Namespace:  d.share(wire.Namespace),
		Name:       wire.Name,
		UID:        string(wire.UID),
		Labels:     d.labelsOf(wire.Labels),
		Created:    wire.CreationTimestamp.UTC(),
		Owners:     refsOf(wire.OwnerReferences),
		Queue:      wire.Spec.QueueName,
		Inactive:   wire.Spec.Active != nil && !*wire.Spec.Active,
		Conditions: wire.Status.Conditions,
		Checks:     wire.Status.AdmissionChecks,
	}
	for _, condition := range workload.Conditions {
		d.sawTime(condition.LastTransitionTime.Time)
	}
	for i := range wire.Spec.PodSets {
		workload.PodSets = append(workload.PodSets, d.podSet(workload.Namespace, &wire.Spec.PodSets[i]))
	}
	return workload
}

func (d *decoder) podSet(namespace string, wire *wirePodSet) PodSet {
	template := &corev1.Pod{ObjectMeta: wire.Template.ObjectMeta, Spec: wire.Template.Spec}
	template.Namespace = namespace
	set := PodSet{
		Name:           cmp.Or(wire.Name, "main"),
		Count:          1,
		MinCount:       wire.MinCount,
		Template:       d.podOf(template),
		RequiredLevel:  cmp.Or(wire.TopologyRequest.Required, template.Annotations[requiredTopologyAnnotation]),
		PreferredLevel: cmp.Or(wire.TopologyRequest.Preferred, template.Annotations[preferredTopologyAnnotation]),
	}
	set.Template.Detail = detailOf(template)
	if wire.Count != nil {
		set.Count = max(*wire.Count, 0)
	}
	return set
}

func (*decoder) localQueue(wire *wireLocalQueue) object {
	return &LocalQueue{Namespace: wire.Namespace, Name: wire.Name, ClusterQueue: wire.Spec.ClusterQueue}
}

func (*decoder) clusterQueue(wire *wireClusterQueue) object {
	queue := &ClusterQueue{Name: wire.Name, Cohort: cmp.Or(wire.Spec.CohortName, wire.Spec.Cohort)}
	for _, group := range wire.Spec.ResourceGroups {
		for _, flavor := range group.Flavors {
			nominal := Resources{}
			for _, quota := range flavor.Resources {
				nominal[quota.Name] = amountOf(quota.Name, quota.NominalQuota)
			}
			queue.Flavors = append(queue.Flavors, FlavorQuota{Name: flavor.Name, Nominal: nominal})
		}
	}
	return queue
}

func (*decoder) flavor(wire *wireFlavor) object {
	spec := &wire.Spec
	return &Flavor{Name: wire.Name, Topology: spec.TopologyName, NodeLabels: spec.NodeLabels, NodeTaints: spec.NodeTaints, Tolerations: spec.Tolerations}
}

func (*decoder) topology(wire *wireTopology) object {
	topology := &Topology{Name: wire.Name}
	for _, level := range wire.Spec.Levels {
		topology.Levels = append(topology.Levels, level.NodeLabel)
	}
	return topology
}
