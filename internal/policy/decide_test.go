package policy

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// Each rule is also tested over HTTP, in internal/rerun.

func rerunnable() (Rules, Facts) {
	now := time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)
	starved := Job{ID: 1, Name: "e2e", Verdict: verdict.Verdict{Cause: cause.Saturation}}
	return Rules{RerunOn: []cause.Cause{cause.Saturation}, MaxAttempts: 2, MaxTotalTime: 2 * time.Hour, Events: []string{"push"}},
		Facts{
			Now: now, Event: "push", Attempt: 1, Latest: 1, Guards: &Guards{},
			Attempts: []Attempt{{Number: 1, Ran: true, Duration: time.Hour, Ended: now.Add(-time.Minute), Failed: []Job{starved}}},
		}
}

func TestEdges(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Rules, *Facts)
		want   Reason
	}{
		"both budgets exactly met": {func(*Rules, *Facts) {}, Qualifies},
		"a second over":            {func(_ *Rules, f *Facts) { f.Attempts[0].Duration += time.Second }, MaxTotalTime},
		"a budget of one":          {func(r *Rules, _ *Facts) { r.MaxAttempts = 1 }, MaxAttempts},
		"guards not read":          {func(_ *Rules, f *Facts) { f.Guards = nil }, GuardUnreadable},
		"delay just over":          {func(r *Rules, _ *Facts) { r.Delay = time.Minute }, Qualifies},
		"delay not over":           {func(r *Rules, _ *Facts) { r.Delay = time.Minute + time.Second }, Delayed},
		"our clock is behind":      {func(_ *Rules, f *Facts) { f.Now = f.Now.Add(-time.Hour) }, Qualifies},
		"no attempts were read":    {func(_ *Rules, f *Facts) { f.Attempts = nil }, NoFailedJobs},
		"a cause that never reruns": {func(r *Rules, f *Facts) {
			r.RerunOn, f.Attempts[0].Failed[0].Verdict.Cause = []cause.Cause{cause.Timeout}, cause.Timeout
		}, NotQualified},
		"a spent budget is not put off": {func(r *Rules, f *Facts) { r.MaxAttempts, r.Delay, f.CapReached = 1, time.Hour, true }, MaxAttempts},
	} {
		rules, facts := rerunnable()
		c.change(&rules, &facts)
		if got := Decide(rules, facts); got.Reason != c.want || got.Message == "" {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestGlobs(t *testing.T) {
	for _, c := range []struct {
		glob, name string
		want       bool
	}{
		{"gate", "gate", true},
		{"gate", "aggregate", false},
		{"*gate", "ci / e2e / gate", true},
		{"e2e (a?00, *)", "e2e (a100, 1.34)", true},
		{"[gate]", "g", false},
		{"v1.2", "v1x2", false},
		{`a\*`, `a\b`, true},
	} {
		if got := globMatcher(c.glob)(c.name); got != c.want {
			t.Errorf("globMatcher(%q)(%q) = %t", c.glob, c.name, got)
		}
	}
}

func TestSpan(t *testing.T) {
	for want, d := range map[string]time.Duration{"0s": 0, "40s": 40 * time.Second, "10m": 10 * time.Minute, "1h10m": 70 * time.Minute, "4h": 4 * time.Hour} {
		if got := pool.Span(d); got != want {
			t.Errorf("pool.Span(%v) = %s, want %s", d, got, want)
		}
	}
}

func TestManualListsEveryReason(t *testing.T) {
	source, err := os.ReadFile("reason.go")
	if err != nil {
		t.Fatal(err)
	}
	manual, err := os.ReadFile("../../docs/rerun.md")
	if err != nil {
		t.Fatal(err)
	}
	reasons := regexp.MustCompile(`Reason = "(.+)"`).FindAllSubmatch(source, -1)
	if len(reasons) == 0 {
		t.Fatal("found no reason in reason.go")
	}
	for _, reason := range reasons {
		if !strings.Contains(string(manual), "| `"+string(reason[1])+"` |") {
			t.Errorf("docs/rerun.md has no row for %s", reason[1])
		}
	}
}
