package rerun_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/github"
	"github.com/gpurerun/gpu-rerun/internal/policy"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/report"
	"github.com/gpurerun/gpu-rerun/internal/rerun"
	"github.com/gpurerun/gpu-rerun/internal/testkit/githubtest"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

const (
	runID    = 4242
	otherSHA = "1111111111111111111111111111111111111111"
	shortage = "0/3 nodes are available: 3 Insufficient nvidia.com/gpu."

	failFast    = `The strategy configuration was canceled because "e2e._1" failed`
	byPerson    = "The run was canceled by @octocat."
	concurrency = "Canceling since a higher priority waiting request for e2e-feature exists"
	timeLimit   = "The job has exceeded the maximum execution time of 30m0s"
	lostRunner  = "The self-hosted runner: gpu-3 lost communication with the server. Verify the machine is running."
	noRunner    = "The job was not acquired by Runner of type hosted even after multiple attempts"
)

type (
	job = githubtest.Job
	run = githubtest.Run
)

func logOf(lines ...string) string {
	var log strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&log, "2026-03-02T10:00:00.0000000Z %s\n", line)
	}
	return log.String()
}

const exited = "##[error]Process completed with exit code 1."

var (
	starvedLog = logOf("Warning  FailedScheduling  pod/worker-0  "+shortage, "error: timed out waiting for the condition on pods/worker-0", exited)
	brokenLog  = logOf("=== RUN   TestSum", "    sum_test.go:12: got 3, want 4", "--- FAIL: TestSum (0.00s)", "FAIL", exited)
	silentLog  = logOf("checking the results of the other jobs", exited)
)

func starved(name string) job { return job{Name: name, Log: starvedLog} }
func broken(name string) job  { return job{Name: name, Log: brokenLog} }

func cancelled(name, annotation, log string) job {
	cut := job{Name: name, Conclusion: "cancelled", Annotations: []string{annotation}, Log: log}
	if log == "" {
		cut.LogStatus = 404
	}
	return cut
}

// recorded is a job whose log shows only a timeout, and whose record says that it was starved.
func recorded(name string, attempt int, record verdict.Record) job {
	if record.Attempt.Run == 0 {
		record.Attempt.Run = runID
	}
	record.Attempt.Number = attempt
	record.Verdict = &verdict.Verdict{
		Cause: cause.Saturation, Reason: cause.Full, Message: "Pod ci/worker-0 waited for 1 GPU, and all are taken.",
		Evidence: []verdict.Evidence{{Text: shortage, Subject: "pod ci/worker-0"}},
		Need:     &pool.Size{Resource: "nvidia.com/gpu", PerPod: 1, Pods: 1},
	}
	record.Inventory = &pool.Inventory{
		Rows:   []pool.Row{{Name: "gpu-node-7", Resource: "nvidia.com/gpu", Allocatable: 8, Used: new(int64(8)), Free: new(int64(0)), Schedulable: true}},
		Totals: []pool.Total{{Resource: "nvidia.com/gpu", Nodes: 1, Allocatable: 8, Used: new(int64(8)), Free: new(int64(0))}},
	}
	return job{Name: name, Log: logOf("timeout waiting for deployment", exited, record.Line())}
}

func newHub(t *testing.T) *githubtest.Server {
	t.Helper()
	hub := githubtest.New()
	t.Cleanup(hub.Close)
	return hub
}

// skippingClock lets every wait pass at once.
type skippingClock struct {
	mu      sync.Mutex
	skipped time.Duration
	// onWait, if set, runs at each wait.
	onWait func()
}

func (c *skippingClock) Now() time.Time { return time.Now().Add(c.waited()) }

func (c *skippingClock) waited() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.skipped
}

func (c *skippingClock) After(d time.Duration) <-chan time.Time {
	c.mu.Lock()
	c.skipped += d
	c.mu.Unlock()
	if c.onWait != nil {
		c.onWait()
	}
	return time.After(0)
}

// controllerFor has the default options, and a clock that skips.
func controllerFor(t interface{ Fatal(...any) }, hub *githubtest.Server) (*rerun.Controller, *skippingClock) {
	clock := &skippingClock{}
	client, err := github.New(github.Config{APIURL: hub.URL(), Repository: githubtest.Repository, Token: githubtest.Token, Clock: clock})
	if err != nil {
		t.Fatal(err)
	}
	return &rerun.Controller{
		Reader: rerun.Reader{Client: client}, Writes: rerun.Writes{Check: true},
		Rules: policy.Rules{
			RerunOn: []cause.Cause{cause.Saturation}, MaxAttempts: 2, MaxTotalTime: 6 * time.Hour,
			Events: []string{"pull_request", "push", "schedule", "workflow_dispatch"},
		},
		Render: func(outcome rerun.Outcome) (string, string) {
			doc := report.Rerun(outcome)
			return doc.Title(), doc.Markdown(github.MaxTextBytes)
		},
	}, clock
}

// decide fails the test unless the run gets that reason, and the stand-in saw a rerun if and only if one was decided.
func decide(t *testing.T, hub *githubtest.Server, controller *rerun.Controller, want policy.Reason) rerun.Outcome {
	t.Helper()
	before := len(hub.Reruns())
	outcome, err := controller.Decide(t.Context(), runID, hub.Attempt(runID))
	if err != nil {
		t.Fatal(err)
	}
	if outcome.Decision.Reason != want {
		t.Fatalf("decision = %+v, want %s\nwarnings: %v\nerror: %v", outcome.Decision, want, outcome.Warnings, outcome.Err)
	}
	if made := len(hub.Reruns()) - before; made > 1 || (made == 1) != (outcome.Decision.Action == policy.Rerun && !controller.DryRun) {
		t.Fatalf("the decision %s made %d reruns", outcome.Decision.Action, made)
	}
	return outcome
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func countCalls(hub *githubtest.Server, part string) int {
	count := 0
	for _, call := range hub.Calls() {
		if strings.Contains(call.String(), part) {
			count++
		}
	}
	return count
}
