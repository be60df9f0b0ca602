package githubtest_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/testkit/githubtest"
)

// send follows redirects. Both hosts are 127.0.0.1, so Go passes the token on, as a careless client would.
func send(t *testing.T, hub *githubtest.Server, method, path, body string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, hub.URL()+"/repos/"+githubtest.Repository+"/"+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+githubtest.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(answer)
}

func TestRefusesWhatGitHubRefuses(t *testing.T) {
	hub := githubtest.New()
	defer hub.Close()
	hub.AddRun(githubtest.Run{ID: 1, Running: true, Jobs: []githubtest.Job{{ID: 11}}})
	hub.AddRun(githubtest.Run{ID: 2, Jobs: []githubtest.Job{{ID: 21}}})
	hub.FinishAttempt(2)
	hub.AddRun(githubtest.Run{ID: 3, Created: time.Now().AddDate(0, 0, -31), Jobs: []githubtest.Job{{ID: 31, LogStatus: http.StatusGone}}})
	hub.AddRun(githubtest.Run{ID: 4, PR: 7, Jobs: []githubtest.Job{{ID: 41}}})
	check := func(sha, summary string) string {
		return `{"name":"x","head_sha":"` + sha + `","output":{"title":"t","summary":"` + summary + `"}}`
	}
	for _, c := range []struct {
		method, path, body string
		status             int
		want               string
	}{
		{"POST", "actions/runs/1/rerun-failed-jobs", "", 403, "already running"},
		{"POST", "actions/jobs/11/rerun", "", 403, "containing this job is already running"},
		{"POST", "actions/jobs/21/rerun", "", 403, "current attempt"},
		{"POST", "actions/runs/3/rerun-failed-jobs", "", 403, "over a month ago"},
		{"POST", "actions/runs/4/rerun-failed-jobs", "", 201, ""},
		{"POST", "actions/runs/4/rerun-failed-jobs", "", 403, "already running"},
		{"GET", "actions/jobs/21/logs", "", 400, "InvalidAuthenticationInfo"},
		{"GET", "actions/jobs/31/logs", "", 410, "Server Error"},
		{"POST", "check-runs", check(githubtest.DefaultSHA, strings.Repeat("é", 32768)), 422, "bytesize"},
		{"POST", "check-runs", check("0000", "s"), 422, "No commit found"},
		{"POST", "issues/7/comments", `{"body":"` + strings.Repeat("x", 65537) + `"}`, 422, "too long"},
		{"POST", "actions/workflows/rerun.yml/dispatches", `{"ref":"main","inputs":{"run-id":4}}`, 422, "Invalid"},
	} {
		if status, answer := send(t, hub, c.method, c.path, c.body); status != c.status || !strings.Contains(answer, c.want) {
			t.Errorf("%s %s = %d %s, want %d with %q", c.method, c.path, status, answer, c.status, c.want)
		}
	}
	if reruns := hub.Reruns(); len(reruns) != 1 || reruns[0] != (githubtest.Rerun{Run: 4, Attempt: 1}) {
		t.Errorf("reruns = %v, want one of run 4", reruns)
	}
}
