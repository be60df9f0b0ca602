package rerun_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/policy"
	"github.com/gpurerun/gpu-rerun/internal/testkit/githubtest"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

type hubChange func(*githubtest.Server)

func setPull(pull githubtest.Pull) hubChange {
	return func(hub *githubtest.Server) { hub.SetPull(pull) }
}

func newer(spec run) hubChange {
	spec.Created, spec.Running = time.Now(), true
	return func(hub *githubtest.Server) { hub.AddRun(spec) }
}

func failing(match string) hubChange {
	return func(hub *githubtest.Server) { hub.Inject(githubtest.Fault{Match: match, Status: 500}) }
}

// Each change comes during the delay, after the logs were read.
func TestNeverStale(t *testing.T) {
	t.Parallel()
	const fork = "visitor/serving"
	for name, c := range map[string]struct {
		run    run
		change hubChange
		want   policy.Reason
	}{
		"closed":               {run{PR: 7}, setPull(githubtest.Pull{Number: 7, Closed: true}), policy.PullClosed},
		"pushed to":            {run{PR: 7}, setPull(githubtest.Pull{Number: 7, SHA: otherSHA}), policy.PullMoved},
		"fork":                 {run{PR: 7, HeadRepository: fork}, setPull(githubtest.Pull{Number: 8, SHA: otherSHA}), policy.Qualifies},
		"fork closed":          {run{PR: 7, HeadRepository: fork}, setPull(githubtest.Pull{Number: 7, HeadRepository: fork, Closed: true}), policy.PullClosed},
		"fork pushed to":       {run{PR: 7, HeadRepository: fork}, setPull(githubtest.Pull{Number: 7, HeadRepository: fork, SHA: otherSHA}), policy.PullMoved},
		"another fork's":       {run{PR: 7, HeadRepository: fork}, setPull(githubtest.Pull{Number: 7, HeadRepository: "other/serving"}), policy.PullClosed},
		"newer run":            {run{PR: 7}, newer(run{PR: 7}), policy.NewerRun},
		"newer push":           {run{}, newer(run{SHA: otherSHA}), policy.NewerRun},
		"newer, other branch":  {run{}, newer(run{Branch: "release"}), policy.Qualifies},
		"newer, other event":   {run{}, newer(run{Event: "schedule"}), policy.Qualifies},
		"newer, other file":    {run{}, newer(run{Workflow: "lint.yml"}), policy.Qualifies},
		"newer, other fork":    {run{PR: 7}, newer(run{PR: 8, HeadRepository: fork}), policy.Qualifies},
		"rerun by a person":    {run{PR: 7}, func(hub *githubtest.Server) { hub.StartAttempt(runID) }, policy.AlreadyRerun},
		"rerun, and ended":     {run{PR: 7}, func(hub *githubtest.Server) { hub.FinishAttempt(runID) }, policy.AlreadyRerun},
		"pull unreadable":      {run{PR: 7}, failing("pulls"), policy.GuardUnreadable},
		"runs unreadable":      {run{PR: 7}, failing("workflows/.*/runs"), policy.GuardUnreadable},
		"attempt unreadable":   {run{PR: 7}, failing("runs/4242$"), policy.GuardUnreadable},
		"newer on a late page": {run{PR: 7}, func(hub *githubtest.Server) { newer(run{PR: 7})(hub); manyForks(hub) }, policy.NewerRun},
	} {
		t.Run(name, func(t *testing.T) {
			for _, ignoreFilters := range []bool{false, true} {
				hub := newHub(t)
				hub.Behave(githubtest.Behaviour{IgnoreFilters: ignoreFilters, PageSize: 2})
				c.run.ID, c.run.Jobs = runID, []job{starved("e2e")}
				hub.AddRun(c.run)
				controller, clock := controllerFor(t, hub)
				controller.Rules.Delay, clock.onWait = time.Hour, sync.OnceFunc(func() { c.change(hub) })
				outcome := decide(t, hub, controller, c.want)
				if clock.waited() < 59*time.Minute || (outcome.Err != nil) != (c.want == policy.GuardUnreadable) {
					t.Errorf("waited %s, with error %v", clock.waited(), outcome.Err)
				}
			}
		})
	}
}

func manyForks(hub *githubtest.Server) {
	for _, owner := range []string{"a", "b", "c", "d"} {
		newer(run{Event: "pull_request", Branch: "feature", HeadRepository: owner + "/serving"})(hub)
	}
}

func TestDelayRunsFromTheFailure(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	hub.AddRun(run{ID: runID, Created: time.Now().Add(-25 * time.Minute), Jobs: []job{starved("e2e")}})
	controller, clock := controllerFor(t, hub)
	controller.Rules.Delay = 30 * time.Minute
	if decide(t, hub, controller, policy.Qualifies); clock.waited().Round(time.Minute) != 10*time.Minute {
		t.Errorf("waited %s, want 10m", clock.waited())
	}
}

func TestEvents(t *testing.T) {
	t.Parallel()
	names := func(name string, pr int, sha string) job { return recorded(name, 1, verdict.Record{PR: pr, SHA: sha}) }
	for name, c := range map[string]struct {
		event  string
		listed bool
		jobs   []job
		want   policy.Reason
		// checked is the commit that gets the check.
		checked string
	}{
		"merge queue":       {"merge_group", true, []job{starved("a")}, policy.MergeQueue, githubtest.DefaultSHA},
		"not listed":        {"release", false, []job{starved("a")}, policy.EventNotListed, githubtest.DefaultSHA},
		"comment is opt-in": {"issue_comment", false, []job{names("a", 7, otherSHA)}, policy.EventNotListed, otherSHA},
		"comment":           {"issue_comment", true, []job{names("a", 7, otherSHA), starved("b")}, policy.Qualifies, otherSHA},
		"target":            {"pull_request_target", true, []job{names("a", 7, otherSHA)}, policy.Qualifies, otherSHA},
		"moved on":          {"issue_comment", true, []job{names("a", 7, githubtest.DefaultSHA)}, policy.PullMoved, ""},
		"no record":         {"issue_comment", true, []job{starved("a")}, policy.NoRecord, ""},
		"half a record":     {"pull_request_target", true, []job{names("a", 7, "")}, policy.NoRecord, ""},
		"disagreeing":       {"issue_comment", true, []job{names("a", 7, otherSHA), names("b", 8, otherSHA)}, policy.RecordsDisagree, ""},
		"no such pull":      {"issue_comment", true, []job{names("a", 99, otherSHA)}, policy.GuardUnreadable, ""},
	} {
		t.Run(name, func(t *testing.T) {
			hub := newHub(t)
			hub.SetPull(githubtest.Pull{Number: 7, SHA: otherSHA})
			hub.AddRun(run{ID: runID, Event: c.event, Jobs: c.jobs})
			newer(run{Event: "issue_comment"})(hub) // somebody commented elsewhere
			controller, _ := controllerFor(t, hub)
			if c.listed {
				controller.Rules.Events = []string{c.event}
			}
			decide(t, hub, controller, c.want)
			var checked []string
			for _, check := range hub.Checks() {
				checked = append(checked, check.SHA)
			}
			if strings.Join(checked, " ") != c.checked {
				t.Errorf("checked %q, want %q", checked, c.checked)
			}
		})
	}
}

func TestWaitsForAHandedOffRun(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	hub.AddRun(run{ID: runID, PR: 7, Running: true, Jobs: []job{starved("e2e")}})
	hub.Inject(fault{Match: "runs/4242$", After: 3, Times: 6, Status: 502}) // more than one call's retries
	controller, clock := controllerFor(t, hub)
	clock.onWait = func() {
		if clock.waited() > 30*time.Minute {
			hub.FinishAttempt(runID)
		}
	}
	if decide(t, hub, controller, policy.Qualifies); hub.APICalls() > 75 {
		t.Errorf("half an hour's wait took %d calls", hub.APICalls())
	}

	clock.onWait = nil
	for attempt, want := range map[int]string{2: "still running after 6h", 3: "has no attempt 3"} {
		if _, err := controller.Decide(t.Context(), runID, attempt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestOneCommentIsKeptUpToDate(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	hub.AddRun(run{ID: runID, PR: 7, HeadRepository: "visitor/serving", Jobs: []job{starved("e2e")}})
	hub.Inject(githubtest.Fault{Match: "POST issues", Times: 1, Status: 502, Applied: true})
	controller, _ := controllerFor(t, hub)
	controller.Comment = true
	decide(t, hub, controller, policy.Qualifies)
	hub.FinishAttempt(runID, job{Conclusion: "success"})
	for range 2 {
		decide(t, hub, controller, policy.PassedAfterRerun)
	}
	if len(hub.Comments()) != 1 || len(hub.Checks()) != 2 {
		t.Fatalf("writes = %v, want one comment and two checks", hub.Writes())
	}
	wantIn(t, hub.Comments()[0].Body, "passed only after a rerun", "`saturation`", "| passed |")
	wantIn(t, hub.Checks()[1].Title, "passed after a rerun")

	// On another pull request, somebody has pasted our comment.
	pasted := hub.Comments()[0].Body
	hub.AddRun(run{ID: 1, PR: 8, Branch: "other", Jobs: []job{broken("e2e")}})
	hub.AddComment(8, "visitor", pasted)
	if _, err := controller.Decide(t.Context(), 1, 1); err != nil {
		t.Fatal(err)
	}
	if comments := hub.Comments(); len(comments) != 3 || comments[1].Body != pasted {
		t.Errorf("comments = %v, want theirs untouched and a new one", comments)
	}
}

func TestOnlyAPassAfterARealFailureIsCalledFlaky(t *testing.T) {
	t.Parallel()
	for want, first := range map[string]job{"flaky": broken("e2e"), "was cancelled": cancelled("e2e", byPerson, ""), "is unknown": {LogStatus: 410}} {
		hub := newHub(t)
		hub.AddRun(run{ID: runID, Jobs: []job{first}})
		hub.FinishAttempt(runID, job{Conclusion: "success"})
		controller, _ := controllerFor(t, hub)
		decide(t, hub, controller, policy.PassedAfterRerun)
		wantIn(t, hub.Checks()[0].Title, want)
	}
}
