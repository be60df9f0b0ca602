// Package slurm is a Slurm cluster as a pool. It uses Slurm's own commands, and reads their delimited text.
package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/child"
	"github.com/gpurerun/gpu-rerun/internal/pool/backend"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

const (
	subject = "Slurm"
	// afterSignal is for cancelling the job and taking the inventory, within the 5 seconds that a signal leaves.
	afterSignal = 3 * time.Second
)

// Pool is the cluster that Slurm's commands reach.
type Pool struct {
	backend.Caller
	Rules verdict.Rules
}

// Inventory counts the GPUs of every node, by type.
func (*Pool) Inventory(ctx context.Context) (backend.Listing, error) {
	inventory, err := client{}.inventory(ctx)
	return backend.Listing{Inventory: inventory}, err
}

// Run submits the job, and follows it to its end. A job that it does not follow to the end, it cancels.
func (p *Pool) Run(ctx context.Context, patience backend.Patience, command child.Command) backend.Outcome {
	if !signal.Ignored(syscall.SIGHUP) {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGQUIT)
		defer stop()
	}
	s, err := submit(ctx, command)
	f := &follower{client: clientFor(command.Args), log: command.Stdout, patience: patience, warn: p.Warn}
	switch f.cluster = s.cluster; {
	case len(s.ids) == 0:
		return p.unsubmitted(ctx, f.client, s, err)
	case len(s.ids) > 1:
		err = fmt.Errorf("the command submitted %d jobs, and run follows one; %s", len(s.ids), insteadOfAnArray)
	case s.exitCode != 0:
		err = fmt.Errorf("the command failed with exit code %d after it had submitted job %s", s.exitCode, s.ids[0])
	default:
		f.job = job{id: s.ids[0], state: pending, reason: "None"}
		err = f.follow(ctx)
	}

	ending, cancel := backend.Outlast(ctx, afterSignal)
	defer cancel()
	if !f.job.state.hasEnded() {
		p.cancel(ending, f.client, s.ids)
	}
	if err != nil {
		return backend.Outcome{Outlook: backend.Outlook{Finding: backend.Unreadable(subject, err)}, ExitCode: s.exitCode, Requeues: f.job.restarts, Err: err}
	}
	if f.hasRun {
		f.copyOutput(ending)
	}
	outcome := backend.Outcome{Outlook: backend.Outlook{Finding: f.finding(ending), Node: f.job.nodes, Waited: f.waited}, Requeues: f.job.restarts}
	outcome.Verdict, outcome.Fits, outcome.ExitCode = f.conclude(outcome.Inventory)
	for _, o := range f.outputs {
		if o.failure != nil {
			outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("The job's output could not be copied from %s (%v). Give sbatch an --output that the runner can read.", o.path, o.failure))
		}
	}
	outcome.Verdict = p.Rules.Apply(outcome.Verdict)
	outcome.Verdict.Notes = append(outcome.Verdict.Notes, outcome.Warnings...)
	return outcome
}

// finding has the inventory, or says why not.
func (c client) finding(ctx context.Context) backend.Finding {
	inventory, err := c.inventory(ctx)
	if err != nil {
		return backend.Finding{Warnings: []string{err.Error()}}
	}
	return backend.Finding{Inventory: &inventory}
}

func (p *Pool) unsubmitted(ctx context.Context, c client, s submission, err error) backend.Outcome {
	outcome := backend.Outcome{Err: err}
	v := refusalIn(s.output)
	if v.Cause != cause.Infrastructure && err == nil {
		outcome.Finding = c.finding(ctx)
	}
	if outcome.Verdict = p.Rules.Apply(v); v.Cause == cause.Other {
		outcome.ExitCode = s.exitCode
	}
	if s.exitCode == 0 {
		outcome.Err = cmp.Or(err, errors.New("the command printed no job's number, so any job that it submitted is not followed; let sbatch print, without --quiet or --test-only"))
	}
	return outcome
}

func (p *Pool) cancel(ctx context.Context, c client, ids []string) {
	const tries = 3
	var err error
	for range tries {
		if _, err = c.ask(ctx, "scancel", ids...); err == nil {
			return
		}
	}
	p.Warn(fmt.Sprintf("The job may still be in Slurm (%v). Cancel it with: scancel %s", err, strings.Join(ids, " ")))
}
