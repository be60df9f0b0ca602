//go:build e2e

package shipped

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpurerun/gpu-rerun/internal/testkit/githubtest"
	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
)

const (
	nuisance = "testdata/nuisance.yaml"

	// The test says nothing of GPUs, so only the record can earn it a rerun.
	timedOutTest  = "=== RUN   TestServe\n    serve_test.go:41: timed out waiting for pod ci/by-selector to be ready\n--- FAIL: TestServe (300.02s)\nFAIL\n"
	assertionTest = "=== RUN   TestServe\n    serve_test.go:77: got 41 tokens, want 42\n--- FAIL: TestServe (12.40s)\nFAIL\n"
)

func nuisanceCluster(t *testing.T) *lab.ControlPlane {
	t.Helper()
	cluster := lab.Start(t, lab.Options{})
	cluster.ApplyTenants(t, nuisance)
	return cluster
}

// cleanUp leaves nothing of a job, as deleting its namespace would.
func cleanUp(t *testing.T, cluster *lab.ControlPlane) {
	t.Helper()
	lab.Check(t, cluster.Delete(t.Context(), "/api/v1/namespaces/ci/pods"))
	lab.Check(t, cluster.Delete(t.Context(), "/api/v1/namespaces/ci/events"))
}

// tellStory is the product's main job. The first pod of a test lands on the node
// with one free GPU, and the pods that must join it never can.
func tellStory(t *testing.T, cluster *lab.ControlPlane, launch launcher, shape githubtest.Shape) {
	hub := newHub(t)
	diagnose := func(id int64, attempt int) outcome {
		inputs := map[string]string{"kubeconfig": lab.ReadFile(t, cluster.Kubeconfig), "namespace": "ci"}
		return launch.run(t, hub, step{inputs: inputs, env: runEnv(id, attempt)})
	}
	starve := func(id int64, attempt int) outcome {
		cluster.ApplyJob(t, nuisance)
		diagnosis := diagnose(id, attempt)
		diagnosis.want(t, "decision=rerun", "cause=saturation", "reason=pinned")
		wantText(t, "the job summary", diagnosis.summary, "nuisance", "Insufficient nvidia.com/gpu")
		cleanUp(t, cluster)
		return diagnosis
	}
	finish := func(id int64, test string, diagnosis outcome) outcome {
		hub.FinishAttempt(id, shape.Job(jobLog(test, diagnosis.Stdout)))
		return launch.run(t, hub, step{
			inputs: map[string]string{"mode": "rerun"}, event: hub.Event(id),
			env: append(runEnv(1, 1), "GITHUB_EVENT_NAME=workflow_run"),
		})
	}
	newRun := func(pull int, branch string) int64 {
		return hub.AddRun(githubtest.Run{PR: pull, Branch: branch, Running: true, Jobs: []githubtest.Job{{}}})
	}

	starved := newRun(7, "faster-decode")
	first := finish(starved, timedOutTest, starve(starved, 1))
	first.want(t, "decision=rerun", "cause=saturation")
	t.Log("attempt 1:", first.outputs["message"])
	second := finish(starved, timedOutTest, starve(starved, 2))
	second.want(t, "decision=fail", "reason=max-attempts")
	t.Log("attempt 2:", second.outputs["message"])

	broken := newRun(8, "off-by-one")
	third := finish(broken, assertionTest, diagnose(broken, 1))
	third.want(t, "decision=fail", "cause=other")
	t.Log("an assertion failure:", third.outputs["message"])
	brokenAndStarved := newRun(9, "off-by-two")
	finish(brokenAndStarved, assertionTest, starve(brokenAndStarved, 1)).want(t, "decision=fail", "cause=other")

	wantReruns(t, hub, githubtest.Rerun{Run: starved, Attempt: 1})
	checks := hub.Checks()
	if len(checks) != 4 {
		t.Fatalf("got %d checks, want one for each of the 4 decisions", len(checks))
	}
	for _, check := range checks {
		if check.Conclusion != "neutral" || check.SHA != githubtest.DefaultSHA {
			t.Errorf("a check is %s on %s, want neutral on the tested commit", check.Conclusion, check.SHA)
		}
	}
	wantText(t, "the first check", checks[0].Summary+checks[0].Text, "nuisance")
	wantText(t, "the first rerun summary", first.summary, "nuisance", "1 of 2")
}

func TestTheStoryInEveryRunnerShape(t *testing.T) {
	cluster := nuisanceCluster(t)
	for _, shape := range githubtest.Shapes() {
		t.Run(string(shape), func(t *testing.T) { tellStory(t, cluster, onHost(lab.Binary(t)), shape) })
	}
}

func wantReruns(t *testing.T, hub *githubtest.Server, want ...githubtest.Rerun) {
	t.Helper()
	if diff := cmp.Diff(want, hub.Reruns()); diff != "" {
		t.Errorf("reruns (-want +got):\n%s", diff)
	}
}

// jobLog frames a failed test step's output, and the diagnosis after it, as the runner does.
func jobLog(test, diagnosis string) string {
	steps := "##[group]Run ./test/e2e.sh\n\x1b[36;1m./test/e2e.sh\x1b[0m\nshell: /usr/bin/bash -e {0}\n##[endgroup]\n" +
		test + "##[error]Process completed with exit code 1.\n" +
		"##[group]Run " + publicName + "@main\nwith:\n  namespace: ci\n##[endgroup]\n" + diagnosis
	log := strings.Builder{}
	for line := range strings.Lines(steps) {
		if !strings.HasPrefix(line, "::add-mask::") {
			log.WriteString(line)
		}
	}
	return log.String()
}
