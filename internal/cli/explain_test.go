package cli_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/cli"
	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

func explained(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	process := cli.Process{Args: append([]string{"explain"}, args...), Stdout: &stdout, Stderr: &stderr, Getenv: func(string) string { return "" }}
	if code := cli.Run(t.Context(), process); code != 0 {
		t.Fatalf("exit %d: %s", code, stderr.String())
	}
	return stdout.String()
}

func TestExplainWeighsALogAgainstItsCluster(t *testing.T) {
	folder := lab.Path(t, "testdata", "logs", "with-cluster")
	for _, c := range []struct {
		log, snapshot string
		cause         cause.Cause
		reason        cause.Reason
		quote         string
	}{
		{"unclear-beside-cluster.log", "starved.json", cause.Saturation, cause.Full, "Insufficient nvidia.com/gpu"},
		{"mlu.log", "mlu.json", cause.Saturation, cause.Full, "cambricon.com/mlu"},
		{"own-hog.log", "own-hog.json", cause.Other, cause.NoEvidence, "no free GPUs for the second client"},
	} {
		var got verdict.Verdict
		lab.Check(t, json.Unmarshal([]byte(explained(t, filepath.Join(folder, c.log), "--snapshot", filepath.Join(folder, c.snapshot), "-n", "ci", "-o", "json")), &got))
		if got.Cause != c.cause || got.Reason != c.reason || !strings.Contains(got.Evidence[0].Text, c.quote) {
			t.Errorf("%s: got %+v, want %s (%s) quoting %q", c.log, got, c.cause, c.reason, c.quote)
		}
	}
}

func TestTheFirstLineClaimsOnlyWhatIsKnown(t *testing.T) {
	for log, want := range map[string]string{
		"other-go-panic.log":                 "a real failure",
		"other-node-description-only.log":    "no sign of a GPU shortage was found",
		"other-lint-prettier.log":            "may have failed for another reason",
		"other-arc-pending-h100.log":         "never started",
		"other-slurm-cpu-partition-busy.log": "not for GPUs",
	} {
		first := strings.Split(explained(t, lab.Path(t, "testdata", "logs", log)), "\n")[1]
		if !strings.Contains(first, want) || strings.Contains(first, "real failure") != (want == "a real failure") {
			t.Errorf("%s opens with %q, want %q", log, first, want)
		}
	}
}
