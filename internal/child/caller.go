package child

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// firstParent is read at once, since the parent can go before anything asks.
var firstParent = os.Getppid()

// FollowCaller returns a context that also ends when this program's parent does: the Actions runner signals
// only a step's shell. From now on a closed pipe is an error of the write, and not the program's end.
func FollowCaller(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // the command would inherit Ignore
	ctx, cancel := context.WithCancel(ctx)
	if signal.Ignored(syscall.SIGHUP) {
		return ctx, cancel // nohup asks for it to outlive its parent
	}
	go func() {
		defer cancel()
		for os.Getppid() == firstParent && ctx.Err() == nil {
			time.Sleep(sameMoment)
		}
	}()
	return ctx, cancel
}
