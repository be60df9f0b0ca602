package cli_test

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/cli"
	"github.com/gpurerun/gpu-rerun/internal/testkit/clustertest"
)

// cueWriter calls onCue when the watched command prints "cue".
type cueWriter struct {
	text  strings.Builder
	onCue func()
}

func (w *cueWriter) Write(p []byte) (int, error) {
	if strings.HasPrefix(string(p), "cue") {
		w.onCue()
	}
	return w.text.Write(p)
}

type watchRun struct {
	code                    int
	stdout, stderr, summary string
}

func runWatched(ctx context.Context, t *testing.T, server *clustertest.Server, onCue func(), args ...string) watchRun {
	t.Helper()
	summary := filepath.Join(t.TempDir(), "summary")
	if err := os.WriteFile(summary, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	env := map[string]string{
		"KUBECONFIG": server.Kubeconfig(), "GITHUB_API_URL": server.URL,
		"GITHUB_ACTIONS": "true", "GITHUB_RUN_ID": "1", "GITHUB_RUN_ATTEMPT": "1", "GITHUB_STEP_SUMMARY": summary,
	}
	stdout, stderr := &cueWriter{onCue: onCue}, &cueWriter{onCue: onCue}
	code := cli.Run(ctx, cli.Process{
		Args: append([]string{"watch"}, args...), Stdin: io.LimitReader(nil, 0), Stdout: stdout, Stderr: stderr,
		Getenv: func(key string) string { return env[key] },
	})
	written, err := os.ReadFile(summary)
	if err != nil {
		t.Fatal(err)
	}
	return watchRun{code, stdout.text.String(), stderr.text.String(), string(written)}
}

func TestWatchJudgesWhatTheCommandDeleted(t *testing.T) {
	t.Parallel()
	for holderNamespace, want := range map[string]string{"others": "saturation", "ci": "unsatisfiable"} {
		server, holder, probe := clustertest.Start(t), clustertest.Pod(holderNamespace, "holder", "a", 4), clustertest.Pod("ci", "probe", "", 1)
		server.Put(clustertest.Node("a", 4), holder)
		got := runWatched(t.Context(), t, server, func() {
			server.Put(probe)
			if holderNamespace == "ci" {
				server.Delete(holder, probe)
			} else {
				server.Delete(probe, holder)
			}
		}, "--output", "json", "--", "sh", "-c", "echo cue; exit 3")
		var answer struct{ Cause string }
		if err := json.Unmarshal([]byte(got.stdout), &answer); err != nil || answer.Cause != want || got.code != 3 || !strings.HasPrefix(got.stderr, "cue\n") {
			t.Errorf("want %s, got %+v (%v)", want, got, err)
		}
	}
}

func TestWatchObeysNeverRerunPatterns(t *testing.T) {
	t.Parallel()
	server := clustertest.Start(t)
	server.Put(clustertest.Node("a", 4), clustertest.Pod("others", "holder", "a", 4), clustertest.Pod("ci", "probe", "", 1))
	got := runWatched(t.Context(), t, server, nil, "--never-rerun-patterns", "Insufficient|Pending", "--", "false")
	if !strings.Contains(got.stdout, `"cause":"other","reason":"`+string(cause.NeverPattern)) {
		t.Errorf("got %+v", got)
	}
}

func TestWatchLeavesItsRecordWhenStopped(t *testing.T) {
	t.Parallel()
	server := clustertest.Start(t)
	server.Put(clustertest.Node("a", 4), clustertest.Pod("others", "holder", "a", 4), clustertest.Pod("ci", "probe", "", 1))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	got := runWatched(ctx, t, server, stop, "--", "sh", "-c", "echo cue; sleep 600")
	if got.code != 143 || !strings.Contains(got.stdout, `"cause":"saturation"`) || !strings.Contains(got.summary, "probe") {
		t.Errorf("got %+v", got)
	}
}

func TestWatchKeepsTheExitCodeWithoutACluster(t *testing.T) {
	t.Parallel()
	server := clustertest.Start(t)
	server.Vanish()
	for command, want := range map[string]int{"true": 0, "false": 1, "no-such-command": 127} {
		got := runWatched(t.Context(), t, server, nil, "--", command)
		if got.code != want || !strings.Contains(got.stderr, "cannot reach") || !strings.Contains(got.stdout, `"cause":"unknown"`) {
			t.Errorf("%s: got %+v", command, got)
		}
	}
}
