package cluster

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
)

func TestEveryKindAndVersionIsDecoded(t *testing.T) {
	got, err := Load(t.Context(), Source{Snapshots: []string{"testdata/kinds.yaml"}}, Scope{Namespaces: []string{"ci"}})
	check(t, err)
	at := func(d time.Duration) time.Time { return time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC).Add(d) }
	want := &State{
		Now: at(4500 * time.Millisecond), Namespaces: []string{"ci"},
		Nodes: []Node{
			{
				Name: "a", Labels: Labels{{"mig", "true"}, {"nvidia.com/gpu.count", "8"}}, Unschedulable: true, Ready: true,
				Taints: []corev1.Taint{{Key: "gpu", Effect: "NoSchedule"}}, Allocatable: Resources{"cpu": 1500, "nvidia.com/gpu": 1000},
			},
			{Name: "b", Labels: Labels{{"mig", "false"}, {"nvidia.com/gpu.count", "8"}}, Allocatable: Resources{"cpu": 63500, "memory": math.MaxInt64 / 2}},
		},
		Events: []Event{
			{"ci", "core", Ref{"Job", "train", "j1"}, "FailedCreate", "exceeded quota", "job-controller", at(time.Second), at(2 * time.Second)},
			{"ci", "new", Ref{"Pod", "worker", "p1"}, "FailedScheduling", "no room", "default-scheduler", at(3 * time.Second), at(4500 * time.Millisecond)},
		},
		NamespaceLabels: map[string]Labels{"ci": {{"kubernetes.io/metadata.name", "ci"}, {"team", "x"}}},
		Devices: Devices{
			Classes: []DeviceClass{{Name: "gpu", Selectors: []string{`device.driver == "d"`}, ExtendedResource: "example.com/gpu"}},
			Slices: []ResourceSlice{
				{Driver: "d", Pool: "a", Generation: 2, Node: "a", Devices: []Device{{"gpu-0", "H100"}}},
				{Driver: "d", Pool: "shared", Generation: 1, Node: "a", Devices: []Device{{"gpu-0", "L4"}}},
				{Driver: "d", Pool: "shared", Generation: 1, Node: "b", Devices: []Device{{"gpu-1", ""}}},
			},
			Claims: []ResourceClaim{
				{Namespace: "ci", Name: "new", Requests: []DeviceRequest{{Class: "gpu", All: true}, {FirstAvailable: []DeviceRequest{{Class: "gpu", Count: 2}}}}},
				{
					Namespace: "ci", Name: "old", Requests: []DeviceRequest{{Class: "gpu", Count: 1}}, Constrained: true,
					Allocated: []DeviceID{{"d", "a", "gpu-0"}}, ReservedFor: []string{"worker"},
				},
			},
		},
		Queues: Queues{
			Workloads: []Workload{{
				Namespace: "ci", Name: "train", UID: "w1", Owners: []Ref{{"Job", "train", "j1"}}, Queue: "queue", Inactive: true,
				Checks: []AdmissionCheck{{"provision", "Pending", "soon"}},
				PodSets: []PodSet{{
					Name: "main", Count: 4, MinCount: 2, RequiredLevel: "rack",
					Template: Pod{Namespace: "ci", Phase: "Pending", Requests: Resources{"nvidia.com/gpu": 2}},
				}},
			}},
			LocalQueues:   []LocalQueue{{"ci", "queue", "new"}},
			ClusterQueues: []ClusterQueue{{Name: "new", Cohort: "all", Flavors: []FlavorQuota{{"h100", Resources{"cpu": 2000}}}}, {Name: "old", Cohort: "all"}},
			Flavors:       []Flavor{{Name: "h100", Topology: "hall", NodeLabels: map[string]string{"gpu": "h100"}}},
			Topologies:    []Topology{{"hall", []string{"block", "rack"}}},
		},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Pod{}, "Detail"), cmpopts.IgnoreFields(State{}, "Warnings")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRequestsAreCountedAsTheSchedulerDoes(t *testing.T) {
	const main, running = "{name: main, resources: {requests: {cpu: 1}}}", "containerStatuses: [{name: main, resources: {requests: {cpu: 3}}}]"
	for name, test := range map[string]struct {
		pod        string
		millicores int64
	}{
		"a limit stands in":       {"spec: {containers: [{resources: {limits: {cpu: 2}}}]}", 2000},
		"a request wins":          {"spec: {containers: [{resources: {requests: {cpu: 1}, limits: {cpu: 2}}}]}", 1000},
		"sidecar, then init":      {"spec: {containers: [" + main + "], initContainers: [{restartPolicy: Always, resources: {limits: {cpu: 2}}}, {resources: {limits: {cpu: 4}}}]}", 6000},
		"overhead":                {"spec: {containers: [" + main + "], overhead: {cpu: 250m}}", 1250},
		"pod-level request":       {"spec: {containers: [" + main + "], resources: {requests: {cpu: 5}}}", 5000},
		"pod-level limit alone":   {"spec: {containers: [{name: main}], resources: {limits: {cpu: 5}}}", 5000},
		"pod-level limit, beside": {"spec: {containers: [" + main + "], resources: {limits: {cpu: 5}}}", 1000},
		"shrinking in place":      {"spec: {containers: [" + main + "]}\nstatus: {" + running + "}", 3000},
		"growth refused": {
			"spec: {containers: [{name: main, resources: {requests: {cpu: 9}}}]}\nstatus: {" + running + ", conditions: [{type: PodResizePending, status: True, reason: Infeasible}]}", 3000,
		},
	} {
		t.Run(name, func(t *testing.T) {
			state, err := loadText(t, "kind: Pod\nmetadata: {name: p}\n"+test.pod+"\n")
			check(t, err)
			if got := state.Pods[0].Requests["cpu"]; got != test.millicores {
				t.Errorf("cpu = %d, want %d", got, test.millicores)
			}
		})
	}
}

func TestDetailHoldsNoSecrets(t *testing.T) {
	state, err := loadText(t, `kind: Pod
metadata: {name: p, namespace: ci, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}
spec: {containers: [{name: main, args: [hunter2], env: [{name: PASSWORD, value: hunter2}]}]}
`)
	check(t, err)
	if detail := string(must(json.Marshal(state.Pods[0].Detail))); strings.Contains(detail, "hunter2") || !strings.Contains(detail, "main") {
		t.Errorf("detail: %s", detail)
	}
}

func TestOnlyRunningPodsLoseTheirDetail(t *testing.T) {
	d := &decoder{namespaces: []string{"ci"}, spareDetails: 1}
	got := []bool{d.detailed("others", false), d.detailed("ci", true), d.detailed("ci", true), d.detailed("ci", false)}
	if diff := cmp.Diff([]bool{false, true, false, true}, got); diff != "" {
		t.Error(diff)
	}
}

func randomPod(t *rapid.T) *corev1.Pod {
	word := rapid.SampledFrom([]string{"", "a", "b", "Node", "DaemonSet", corev1.MirrorPodAnnotationKey})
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
			ContainerStatuses: statuses.Draw(t, "statuses"), InitContainerStatuses: statuses.Draw(t, "init statuses"),
			Conditions: []corev1.PodCondition{{
				Type:   rapid.SampledFrom([]corev1.PodConditionType{corev1.PodReady, corev1.PodResizePending}).Draw(t, "condition"),
				Status: corev1.ConditionTrue, Reason: rapid.SampledFrom([]string{"Deferred", "Infeasible"}).Draw(t, "reason"),
			}},
		},
	}
}

func TestReadingPodsInPlaceMatchesDecodingThemInFull(t *testing.T) {
	inPlace := &decoder{}
	rapid.Check(t, func(t *rapid.T) {
		raw, err := randomPod(t).Marshal()
		check(t, err)
		inFull := &decoder{namespaces: []string{"ci"}, spareDetails: 1}
		want, err := inFull.podFromProtobuf(raw)
		check(t, err)
		got, err := inPlace.podFromProtobuf(raw)
		check(t, err)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Pod{}, "Detail")); diff != "" || string(inPlace.version) != string(inFull.version) {
			t.Fatalf("versions %q and %q (-in full +in place):\n%s", inFull.version, inPlace.version, diff)
		}

		raw[rapid.IntRange(0, len(raw)-1).Draw(t, "damaged")] = rapid.Byte().Draw(t, "byte")
		if o, err := inPlace.podFromProtobuf(raw); (o == nil) == (err == nil) {
			t.Fatalf("a damaged pod gave %v, %v", o, err)
		}
	})
}
