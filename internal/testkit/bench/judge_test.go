//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/kube/fit"
	"github.com/gpurerun/gpu-rerun/internal/kube/judge"
	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// BenchmarkJudge times the verdict alone, on 5,000 full nodes with 150,000 pods
// and a waiting pod for each node, beside a cluster of a tenth of the size.
func BenchmarkJudge(b *testing.B) {
	apart := []corev1.PodAffinityTerm{{
		TopologyKey: corev1.LabelHostname, NamespaceSelector: &metav1.LabelSelector{},
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "train"}},
	}}
	for _, shape := range []struct {
		name string
		spec func(node string) corev1.PodSpec
	}{
		{"alike", func(string) corev1.PodSpec { return corev1.PodSpec{} }},
		{"anti-affinity", func(string) corev1.PodSpec {
			return corev1.PodSpec{Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: apart}}}
		}},
		{"each-pinned", func(node string) corev1.PodSpec {
			return corev1.PodSpec{NodeSelector: map[string]string{corev1.LabelHostname: node}}
		}},
	} {
		b.Run(shape.name, func(b *testing.B) {
			small, large := fullCluster(500, shape.spec), fullCluster(5000, shape.spec)
			var tenth, whole time.Duration
			for b.Loop() {
				tenth, whole = fastestJudgement(b, small), fastestJudgement(b, large)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(whole.Seconds()*1000, "ms")
			b.ReportMetric(tenth.Seconds()*1000, "tenth-ms")
			b.ReportMetric(whole.Seconds()/tenth.Seconds(), "x-tenth")
		})
	}
}

func fastestJudgement(b *testing.B, cluster *state.Cluster) time.Duration {
	b.Helper()
	fastest := time.Hour
	for range 5 {
		began := time.Now()
		if v, _ := judge.Job(cluster, fit.Ownership{Namespaces: []string{"ci"}}, fit.Options{}); v.Cause != cause.Saturation {
			b.Fatal(v.Message)
		}
		fastest = min(fastest, time.Since(began))
	}
	return fastest
}

func fullCluster(nodes int, waiting func(node string) corev1.PodSpec) *state.Cluster {
	const gpusPerNode, podsPerNode = 8, 30
	withGPU, plain := state.Resources{"nvidia.com/gpu": 1, corev1.ResourceCPU: 1000}, state.Resources{corev1.ResourceCPU: 100}
	cluster := &state.Cluster{}
	for i := range nodes {
		name := fmt.Sprint("node-", i)
		cluster.Nodes = append(cluster.Nodes, state.Node{
			Name: name, Ready: true, Labels: state.Labels{{Key: corev1.LabelHostname, Value: name}},
			Allocatable: state.Resources{"nvidia.com/gpu": gpusPerNode, corev1.ResourceCPU: 64_000, corev1.ResourcePods: 110},
		})
		for j := range podsPerNode {
			pod := state.Pod{Namespace: fmt.Sprint("team-", j), Name: name, Node: name, Requests: plain}
			if j < gpusPerNode {
				pod.Requests = withGPU
			}
			cluster.Pods = append(cluster.Pods, pod)
		}
		cluster.Pods = append(cluster.Pods, state.Pod{
			Namespace: "ci", Name: fmt.Sprint("train-", i), Requests: withGPU, Detail: &state.PodDetail{Spec: waiting(name)},
			Labels: state.Labels{{Key: "app", Value: "train"}, {Key: "index", Value: fmt.Sprint(i)}},
		})
	}
	return cluster
}
