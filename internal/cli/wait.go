package cli

import (
	"cmp"
	"context"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/option"
	"github.com/gpurerun/gpu-rerun/internal/pool/backend"
	"github.com/gpurerun/gpu-rerun/internal/report"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

type waitTask struct {
	*console
	pool     backend.Waiter
	patience backend.Patience
	rules    verdict.Rules
	record   verdict.Record
}

func newWait(in *console, v *option.Values) task {
	return waitTask{in, in.waiter(v), backend.Patience{Limit: v.Timeout, Progress: in.progress}, v.Rules, v.Record}
}

func (t waitTask) run(ctx context.Context) error {
	// The record goes out even if the pool cannot be read, since it carries the budget fields.
	outlook, readErr := t.pool.Wait(ctx, t.patience)
	publishErr := t.publishFinding(t.record, outlook.Finding, report.OfWait(outlook, t.patience.Limit, t.rules))
	if err := cmp.Or(publishErr, readErr); err != nil || outlook.Fits {
		return err
	}
	return noRoom(outlook.Verdict)
}

// noRoom is the exit code of a need that did not fit.
func noRoom(v verdict.Verdict) exitStatus {
	if v.Cause == cause.Unsatisfiable {
		return exitNeverFits
	}
	return exitTryAgain
}
