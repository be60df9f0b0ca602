package packaging

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
)

// act applies neither permissions nor concurrency, so the files are read for them.
type guarded struct {
	Permissions yaml.Node
	Concurrency struct {
		Group  string
		Cancel bool `yaml:"cancel-in-progress"`
	}
	Jobs map[string]guarded
}

func decode[T any](t *testing.T, file string) T {
	t.Helper()
	var value T
	lab.Check(t, yaml.Unmarshal([]byte(lab.ReadFile(t, lab.Path(t, file))), &value))
	return value
}

func TestReusableWorkflowInheritsPermissionsAndQueuesByRun(t *testing.T) {
	workflow := decode[guarded](t, reusableWorkflow)
	job := workflow.Jobs["rerun"]
	if !workflow.Permissions.IsZero() || !job.Permissions.IsZero() {
		t.Error("it declares permissions, which fails at start-up every caller that grants fewer")
	}
	group := job.Concurrency.Group
	if job.Concurrency.Cancel || !strings.Contains(group, "inputs.run-id") || !strings.Contains(group, "github.event.workflow_run.id") {
		t.Errorf("concurrency is %+v, want a group for each watched run that cancels nothing", job.Concurrency)
	}
}

func TestSweepSharesOneGroupWithItsOtherTriggers(t *testing.T) {
	concurrency := decode[guarded](t, "workflows/sweep.yml").Concurrency
	if concurrency.Cancel || concurrency.Group == "" || strings.Contains(concurrency.Group, "${{") {
		t.Errorf("concurrency is %+v, want one fixed group that cancels nothing", concurrency)
	}
}

func TestAForkNeedsNoChange(t *testing.T) {
	owner, _, _ := strings.Cut(publicName, "/")
	for _, file := range glob(t, ".github/workflows/*.yml", "action.yml", "native/*", "scripts/release", ".goreleaser.yaml") {
		if strings.Contains(lab.ReadFile(t, file), owner) {
			t.Errorf("%s names the owner %s", file, owner)
		}
	}
}
