package wire

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

func TestOnlyRunningPodsLoseTheirDetail(t *testing.T) {
	d := &Decoder{Namespaces: []string{"ci"}, SpareDetails: 1}
	got := []bool{d.detailed("others", false), d.detailed("ci", true), d.detailed("ci", true), d.detailed("ci", false)}
	if diff := cmp.Diff([]bool{false, true, false, true}, got); diff != "" {
		t.Error(diff)
	}
}

func randomPod(t *rapid.T) *corev1.Pod {
	word := rapid.SampledFrom([]string{"", "a", "b", "Node", "DaemonSet", corev1.MirrorPodAnnotationKey, kaiFraction, "0.5", hamiGiven, "card,NVIDIA,100,10:;"})
	amounts := rapid.MapOf(rapid.SampledFrom([]corev1.ResourceName{"cpu", "memory", "nvidia.com/gpu"}),
		rapid.Map(rapid.SampledFrom([]string{"0", "1", "250m", "2Gi"}), resource.MustParse))
	resources := rapid.Custom(func(t *rapid.T) corev1.ResourceRequirements {
		return corev1.ResourceRequirements{Requests: amounts.Draw(t, "requests"), Limits: amounts.Draw(t, "limits")}
	})
	containers := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) corev1.Container {
		policy := rapid.Ptr(rapid.Just(corev1.ContainerRestartPolicyAlways), true)
		ports := rapid.SliceOfN(rapid.SampledFrom([]corev1.ContainerPort{{ContainerPort: 80}, {HostPort: 80}, {HostPort: 53, Protocol: "UDP", HostIP: "10.0.0.1"}}), 0, 2)
		return corev1.Container{
			Name: word.Draw(t, "name"), Image: "none", Resources: resources.Draw(t, "resources"), RestartPolicy: policy.Draw(t, "policy"), Ports: ports.Draw(t, "ports"),
		}
	}), 0, 3)
	statuses := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) corev1.ContainerStatus {
		return corev1.ContainerStatus{Name: word.Draw(t, "name"), AllocatedResources: amounts.Draw(t, "allocated"), Resources: rapid.Ptr(resources, true).Draw(t, "actual")}
	}), 0, 3)
	when := rapid.SampledFrom([]metav1.Time{metav1.Unix(1, 0), metav1.Unix(1_800_000_000, 0)})
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: word.Draw(t, "name"), Namespace: "ci", ResourceVersion: word.Draw(t, "version"),
			Labels: rapid.MapOf(word, word).Draw(t, "labels"), Annotations: rapid.MapOf(word, word).Draw(t, "annotations"),
			CreationTimestamp: when.Draw(t, "created"), DeletionTimestamp: rapid.Ptr(when, true).Draw(t, "deleted"),
			OwnerReferences: []metav1.OwnerReference{{Kind: word.Draw(t, "owner"), Name: word.Draw(t, "owner's name")}},
		},
		Spec: corev1.PodSpec{
			NodeName: word.Draw(t, "node"), Priority: rapid.Ptr(rapid.Int32(), true).Draw(t, "priority"),
			Containers: containers.Draw(t, "containers"), InitContainers: containers.Draw(t, "init"),
			Overhead: amounts.Draw(t, "overhead"), Resources: rapid.Ptr(resources, true).Draw(t, "pod-level"),
			Affinity: rapid.SampledFrom([]*corev1.Affinity{nil, {}, {PodAntiAffinity: &corev1.PodAntiAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: "rack"}},
			}}}).Draw(t, "affinity"),
		},
		Status: corev1.PodStatus{
			Phase:             rapid.SampledFrom([]corev1.PodPhase{"", "Pending", "Running", "Failed"}).Draw(t, "phase"),
			NominatedNodeName: word.Draw(t, "nominated"),
			ContainerStatuses: statuses.Draw(t, "statuses"), InitContainerStatuses: statuses.Draw(t, "init statuses"),
			Conditions: []corev1.PodCondition{{
				Type:   rapid.SampledFrom([]corev1.PodConditionType{corev1.PodReady, corev1.PodResizePending}).Draw(t, "condition"),
				Status: corev1.ConditionTrue, Reason: rapid.SampledFrom([]string{"Deferred", "Infeasible"}).Draw(t, "reason"),
			}},
		},
	}
}

func TestReadingPodsInPlaceMatchesDecodingThemInFull(t *testing.T) {
	inPlace := &Decoder{}
	rapid.Check(t, func(t *rapid.T) {
		raw, err := randomPod(t).Marshal()
		if err != nil {
			t.Fatal(err)
		}
		inFull := &Decoder{Namespaces: []string{"ci"}, SpareDetails: 1}
		want, err := inFull.podFromProtobuf(raw)
		if err != nil {
			t.Fatal(err)
		}
		got, err := inPlace.podFromProtobuf(raw)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(state.Pod{}, "Detail")); diff != "" || string(inPlace.Version) != string(inFull.Version) {
			t.Fatalf("versions %q and %q (-in full +in place):\n%s", inFull.Version, inPlace.Version, diff)
		}

		raw[rapid.IntRange(0, len(raw)-1).Draw(t, "damaged")] = rapid.Byte().Draw(t, "byte")
		if o, err := inPlace.podFromProtobuf(raw); (o == nil) == (err == nil) {
			t.Fatalf("a damaged pod gave %v, %v", o, err)
		}
	})
}
