package github

import (
	"context"
	"time"
)

// Clock lets tests skip the waiting.
type Clock interface {
	Now() time.Time
	After(time.Duration) <-chan time.Time
}

type systemClock struct{}

func (systemClock) Now() time.Time                         { return time.Now() }
func (systemClock) After(d time.Duration) <-chan time.Time { return time.After(d) }

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, clock Clock, d time.Duration) error {
	if d > 0 {
		select {
		case <-clock.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
