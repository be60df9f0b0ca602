package cli_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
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
	return runInActions(ctx, t, server, onCue, append([]string{"watch"}, args...)...)
}

func runInActions(ctx context.Context, t *testing.T, server *clustertest.Server, onCue func(), args ...string) watchRun {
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
		Args: args, Stdin: io.LimitReader(nil, 0), Stdout: stdout, Stderr: stderr,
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

func TestWatchJudgesAPodThatWentUnseenByItsEvents(t *testing.T) {
	t.Parallel()
	for lastWord, want := range map[string]string{"Scheduled": `"cause":"other"`, "FailedScheduling": `"cause":"saturation"`} {
		server, probe := clustertest.Start(t), clustertest.Pod("ci", "probe", "", 1)
		server.Put(clustertest.Node("a", 4), clustertest.Pod("others", "holder", "a", 4), probe)
		got := runWatched(t.Context(), t, server, func() {
			server.Miss(func() {
				server.Put(clustertest.Event(probe, lastWord, probe.Status.Conditions[0].Message))
				server.Delete(probe)
			})
		}, "--", "sh", "-c", "echo cue; sleep 1; exit 3")
		if !strings.Contains(got.stdout, want) {
			t.Errorf("after %s, want %s, got %+v", lastWord, want, got)
		}
	}
}

func TestOneClusterGetsOneReasonFromEveryCommand(t *testing.T) {
	t.Parallel()
	for want, held := range map[cause.Reason]int64{cause.Full: 4, cause.Fragmented: 3} {
		server, probe := clustertest.Start(t), clustertest.Pod("ci", "probe", "", 2)
		server.Put(clustertest.Node("a", 4), clustertest.Node("b", 4), clustertest.Pod("others", "a", "a", held), clustertest.Pod("others", "b", "b", held), probe)
		for _, args := range [][]string{{"diagnose"}, {"wait", "--gpus", "2", "--timeout", "0"}, {"watch", "--", "sh", "-c", "echo cue"}} {
			got := runInActions(t.Context(), t, server, func() { server.Delete(probe) }, args...)
			if !strings.Contains(got.stdout, `"reason":"`+string(want)) || !strings.Contains(got.summary, "2 GPUs") {
				t.Errorf("%s: want %s and the need, got %+v", args[0], want, got)
			}
		}
	}
}

func TestWaitFailsWhenItsCredentialsExpire(t *testing.T) {
	t.Parallel()
	server := clustertest.Start(t)
	server.Put(clustertest.Node("a", 4), clustertest.Pod("others", "holder", "a", 4))
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Has("watch") {
			clustertest.Refuse(w, http.StatusUnauthorized, "Unauthorized")
		}
		return r.URL.Query().Has("watch")
	})
	if got := runInActions(t.Context(), t, server, nil, "wait", "--timeout", "5m"); got.code != 1 || !strings.Contains(got.stdout, `"cause":"unknown"`) {
		t.Errorf("got %+v", got)
	}
}
