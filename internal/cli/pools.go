package cli

import (
	"time"

	"github.com/gpurerun/gpu-rerun/internal/child"
	"github.com/gpurerun/gpu-rerun/internal/kube"
	"github.com/gpurerun/gpu-rerun/internal/option"
)

func (in *console) inContainer() bool { return in.Getenv("GPU_RERUN_IN_CONTAINER") == "true" }

func (in *console) cluster(v *option.Values) *kube.Pool {
	p := &kube.Pool{Options: v.Cluster, Rules: v.Rules, Since: v.Since.Time}
	p.Live.Getenv, p.Live.Mask, p.Live.InContainer = in.Getenv, in.masker.Add, in.inContainer()
	p.Snapshot.Stdin, p.Snapshot.InContainer = in.Stdin, in.inContainer()
	if !v.Since.IsSet() && !p.IsSnapshot() {
		began := in.runner.JobStart()
		p.Since = func(time.Time) time.Time { return began }
	}
	return p
}

// child keeps standard output for JSON, if that is asked for.
func (in *console) child(args []string) child.Command {
	command := child.Command{Args: args, Stdin: in.Stdin, Stdout: in.Stdout, Stderr: in.Stderr}
	if in.output == option.FormatJSON {
		command.Stdout = in.Stderr
	}
	return command
}
