package cli

import (
	"context"
	"errors"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/history"
	"github.com/gpurerun/gpu-rerun/internal/option"
	"github.com/gpurerun/gpu-rerun/internal/report"
)

type historyTask struct {
	*console
	runs      runAccess
	workflows []string
	since     option.Moment
}

func newHistory(in *console, v *option.Values) task {
	return historyTask{in, in.runAccess(v), v.Workflows, v.Since}
}

func (t historyTask) run(ctx context.Context) error {
	reader, err := t.runs.reader()
	if err != nil {
		return err
	}
	now := time.Now().UTC().Truncate(time.Second)
	since := now.Add(-history.DefaultPeriod)
	if t.since.IsSet() {
		since = t.since.Time(now)
	}
	summary, err := history.Replay(ctx, reader, t.runs.budget, t.workflows, since)
	if ctx.Err() != nil {
		return errors.New("stopped by a signal")
	}
	if err != nil {
		return err
	}
	t.warnAll(summary.Warnings)
	return t.publish(report.OfHistory(summary))
}
