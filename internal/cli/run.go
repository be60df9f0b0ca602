package cli

import (
	"cmp"
	"context"

	"github.com/gpurerun/gpu-rerun/internal/child"
	"github.com/gpurerun/gpu-rerun/internal/option"
	"github.com/gpurerun/gpu-rerun/internal/pool/backend"
	"github.com/gpurerun/gpu-rerun/internal/report"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

type runTask struct {
	*console
	pool     backend.Pool
	patience backend.Patience
	rules    verdict.Rules
	record   verdict.Record
	command  child.Command
}

func newRun(in *console, v *option.Values) task {
	return runTask{in, in.pool(v), backend.Patience{Limit: v.Timeout, Progress: in.progress}, v.Rules, v.Record, in.child(v)}
}

func (t runTask) run(ctx context.Context) error {
	ctx, stop := child.FollowCaller(ctx)
	defer stop()
	outcome := t.pool.Run(ctx, t.patience, t.command)
	switch {
	case outcome.Err != nil:
		t.fail(outcome.Err.Error())
		outcome.ExitCode = cmp.Or(outcome.ExitCode, exitFailed)
	case !outcome.Fits:
		outcome.ExitCode = cmp.Or(outcome.ExitCode, int(noRoom(outcome.Verdict)))
	}
	t.record.InnerAttempts += outcome.Requeues
	// Whatever goes wrong with the report, the exit code is the command's.
	if err := t.publishFinding(t.record, outcome.Finding, report.OfRun(outcome, t.patience.Limit, t.rules)); err != nil {
		t.warn(err.Error())
	}
	return exitStatus(outcome.ExitCode)
}
