package rerun_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/policy"
	"github.com/gpurerun/gpu-rerun/internal/rerun"
	"github.com/gpurerun/gpu-rerun/internal/testkit/githubtest"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

type reasons map[int64]policy.Reason

func sweep(t *testing.T, controller *rerun.Controller, want reasons) rerun.Swept {
	t.Helper()
	swept := controller.Sweep(t.Context(), rerun.Sweep{Workflows: []string{"e2e.yml", ".github/workflows/e2e.yml"}, MaxReruns: 2})
	got := reasons{}
	for _, outcome := range swept.Outcomes {
		got[outcome.Run.ID] = outcome.Decision.Reason
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s\nerror: %v", diff, swept.Err)
	}
	return swept
}

// addAged adds a run on a branch and commit of its own, which began so long ago.
func addAged(hub *githubtest.Server, id int64, age time.Duration, spec run) {
	spec.ID, spec.Created, spec.SHA = id, time.Now().Add(-age), fmt.Sprintf("%040d", id)
	if spec.Branch == "" {
		spec.Branch = fmt.Sprint("branch-", id)
	}
	hub.AddRun(spec)
}

func TestSweep(t *testing.T) {
	t.Parallel()
	for _, ignoreFilters := range []bool{false, true} {
		hub := newHub(t)
		hub.Behave(githubtest.Behaviour{IgnoreFilters: ignoreFilters, PageSize: 4})
		lacking := []job{starved("e2e")}
		addAged(hub, 1, 48*time.Hour, run{Jobs: lacking})
		addAged(hub, 2, 9*time.Hour, run{Jobs: lacking, Branch: "main"})
		addAged(hub, 3, 8*time.Hour, run{Jobs: []job{{Conclusion: "success"}}, Branch: "main"})
		addAged(hub, 4, 7*time.Hour, run{Jobs: []job{broken("e2e")}})
		addAged(hub, 5, 6*time.Hour, run{Jobs: lacking, PR: 5})
		addAged(hub, 6, 5*time.Hour, run{Jobs: []job{cancelled("e2e", timeLimit, starvedLog)}})
		addAged(hub, 7, 4*time.Hour, run{Jobs: lacking})
		addAged(hub, 8, 3*time.Hour, run{Jobs: lacking, PR: 8})
		addAged(hub, 9, 3*time.Hour, run{Jobs: lacking, Event: "merge_group"})
		addAged(hub, 10, 3*time.Hour, run{Jobs: lacking, Workflow: "other.yml"})
		addAged(hub, 11, 10*time.Minute, run{Jobs: lacking})
		hub.SetPull(githubtest.Pull{Number: 8, Closed: true})
		controller, clock := controllerFor(t, hub)
		controller.Rules.Delay = 30 * time.Minute

		first := sweep(t, controller, reasons{
			2: policy.NewerRun, 4: policy.NotQualified, 5: policy.Qualifies, 6: policy.Qualifies, 7: policy.SweepCap, 8: policy.PullClosed, 11: policy.Delayed,
		})
		if decision := first.Decision(); decision.Action != policy.Rerun || len(hub.Reruns()) != 2 || len(hub.Checks()) != 3 || clock.waited() > 0 {
			t.Errorf("%+v after %s and %v", decision, clock.waited(), hub.Writes())
		}

		hub.FinishAttempt(5, job{Conclusion: "success"})
		hub.FinishAttempt(6)
		<-clock.After(30 * time.Minute)
		sweep(t, controller, reasons{
			2: policy.NewerRun, 4: policy.AlreadyExplained, 5: policy.PassedAfterRerun, 6: policy.MaxAttempts, 7: policy.Qualifies, 8: policy.PullClosed, 11: policy.Qualifies,
		})

		writes, logs := len(hub.Writes()), countCalls(hub, "/logs")
		sweep(t, controller, reasons{2: policy.NewerRun, 4: policy.AlreadyExplained, 6: policy.AlreadyExplained, 8: policy.PullClosed})
		if len(hub.Writes()) != writes || countCalls(hub, "/logs") != logs {
			t.Errorf("a sweep with nothing new wrote or read logs: %v", hub.Calls())
		}
	}
}

func TestSweepLooksAgainAtWhatItCouldNotRead(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	addAged(hub, 1, time.Hour, run{Jobs: []job{starved("e2e")}})
	addAged(hub, 2, time.Hour, run{Jobs: []job{starved("e2e")}})
	hub.Inject(fault{Match: "runs/1/attempts", Status: 500})
	hub.Inject(fault{Match: "log-host", Status: 500})
	controller, _ := controllerFor(t, hub)
	for range 2 {
		if swept := sweep(t, controller, reasons{2: policy.UnknownCause}); swept.Unread != 1 || swept.Err == nil || len(hub.Checks()) != 1 {
			t.Errorf("unread %d, error %v, writes %v", swept.Unread, swept.Err, hub.Writes())
		}
	}
	hub.ClearFaults()
	sweep(t, controller, reasons{1: policy.Qualifies, 2: policy.Qualifies})
}

func TestSweepLeavesSomeOfTheRateLimit(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	hub.Behave(githubtest.Behaviour{RateLimit: 50})
	for id := range int64(20) {
		addAged(hub, id+1, time.Hour, run{Jobs: []job{broken("e2e")}})
	}
	result := command(t, hub, "--workflows=e2e.yml")
	result.want(t, 0, "fail", "not-qualified")
	if wantIn(t, result.summary, "could not be looked at", "rate limit"); hub.APICalls() >= 50 {
		t.Errorf("made %d of 50 calls", hub.APICalls())
	}
}

func TestSweepGoesByWhenARunEnded(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	addAged(hub, 1, 60*time.Hour, run{PR: 1, HeadRepository: "visitor/serving"})
	hub.FinishAttempt(1, starved("e2e")) // approved only now
	addAged(hub, 2, 3*time.Hour, run{Unindexed: true, Jobs: []job{{Log: starvedLog, Duration: 150 * time.Minute}}})
	addAged(hub, 3, 3*time.Hour, run{Jobs: []job{starved("e2e")}})
	command(t, hub, "--workflows=e2e.yml", "--since=1h").want(t, 0, "rerun", "qualifies")
	if diff := cmp.Diff([]githubtest.Rerun{{Run: 1, Attempt: 2}, {Run: 2, Attempt: 1}}, hub.Reruns()); diff != "" {
		t.Error(diff)
	}
}

func TestSweepFindsAWorkflowByItsName(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	addAged(hub, 1, time.Hour, run{Name: "Lint", Workflow: "lint.yml", Jobs: []job{starved("lint")}})
	addAged(hub, 2, time.Hour, run{Name: "GPU / e2e", Jobs: []job{starved("e2e")}})
	result := command(t, hub, "--workflows=GPU")
	result.want(t, 1, "skip", "sweep-incomplete")
	wantIn(t, result.stderr, "by its exact name")
	command(t, hub, "--workflows=GPU / e2e").want(t, 0, "rerun", "qualifies")
	if diff := cmp.Diff([]githubtest.Rerun{{Run: 2, Attempt: 1}}, hub.Reruns()); diff != "" {
		t.Error(diff)
	}
}

func TestSweepWaitsForAClusterThatIsTooSmallUnlessItGrows(t *testing.T) {
	t.Parallel()
	for reason, want := range map[cause.Reason][2]string{cause.Full: {"skip", "no-room"}, cause.ScalingUp: {"rerun", "qualifies"}} {
		hub := newHub(t)
		waiting := recorded("e2e", 1, verdict.Record{})
		waiting.Log = strings.Replace(waiting.Log, `"full"`, `"`+string(reason)+`"`, 1)
		hub.AddRun(run{ID: runID, Jobs: []job{waiting}})
		command(t, hub, "--workflows=e2e.yml", "--snapshot=../../testdata/clusters/no-gpu-nodes.json").want(t, 0, want[0], want[1])
	}
}

func TestSweepHoldsBackWorkOfUnknownSizeWhileNoGPUIsFree(t *testing.T) {
	t.Parallel()
	for dump, want := range map[string][2]string{"all-busy": {"skip", "no-room"}, "too-large": {"rerun", "qualifies"}} {
		hub := newHub(t)
		hub.AddRun(run{ID: runID, Jobs: []job{starved("e2e")}})
		command(t, hub, "--workflows=e2e.yml", "--snapshot=../../testdata/clusters/"+dump+".json").want(t, 0, want[0], want[1])
	}
}

func TestSweepsReachEveryOneOfManyRuns(t *testing.T) {
	t.Parallel()
	const runs, limit, reserve = 900, 1000, 200
	hub := newHub(t)
	hub.Behave(githubtest.Behaviour{RateLimit: limit})
	for id := range int64(runs) {
		addAged(hub, id+1, time.Duration(runs-id)*time.Minute+time.Hour, run{Jobs: []job{broken("e2e")}})
	}
	once := func() {
		hub.ResetRateLimit()
		before := hub.APICalls()
		controller, _ := controllerFor(t, hub)
		swept := controller.Sweep(t.Context(), rerun.Sweep{Workflows: []string{"e2e.yml"}, MaxReruns: 5})
		// A run that was begun is finished, at the reserve's cost.
		if calls := hub.APICalls() - before; swept.Err != nil || calls > limit-reserve+10 {
			t.Fatalf("%d calls, error %v", calls, swept.Err)
		}
	}
	// The runs take 5 calls each, so no order could do with fewer than 6 sweeps.
	for sweeps := 0; len(hub.Checks()) < runs; sweeps++ {
		if sweeps == 14 {
			t.Fatalf("%d runs have a check after %d sweeps", len(hub.Checks()), sweeps)
		}
		once()
	}
	addAged(hub, runs+1, 10*time.Minute, run{Jobs: []job{starved("e2e")}})
	if once(); len(hub.Reruns()) != 1 || len(hub.Checks()) != runs+1 {
		t.Errorf("behind %d settled runs, the newest got reruns %v, and there are %d checks", runs, hub.Reruns(), len(hub.Checks()))
	}
}

func TestListingKeepsTheReserve(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	hub.Behave(githubtest.Behaviour{RateLimit: 10, PageSize: 2})
	for id := range int64(40) {
		addAged(hub, id+1, time.Hour, run{Jobs: []job{{Conclusion: "success"}}})
	}
	result := command(t, hub, "--workflows=e2e.yml")
	result.want(t, 0, "skip", "sweep-incomplete")
	if wantIn(t, result.summary, "rate limit"); hub.APICalls() != 8 {
		t.Errorf("made %d of 10 calls, want 8", hub.APICalls())
	}
}
