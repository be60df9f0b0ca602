package rerun_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gpurerun/gpu-rerun/internal/rerun"
	"github.com/gpurerun/gpu-rerun/internal/testkit/githubtest"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// cost is what an attempt truly used. The test keeps its own books, and trusts nothing that the program read.
type cost struct {
	tries  int
	length time.Duration
	broken bool
}

type world struct {
	hub          *githubtest.Server
	maxAttempts  int
	maxTotalTime time.Duration
	costs        []cost
}

func (w *world) running() bool { return w.hub.Attempt(runID) > len(w.costs) }

// drawAttempt books one more attempt, and returns its job.
func (w *world) drawAttempt(t *rapid.T) job {
	c := cost{
		tries:  rapid.SampledFrom([]int{1, 1, 1, 2, 3}).Draw(t, "inner attempts"),
		length: time.Duration(rapid.IntRange(1, 90).Draw(t, "minutes")) * time.Minute,
		broken: rapid.IntRange(0, 9).Draw(t, "broken") == 9,
	}
	w.costs = append(w.costs, c)
	ended := recorded("e2e", len(w.costs), verdict.Record{InnerAttempts: c.tries})
	if ended.Duration = c.length; c.broken {
		ended.Log = brokenLog + ended.Log
	}
	return ended
}

// deliver runs several controllers at once, each on an event for any attempt so far, or as a sweep.
func (w *world) deliver(t *rapid.T) {
	var controllers sync.WaitGroup
	for range rapid.IntRange(1, 3).Draw(t, "controllers") {
		controller, clock := controllerFor(t, w.hub)
		controller.Rules.MaxAttempts, controller.Rules.MaxTotalTime = w.maxAttempts, w.maxTotalTime
		attempt := max(len(w.costs)-rapid.SampledFrom([]int{0, 0, 0, 1, 99}).Draw(t, "lateness"), 0)
		sweeping := rapid.IntRange(0, 3).Draw(t, "sweep") == 3
		// It is killed at one of its waits, if it has that many.
		ctx, kill := context.WithCancel(t.Context())
		lives := rapid.IntRange(1, 40).Draw(t, "waits")
		var mu sync.Mutex
		clock.onWait = func() {
			mu.Lock()
			defer mu.Unlock()
			if lives--; lives == 0 {
				kill()
			}
		}
		controllers.Go(func() {
			defer kill()
			if sweeping {
				controller.Sweep(ctx, rerun.Sweep{Workflows: []string{"e2e.yml"}, MaxReruns: 5})
			} else {
				_, _ = controller.Decide(ctx, runID, attempt) // failing is allowed; overspending is not
			}
		})
	}
	controllers.Wait()
}

func (w *world) spoil(t *rapid.T) {
	spoilt := rapid.SampledFrom([]fault{
		{Status: 500}, {Status: 502, Applied: true}, {Reset: true}, {Reset: true, Applied: true}, {Truncate: true},
		{Status: 404}, {Status: 410}, {Status: 403}, {Status: 429, Header: map[string]string{"Retry-After": "20"}},
	}).Draw(t, "fault")
	spoilt.Match = rapid.SampledFrom([]string{"rerun", "log-host", "/logs", "/jobs$", `attempts/\d+$`, "runs/4242$", "annotations", "check-runs$", "."}).Draw(t, "place")
	spoilt.After, spoilt.Times = rapid.IntRange(0, 3).Draw(t, "after"), rapid.IntRange(1, 6).Draw(t, "times")
	w.hub.Inject(spoilt)
	w.hub.Behave(githubtest.Behaviour{RerunLag: rapid.IntRange(0, 15).Draw(t, "lag"), ChecksAmongJobs: rapid.Bool().Draw(t, "checks among jobs")})
}

func (w *world) check(t *rapid.T) {
	for _, made := range w.hub.Reruns() {
		last := w.costs[made.Attempt-1]
		expected := last
		for _, c := range w.costs[:made.Attempt] {
			expected.tries, expected.length = expected.tries+c.tries, expected.length+c.length
		}
		if expected.tries > w.maxAttempts || expected.length > w.maxTotalTime || last.broken {
			t.Fatalf("attempt %d of %+v was rerun, on a budget of %d tries and %s", made.Attempt, w.costs, w.maxAttempts, w.maxTotalTime)
		}
	}
}

func TestNoSequenceOfEventsExceedsTheBudget(t *testing.T) {
	t.Parallel()
	reruns := 0
	rapid.Check(t, func(t *rapid.T) {
		w := &world{hub: githubtest.New(), maxAttempts: rapid.IntRange(1, 8).Draw(t, "max-attempts")}
		defer w.hub.Close()
		w.maxTotalTime = time.Duration(rapid.IntRange(1, 6).Draw(t, "max-total-time")) * time.Hour
		w.hub.AddRun(run{ID: runID, PR: 7, Jobs: []job{w.drawAttempt(t)}})
		for range rapid.IntRange(3, 8).Draw(t, "rounds") {
			if rapid.Bool().Draw(t, "spoil") {
				w.spoil(t)
			}
			w.deliver(t)
			w.check(t)
			// With no attempt running, this is a rerun by a person.
			if rapid.IntRange(0, 5).Draw(t, "finish") < 4 && w.running() || rapid.IntRange(0, 7).Draw(t, "person") == 7 {
				w.hub.FinishAttempt(runID, w.drawAttempt(t))
			}
		}
		reruns += len(w.hub.Reruns())
	})
	if reruns == 0 {
		t.Error("nothing was ever rerun, so nothing was shown")
	}
}
