package rerun_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/policy"
	"github.com/gpurerun/gpu-rerun/internal/testkit/githubtest"
)

type fault = githubtest.Fault

func TestOneFaultAnywhereChangesNothing(t *testing.T) {
	t.Parallel()
	places := []string{"GET actions/runs/4242$", "/jobs$", "annotations", "/logs", "log-host", "pulls", "workflows/.*/runs", "rerun-failed", "POST check-runs"}
	for name, c := range map[string]struct {
		fault fault
		wait  time.Duration
	}{
		"502":         {fault: fault{Status: 502}},
		"reset":       {fault: fault{Reset: true}},
		"cut short":   {fault: fault{Truncate: true}},
		"stalled":     {fault: fault{Stall: true}},
		"429":         {fault{Status: 429, Header: map[string]string{"Retry-After": "40"}}, 40 * time.Second},
		"403 limit":   {fault{Status: 403, Message: "You have exceeded a secondary rate limit.", Header: map[string]string{"Retry-After": "40"}}, 40 * time.Second},
		"bare limit":  {fault{Status: 403, Message: "You have exceeded a secondary rate limit."}, time.Minute},
		"hourly, 429": {fault{Status: 429, Header: map[string]string{"X-Ratelimit-Remaining": "0"}}, time.Minute},
	} {
		for _, place := range places {
			t.Run(name+" at "+place, func(t *testing.T) {
				t.Parallel()
				hub := newHub(t)
				hub.AddRun(run{ID: runID, PR: 7, Jobs: []job{starved("e2e")}})
				spoilt := c.fault
				spoilt.Match, spoilt.Times = place, 1
				hub.Inject(spoilt)
				controller, clock := controllerFor(t, hub)
				if c.fault.Stall {
					controller.Client.Timeout = 500 * time.Millisecond
				}
				outcome := decide(t, hub, controller, policy.Qualifies)
				if len(hub.Checks()) != 1 || len(outcome.Warnings) > 0 || outcome.Err != nil {
					t.Errorf("%d checks; warnings %v; error %v", len(hub.Checks()), outcome.Warnings, outcome.Err)
				}
				if waited := clock.waited(); place != "log-host" && waited < c.wait-time.Second {
					t.Errorf("waited %s, want %s", waited, c.wait)
				}
			})
		}
	}
}

func TestHalfALogIsNeverJudged(t *testing.T) {
	t.Parallel()
	for _, spoilt := range []fault{{Truncate: true}, {Stall: true}, {Status: 403}} {
		hub := newHub(t)
		hub.AddRun(run{ID: runID, Jobs: []job{{Log: strings.Repeat(starvedLog, 10) + brokenLog}}})
		spoilt.Match = "log-host"
		hub.Inject(spoilt)
		controller, _ := controllerFor(t, hub)
		controller.Client.Timeout = 500 * time.Millisecond
		decide(t, hub, controller, policy.UnknownCause)
		if summary := hub.Checks()[0].Summary; strings.Contains(summary, "sig=") || !strings.Contains(summary, "log is unreadable") {
			t.Errorf("summary:\n%s", summary)
		}
	}
}

func TestUnclearAnswerToTheRerunCall(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault      fault
		lag, posts int
		want       policy.Reason
	}{
		"it worked":              {fault{Status: 502, Applied: true, Times: 1}, 6, 1, policy.Qualifies},
		"it worked, shown late":  {fault{Reset: true, Applied: true, Times: 1}, 30, 2, policy.Qualifies},
		"it did not work":        {fault{Status: 502, Times: 1}, 0, 2, policy.Qualifies},
		"it never works":         {fault{Status: 502}, 0, 3, policy.RequestFailed},
		"the limit is far ahead": {fault{Status: 429, Header: map[string]string{"Retry-After": "3000"}}, 0, 1, policy.RequestFailed},
	} {
		t.Run(name, func(t *testing.T) {
			hub := newHub(t)
			hub.Behave(githubtest.Behaviour{RerunLag: c.lag})
			hub.AddRun(run{ID: runID, Jobs: []job{starved("e2e")}})
			c.fault.Match = "rerun-failed"
			hub.Inject(c.fault)
			controller, clock := controllerFor(t, hub)
			outcome := decide(t, hub, controller, c.want)
			if posts := countCalls(hub, "rerun-failed"); posts != c.posts || clock.waited() < time.Duration(posts-1)*8*time.Second {
				t.Errorf("%d posts in %s, want %d", posts, clock.waited(), c.posts)
			}
			if (outcome.Err != nil) != (c.want == policy.RequestFailed) {
				t.Errorf("error = %v", outcome.Err)
			}
		})
	}
}

func TestGuardsAreReadAgainAfterAnyWait(t *testing.T) {
	t.Parallel()
	for _, place := range []string{"rerun-failed", "runs/4242$"} {
		hub := newHub(t)
		hub.AddRun(run{ID: runID, PR: 7, Jobs: []job{starved("e2e")}})
		limited := fault{Match: place, Times: 1, Status: 429, Header: map[string]string{"Retry-After": "2"}}
		if place != "rerun-failed" {
			limited.After = 1 // the read that comes after the other guards
		}
		hub.Inject(limited)
		controller, clock := controllerFor(t, hub)
		clock.onWait = func() { hub.SetPull(githubtest.Pull{Number: 7, SHA: otherSHA}) }
		decide(t, hub, controller, policy.PullMoved)
	}
}

func TestEachRefusalHasItsOwnReason(t *testing.T) {
	t.Parallel()
	for message, c := range map[string]struct {
		want  policy.Reason
		error string
	}{
		"This workflow is already running":                                          {want: policy.AlreadyRerun},
		"The workflow run containing this job is already running":                   {want: policy.AlreadyRerun},
		"Only jobs from the current attempt can be re-run":                          {want: policy.AlreadyRerun},
		"Unable to retry this workflow run because it was created over a month ago": {want: policy.TooOld},
		"This workflow run cannot be retried":                                       {want: policy.NotRerunnable},
		"Jobs in this workflow run cannot be re-run":                                {want: policy.NotRerunnable},
		"Resource not accessible by integration":                                    {policy.NoPermission, "`actions: write`"},
		"Something new":                                                             {policy.RequestFailed, `403 "Something new"`},
	} {
		hub := newHub(t)
		hub.AddRun(run{ID: runID, Jobs: []job{starved("e2e")}})
		hub.Inject(fault{Match: "rerun-failed", Status: 403, Message: message})
		controller, _ := controllerFor(t, hub)
		outcome := decide(t, hub, controller, c.want)
		if (outcome.Err == nil) != (c.error == "") || !strings.Contains(fmt.Sprint(outcome.Err), c.error) || countCalls(hub, "rerun-failed") != 1 {
			t.Errorf("%s: error %v after %v", message, outcome.Err, hub.Writes())
		}
	}
}

func TestDuplicateEventBeforeTheRerunShows(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	hub.Behave(githubtest.Behaviour{RerunLag: 5})
	hub.AddRun(run{ID: runID, Jobs: []job{starved("e2e")}})
	command(t, hub, "--run-id=4242", "--run-attempt=1").want(t, 0, "rerun", "qualifies")
	command(t, hub, "--run-id=4242", "--run-attempt=1").want(t, 0, "skip", "already-rerun")
	if len(hub.Reruns()) != 1 || len(hub.Checks()) != 1 {
		t.Errorf("writes = %v", hub.Writes())
	}
}
