package backend

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// Patience is how long to wait, and where to say how it is going.
type Patience struct {
	// Limit is zero for a single look.
	Limit    time.Duration
	Progress func(line string)
}

// Look says whether the wait is over, and if not, what it is for. last is set on the look at the deadline or after a signal.
type Look func(last bool) (status string, over bool)

// Await looks again and again, until the wait is over, the limit has passed since began, or ctx ends.
func (p Patience) Await(ctx context.Context, began time.Time, every time.Duration, look Look) {
	ctx, cancel := context.WithDeadline(ctx, began.Add(p.Limit))
	defer cancel()
	tick := time.NewTicker(every)
	defer tick.Stop()
	var pace Pace
	for {
		last := ctx.Err() != nil
		status, over := look(last)
		if over || last {
			return
		}
		p.Tell(&pace, time.Since(began), status)
		select {
		case <-ctx.Done():
		case <-tick.C:
		}
	}
}

// Tell prints a progress line, if one is due.
func (p Patience) Tell(pace *Pace, waited time.Duration, status string) {
	if pace.due(status, time.Now()) {
		p.Progress(fmt.Sprintf("waiting (%s of %s): %s", pool.Span(waited), pool.Span(p.Limit), status))
	}
}

// Pace tells of every change, but keeps a busy cluster from flooding the log.
type Pace struct {
	last   string
	lastAt time.Time
	lines  int
}

func (p *Pace) due(status string, now time.Time) bool {
	const promptLines, slowerPace, heartbeat = 30, 10 * time.Second, 30 * time.Second
	quiet := now.Sub(p.lastAt)
	if quiet < heartbeat && (status == p.last || p.lines >= promptLines && quiet < slowerPace) {
		return false
	}
	p.last, p.lastAt, p.lines = status, now, p.lines+1
	return true
}

// Outlast returns a context that ends a while after ctx does.
func Outlast(ctx context.Context, while time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(while, func() { cancel(errors.New("stopped by a signal before there was an answer")) })
	})
	return longer, func() {
		stop()
		cancel(nil)
	}
}
