//go:build bench

package bench

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/cli"
	"github.com/gpurerun/gpu-rerun/internal/github"
	"github.com/gpurerun/gpu-rerun/internal/testkit/githubtest"
)

// BenchmarkRerun times the whole rerun command on 20 failed jobs, with 200 ms added to
// each reply, beside the same requests sent one at a time. The target is 4x, with at most 8 in flight.
func BenchmarkRerun(b *testing.B) {
	var ours, theirs time.Duration
	var requests, inFlight int
	for b.Loop() {
		hub := starvedMatrix(b)
		began := time.Now()
		rerunOn(b, hub)
		ours += time.Since(began)
		requests, inFlight = len(hub.Calls()), max(inFlight, hub.MaxInFlight())

		again := starvedMatrix(b)
		began = time.Now()
		replayInTurn(b, again, hub.Calls())
		theirs += time.Since(began)
		if len(again.Calls()) != requests || len(hub.Reruns()) != 1 || inFlight > github.MaxInFlight {
			b.Fatalf("%d requests against the baseline's %d, %d reruns, %d in flight", requests, len(again.Calls()), len(hub.Reruns()), inFlight)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "s")
	b.ReportMetric(theirs.Seconds()/float64(b.N), "one-at-a-time-s")
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "x-faster")
	b.ReportMetric(float64(requests), "requests")
	b.ReportMetric(float64(inFlight), "in-flight")
}

func starvedMatrix(b *testing.B) *githubtest.Server {
	hub := githubtest.New()
	b.Cleanup(hub.Close)
	hub.Behave(githubtest.Behaviour{Latency: 200 * time.Millisecond})
	log := strings.Repeat("2026-03-02T10:00:00.0000000Z waiting for the model server\n", 2000) +
		"2026-03-02T10:05:00.0000000Z Warning  FailedScheduling  pod/worker-0  0/3 nodes are available: 3 Insufficient nvidia.com/gpu.\n" +
		"2026-03-02T10:05:00.0000000Z ##[error]Process completed with exit code 1.\n"
	run := githubtest.Run{ID: 1, PR: 7}
	for i := range 20 {
		run.Jobs = append(run.Jobs, githubtest.Job{Name: fmt.Sprintf("e2e (%d)", i), Log: log})
	}
	hub.AddRun(run)
	return hub
}

func rerunOn(b *testing.B, hub *githubtest.Server) {
	env := map[string]string{"KUBECONFIG": filepath.Join(b.TempDir(), "none")}
	for _, variable := range hub.Env() {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	var stderr strings.Builder
	process := cli.Process{Args: []string{"rerun", "--run-id=1"}, Stdout: io.Discard, Stderr: &stderr, Getenv: func(name string) string { return env[name] }}
	if code := cli.Run(b.Context(), process); code != 0 {
		b.Fatalf("exit %d: %s", code, &stderr)
	}
}

// replayInTurn sends the API calls again, with no bodies. Each log's download follows from its redirect.
func replayInTurn(b *testing.B, hub *githubtest.Server, calls []githubtest.Call) {
	client := &http.Client{CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		next.Header.Del("Authorization")
		return nil
	}}
	for _, call := range calls {
		if call.LogHost {
			continue
		}
		request, err := http.NewRequestWithContext(b.Context(), call.Method, fmt.Sprintf("%s/repos/%s/%s?%s", hub.URL(), githubtest.Repository, call.Path, call.Query), nil)
		if err != nil {
			b.Fatal(err)
		}
		request.Header.Set("Authorization", "Bearer "+githubtest.Token)
		response, err := client.Do(request)
		if err != nil {
			b.Fatal(err)
		}
		_, err = io.Copy(io.Discard, response.Body)
		response.Body.Close()
		if err != nil || response.StatusCode == http.StatusNotFound {
			b.Fatalf("%s: %s, %v", call, response.Status, err)
		}
	}
}
