package child

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// Ask runs a tool for its answer. It returns when ctx ends, even if the tool cannot be killed, as when a driver is wedged.
// An error quotes what the tool printed.
func Ask(ctx context.Context, env []string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	var stdout, stderr bytes.Buffer
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, &stdout, &stderr, time.Second
	// In a session of its own, what a wrapper script started goes with it, and a signal to our group does not cut it short.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	ended := make(chan error, 1)
	go func() { ended <- cmd.Run() }()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-ended:
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil && !errors.Is(err, exec.ErrWaitDelay):
			return nil, fmt.Errorf("%w: %s", err, Gist(stderr.String()+"\n"+stdout.String()))
		}
		return stdout.Bytes(), nil
	}
}

// Gist is the start of what a tool printed, on one line.
func Gist(text string) string {
	const most = 300
	words := []rune(strings.Join(strings.Fields(text), " "))
	return cmp.Or(string(words[:min(len(words), most)]), "it printed nothing")
}
