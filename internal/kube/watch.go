package kube

import (
	"context"
	"iter"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/child"
	"github.com/gpurerun/gpu-rerun/internal/kube/fit"
	"github.com/gpurerun/gpu-rerun/internal/kube/judge"
	"github.com/gpurerun/gpu-rerun/internal/kube/live"
	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/pool/backend"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// lastLookAfterSignal and the child's own grace together stay under 5 seconds.
const lastLookAfterSignal = 750 * time.Millisecond

// headStartOfWatch is the longest that the command waits for the first reading.
const headStartOfWatch = 5 * time.Second

// Watch runs a command, and diagnoses the cluster as it was meanwhile.
func (p *Pool) Watch(ctx context.Context, command child.Command) backend.Outcome {
	var outcome backend.Outcome
	outcome.Finding = p.observe(ctx, headStartOfWatch, func() { outcome.ExitCode, outcome.Err = command.Run(ctx) })
	return outcome
}

func (p *Pool) observe(ctx context.Context, headStart time.Duration, test func()) backend.Finding {
	// A relative since counts back from now, not from the command's end.
	own := p.ownership(nil, time.Now())
	starting, started := context.WithTimeout(ctx, headStart)
	defer started()
	observer := live.Observe(starting, p.Live, p.scope(), func(pod *state.Pod) bool {
		return own.Selects(pod.Labels) && !own.Predates(pod.Created) && !own.Ignores(pod.Labels)
	})
	test()

	finishing, cancel := backend.Outlast(ctx, lastLookAfterSignal)
	defer cancel()
	views, err := observer.Finish(finishing)
	if err != nil {
		finding := unreadable(err)
		finding.Warnings = []string{err.Error()}
		return finding
	}
	return p.judgeViews(views, own)
}

// judgeViews gives the weightiest verdict of any view, and among equals the latest.
func (p *Pool) judgeViews(views iter.Seq[*state.Cluster], own fit.Ownership) backend.Finding {
	var chosen *state.Cluster
	var best verdict.Verdict
	var inventory pool.Inventory
	for cluster := range views {
		own.Namespaces = cluster.Namespaces
		v, table := judge.Job(cluster, own, p.Table)
		if v = p.Rules.Apply(v); chosen == nil || v.Outranks(best) {
			chosen, best, inventory = cluster, v, table
		}
	}
	return findingIn(chosen, best, inventory)
}
