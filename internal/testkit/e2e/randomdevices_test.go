//go:build e2e

package e2e

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The draws keep clear of two faults in the alpha allocator of kube-scheduler 1.34.3. It checks a shared
// device's capacity at the wrong index, so a node has one such card and a claim asks for one. And it keeps the
// counters of a partition that a taint or a constraint then rejects, so partitions meet neither.

// The classes are in testdata/random.yaml.
const (
	nvidiaDriver, cardClass, sliceClass = "gpu.nvidia.com", "gpu.nvidia.com", "mig.nvidia.com"

	mixedResource corev1.ResourceName = "example.com/gpu"
)

// supplyDevices gives a node its cards through DRA, and hands some to its pods.
func (c *randomCluster) supplyDevices(node *corev1.Node, pods []corev1.Pod) {
	if c.supply == byPlugin {
		return
	}
	if c.supply == byEither && c.percent(40) {
		node.Status.Allocatable[mixedResource] = resource.MustParse(oneOf(c, "2", "4"))
		for i := range pods {
			askFor(&pods[i], mixedResource, c.rand.Int64N(3))
		}
		return
	}
	slice := sliceOn(node.Name)
	model, layout := oneOf(c, "H100", "H100", "A100"), oneOf(c, "whole", "whole", "whole", "partitioned", "shared")
	cards := oneOf(c, 1, 2, 2, 4)
	if layout == "shared" {
		cards = 1
	}
	for i := range cards {
		card := deviceOf(fmt.Sprint("gpu-", i), "gpu", model, fmt.Sprint("pci-", i/2), "80Gi")
		devices := []resourcev1.Device{card}
		switch {
		case layout == "shared" && c.supply == byClaims:
			devices[0].AllowMultipleAllocations, c.sharesCapacity = new(true), true
		case layout == "partitioned":
			devices = append(devices, deviceOf(card.Name+"-a", "mig", model, card.Name, "40Gi"), deviceOf(card.Name+"-b", "mig", model, card.Name, "40Gi"))
			slice.Spec.SharedCounters = append(slice.Spec.SharedCounters, resourcev1.CounterSet{Name: card.Name, Counters: countersOf(card)})
			for j := range devices {
				devices[j].ConsumesCounters = []resourcev1.DeviceCounterConsumption{{CounterSet: card.Name, Counters: countersOf(devices[j])}}
			}
		}
		if c.percent(12) && layout != "partitioned" {
			devices[0].Taints = []resourcev1.DeviceTaint{{Key: "example.com/unhealthy", Effect: resourcev1.DeviceTaintEffectNoSchedule}}
		}
		slice.Spec.Devices = append(slice.Spec.Devices, devices...)
		if i < len(pods) && pods[i].Labels["fate"] != fateFinished && pods[i].Annotations == nil && c.percent(80) {
			c.hold(&pods[i], oneOf(c, devices...))
		}
	}
	c.slices = append(c.slices, slice)
}

func askFor(pod *corev1.Pod, name corev1.ResourceName, amount int64) {
	resources := &pod.Spec.Containers[0].Resources
	resources.Limits[name] = *resource.NewQuantity(amount, resource.DecimalSI)
}

func sliceOn(node string) resourcev1.ResourceSlice {
	return resourcev1.ResourceSlice{
		ObjectMeta: metav1.ObjectMeta{Name: node},
		Spec:       resourcev1.ResourceSliceSpec{Driver: nvidiaDriver, NodeName: &node, Pool: resourcev1.ResourcePool{Name: node, ResourceSliceCount: 1}},
	}
}

func deviceOf(name, kind, model, root, memory string) resourcev1.Device {
	return resourcev1.Device{
		Name: name,
		Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{
			"type": {StringValue: &kind}, "productName": {StringValue: &model}, "root": {StringValue: &root},
		},
		Capacity: map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"memory": {Value: resource.MustParse(memory)}},
	}
}

func countersOf(d resourcev1.Device) map[string]resourcev1.Counter {
	return map[string]resourcev1.Counter{"memory": {Value: d.Capacity["memory"].Value}}
}

func asking(class string, count int64) resourcev1.DeviceClaim {
	return resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{{Name: "r", Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: class, Count: count}}}}
}

func (c *randomCluster) hold(pod *corev1.Pod, d resourcev1.Device) {
	result := resourcev1.DeviceRequestAllocationResult{Request: "r", Driver: nvidiaDriver, Pool: pod.Spec.NodeName, Device: d.Name}
	if d.AllowMultipleAllocations != nil {
		result.ShareID = new(types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", len(c.held))))
		result.ConsumedCapacity = map[resourcev1.QualifiedName]resource.Quantity{"memory": resource.MustParse(oneOf(c, "20Gi", "60Gi"))}
	}
	pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "devices", ResourceClaimName: &pod.Name}}
	c.held = append(c.held, resourcev1.ResourceClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels},
		Spec:       resourcev1.ResourceClaimSpec{Devices: asking(cardClass, 1)},
		Status: resourcev1.ResourceClaimStatus{
			Allocation:  &resourcev1.AllocationResult{Devices: resourcev1.DeviceAllocationResult{Results: []resourcev1.DeviceRequestAllocationResult{result}}},
			ReservedFor: []resourcev1.ResourceClaimConsumerReference{{Resource: "pods", Name: pod.Name, UID: "holder"}},
		},
	})
}

func (c *randomCluster) askForDevices() {
	count := oneOf[int64](c, 1, 1, 1, 2, 2, 3)
	if c.supply == byEither {
		askFor(&c.pod, mixedResource, count)
	}
	if c.supply != byClaims {
		return
	}
	if c.sharesCapacity {
		count = 1
	}
	c.asks = asking(oneOf(c, cardClass, cardClass, cardClass, cardClass, sliceClass), count)
	request := &c.asks.Requests[0]
	if c.percent(35) {
		request.Exactly.Selectors = []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{Expression: oneOf(c,
			`device.attributes['gpu.nvidia.com'].productName.lowerAscii().matches('^h100')`,
			`device.attributes['gpu.nvidia.com'].productName == 'A100'`,
			`device.capacity['gpu.nvidia.com'].memory.compareTo(quantity('50Gi')) >= 0`,
		)}}}
	}
	if c.percent(35) && !slices.ContainsFunc(c.slices, func(s resourcev1.ResourceSlice) bool { return s.Spec.SharedCounters != nil }) {
		c.asks.Constraints = []resourcev1.DeviceConstraint{{MatchAttribute: new(resourcev1.FullyQualifiedName(nvidiaDriver + "/root"))}}
	}
	switch kind := c.rand.IntN(100); {
	case kind < 25:
		request.Exactly.Capacity = &resourcev1.CapacityRequirements{Requests: map[resourcev1.QualifiedName]resource.Quantity{"memory": resource.MustParse("30Gi")}}
	case kind < 32:
		request.Exactly.AdminAccess = new(true)
	case kind < 55 && !c.sharesCapacity:
		first := resourcev1.DeviceSubRequest{Name: "first", DeviceClassName: request.Exactly.DeviceClassName, Selectors: request.Exactly.Selectors, Count: count}
		request.Exactly, request.FirstAvailable = nil, []resourcev1.DeviceSubRequest{first, {Name: "second", DeviceClassName: oneOf(c, cardClass, sliceClass), Count: 2}}
	}
}
