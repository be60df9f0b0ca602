package cli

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
	"github.com/gpurerun/gpu-rerun/internal/option"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// lastLookAfterSignal and the child's own grace together stay under 5 seconds.
const lastLookAfterSignal = 750 * time.Millisecond

func runWatch(ctx context.Context, in *invocation) error {
	// A relative since counts back from now, not from the command's end.
	own := in.ownership(&state.Cluster{Now: time.Now()})
	observer := live.Observe(ctx, in.clusterSource(), in.clusterScope(), func(pod *state.Pod) bool {
		return own.Selects(pod.Labels) && !own.Predates(pod.Created) && !own.Ignores(pod.Labels)
	})

	command := child.Command{Args: in.args, Stdin: in.Stdin, Stdout: in.Stdout, Stderr: in.Stderr}
	if in.options.Output == option.FormatJSON {
		command.Stdout = in.Stderr
	}
	code, err := command.Run(ctx)
	if err != nil {
		in.fail(err.Error())
	}

	finishing, cancel := outlast(ctx, lastLookAfterSignal)
	defer cancel()
	if views, readErr := observer.Finish(finishing); readErr != nil {
		in.warn(readErr.Error())
		err = in.publishDiagnosis(unreadableCluster(readErr), nil)
	} else {
		err = in.publishDiagnosis(in.judgeViews(views, own))
	}
	// Whatever went wrong on our side, the exit code is the command's.
	if err != nil && !errors.As(err, new(exitStatus)) {
		in.warn(err.Error())
	}
	return exitStatus(code)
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
func (in *invocation) judgeViews(views iter.Seq[*state.Cluster], own fit.Ownership) (verdict.Verdict, *pool.Inventory) {
	var chosen *state.Cluster
	var best verdict.Verdict
	var inventory pool.Inventory
	for cluster := range views {
		own.Namespaces = cluster.Namespaces
		v, table := judge.Job(cluster, own, in.tableOptions())
		if v = v.WithPatterns(in.options.RerunPatterns, in.options.NeverPatterns); chosen == nil || v.Outranks(best) {
			chosen, best, inventory = cluster, v, table
		}
	}
	return in.finishVerdict(chosen, best, inventory)
}
