// Package child runs a command as if nothing stood between it and its caller:
// streams, signals and the exit code pass through.
package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/term"
)

// Exit codes, as a shell gives them.
const (
	exitCannotRun = 126
	exitNotFound  = 127
	exitSignalled = 128
)

// How long the command may go on after a signal, before it is killed.
const (
	terminateGrace = 3 * time.Second
	// interruptGrace ends before the SIGTERM that the Actions runner sends 7.5 seconds after SIGINT.
	interruptGrace = 6 * time.Second
)

// sameMoment is how long after ctx's end the signal that caused it may arrive.
const sameMoment = 50 * time.Millisecond

// Command is a program and its streams. It inherits the environment.
type Command struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run returns the command's exit code, with an error if it could not be started.
// If ctx ends for another reason than a signal, the command gets SIGTERM.
func (c Command) Run(ctx context.Context) (int, error) {
	signals := make(chan os.Signal, 8)
	for _, passed := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2} {
		if !signal.Ignored(passed) { // as nohup arranges
			signal.Notify(signals, passed)
		}
	}
	defer signal.Stop(signals)
	if ctx.Err() != nil {
		return exitSignalled + int(syscall.SIGTERM), errors.New("stopped by a signal before the command started")
	}

	cmd := exec.CommandContext(context.WithoutCancel(ctx), c.Args[0], c.Args[1:]...)
	if errors.Is(cmd.Err, exec.ErrDot) {
		cmd.Err = nil // a shell would run it
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.Stdin, c.Stdout, c.Stderr, time.Second
	// In its own group, signals reach its children too. But only the caller's group may use the terminal.
	running := process{cmd: cmd, ownGroup: !slices.ContainsFunc([]any{c.Stdin, c.Stdout, c.Stderr}, isTerminal)}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: running.ownGroup}
	if err := cmd.Start(); err != nil {
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return exitNotFound, fmt.Errorf("cannot run %q: there is no such command; for a shell line, write: sh -c 'LINE'", c.Args[0])
		}
		return exitCannotRun, fmt.Errorf("cannot run %q: %w", c.Args[0], err)
	}
	running.supervise(ctx, signals)
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitSignalled + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

type process struct {
	cmd      *exec.Cmd
	ownGroup bool
	// killAt is zero until a signal has asked the command to end.
	killAt time.Time
}

func (p *process) supervise(ctx context.Context, signals <-chan os.Signal) {
	exited := make(chan struct{})
	go func() {
		_ = p.cmd.Wait() // ProcessState has the outcome
		close(exited)
	}()
	cancelled := ctx.Done()
	var kill, unexplained <-chan time.Time
	signalled := false
	for {
		select {
		case <-exited:
			return
		case received := <-signals:
			signalled = signalled || received == syscall.SIGTERM || received == syscall.SIGINT
			p.pass(received.(syscall.Signal))
		case <-cancelled:
			cancelled, unexplained = nil, time.After(sameMoment)
		case <-unexplained:
			if !signalled {
				p.pass(syscall.SIGTERM)
			}
		case <-kill:
			p.send(syscall.SIGKILL)
			<-exited
			return
		}
		if !p.killAt.IsZero() {
			kill = time.After(time.Until(p.killAt))
		}
	}
}

func (p *process) pass(received syscall.Signal) {
	if !p.ownGroup && (received == syscall.SIGINT || received == syscall.SIGQUIT) {
		return // the terminal has sent it to the command too
	}
	p.send(received)
	grace, ends := map[syscall.Signal]time.Duration{syscall.SIGTERM: terminateGrace, syscall.SIGINT: interruptGrace}[received]
	if at := time.Now().Add(grace); ends && (p.killAt.IsZero() || at.Before(p.killAt)) {
		p.killAt = at
	}
}

func (p *process) send(sig syscall.Signal) {
	target := p.cmd.Process.Pid
	if p.ownGroup {
		target = -target
	}
	_ = syscall.Kill(target, sig) // it fails only if the command has just ended
}
