// Package githubtest is a stateful stand-in for the part of GitHub's REST API
// that gpu-rerun uses. It listens on loopback, serves logs from a second
// address, and refuses what GitHub refuses. The tests and the demo share it.
//
//	hub := githubtest.New()
//	defer hub.Close()
//	id := hub.AddRun(githubtest.Run{PR: 7, Jobs: []githubtest.Job{{Name: "e2e", Log: log}}})
//	// Run the program with hub.Env(), then look at hub.Reruns() and hub.Checks().
//	hub.FinishAttempt(id, githubtest.Job{Name: "e2e", Conclusion: "success"})
package githubtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// What the stand-in calls itself.
const (
	Repository    = "acme/serving"
	Token         = "stand-in-token-5f1c9a" //nolint:gosec // It opens nothing but the stand-in.
	DefaultBranch = "main"
	// ServerURL opens every link. Nothing is ever sent to it.
	ServerURL = "https://github.example"
)

// Behaviour selects among the ways in which GitHub has been seen to behave. The zero value is the usual one.
type Behaviour struct {
	// Latency is added to every reply, from the log host too.
	Latency time.Duration
	// RerunLag is how many reads of a run still show the old attempt after a rerun was accepted.
	RerunLag int
	// PageSize lowers the largest page from 100.
	PageSize int
	// IgnoreFilters makes lists disregard every query parameter but the paging.
	IgnoreFilters bool
	// OmitCarriedJobs leaves jobs that were not rerun out of the new attempt.
	OmitCarriedJobs bool
	// NoAttemptJobs makes the list of one attempt's jobs answer 404.
	NoAttemptJobs bool
	// ChecksAmongJobs lists the checks created on a run's commit among its jobs.
	ChecksAmongJobs bool
	// NoMultiSelect leaves the repository's multi-select custom property out.
	NoMultiSelect bool
	// Denied are permissions that the token lacks, such as "actions: write".
	Denied []string
	// RateLimit is how many API calls are answered before the hourly limit is spent. 0 is 5,000.
	RateLimit int
}

// Server is the stand-in. Its methods are safe for concurrent use.
type Server struct {
	api, logHost *httptest.Server
	prefix       string
	closed       chan struct{}

	mu        sync.Mutex
	behaviour Behaviour
	lastID    int64
	runs      []*run
	pulls     []*Pull
	workflows map[string]int64
	signed    map[string]signedLog
	faults    []*Fault

	calls                      []Call
	apiCalls, callsBeforeReset int
	inFlight                   int
	maxInFlight                int
	reruns                     []Rerun
	checks                     []Check
	comments                   []Comment
	dispatches                 []Dispatch
}

// New starts a stand-in for github.com.
func New() *Server { return start("") }

// NewEnterprise starts one whose API lives under /api/v3, as on GitHub Enterprise Server.
func NewEnterprise() *Server { return start("/api/v3") }

func start(prefix string) *Server {
	s := &Server{
		prefix: prefix, closed: make(chan struct{}), lastID: 44_000_000_000,
		workflows: map[string]int64{}, signed: map[string]signedLog{},
	}
	s.api = httptest.NewServer(s.observe(false, s.routes()))
	s.logHost = httptest.NewServer(s.observe(true, http.HandlerFunc(s.serveSignedLog)))
	return s
}

// Close stops both listeners.
func (s *Server) Close() {
	close(s.closed)
	s.api.Close()
	s.logHost.Close()
}

// URL is the value for GITHUB_API_URL.
func (s *Server) URL() string { return s.api.URL + s.prefix }

// Env is what points the program at the stand-in, as NAME=value.
func (s *Server) Env() []string {
	return []string{"GITHUB_API_URL=" + s.URL(), "GITHUB_SERVER_URL=" + ServerURL, "GITHUB_REPOSITORY=" + Repository, "GITHUB_TOKEN=" + Token}
}

// Behave replaces the stand-in's behaviour.
func (s *Server) Behave(b Behaviour) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.behaviour = b
}

// ResetRateLimit begins a new hour.
func (s *Server) ResetRateLimit() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.callsBeforeReset = s.apiCalls
}

// reply is a handler's answer. A string body is a redirect's target.
type reply struct {
	status int
	body   any
	next   string
}

func ok(body any) reply { return reply{status: http.StatusOK, body: body} }

func refuse(status int, message string) reply {
	return reply{status: status, body: object{"message": message}}
}

func notFound() reply { return refuse(http.StatusNotFound, "Not Found") }

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(method, path, permission string, handle func(*http.Request) reply) {
		mux.HandleFunc(method+" "+s.prefix+"/repos/"+Repository+path, func(w http.ResponseWriter, r *http.Request) {
			s.answer(w, r, permission, handle).write(w)
		})
	}
	route("GET", "", "", func(*http.Request) reply { return ok(s.repositoryJSON(Repository)) })
	route("GET", "/actions/runs", "actions: read", s.listRuns)
	route("GET", "/actions/workflows", "actions: read", s.listWorkflows)
	route("GET", "/actions/workflows/{workflow}", "actions: read", s.getWorkflow)
	route("GET", "/actions/workflows/{workflow}/runs", "actions: read", s.listRuns)
	route("GET", "/actions/runs/{run}", "actions: read", s.getRun)
	route("GET", "/actions/runs/{run}/attempts/{attempt}", "actions: read", s.getAttempt)
	route("GET", "/actions/runs/{run}/attempts/{attempt}/jobs", "actions: read", s.listAttemptJobs)
	route("GET", "/actions/runs/{run}/jobs", "actions: read", s.listRunJobs)
	route("GET", "/actions/jobs/{job}/logs", "actions: read", s.getLog)
	route("GET", "/check-runs/{job}/annotations", "checks: read", s.listAnnotations)
	route("POST", "/actions/runs/{run}/rerun-failed-jobs", "actions: write", s.rerunFailedJobs)
	route("POST", "/actions/jobs/{job}/rerun", "actions: write", s.rerunJob)
	route("POST", "/actions/workflows/{workflow}/dispatches", "actions: write", s.dispatch)
	route("GET", "/pulls", "pull-requests: read", s.listPulls)
	route("GET", "/pulls/{pull}", "pull-requests: read", s.getPull)
	route("POST", "/check-runs", "checks: write", s.createCheck)
	route("PATCH", "/check-runs/{check}", "checks: write", func(*http.Request) reply {
		return refuse(http.StatusForbidden, "Check run status and conclusions can only be updated internally by GitHub Actions")
	})
	route("GET", "/commits/{sha}/check-runs", "checks: read", s.listChecks)
	route("GET", "/issues/{pull}/comments", "pull-requests: read", s.listComments)
	route("POST", "/issues/{pull}/comments", "pull-requests: write", s.createComment)
	route("PATCH", "/issues/comments/{comment}", "pull-requests: write", s.editComment)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { notFound().write(w) })
	return mux
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, permission string, handle func(*http.Request) reply) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); token != Token {
		return refuse(http.StatusUnauthorized, "Bad credentials")
	}
	limit := orDefault(s.behaviour.RateLimit, 5000)
	remaining := limit - s.apiCalls + s.callsBeforeReset
	w.Header().Set("X-Ratelimit-Limit", fmt.Sprint(limit))
	w.Header().Set("X-Ratelimit-Remaining", fmt.Sprint(max(remaining, 0)))
	w.Header().Set("X-Ratelimit-Reset", fmt.Sprint(time.Now().Add(time.Hour).Unix()))
	if remaining < 0 {
		return refuse(http.StatusForbidden, "API rate limit exceeded for installation ID 1.")
	}
	scope, _, _ := strings.Cut(permission, ":")
	if slices.Contains(s.behaviour.Denied, permission) || slices.Contains(s.behaviour.Denied, scope+": read") {
		return refuse(http.StatusForbidden, "Resource not accessible by integration")
	}
	return handle(r)
}

func (a reply) write(w http.ResponseWriter) {
	if target, redirect := a.body.(string); redirect {
		w.Header().Set("Location", target)
		w.WriteHeader(a.status)
		return
	}
	if a.next != "" {
		w.Header().Set("Link", "<"+a.next+`>; rel="next"`)
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(a.status)
	if a.body != nil {
		_ = json.NewEncoder(w).Encode(a.body) // the client may have gone
	}
}

func (s *Server) newID() int64 {
	s.lastID++
	return s.lastID
}

func orDefault[T comparable](value, fallback T) T {
	var unset T
	if value == unset {
		return fallback
	}
	return value
}
