//go:build e2e

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
)

type waitAnswer struct {
	Fits                  bool
	Node, Affinity, Cause string
}

func waitAnswerOf(t *testing.T, text string) waitAnswer {
	t.Helper()
	var answer waitAnswer
	lab.Check(t, json.Unmarshal([]byte(text), &answer))
	return answer
}

func podAsking(name string, gpus, cores int64) corev1.Pod {
	amounts := corev1.ResourceList{
		"nvidia.com/gpu":   *resource.NewQuantity(gpus, resource.DecimalSI),
		corev1.ResourceCPU: *resource.NewQuantity(cores, resource.DecimalSI),
	}
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"pod": name}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none", Resources: corev1.ResourceRequirements{Limits: amounts}}}},
	}
}

// startNuisanceCluster has four nodes of 8 GPUs. One has 1 GPU free and the most idle CPU; the others have 6 free.
func startNuisanceCluster(t *testing.T) *lab.ControlPlane {
	t.Helper()
	plane := lab.Start(t, lab.Options{})
	for _, name := range []string{"ci", "others"} {
		lab.Check(t, plane.Create(t.Context(), "/api/v1/namespaces", corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}
	size := corev1.ResourceList{
		"nvidia.com/gpu": resource.MustParse("8"), corev1.ResourceCPU: resource.MustParse("64"),
		corev1.ResourceMemory: resource.MustParse("512Gi"), corev1.ResourcePods: resource.MustParse("110"),
	}
	for _, tenant := range []corev1.Pod{podAsking("nuisance", 7, 4), podAsking("b", 2, 32), podAsking("c", 2, 32), podAsking("d", 2, 32)} {
		tenant.Spec.NodeName = tenant.Name
		lab.Check(t, plane.Create(t.Context(), "/api/v1/nodes", corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: tenant.Name, Labels: map[string]string{corev1.LabelHostname: tenant.Name}},
			Status:     corev1.NodeStatus{Capacity: size, Allocatable: size, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		}))
		lab.Check(t, plane.Create(t.Context(), "/api/v1/namespaces/others/pods", tenant))
	}
	return plane
}

func TestWaitOnTheScheduler(t *testing.T) {
	plane := startNuisanceCluster(t)
	t.Run("the nuisance node, blind and pinned", func(t *testing.T) { tryNuisanceNode(t, plane) })

	t.Run("never fits", func(t *testing.T) {
		result := plane.Run(t, "wait", "--gpus", "9", "--timeout", "1h", "--output", "json")
		if answer := waitAnswerOf(t, result.Stdout); result.ExitCode != 69 || answer.Cause != "unsatisfiable" {
			t.Errorf("exit %d, %+v", result.ExitCode, answer)
		}
	})

	t.Run("the deadline passes", func(t *testing.T) {
		result := plane.Run(t, "wait", "--gpus", "8", "--timeout", "500ms", "--output", "json")
		if answer := waitAnswerOf(t, result.Stdout); result.ExitCode != 75 || answer.Cause != "saturation" {
			t.Errorf("exit %d, %+v", result.ExitCode, answer)
		}
	})

	t.Run("a signal leaves the record and the summary", func(t *testing.T) {
		summary := lab.WriteFile(t, filepath.Join(t.TempDir(), "summary"), "")
		cmd, end := startWaiting(t, plane, "GITHUB_ACTIONS=true", "GITHUB_RUN_ID=7", "GITHUB_RUN_ATTEMPT=1", "GITHUB_STEP_SUMMARY="+summary)
		lab.Check(t, cmd.Process.Signal(syscall.SIGTERM))
		_, log := end()
		if cmd.ProcessState.ExitCode() != 75 || !strings.Contains(log, "gpu-rerun-record v1 run=7 attempt=1") || !strings.Contains(log, `"cause":"saturation"`) {
			t.Errorf("%s:\n%s", cmd.ProcessState, log)
		}
		if text := lab.ReadFile(t, summary); !strings.Contains(text, "needs 8 GPUs") {
			t.Errorf("summary:\n%s", text)
		}
	})

	t.Run("no right to list", func(t *testing.T) {
		result := lab.Capture(t, lab.Command(t, nil, "wait", "--kubeconfig", plane.LimitedKubeconfig, "--output", "json"))
		if answer := waitAnswerOf(t, result.Stdout); result.ExitCode != 1 || answer.Fits || answer.Cause != "unknown" {
			t.Errorf("exit %d, %+v", result.ExitCode, answer)
		}
	})

	t.Run("GPUs come free after a cordon", func(t *testing.T) {
		plane.Kubectl(t, "cordon", "nuisance", "b", "c", "d")
		if result := plane.Run(t, "wait", "--timeout", "500ms", "--output", "json"); result.ExitCode != 75 || waitAnswerOf(t, result.Stdout).Cause != "infrastructure" {
			t.Errorf("while every node is cordoned: %+v", result)
		}
		cmd, end := startWaiting(t, plane)
		plane.Kubectl(t, "uncordon", "nuisance", "b", "c", "d")
		lab.Check(t, plane.Delete(t.Context(), "/api/v1/namespaces/others/pods/c"))
		freed := time.Now()
		output, log := end()
		t.Logf("wait ended %s after the GPUs came free", time.Since(freed).Round(time.Millisecond))
		if answer := waitAnswerOf(t, output); !cmd.ProcessState.Success() || !answer.Fits || answer.Node != "c" {
			t.Errorf("%s, %+v:\n%s", cmd.ProcessState, answer, log)
		}
	})
}

// startWaiting returns once wait has said that a whole node is not free. end gives its two streams.
func startWaiting(t *testing.T, plane *lab.ControlPlane, env ...string) (cmd *exec.Cmd, end func() (stdout, stderr string)) {
	t.Helper()
	cmd = lab.Command(t, env, "wait", "--kubeconfig", plane.Kubeconfig, "--gpus", "8", "--timeout", "2m", "--output", "json")
	var output strings.Builder
	cmd.Stdout = &output
	pipe, err := cmd.StderrPipe()
	lab.Check(t, err)
	lab.Check(t, cmd.Start())
	log := bufio.NewReader(pipe)
	if line, err := log.ReadString('\n'); !strings.Contains(line, "waiting") {
		t.Fatalf("got %q (%v) for a progress line", line, err)
	}
	return cmd, func() (string, string) {
		rest, _ := io.ReadAll(log)
		_ = cmd.Wait() // the callers read the exit code
		return output.String(), string(rest)
	}
}

// tryNuisanceNode runs a test whose second pod must join its first.
func tryNuisanceNode(t *testing.T, plane *lab.ControlPlane) {
	const tries = 20
	made := 0
	try := func(affinity *corev1.Affinity) (node string, passed bool) {
		made++
		first, second := podAsking(fmt.Sprint("first-", made), 1, 1), podAsking(fmt.Sprint("second-", made), 1, 1)
		first.Spec.Affinity = affinity
		lab.Check(t, plane.Create(t.Context(), "/api/v1/namespaces/ci/pods", first))
		node = awaitNodeOf(t, plane, first.Name)
		second.Spec.NodeSelector = map[string]string{corev1.LabelHostname: node}
		lab.Check(t, plane.Create(t.Context(), "/api/v1/namespaces/ci/pods", second))
		passed = plane.AwaitScheduler(t, "pod="+second.Name)[0].Spec.NodeName != ""
		lab.Check(t, plane.Delete(t.Context(), "/api/v1/namespaces/ci/pods"))
		return node, passed
	}
	blind, pinned, picks := 0, 0, map[string]int{}
	for range tries {
		answer := waitAnswerOf(t, plane.Run(t, "wait", "--gpus", "1", "--pods", "2", "--same-domain", corev1.LabelHostname, "--output", "json").MustSucceed(t).Stdout)
		var affinity corev1.Affinity
		lab.Check(t, json.Unmarshal([]byte(answer.Affinity), &affinity))
		if node, passed := try(&affinity); passed && node == answer.Node {
			pinned++
			picks[node]++
		}
		if _, passed := try(nil); passed {
			blind++
		}
	}
	t.Logf("of %d tries, %d passed blind and %d with wait's affinity, on %v", tries, blind, pinned, picks)
	if blind != 0 || pinned != tries || len(picks) < 2 {
		t.Error("want none blind, all with the affinity, and several nodes used")
	}
}
