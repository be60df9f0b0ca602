//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/testkit/githubtest"
	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

func hookFailure(pod string) string {
	return "##[group]Run '/home/runner/k8s/index.js'\nshell: /home/runner/externals/node20/bin/node {0}\n##[endgroup]\n" +
		"##[error]Error: pod failed to come online with error: Error: Pod " + pod + " is unhealthy with phase status Pending: {}\n" +
		"##[error]Process completed with exit code 1.\n" +
		"##[error]Executing the custom container implementation failed. Please contact your self hosted runner administrator.\n"
}

// The hook creates each job's pod in the one namespace of the runners, and deletes it when it does not come up.
func TestAJobPodIsJudgedByItsOwnEvents(t *testing.T) {
	plane := startNuisanceCluster(t)
	for name, gpus := range map[string]int64{"starved-workflow": 8, "huge-workflow": 9, "placed-workflow": 1} {
		lab.Check(t, plane.Create(t.Context(), "/api/v1/namespaces/ci/pods", podAsking(name, gpus, 1)))
	}
	plane.AwaitScheduler(t, "pod in (starved-workflow, huge-workflow, placed-workflow)")
	awaitEvents(t, plane, "ci", 3)
	lab.Check(t, plane.Delete(t.Context(), "/api/v1/namespaces/ci/pods"))

	for _, c := range []struct {
		pod, namespace string
		want           cause.Reason
	}{
		{"starved-workflow", "ci", cause.Full},
		{"huge-workflow", "ci", cause.TooLarge},
		{"placed-workflow", "ci", cause.NeverStarted},
		{"forgotten-workflow", "ci", cause.NeverStarted},
		{"starved-workflow", "", cause.NeverStarted},
	} {
		options := []string{"--kubeconfig", plane.Kubeconfig, "--namespace", c.namespace, "--output", "json"}
		var explained verdict.Verdict
		log := lab.WriteFile(t, filepath.Join(t.TempDir(), "job.log"), hookFailure(c.pod))
		lab.Check(t, json.Unmarshal([]byte(plane.Run(t, append([]string{"explain", log}, options...)...).MustSucceed(t).Stdout), &explained))

		hub := githubtest.New()
		t.Cleanup(hub.Close)
		id := hub.AddRun(githubtest.Run{Jobs: []githubtest.Job{{Log: hookFailure(c.pod)}}})
		var decided struct{ Jobs []verdict.Verdict }
		result := lab.Capture(t, lab.Command(t, hub.Env(), append([]string{"rerun", "--run-id", fmt.Sprint(id)}, options...)...)).MustSucceed(t)
		lab.Check(t, json.Unmarshal([]byte(result.Stdout), &decided))

		if explained.Reason != c.want || decided.Jobs[0].Reason != c.want || (len(hub.Reruns()) == 1) != (c.want == cause.Full) {
			t.Errorf("%s in %q: want %s, got %+v from explain, and %+v with %d reruns", c.pod, c.namespace, c.want, explained, decided.Jobs, len(hub.Reruns()))
		}
	}
}

// awaitEvents waits for the scheduler's events, which follow its change to a pod.
func awaitEvents(t *testing.T, plane *lab.ControlPlane, namespace string, count int) {
	t.Helper()
	lab.Eventually(t, func(ctx context.Context) error {
		var events corev1.EventList
		if err := plane.Get(ctx, "/api/v1/namespaces/"+namespace+"/events", &events); err != nil || len(events.Items) >= count {
			return err
		}
		return fmt.Errorf("there are %d events", len(events.Items))
	})
}
