package cli

import (
	"context"

	"github.com/gpurerun/gpu-rerun/internal/kube"
	"github.com/gpurerun/gpu-rerun/internal/option"
	"github.com/gpurerun/gpu-rerun/internal/report"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

type diagnoseTask struct {
	*console
	pool     *kube.Pool
	record   verdict.Record
	exitCode bool
}

func newDiagnose(in *console, v *option.Values) task {
	return diagnoseTask{in, in.cluster(v), v.Record, v.ExitCode}
}

func (t diagnoseTask) run(ctx context.Context) error {
	// The record goes out even if the cluster cannot be read, since it carries the budget fields.
	finding, readErr := t.pool.Diagnose(ctx)
	if err := t.publishFinding(t.record, finding, report.OfDiagnosis(finding, t.pool.Rules)); err != nil {
		return err
	}
	switch {
	case readErr != nil && t.asAction && !t.pool.IsSnapshot():
		t.warn(readErr.Error())
	case readErr != nil:
		return readErr
	case t.exitCode && t.pool.Rules.CallsForRerun(finding.Verdict):
		return exitStatus(exitTryAgain)
	}
	return nil
}
