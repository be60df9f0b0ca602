package packaging

import (
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
)

func TestUntriedWorkflowOffersWhatTheManualLists(t *testing.T) {
	workflow := decode[struct {
		On struct {
			Dispatch struct {
				Inputs struct{ Try struct{ Options []string } }
			} `yaml:"workflow_dispatch"`
		}
		Env map[string]string
	}](t, ".github/workflows/untried.yml")
	offered := append([]string{"pull-request"}, workflow.On.Dispatch.Inputs.Try.Options...) // a pull request starts that one

	var listed []string
	row := regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\|")
	for _, match := range row.FindAllStringSubmatch(lab.ReadFile(t, lab.Path(t, "docs/untried.md")), -1)[1:] {
		listed = append(listed, match[1])
	}
	slices.Sort(offered)
	slices.Sort(listed)
	if diff := cmp.Diff(listed, offered); diff != "" {
		t.Errorf("-docs/untried.md +untried.yml:\n%s", diff)
	}
	if len(glob(t, workflow.Env["CLUSTER"])) != 1 {
		t.Errorf("the workflow's recorded cluster %q does not exist", workflow.Env["CLUSTER"])
	}
}
