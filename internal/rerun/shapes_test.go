package rerun_test

import (
	"testing"

	"github.com/gpurerun/gpu-rerun/internal/testkit/githubtest"
	"github.com/gpurerun/gpu-rerun/internal/testkit/logcases"
)

func TestEveryLabelledLogInEveryRunnerShape(t *testing.T) {
	const recordedRun = 77
	cases := logcases.All(t)
	for _, shape := range githubtest.Shapes() {
		t.Run(string(shape), func(t *testing.T) {
			hub, jobs := newHub(t), make([]job, len(cases))
			for i, c := range cases {
				jobs[i] = shape.Job(c.Log)
				jobs[i].Name = c.File
			}
			hub.AddRun(run{ID: recordedRun, Jobs: jobs})
			controller, _ := controllerFor(t, hub)
			controller.DryRun = true
			outcome, err := controller.Decide(t.Context(), recordedRun, 1)
			if err != nil || len(outcome.Failed()) != len(cases) {
				t.Fatalf("got %d jobs, and the error %v", len(outcome.Failed()), err)
			}
			for i, failed := range outcome.Failed() {
				if got, c := failed.Verdict, cases[i]; got.Cause != c.Cause || got.Reason != c.Reason {
					t.Errorf("%s: got %s (%s), want %s (%s)", c.File, got.Cause, got.Reason, c.Cause, c.Reason)
				}
			}
		})
	}
}
