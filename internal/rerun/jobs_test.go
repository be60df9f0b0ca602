package rerun_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/github"
	"github.com/gpurerun/gpu-rerun/internal/policy"
	"github.com/gpurerun/gpu-rerun/internal/rerun"
	"github.com/gpurerun/gpu-rerun/internal/testkit/githubtest"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

type tweak func(*rerun.Controller)

func mixed(c *rerun.Controller)      { c.Rules.RerunMixed = true }
func ignoreGate(c *rerun.Controller) { c.Rules.IgnoreJobs = []string{"ci*[gate]"} }
func infrastructure(c *rerun.Controller) {
	c.Rules.RerunOn = append(c.Rules.RerunOn, cause.Infrastructure)
}

func TestWhichJobs(t *testing.T) {
	t.Parallel()
	gate := job{Name: "ci / all [gate]", Log: silentLog}
	single := recorded("once", 1, verdict.Record{SingleAttempt: true})
	lost := func(log string) job { return job{Annotations: []string{lostRunner}, Log: log} }
	for name, c := range map[string]struct {
		jobs   []job
		tweak  tweak
		want   policy.Reason
		causes string
		// only is the job that is rerun alone.
		only string
	}{
		"all starved":              {jobs: []job{starved("a"), starved("b")}, want: policy.Qualifies, causes: "saturation saturation"},
		"green":                    {jobs: []job{{Conclusion: "success", Log: starvedLog}}, want: policy.Passed},
		"waiting for approval":     {want: policy.NoFailedJobs},
		"mixed":                    {jobs: []job{starved("a"), broken("b")}, want: policy.Mixed, causes: "saturation other"},
		"mixed, one qualifies":     {jobs: []job{broken("a"), starved("b")}, tweak: mixed, want: policy.PartlyQualifies, causes: "other saturation", only: "b"},
		"mixed, several qualify":   {jobs: []job{starved("a"), starved("b"), broken("c")}, tweak: mixed, want: policy.PartlyQualifies, causes: "saturation saturation other"},
		"mixed, none qualifies":    {jobs: []job{broken("a")}, tweak: mixed, want: policy.NotQualified, causes: "other"},
		"gate":                     {jobs: []job{starved("a"), gate}, want: policy.Mixed, causes: "saturation other"},
		"gate ignored":             {jobs: []job{starved("a"), gate}, tweak: ignoreGate, want: policy.Qualifies, causes: "saturation other"},
		"only the gate":            {jobs: []job{{Name: gate.Name, Log: starvedLog}}, tweak: ignoreGate, want: policy.OnlyIgnored, causes: "saturation"},
		"single attempt":           {jobs: []job{starved("a"), single}, want: policy.SingleAttempt, causes: "saturation saturation"},
		"single attempt, left out": {jobs: []job{starved("a"), single}, tweak: mixed, want: policy.PartlyQualifies, causes: "saturation saturation", only: "a"},
		"single attempt, dragged":  {jobs: []job{starved("a"), starved("b"), single}, tweak: mixed, want: policy.SingleAttempt, causes: "saturation saturation saturation"},

		"bystanders":                {jobs: []job{starved("a"), cancelled("b", failFast, ""), cancelled("c", failFast, silentLog)}, tweak: mixed, want: policy.Qualifies, causes: "saturation other other"},
		"starved bystander":         {jobs: []job{broken("a"), cancelled("b", failFast, starvedLog)}, tweak: mixed, want: policy.NotQualified, causes: "other other"},
		"broken bystander":          {jobs: []job{starved("a"), cancelled("b", failFast, brokenLog)}, want: policy.Mixed, causes: "saturation other"},
		"single-attempt bystander":  {jobs: []job{starved("a"), cancelled("b", failFast, single.Log)}, want: policy.SingleAttempt, causes: "saturation other"},
		"failure posing as one":     {jobs: []job{starved("a"), {Name: "b", Annotations: []string{failFast}, Log: silentLog}}, want: policy.Mixed, causes: "saturation other"},
		"cancelled by a person":     {jobs: []job{starved("a"), cancelled("b", byPerson, starvedLog)}, tweak: mixed, want: policy.Cancelled, causes: "saturation other"},
		"cancelled by concurrency":  {jobs: []job{cancelled("a", concurrency, starvedLog)}, want: policy.Concurrency, causes: "other"},
		"cancelled, unexplained":    {jobs: []job{{Conclusion: "cancelled", Log: starvedLog}}, want: policy.Cancelled, causes: "unknown"},
		"unexplained beside a lack": {jobs: []job{starved("a"), {Name: "b", Conclusion: "cancelled", Log: silentLog}}, tweak: mixed, want: policy.UnknownCause, causes: "saturation unknown"},
		"time limit, starved":       {jobs: []job{cancelled("a", timeLimit, starvedLog)}, want: policy.Qualifies, causes: "saturation"},
		"time limit, running":       {jobs: []job{cancelled("a", timeLimit, silentLog)}, want: policy.NotQualified, causes: "timeout"},
		"time limit, no log":        {jobs: []job{cancelled("a", timeLimit, "")}, want: policy.NotQualified, causes: "timeout"},
		"lost runner":               {jobs: []job{lost(starvedLog)}, want: policy.NotQualified, causes: "infrastructure"},
		"lost runner, empty log":    {jobs: []job{lost("")}, tweak: infrastructure, want: policy.Qualifies, causes: "infrastructure"},
		"lost runner, no log":       {jobs: []job{{Annotations: []string{lostRunner}, LogStatus: 404}}, tweak: infrastructure, want: policy.Qualifies, causes: "infrastructure"},
		"lost runner, broken test":  {jobs: []job{lost(brokenLog)}, tweak: infrastructure, want: policy.NotQualified, causes: "other"},
		"lost runner, quoted":       {jobs: []job{{Annotations: []string{"want: " + lostRunner}, Log: silentLog}}, tweak: infrastructure, want: policy.NotQualified, causes: "other"},
		"lost runner, never pattern": {jobs: []job{lost(silentLog)}, want: policy.NotQualified, causes: "other", tweak: func(c *rerun.Controller) {
			infrastructure(c)
			c.NeverPatterns = []*regexp.Regexp{regexp.MustCompile("checking the results")}
		}},
		"lost runner, never pattern in the annotation": {jobs: []job{{Annotations: []string{lostRunner}, LogStatus: 404}}, want: policy.NotQualified, causes: "other", tweak: func(c *rerun.Controller) {
			infrastructure(c)
			c.NeverPatterns = []*regexp.Regexp{regexp.MustCompile("runner: gpu-3")}
		}},
		"no runner came": {jobs: []job{cancelled("a", noRunner, "")}, tweak: infrastructure, want: policy.Qualifies, causes: "infrastructure"},

		"expired log":        {jobs: []job{{LogStatus: 410}}, want: policy.UnknownCause, causes: "unknown"},
		"missing log":        {jobs: []job{starved("a"), {Name: "b", LogStatus: 404}}, want: policy.UnknownCause, causes: "saturation unknown"},
		"late log":           {jobs: []job{{Log: starvedLog, LogLag: 3}}, want: policy.Qualifies, causes: "saturation"},
		"later log":          {jobs: []job{{Log: starvedLog, LogLag: 5}}, want: policy.Qualifies, causes: "saturation"},
		"late conclusion":    {jobs: []job{starved("a"), {Name: "b", Log: brokenLog, ListLag: 2}}, want: policy.Mixed, causes: "saturation other"},
		"never concluded":    {jobs: []job{starved("a"), {Name: "b", ListLag: 99}}, want: policy.Qualifies, causes: "saturation"},
		"unread bystander":   {jobs: []job{starved("a"), {Name: "b", Conclusion: "cancelled", Annotations: []string{failFast}, LogStatus: 500}}, want: policy.UnknownCause, causes: "saturation unknown"},
		"masked budget":      {jobs: []job{{Log: starvedLog + logOf(verdict.RecordMark+"v1 run=4242 attempt=1 inner-attempts=*** single-attempt=false {}")}}, want: policy.BudgetUnknown, causes: "saturation"},
		"record of another":  {jobs: []job{recorded("a", 2, verdict.Record{})}, want: policy.NotQualified, causes: "other"},
		"four-hour attempt":  {jobs: []job{{Log: starvedLog, Duration: 4 * time.Hour}}, want: policy.MaxTotalTime, causes: "saturation"},
		"three-hour attempt": {jobs: []job{{Log: starvedLog, Duration: 3 * time.Hour}}, want: policy.Qualifies, causes: "saturation"},
	} {
		t.Run(name, func(t *testing.T) {
			hub := newHub(t)
			hub.AddRun(run{ID: runID, PR: 7, Jobs: c.jobs})
			controller, clock := controllerFor(t, hub)
			if c.tweak != nil {
				c.tweak(controller)
			}
			outcome := decide(t, hub, controller, c.want)
			var causes []string
			for _, failed := range outcome.Failed() {
				causes = append(causes, string(failed.Verdict.Cause))
			}
			if got := strings.Join(causes, " "); got != c.causes {
				t.Errorf("causes = %q, want %q", got, c.causes)
			}
			if reruns := hub.Reruns(); len(reruns) > 0 && reruns[0].Job != c.only {
				t.Errorf("reran %+v, want job %q", reruns[0], c.only)
			}
			if explained := len(hub.Checks()) == 1; explained == (outcome.Decision.Action == policy.Skip) {
				t.Errorf("%s left %d checks", outcome.Decision.Action, len(hub.Checks()))
			}
			if clock.waited() > 12*time.Second {
				t.Errorf("waited %s", clock.waited())
			}
		})
	}
}

func TestGateIsSuggestedOnlyWhereItIsTheOnlyObstacle(t *testing.T) {
	t.Parallel()
	gate := job{Name: "all-green", Log: silentLog}
	for _, c := range []struct {
		jobs []job
		want bool
	}{
		{[]job{starved("e2e"), gate}, true},
		{[]job{starved("e2e"), gate, broken("unit")}, false},
		{[]job{starved("e2e"), {Name: "lint", Log: silentLog}}, false},
	} {
		hub := newHub(t)
		hub.AddRun(run{ID: runID, Jobs: c.jobs})
		controller, _ := controllerFor(t, hub)
		decide(t, hub, controller, policy.Mixed)
		if summary := hub.Checks()[0].Summary; strings.Contains(summary, "ignore-jobs: |\n  all-green") != c.want {
			t.Errorf("want a suggestion: %t, in:\n%s", c.want, summary)
		}
	}
}

func TestInnerAttemptsCount(t *testing.T) {
	t.Parallel()
	for budget, want := range map[int]policy.Reason{5: policy.MaxAttempts, 6: policy.Qualifies} {
		hub := newHub(t)
		hub.AddRun(run{ID: runID, Jobs: []job{recorded("e2e", 1, verdict.Record{InnerAttempts: 2})}})
		hub.FinishAttempt(runID, recorded("e2e", 2, verdict.Record{InnerAttempts: 2}))
		controller, _ := controllerFor(t, hub)
		controller.Rules.MaxAttempts = budget
		decide(t, hub, controller, want)
		wantIn(t, hub.Checks()[0].Summary, fmt.Sprintf("attempt 2 (4 of %d", budget))
	}
}

func TestEarlierAttempts(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		first     []job
		fault     string
		behaviour githubtest.Behaviour
		budget    int
		want      policy.Reason
	}{
		"approval counts as none":      {budget: 2, want: policy.Qualifies},
		"approval, with no list":       {budget: 2, behaviour: githubtest.Behaviour{NoAttemptJobs: true}, want: policy.Qualifies},
		"a person's rerun counts":      {first: []job{broken("e2e")}, budget: 2, behaviour: githubtest.Behaviour{NoAttemptJobs: true}, want: policy.MaxAttempts},
		"old log expired":              {first: []job{{LogStatus: 410}}, budget: 9, want: policy.BudgetUnknown},
		"old attempt unreadable":       {first: []job{starved("e2e")}, fault: "attempts/1", budget: 9, want: policy.BudgetUnknown},
		"lost runner never had a log":  {first: []job{{Annotations: []string{lostRunner}, LogStatus: 404}}, budget: 3, want: policy.Qualifies},
		"time adds up":                 {first: []job{{Log: starvedLog, Duration: 351 * time.Minute}}, budget: 9, want: policy.MaxTotalTime},
		"carried time is counted once": {first: []job{starved("e2e"), {Name: "build", Conclusion: "success", Duration: 5 * time.Hour}}, budget: 9, want: policy.Qualifies},
	} {
		t.Run(name, func(t *testing.T) {
			hub := newHub(t)
			hub.Behave(c.behaviour)
			hub.AddRun(run{ID: runID, Jobs: c.first})
			hub.FinishAttempt(runID, starved("e2e"))
			if c.fault != "" {
				hub.Inject(githubtest.Fault{Match: c.fault, Status: 502})
			}
			controller, _ := controllerFor(t, hub)
			controller.Rules.MaxAttempts = c.budget
			decide(t, hub, controller, c.want)
		})
	}
}

func TestCarriedFailureStillStands(t *testing.T) {
	t.Parallel()
	for _, omit := range []bool{false, true} {
		hub := newHub(t)
		hub.Behave(githubtest.Behaviour{OmitCarriedJobs: omit, ChecksAmongJobs: true})
		hub.AddRun(run{ID: runID, Jobs: []job{starved("e2e"), recorded("once", 1, verdict.Record{SingleAttempt: true})}})
		controller, _ := controllerFor(t, hub)
		controller.Rules.MaxAttempts, controller.Rules.RerunMixed = 3, true
		decide(t, hub, controller, policy.PartlyQualifies)
		hub.FinishAttempt(runID)

		outcome := decide(t, hub, controller, policy.PartlyQualifies)
		want := []githubtest.Rerun{{Run: runID, Attempt: 1, Job: "e2e"}, {Run: runID, Attempt: 2, Job: "e2e"}}
		if diff := cmp.Diff(want, hub.Reruns()); diff != "" {
			t.Error(diff)
		}
		if spent := policy.Sum(outcome.Attempts); spent != (policy.Spent{Tries: 2, Time: 10 * time.Minute}) {
			t.Errorf("spent = %+v", spent)
		}
	}
}

func TestRealFailureIsNotTakenForACarriedShortage(t *testing.T) {
	t.Parallel()
	for _, omit := range []bool{false, true} {
		for name, c := range map[string]struct {
			first, second []job
			want          policy.Reason
			reruns        []githubtest.Rerun
		}{
			"twins, the starved one passes": {first: []job{starved("e2e"), broken("e2e")}, second: []job{{Conclusion: "success"}}, want: policy.Mixed},
			"twins, starved again": {
				first: []job{starved("e2e"), broken("e2e")}, second: []job{starved("e2e")}, want: policy.PartlyQualifies,
				reruns: []githubtest.Rerun{{Run: runID, Attempt: 2, Job: "e2e"}},
			},
			"it seems to start early": {
				first: []job{starved("e2e"), broken("unit")}, want: policy.NotQualified,
				second: []job{{Log: brokenLog, Early: time.Second}, {Name: "new", Conclusion: "success"}},
			},
		} {
			t.Run(fmt.Sprint(name, ", omitted: ", omit), func(t *testing.T) {
				hub := newHub(t)
				hub.Behave(githubtest.Behaviour{OmitCarriedJobs: omit})
				hub.AddRun(run{ID: runID, Jobs: c.first})
				controller, _ := controllerFor(t, hub)
				controller.Rules.MaxAttempts, controller.Rules.RerunMixed = 3, true
				decide(t, hub, controller, policy.PartlyQualifies)
				hub.FinishAttempt(runID, c.second...)
				decide(t, hub, controller, c.want)
				if got := hub.Reruns()[1:]; !slices.Equal(got, c.reruns) {
					t.Errorf("reruns = %v, want %v", got, c.reruns)
				}
			})
		}
	}
}

func TestRunCancelledBetweenJobsIsLeftAlone(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	hub.AddRun(run{ID: runID, Conclusion: "cancelled", Jobs: []job{starved("e2e"), {Name: "clean-up", Conclusion: "skipped"}}})
	controller, _ := controllerFor(t, hub)
	decide(t, hub, controller, policy.Cancelled)
}

func TestOldMissingLogIsWaitedForOnlyBriefly(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	hub.AddRun(run{ID: runID, Created: time.Now().Add(-time.Hour), Jobs: []job{{LogStatus: 404}}})
	controller, clock := controllerFor(t, hub)
	if decide(t, hub, controller, policy.UnknownCause); clock.waited() != 3500*time.Millisecond {
		t.Errorf("waited %s", clock.waited())
	}
}

func TestCallCeilingAndRequestsInFlight(t *testing.T) {
	t.Parallel()
	for _, failed := range []int{1, 20} {
		hub := newHub(t)
		hub.Behave(githubtest.Behaviour{Latency: 5 * time.Millisecond})
		jobs := slices.Repeat([]job{{Conclusion: "success"}}, 100)
		for i := range failed {
			if jobs[i] = starved(fmt.Sprint("e2e ", i)); i%2 == 1 {
				jobs[i] = cancelled(fmt.Sprint("e2e ", i), failFast, "")
			}
		}
		hub.AddRun(run{ID: runID, PR: 7, HeadRepository: "visitor/serving", Jobs: jobs})
		controller, _ := controllerFor(t, hub)
		controller.Comment = true
		decide(t, hub, controller, policy.Qualifies)
		if hub.APICalls() > 10+2*failed || hub.MaxInFlight() > github.MaxInFlight || len(hub.Comments()) != 1 {
			t.Errorf("%d failed jobs took %d calls, %d at once: %v", failed, hub.APICalls(), hub.MaxInFlight(), hub.Calls())
		}
	}
}

func TestLargestMatrixIsReadToTheEndAndFitsACheck(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	var jobs []job
	for i := range 255 {
		jobs = append(jobs, recorded(fmt.Sprint(strings.Repeat("é", 120), i), 1, verdict.Record{}))
	}
	hub.AddRun(run{ID: runID, Jobs: append(jobs, broken("the last one"))})
	controller, _ := controllerFor(t, hub)
	if outcome := decide(t, hub, controller, policy.Mixed); len(hub.Checks()) != 1 {
		t.Fatal(outcome.Warnings)
	}
	wantIn(t, hub.Checks()[0].Summary, "[the last one]", "more jobs left out", "gpu-node-7")
}
