package child

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"time"
)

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

// endStragglers ends what a command that was asked to stop has left running, such as a shell's background jobs.
func (p *process) endStragglers() {
	if !p.ownGroup || p.killAt.IsZero() {
		return
	}
	for p.pass(syscall.SIGTERM); syscall.Kill(-p.cmd.Process.Pid, 0) == nil; time.Sleep(sameMoment) {
		if time.Now().After(p.killAt) {
			p.send(syscall.SIGKILL)
			return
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
