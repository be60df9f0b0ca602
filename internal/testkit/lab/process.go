package lab

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	patience     = 2 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// Tool returns the path of a program on PATH. A missing one fails the test: a
// skip would let CI pass without having run anything.
func Tool(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		tb.Fatalf("%s is not on PATH: run this through make, which installs it", name)
	}
	return path
}

// Process is a server that runs until the test ends.
type Process struct {
	name, log string
	cmd       *exec.Cmd
	exited    chan struct{}
}

// StartProcess starts a program from PATH with exactly the given environment.
func StartProcess(tb testing.TB, env []string, program string, args ...string) *Process {
	tb.Helper()
	p := &Process{name: program, log: filepath.Join(tb.TempDir(), program+".log"), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	Check(tb, err)
	defer log.Close()
	p.cmd = exec.CommandContext(context.Background(), Tool(tb, program), args...)
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = env, log, log
	dieWithParent(p.cmd)
	Check(tb, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // it is killed in the end, and Await reports an early exit
		close(p.exited)
	}()
	tb.Cleanup(func() {
		if p.Kill(); tb.Failed() {
			tb.Logf("the end of %s's log:\n%s", program, p.logTail(tb))
		}
	})
	return p
}

func (p *Process) logTail(tb testing.TB) string {
	tb.Helper()
	log := ReadFile(tb, p.log)
	return log[max(0, len(log)-4000):]
}

// Kill ends the process and waits for it. Its data is thrown away, so there is
// nothing to shut down gracefully.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only if it has ended already
	<-p.exited
}

// Await retries ready until it passes. If the process exits first, the test
// fails with the end of its log.
func (p *Process) Await(tb testing.TB, ready func(context.Context) error) {
	tb.Helper()
	Eventually(tb, func(ctx context.Context) error {
		select {
		case <-p.exited:
			tb.Fatalf("%s exited before it was ready", p.name)
		default:
		}
		return ready(ctx)
	})
}

// Eventually retries check until it passes, and fails the test with its last
// error after two minutes.
func Eventually(tb testing.TB, check func(context.Context) error) {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), patience)
	defer cancel()
	for err := check(ctx); err != nil; err = check(ctx) {
		select {
		case <-ctx.Done():
			tb.Fatalf("gave up after %s: %v", patience, err)
		case <-time.After(pollInterval):
		}
	}
}

// Result is what a finished command left.
type Result struct {
	Command        string
	Stdout, Stderr string
	ExitCode       int
	// State holds the CPU time and the peak memory.
	State *os.ProcessState
}

// Capture runs cmd to its end. Any exit code is a result, not a failure.
func Capture(tb testing.TB, cmd *exec.Cmd) Result {
	tb.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			tb.Fatalf("%s: %v", cmd, err)
		}
	}
	return Result{
		Command: cmd.String(), Stdout: stdout.String(), Stderr: stderr.String(),
		ExitCode: cmd.ProcessState.ExitCode(), State: cmd.ProcessState,
	}
}

// MustSucceed fails the test unless the command exited 0.
func (r Result) MustSucceed(tb testing.TB) Result {
	tb.Helper()
	if r.ExitCode != 0 {
		tb.Fatalf("%s exited %d:\n%s%s", r.Command, r.ExitCode, r.Stdout, r.Stderr)
	}
	return r
}

// handedOut keeps parallel tests from choosing a port before its server has bound it.
var handedOut sync.Map

// freePorts stays below the ephemeral range, where an outgoing connection could
// take the port first.
func freePorts(tb testing.TB, count int) []int {
	tb.Helper()
	var ports []int
	for try := 0; len(ports) < count; try++ {
		if try == 1000 {
			tb.Fatal("found no free port on 127.0.0.1")
		}
		port := 20000 + rand.IntN(12000)
		if _, taken := handedOut.LoadOrStore(port, true); taken {
			continue
		}
		listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:"+strconv.Itoa(port))
		if err == nil {
			Check(tb, listener.Close())
			ports = append(ports, port)
		}
	}
	return ports
}
