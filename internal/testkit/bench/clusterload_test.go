//go:build bench

package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gpurerun/gpu-rerun/internal/testkit/clustertest"
	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
)

const (
	gpusPerNode      = 8
	tenantNamespaces = 50
)

// busyCluster is the same for the same size. One pod in ten asks for GPUs, and about one in ten has finished.
type busyCluster struct {
	nodes    []*corev1.Node
	pods     []*corev1.Pod
	usedGPUs int64
}

func newBusyCluster(nodes, pods int) *busyCluster {
	c := &busyCluster{}
	for i := range nodes {
		node := clustertest.Node(fmt.Sprintf("node-%04d", i), gpusPerNode)
		node.Labels[corev1.LabelOSStable], node.Labels[corev1.LabelTopologyZone] = "linux", fmt.Sprint("zone-", i%3)
		node.Labels["nvidia.com/gpu.product"] = "NVIDIA-H100-80GB-HBM3"
		c.nodes = append(c.nodes, node)
	}
	random, used := rand.New(rand.NewPCG(1, 1)), make([]int64, nodes)
	for i := range pods {
		node, gpus := random.IntN(nodes), int64(0)
		if i%10 == 0 {
			gpus = []int64{1, 1, 2, 4}[random.IntN(4)]
		}
		pod := workerPod(fmt.Sprint("team-", random.IntN(tenantNamespaces)), i, c.nodes[node].Name, gpus)
		if random.IntN(10) == 0 || used[node]+gpus > gpusPerNode {
			pod.Status.Phase, gpus = corev1.PodSucceeded, 0
		}
		used[node] += gpus
		c.pods, c.usedGPUs = append(c.pods, pod), c.usedGPUs+gpus
	}
	return c
}

// workerPod has labels of its own, as a StatefulSet's or an indexed Job's pods do.
func workerPod(namespace string, number int, node string, gpus int64) *corev1.Pod {
	const image = "registry.example/team/worker:v1.2.3"
	random := rand.New(rand.NewPCG(2, uint64(number)))
	pod := clustertest.Pod(namespace, fmt.Sprintf("worker-%06d", number), node, gpus)
	pod.Labels = map[string]string{"app": "worker", "pod-template-hash": "6889ddb9cc", "pod-name": pod.Name}
	pod.Spec.Volumes = []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "worker"}},
	}}}
	main := &pod.Spec.Containers[0]
	main.Image, main.Args = image, []string{"--config=/etc/worker/config.yaml", "--log-level=info"}
	main.Env = []corev1.EnvVar{{Name: "RUN_ID", Value: fmt.Sprintf("%x", random.Uint64())}}
	main.VolumeMounts = []corev1.VolumeMount{{Name: "config", MountPath: "/etc/worker"}}
	main.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("1Gi")}
	if node != "" {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}, {Type: corev1.PodInitialized, Status: corev1.ConditionTrue}}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
			Name: main.Name, Image: image, ContainerID: fmt.Sprintf("containerd://%016x%016x%016x%016x", random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64()),
		}}
	}
	return pod
}

// replay serves the cluster, and returns the environment that points the program at it.
func (c *busyCluster) replay(b *testing.B) (*clustertest.Server, []string) {
	b.Helper()
	server := clustertest.Start(b)
	for _, node := range c.nodes {
		server.Put(node)
	}
	for _, pod := range c.pods {
		server.Put(pod)
	}
	return server, []string{"KUBECONFIG=" + lab.WriteFile(b, filepath.Join(b.TempDir(), "kubeconfig"), server.Kubeconfig())}
}

// checkCount makes sure that what was timed gave the right answer.
func (c *busyCluster) checkCount(b *testing.B, output string) {
	b.Helper()
	var answer struct{ Nodes []struct{ Used int64 } }
	lab.Check(b, json.Unmarshal([]byte(output), &answer))
	var used int64
	for _, node := range answer.Nodes {
		used += node.Used
	}
	if len(answer.Nodes) != len(c.nodes) || used != c.usedGPUs {
		b.Fatalf("counted %d GPUs in use on %d nodes, want %d on %d", used, len(answer.Nodes), c.usedGPUs, len(c.nodes))
	}
}

// footprint is what one run of a program took.
type footprint struct {
	Wall, CPU time.Duration
	PeakMB    float64
}

const footprintFile = "GPU_RERUN_BENCH_FOOTPRINT"

// Linux counts a parent's memory in its child's peak, and these benchmarks hold
// whole clusters. So a fresh copy of the test binary starts the program.
func init() {
	path := os.Getenv(footprintFile)
	if path == "" {
		return
	}
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	started := time.Now()
	err := cmd.Run()
	if err == nil {
		cluster := cmd.ProcessState
		text, _ := json.Marshal(footprint{time.Since(started), cluster.UserTime() + cluster.SystemTime(), float64(cluster.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6})
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func footprintOf(b *testing.B, env []string, args ...string) (f footprint, stdout string) {
	b.Helper()
	self, err := os.Executable()
	lab.Check(b, err)
	path := filepath.Join(b.TempDir(), "footprint")
	cmd := exec.CommandContext(b.Context(), self, args...)
	cmd.Env = append(lab.Environment(b, env...), footprintFile+"="+path)
	stdout = lab.Capture(b, cmd).MustSucceed(b).Stdout
	lab.Check(b, json.Unmarshal([]byte(lab.ReadFile(b, path)), &f))
	return f, stdout
}

// typicalFootprint has the median times, and the highest peak.
func typicalFootprint(runs []footprint) (typical footprint) {
	slices.SortFunc(runs, func(a, b footprint) int { return cmp.Compare(a.Wall, b.Wall) })
	typical.Wall = runs[len(runs)/2].Wall
	slices.SortFunc(runs, func(a, b footprint) int { return cmp.Compare(a.CPU, b.CPU) })
	typical.CPU = runs[len(runs)/2].CPU
	for _, run := range runs {
		typical.PeakMB = max(typical.PeakMB, run.PeakMB)
	}
	return typical
}
