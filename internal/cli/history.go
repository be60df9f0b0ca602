package cli

import (
	"context"
	"errors"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/history"
	"github.com/gpurerun/gpu-rerun/internal/report"
)

func runHistory(ctx context.Context, in *invocation) error {
	reader, err := in.runReader()
	if err != nil {
		return err
	}
	now := time.Now().UTC().Truncate(time.Second)
	since := now.Add(-history.DefaultPeriod)
	if in.options.Since.IsSet() {
		since = in.options.Since.Time(now)
	}
	summary, err := history.Replay(ctx, reader, in.rules(), in.options.Workflows, since)
	if ctx.Err() != nil {
		return errors.New("stopped by a signal")
	}
	if err != nil {
		return err
	}
	for _, warning := range summary.Warnings {
		in.warn(warning)
	}
	return in.publish(result{doc: report.History(summary), json: summary})
}
