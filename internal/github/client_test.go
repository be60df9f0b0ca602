package github

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/transform"
	"pgregory.net/rapid"

	"github.com/gpurerun/gpu-rerun/internal/githubtest"
)

// What the client does for a whole command is tested in internal/rerun.

type hastyClock struct{ systemClock }

func (hastyClock) After(time.Duration) <-chan time.Time { return time.After(0) }

func clientOf(t *testing.T, url string) *Client {
	t.Helper()
	client, err := New(Config{APIURL: url, Repository: githubtest.Repository, Token: githubtest.Token, Clock: hastyClock{}})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func TestTokenIsHiddenHoweverTheStreamIsCut(t *testing.T) {
	const secret = "abab-abab"
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SampledFrom([]string{secret, "ab", "abab-", "x", strings.Repeat("y", 4090)})
		text := strings.Join(rapid.SliceOf(parts).Draw(t, "parts"), "")
		cut := rapid.SampledFrom([]func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader}).Draw(t, "cut")
		got, err := io.ReadAll(transform.NewReader(cut(strings.NewReader(text)), hider{secret: []byte(secret)}))
		if want := strings.ReplaceAll(text, secret, "***"); err != nil || string(got) != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func TestRedirectIsFollowedOnlyWithinTheAPI(t *testing.T) {
	var reached atomic.Bool
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	client := clientOf(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/renamed":
			_, _ = io.WriteString(w, `{"id": 1}`)
		case strings.HasSuffix(r.URL.Path, "/1"):
			http.Redirect(w, r, "/renamed", http.StatusMovedPermanently)
		default:
			http.Redirect(w, r, elsewhere, http.StatusMovedPermanently)
		}
	}))
	if run, err := client.Run(t.Context(), 1); err != nil || run.ID != 1 {
		t.Errorf("a renamed repository gave %+v, %v", run, err)
	}
	if _, err := client.Run(t.Context(), 2); err == nil || reached.Load() {
		t.Errorf("error = %v; the other host was reached: %t", err, reached.Load())
	}
}

func TestForeignAnswerIsAnErrorAndNotAnEmptyList(t *testing.T) {
	for _, body := range []string{"", "{}", "null", "<html>Sign in to the proxy</html>"} {
		client := clientOf(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
		_, runErr := client.Run(t.Context(), 1)
		_, jobsErr := client.Jobs(t.Context(), Run{ID: 1, Attempt: 1})
		_, newerErr := client.NewerRun(t.Context(), Run{ID: 1})
		_, pullErr := client.Pull(t.Context(), 1)
		if runErr == nil || jobsErr == nil || newerErr == nil || pullErr == nil {
			t.Errorf("%q gave the errors %v; %v; %v; %v", body, runErr, jobsErr, newerErr, pullErr)
		}
	}
}

func TestFailedAttemptWithNoListedJobsIsUnreadable(t *testing.T) {
	client := clientOf(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/attempts/") {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, `{"jobs": [{"id": 5, "run_attempt": 2}]}`)
	}))
	if jobs, err := client.Jobs(t.Context(), Run{ID: 1, Attempt: 1, Conclusion: Failure}); err == nil {
		t.Errorf("jobs = %v, want an error", jobs)
	}
}

func TestRunsSinceReadsPastTheThousandth(t *testing.T) {
	hub := githubtest.New()
	defer hub.Close()
	now := time.Now().Truncate(time.Second)
	for age := range 1100 {
		hub.AddRun(githubtest.Run{Created: now.Add(-time.Duration(age) * time.Minute)})
	}
	runs, err := clientOf(t, hub.URL()).RunsSince(t.Context(), "e2e.yml", now.Add(-1049*time.Minute))
	if err != nil || len(runs) != 1050 {
		t.Errorf("got %d runs, %v; want 1050", len(runs), err)
	}
}

func TestSpentRateLimitSaysWhenItEnds(t *testing.T) {
	hub := githubtest.New()
	defer hub.Close()
	hub.Behave(githubtest.Behaviour{RateLimit: 1})
	id, client := hub.AddRun(githubtest.Run{}), clientOf(t, hub.URL())
	if _, err := client.Run(t.Context(), id); err != nil || !client.Quota().Low() {
		t.Fatalf("error %v, quota %+v", err, client.Quota())
	}
	_, err := client.Run(t.Context(), id)
	if KindOf(err) != RateLimited || !strings.Contains(err.Error(), "rate limit is spent until") || hub.APICalls() != 1 {
		t.Errorf("error = %v after %d calls", err, hub.APICalls())
	}
}
