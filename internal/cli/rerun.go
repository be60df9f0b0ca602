package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/github"
	"github.com/gpurerun/gpu-rerun/internal/kube/fit"
	"github.com/gpurerun/gpu-rerun/internal/kube/live"
	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/option"
	"github.com/gpurerun/gpu-rerun/internal/policy"
	"github.com/gpurerun/gpu-rerun/internal/report"
	"github.com/gpurerun/gpu-rerun/internal/rerun"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

var errOwnRun = errors.New(`a run cannot rerun itself: GitHub reruns only a run that has ended, and this job keeps its run open.
Call gpu-rerun from a second workflow, on the default branch:
  on:
    workflow_run:
      workflows: [E2E] # the name of this workflow
      types: [completed]
  jobs:
    rerun:
      uses: gpurerun/gpu-rerun/.github/workflows/rerun.yml@main
      permissions: {actions: write, checks: write, contents: read, pull-requests: read}
      with:
        run-id: ${{ github.event.workflow_run.id }}
Or hand this run to such a workflow with the option dispatch`)

func runRerun(ctx context.Context, in *invocation) error {
	err := in.rerun(ctx)
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return errors.New("stopped by a signal; running it again is safe, as an attempt is rerun at most once")
	}
	return err
}

func (in *invocation) rerun(ctx context.Context) error {
	reader, err := in.runReader()
	if err != nil {
		return err
	}
	options, given := in.options, &givenCluster{in: in}
	reader.JudgeJobPod = given.judgeJobPod
	controller := &rerun.Controller{
		Reader: reader, Rules: in.rules(), DryRun: options.DryRun, Check: options.Check, Comment: options.Comment,
		Render: func(outcome rerun.Outcome) (string, string) {
			doc := report.Rerun(outcome, given.table(ctx))
			return in.masker.Hide(doc.Title()), in.masker.Hide(doc.Markdown(github.MaxTextBytes))
		},
	}
	if options.RunID == 0 && len(options.Workflows) > 0 {
		return in.sweep(ctx, controller, given)
	}
	outcome, err := in.rerunOne(ctx, controller)
	if err != nil {
		return err
	}
	for _, warning := range outcome.Warnings {
		in.warn(warning)
	}
	var table *report.GivenCluster
	if len(outcome.Failed()) > 0 {
		table = given.table(ctx)
	}
	fields := runJSONOf(outcome)
	if fields.Inventory = report.RecordedInventory(outcome); table != nil && table.Inventory != nil {
		fields.Inventory = table.Inventory
	}
	fields.Inventory = withRows(fields.Inventory)
	return errors.Join(outcome.Err, in.publish(result{report.Rerun(outcome, table), fields, fields.outputs()}))
}

// rerunOne works out which run is meant, and whether this step is part of it.
func (in *invocation) rerunOne(ctx context.Context, controller *rerun.Controller) (rerun.Outcome, error) {
	event, eventErr := in.readEvent()
	own := in.runner.Attempt()
	if here := in.Getenv("GITHUB_REPOSITORY"); here != "" && !strings.EqualFold(here, in.options.Repository) {
		event, own.Run = workflowEvent{}, 0
	}
	id, attempt := in.options.RunID, in.options.RunAttempt
	if file := in.options.Dispatch; file != "" && (id == 0 || own.Run == 0 || id == own.Run) {
		if id = cmp.Or(id, own.Run); id == 0 {
			return rerun.Outcome{}, option.Problems{"dispatch: there is no run to hand off; use it inside the failing run, or give run-id"}
		}
		if id == own.Run {
			attempt = cmp.Or(attempt, own.Number)
		}
		return controller.HandOff(ctx, file, event.Repository.DefaultBranch, id, attempt)
	}

	switch id = cmp.Or(id, event.Run.ID); {
	case id == 0 && eventErr != nil:
		return rerun.Outcome{}, option.Problems{"run-id: is missing, and " + eventErr.Error()}
	case id == 0 && own.Run == 0:
		return rerun.Outcome{}, option.Problems{"run-id: is missing; give a run's id or URL, or use workflows for a sweep"}
	case id == 0 || id == own.Run:
		return rerun.Outcome{}, errOwnRun
	case id == event.Run.ID:
		attempt = cmp.Or(attempt, max(event.Run.Attempt, 0))
	case eventErr != nil && attempt == 0:
		in.warn(eventErr.Error() + ", so the latest attempt is judged")
	}
	return controller.Decide(ctx, id, attempt)
}

// workflowEvent is the part of the triggering event that says what to judge.
type workflowEvent struct {
	Run struct {
		ID      int64 `json:"id"`
		Attempt int   `json:"run_attempt"`
	} `json:"workflow_run"`
	Repository struct {
		DefaultBranch string `json:"default_branch"`
	} `json:"repository"`
}

func (in *invocation) readEvent() (event workflowEvent, err error) {
	path := in.Getenv("GITHUB_EVENT_PATH")
	if path == "" {
		return event, nil
	}
	payload, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(payload, &event)
	}
	if err != nil {
		return workflowEvent{}, fmt.Errorf("the event in GITHUB_EVENT_PATH is unreadable (%w)", err)
	}
	return event, nil
}

func (in *invocation) sweep(ctx context.Context, controller *rerun.Controller, given *givenCluster) error {
	now := controller.Client.Clock.Now()
	// A run must stay in view until its delay has passed.
	sweep := rerun.Sweep{Workflows: in.options.Workflows, MaxReruns: in.options.MaxReruns, Since: now.Add(-rerun.DefaultSweepPeriod - in.options.Delay)}
	if in.options.Since.IsSet() {
		sweep.Since = in.options.Since.Time(now)
	}
	if in.clusterGiven() {
		sweep.Room = func(starved verdict.Verdict) policy.Room { return given.room(ctx, starved) }
	}
	swept := controller.Sweep(ctx, sweep)
	for _, warning := range swept.Warnings {
		in.warn(warning)
	}
	for _, outcome := range swept.Outcomes {
		for _, warning := range outcome.Warnings {
			in.warn(fmt.Sprintf("run %d: %s", outcome.Run.ID, warning))
		}
		// A sweep with no job to judge leaves the cluster alone.
		if len(outcome.Failed()) > 0 {
			given.table(ctx)
		}
	}
	fields := sweepJSONOf(swept, in.options.DryRun)
	return errors.Join(swept.Err, in.publish(result{report.Sweep(swept, in.options.DryRun, given.loaded), fields, fields.outputs()}))
}

func (in *invocation) runReader() (rerun.Reader, error) {
	client, err := github.New(github.Config{
		APIURL: in.Getenv("GITHUB_API_URL"), Repository: in.options.Repository, Token: in.options.Token,
		Progress: func(message string) { in.progress("%s", message) },
	})
	if err != nil {
		return rerun.Reader{}, option.Problems{err.Error()}
	}
	return rerun.Reader{Client: client, RerunPatterns: in.options.RerunPatterns, NeverPatterns: in.options.NeverPatterns}, nil
}

func (in *invocation) rules() policy.Rules {
	o := in.options
	return policy.Rules{
		RerunOn: o.RerunOn, MaxAttempts: o.MaxAttempts, MaxTotalTime: o.MaxTotalTime, Events: o.Events,
		IgnoreJobs: o.IgnoreJobs, RerunMixed: o.WhenMixed == option.MixedRerun, Delay: o.Delay,
	}
}

// givenCluster reads the cluster once, when it is first needed. A fault is a warning.
type givenCluster struct {
	in      *invocation
	cluster *state.Cluster
	loaded  *report.GivenCluster
	// reading is held while it is read, since failed jobs are judged side by side.
	reading sync.Mutex
}

func (g *givenCluster) judgeJobPod(ctx context.Context, name string) *verdict.Verdict {
	if len(g.in.options.Namespaces) == 0 || g.table(ctx) == nil || g.cluster == nil {
		return nil
	}
	return g.in.judgeJobPod(g.cluster, name)
}

// table is nil if no cluster was given.
func (g *givenCluster) table(ctx context.Context) *report.GivenCluster {
	g.reading.Lock()
	defer g.reading.Unlock()
	if g.loaded != nil || !g.in.clusterGiven() {
		return g.loaded
	}
	g.loaded = &report.GivenCluster{}
	cluster, err := live.Load(ctx, g.in.clusterSource(), state.Scope{Namespaces: g.in.options.Namespaces, InventoryOnly: len(g.in.options.Namespaces) == 0})
	if err != nil {
		g.in.warn(err.Error())
		return g.loaded
	}
	for _, message := range gapMessages(cluster.Gaps) {
		g.in.warn(message)
	}
	g.cluster, g.loaded.Inventory = cluster, new(fit.Take(cluster, g.in.tableOptions()))
	return g.loaded
}

func (g *givenCluster) room(ctx context.Context, starved verdict.Verdict) policy.Room {
	need := *starved.Need
	if g.table(ctx); g.cluster == nil {
		return policy.CannotTell
	}
	if need.PerPod == 0 {
		return policy.NotAsked
	}
	view := fit.NewView(g.cluster, fit.Ownership{}, fit.Options{Resources: []string{need.Resource}})
	if !view.KnowsNodes() || !view.KnowsUsage(need.Resource) {
		return policy.CannotTell
	}
	// A pool that was seen to grow does so only while pods wait for it, so its being too small now says nothing.
	if fits, largeEnough := fit.SizeFits(g.cluster, need); fits || !largeEnough && starved.Reason == cause.ScalingUp {
		return policy.Fits
	}
	return policy.DoesNotFit
}
