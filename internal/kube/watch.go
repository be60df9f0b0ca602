package kube

import (
	"context"
	"errors"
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

// Watch runs a command, and diagnoses the cluster as it was meanwhile.
func (p *Pool) Watch(ctx context.Context, command child.Command) backend.Outcome {
	// A relative since counts back from now, not from the command's end.
	own := p.ownership(nil, time.Now())
	observer := live.Observe(ctx, p.Live, p.scope(), func(pod *state.Pod) bool {
		return own.Selects(pod.Labels) && !own.Predates(pod.Created) && !own.Ignores(pod.Labels)
	})
	var outcome backend.Outcome
	outcome.ExitCode, outcome.Err = command.Run(ctx)

	finishing, cancel := outlast(ctx, lastLookAfterSignal)
	defer cancel()
	if views, err := observer.Finish(finishing); err != nil {
		outcome.Finding = unreadable(err)
		outcome.Warnings = []string{err.Error()}
	} else {
		outcome.Finding = p.judgeViews(views, own)
	}
	return outcome
}

// outlast returns a context that ends a while after ctx does.
func outlast(ctx context.Context, while time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(while, func() { cancel(errors.New("stopped by a signal before the cluster answered")) })
	})
	return longer, func() {
		stop()
		cancel(nil)
	}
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
