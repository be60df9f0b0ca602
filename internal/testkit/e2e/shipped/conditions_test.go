//go:build e2e

package shipped

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
)

// With no image for the reusable workflow's runner, act says so once the job's
// condition has passed, and goes no further. That is all that these cases need.
func TestWhichRunsStartARunner(t *testing.T) {
	t.Parallel()
	p := platform{base: actRun{
		repositories: map[string]string{publicName: lab.Path(t)},
		flags:        []string{"--platform", "ubuntu-latest="},
	}}
	check := func(t *testing.T, run actRun, want bool) {
		t.Helper()
		log := run.run(t, newHub(t)).log
		if got := strings.Contains(log, "Skipping unsupported platform"); got != want {
			t.Errorf("a runner starts: %t, want %t:\n%s", got, want, log)
		}
	}

	for _, c := range []struct {
		conclusion string
		attempt    int
		want       bool
	}{
		{"failure", 1, true},
		{"failure", 2, true},
		{"cancelled", 1, true}, // how a job that hit its time limit ends
		{"timed_out", 1, true},
		{"success", 2, true},
		{"success", 1, false},
		{"skipped", 1, false},
		{"action_required", 1, false},
	} {
		payload := fmt.Appendf(nil, `{"workflow_run": {"id": 1, "conclusion": %q, "run_attempt": %d}}`, c.conclusion, c.attempt)
		for _, file := range []string{"workflow-run.yml", "sweep.yml"} {
			t.Run(fmt.Sprint(file, " ", c.conclusion, " on attempt ", c.attempt), func(t *testing.T) {
				check(t, p.caller(t, file, "workflow_run", payload), c.want)
			})
		}
	}

	for name, c := range map[string]struct {
		pull pullRequest
		want bool
	}{
		"a failure":             {pullRequest{attempt: 1, author: "dev", test: "exit 1"}, true},
		"a green later attempt": {pullRequest{attempt: 2, author: "dev", test: "true"}, true},
		"a green first attempt": {pullRequest{attempt: 1, author: "dev", test: "true"}, false},
		"a fork":                {pullRequest{attempt: 1, author: "dev", test: "exit 1", fork: true}, false},
		"Dependabot":            {pullRequest{attempt: 1, author: "dependabot[bot]", test: "exit 1"}, false},
	} {
		t.Run("hand-off.yml "+name, func(t *testing.T) { check(t, p.handOff(t, c.pull), c.want) })
	}
}
