package kube

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/child"
	"github.com/gpurerun/gpu-rerun/internal/pool/backend"
)

// headStartOfRun is short, since the room is not reserved. Events tell of what the observer misses.
const headStartOfRun = time.Second

// Run is Wait and then Watch, with a turn in the queue around both if there is one.
func (p *Pool) Run(ctx context.Context, patience backend.Patience, command child.Command) backend.Outcome {
	// Concurrent runs often share a namespace, so before the command starts only a selector makes a pod the job's own.
	w := &waiter{Pool: p, ownsPods: p.Work.Selector != nil && !p.HasQueue()}
	leave := func() {}
	if p.HasQueue() {
		var err error
		if w.turn, err = p.newTurn(); err != nil {
			outlook, _ := w.conclude(err)
			return backend.Outcome{Outlook: outlook, Err: err}
		}
		leave = sync.OnceFunc(func() { w.turn.Leave(ctx) })
		defer leave()
	}
	outlook, err := w.wait(ctx, patience)
	if err != nil || !outlook.Fits {
		if err == nil && w.turn != nil && outlook.Verdict.Cause.Rerunnable() {
			outlook.Verdict.Notes = append([]string{w.placeInQueue()}, outlook.Verdict.Notes...)
		}
		return backend.Outcome{Outlook: outlook, Err: err}
	}
	patience.Progress(outlook.Verdict.Message + " Starting the command.")
	command = command.With("GPU_RERUN_NODE="+outlook.Node, "GPU_RERUN_AFFINITY="+outlook.Affinity)
	outcome := backend.Outcome{Outlook: outlook}
	if p.IsSnapshot() {
		outcome.ExitCode, outcome.Err = command.Run(ctx)
		return outcome
	}

	// The turn lasts through a signal, for as long as the command does.
	holding, release := context.WithCancel(context.WithoutCancel(ctx))
	var holder sync.WaitGroup
	defer holder.Wait()
	if w.turn != nil {
		holder.Go(func() {
			w.turn.Hold(holding)
			leave()
		})
	}
	outcome.Finding = p.observe(ctx, headStartOfRun, func() {
		defer release()
		outcome.ExitCode, outcome.Err = command.Run(ctx)
	})
	if outcome.Verdict.Cause != cause.Saturation {
		outcome.Verdict.Notes = slices.Concat(outcome.Verdict.Notes, slices.DeleteFunc(outlook.Verdict.Notes, func(note string) bool {
			return slices.Contains(outcome.Verdict.Notes, note)
		}))
	}
	return outcome
}
