package wire

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// maxAnnotationBytes keeps out annotations that hold whole documents.
const maxAnnotationBytes = 1024

func (d *Decoder) pod(api *corev1.Pod) state.Object {
	for _, condition := range api.Status.Conditions {
		d.sawTime(condition.LastTransitionTime.Time)
	}
	pod := d.podOf(api)
	if d.detailed(pod.Namespace, pod.Phase == corev1.PodRunning) {
		pod.Detail = detailOf(api)
	}
	return &pod
}

func (d *Decoder) podOf(api *corev1.Pod) state.Pod {
	pod := state.Pod{
		Namespace:    d.share(api.Namespace),
		Name:         api.Name,
		Node:         d.share(api.Spec.NodeName),
		Labels:       d.labelsOf(api.Labels),
		Created:      api.CreationTimestamp.UTC(),
		Phase:        cmp.Or(api.Status.Phase, corev1.PodPending),
		Requests:     requestsOf(api),
		HostPorts:    hostPortsOf(&api.Spec),
		Promised:     api.Status.NominatedNodeName,
		Shares:       sharesOf(api.Annotations),
		Terminating:  api.DeletionTimestamp != nil,
		AntiAffinity: requiredAntiAffinity(api.Spec.Affinity),
	}
	if api.Spec.Priority != nil {
		pod.Priority = *api.Spec.Priority
	}
	_, pod.Permanent = api.Annotations[corev1.MirrorPodAnnotationKey]
	for _, owner := range api.OwnerReferences {
		pod.Permanent = pod.Permanent || ownsPermanentPods(owner.Kind)
	}
	return pod
}

// ownsPermanentPods: a static pod's mirror is owned by its Node.
func ownsPermanentPods(kind string) bool { return kind == "DaemonSet" || kind == "Node" }

func requiredAntiAffinity(affinity *corev1.Affinity) []corev1.PodAffinityTerm {
	if affinity == nil || affinity.PodAntiAffinity == nil {
		return nil
	}
	return affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

// hostPortsOf fills in the API server's defaults, which a template lacks.
func hostPortsOf(spec *corev1.PodSpec) []state.HostPort {
	var ports []state.HostPort
	collect := func(container *corev1.Container) {
		for _, port := range container.Ports {
			open := state.HostPort{Address: port.HostIP, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP), Number: port.HostPort}
			if open.Address == "0.0.0.0" {
				open.Address = ""
			}
			if spec.HostNetwork {
				open.Number = cmp.Or(open.Number, port.ContainerPort)
			}
			if open.Number > 0 {
				ports = append(ports, open)
			}
		}
	}
	for i := range spec.InitContainers {
		if policy := spec.InitContainers[i].RestartPolicy; policy != nil && *policy == corev1.ContainerRestartPolicyAlways {
			collect(&spec.InitContainers[i])
		}
	}
	for i := range spec.Containers {
		collect(&spec.Containers[i])
	}
	return ports
}

// requestsOf counts as kube-scheduler does with its default feature gates. It
// first gives wire the requests that the API server would, since templates and
// manifests have not been through that.
func requestsOf(api *corev1.Pod) state.Resources {
	for _, containers := range [][]corev1.Container{api.Spec.InitContainers, api.Spec.Containers} {
		for i := range containers {
			requestLimits(&containers[i].Resources, nil)
		}
	}
	if api.Spec.Resources != nil {
		requestLimits(api.Spec.Resources, podresource.AggregateContainerRequests(api, podresource.PodResourcesOptions{}))
	}
	return state.ResourcesOf(podresource.PodRequests(api, podresource.PodResourcesOptions{UseStatusResources: true}))
}

// requestLimits turns each limit into a request, unless there is one here or in covered.
func requestLimits(resources *corev1.ResourceRequirements, covered corev1.ResourceList) {
	for name, limit := range resources.Limits {
		_, requested := resources.Requests[name]
		if _, isCovered := covered[name]; requested || isCovered {
			continue
		}
		if resources.Requests == nil {
			resources.Requests = corev1.ResourceList{}
		}
		resources.Requests[name] = limit
	}
}

// detailOf copies what judging needs. Commands and environments, which may hold secrets, stay behind.
func detailOf(api *corev1.Pod) *state.PodDetail {
	spec, status := &api.Spec, &api.Status
	detail := &state.PodDetail{
		UID:    string(api.UID),
		Owners: refsOf(api.OwnerReferences),
		Spec: corev1.PodSpec{
			NodeName:                  spec.NodeName,
			NodeSelector:              spec.NodeSelector,
			Affinity:                  spec.Affinity,
			Tolerations:               spec.Tolerations,
			TopologySpreadConstraints: spec.TopologySpreadConstraints,
			SchedulerName:             spec.SchedulerName,
			SchedulingGates:           spec.SchedulingGates,
			Priority:                  spec.Priority,
			PriorityClassName:         spec.PriorityClassName,
			PreemptionPolicy:          spec.PreemptionPolicy,
			RuntimeClassName:          spec.RuntimeClassName,
			RestartPolicy:             spec.RestartPolicy,
			Overhead:                  spec.Overhead,
			Resources:                 spec.Resources,
			ResourceClaims:            spec.ResourceClaims,
			Volumes:                   placementVolumes(spec.Volumes),
			InitContainers:            trimContainers(spec.InitContainers),
			Containers:                trimContainers(spec.Containers),
		},
		Status: corev1.PodStatus{
			Phase:                       status.Phase,
			Reason:                      status.Reason,
			Message:                     status.Message,
			Conditions:                  status.Conditions,
			StartTime:                   status.StartTime,
			ResourceClaimStatuses:       status.ResourceClaimStatuses,
			ExtendedResourceClaimStatus: status.ExtendedResourceClaimStatus,
			InitContainerStatuses:       trimStatuses(status.InitContainerStatuses),
			ContainerStatuses:           trimStatuses(status.ContainerStatuses),
		},
	}
	for key, value := range api.Annotations {
		if len(value) > maxAnnotationBytes || key == corev1.LastAppliedConfigAnnotation {
			continue
		}
		if detail.Annotations == nil {
			detail.Annotations = map[string]string{}
		}
		detail.Annotations[key] = value
	}
	return detail
}

// placementVolumes drops the volumes that every node can provide.
func placementVolumes(volumes []corev1.Volume) []corev1.Volume {
	var kept []corev1.Volume
	for i := range volumes {
		if v := &volumes[i]; v.Projected == nil && v.ConfigMap == nil && v.Secret == nil && v.DownwardAPI == nil && v.EmptyDir == nil {
			kept = append(kept, *v)
		}
	}
	return kept
}

func trimContainers(containers []corev1.Container) []corev1.Container {
	trimmed := slices.Clone(containers)
	for i := range trimmed {
		c := &trimmed[i]
		*c = corev1.Container{Name: c.Name, Resources: c.Resources, RestartPolicy: c.RestartPolicy}
	}
	return trimmed
}

func trimStatuses(statuses []corev1.ContainerStatus) []corev1.ContainerStatus {
	trimmed := slices.Clone(statuses)
	for i := range trimmed {
		s := &trimmed[i]
		*s = corev1.ContainerStatus{Name: s.Name, State: s.State, LastTerminationState: s.LastTerminationState, Ready: s.Ready, RestartCount: s.RestartCount}
	}
	return trimmed
}
