package runner_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/runner"
)

func with(env map[string]string) *runner.Runner {
	return runner.New(func(name string) string { return env[name] }, io.Discard)
}

func TestAValueCannotAddAnOutput(t *testing.T) {
	const delimiter = "_GitHubActionsFileCommandDelimeter_"
	for _, value := range []string{"x\n" + delimiter + "\ndecision=rerun", delimiter, "x\rdecision=rerun"} {
		path := filepath.Join(t.TempDir(), "output")
		if err := with(map[string]string{"GITHUB_OUTPUT": path}).SetOutput("message", value); err != nil {
			t.Fatal(err)
		}
		written, _ := os.ReadFile(path)
		lines := strings.FieldsFunc(string(written), func(r rune) bool { return r == '\n' || r == '\r' })
		if len(lines) != 3 || lines[1] == delimiter {
			t.Errorf("%q was written as %q", value, lines)
		}
	}
}

func TestFilesThatAreMissingOrUnwritable(t *testing.T) {
	if err := with(nil).AddSummary("text"); err != nil {
		t.Errorf("with no file: %v", err)
	}
	err := with(map[string]string{"GITHUB_STEP_SUMMARY": t.TempDir()}).AddSummary("text")
	if err == nil || !strings.Contains(err.Error(), "GITHUB_STEP_SUMMARY") {
		t.Errorf("with a folder for a file: %v", err)
	}
}

func TestSummaryRoomCountsWhatTheStepWrote(t *testing.T) {
	path := filepath.Join(t.TempDir(), "summary")
	r := with(map[string]string{"GITHUB_STEP_SUMMARY": path})
	for _, size := range []func() int{func() int { return 1000 }, r.SummaryRoom} {
		if err := r.AddSummary(strings.Repeat("x", size())); err != nil {
			t.Fatal(err)
		}
	}
	if written, _ := os.ReadFile(path); len(written) > runner.MaxSummaryBytes || r.SummaryRoom() != 0 {
		t.Errorf("%d bytes written, and room for %d more", len(written), r.SummaryRoom())
	}
}

func TestJobStart(t *testing.T) {
	firstStep := time.Now().Add(-time.Hour).Truncate(time.Second)
	for name, c := range map[string]struct {
		folder     string
		folderTime time.Time
		want       time.Time
	}{
		"a later step":            {"_github_workflow", firstStep, firstStep.Add(-30 * time.Second)},
		"the first step":          {"_github_workflow", time.Now(), time.Time{}},
		"not the runner's folder": {"events", firstStep, time.Time{}},
	} {
		folder := filepath.Join(t.TempDir(), c.folder)
		event := filepath.Join(folder, "event.json")
		for _, err := range []error{os.Mkdir(folder, 0o700), os.WriteFile(event, nil, 0o600), os.Chtimes(folder, c.folderTime, c.folderTime)} {
			if err != nil {
				t.Fatal(err)
			}
		}
		if got := with(map[string]string{"GITHUB_ACTIONS": "true", "GITHUB_EVENT_PATH": event}).JobStart(); !got.Equal(c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestMasker(t *testing.T) {
	var masker runner.Masker
	masker.Add("ghs_0123456789")
	masker.Add("a")
	if got := masker.Hide("a token: ghs_0123456789."); got != "a token: ***." {
		t.Errorf("got %q", got)
	}
}
