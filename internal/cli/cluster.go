package cli

import (
	"slices"

	"github.com/gpurerun/gpu-rerun/internal/kube/fit"
	"github.com/gpurerun/gpu-rerun/internal/kube/judge"
	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

func (in *invocation) clusterSource() state.Source {
	return state.Source{
		Kubeconfig: in.options.Kubeconfig, Context: in.options.Context, Snapshots: in.options.Snapshots,
		Stdin: in.Stdin, Getenv: in.Getenv, Mask: in.masker.Add,
		InContainer: in.Getenv("GPU_RERUN_IN_CONTAINER") == "true",
	}
}

// clusterGiven reports whether a cluster was named, for the commands that need none.
func (in *invocation) clusterGiven() bool {
	return in.options.Kubeconfig != "" || in.options.Context != "" || in.fromSnapshot()
}

func (in *invocation) fromSnapshot() bool { return len(in.options.Snapshots) > 0 }

func (in *invocation) clusterScope() state.Scope {
	return state.Scope{Namespaces: in.options.Namespaces}
}

func (in *invocation) tableOptions() fit.Options {
	return fit.Options{Resources: in.options.Resources, TopologyKeys: in.options.TopologyKeys, ShowTenants: in.options.ShowTenants}
}

// ownership says which of a cluster's work is this job's.
func (in *invocation) ownership(cluster *state.Cluster) fit.Ownership {
	since := in.options.Since.Time(cluster.Now)
	if !in.options.Since.IsSet() && !in.fromSnapshot() {
		since = in.runner.JobStart()
	}
	return fit.Ownership{Namespaces: cluster.Namespaces, Selector: in.options.Selector, Ignore: in.options.IgnorePods, Since: since}
}

// caveats prints what is missing from a state or odd about it, and adds that to notes.
func (in *invocation) caveats(cluster *state.Cluster, notes []string) []string {
	for _, warning := range cluster.Warnings {
		in.warn(warning)
	}
	for _, caveat := range slices.Concat(cluster.Warnings, gapMessages(cluster.Gaps), cluster.Notes) {
		if !slices.Contains(notes, caveat) {
			notes = append(notes, caveat)
		}
	}
	return notes
}

// gapMessages gives each message once, since several gaps can share one.
func gapMessages(gaps []state.Gap) []string {
	var messages []string
	for _, gap := range gaps {
		if !slices.Contains(messages, gap.Message) {
			messages = append(messages, gap.Message)
		}
	}
	return messages
}

// judgeJobPod looks for ARC's job pod only in a namespace that the user named, since the log that names the pod is untrusted.
func (in *invocation) judgeJobPod(cluster *state.Cluster, name string) *verdict.Verdict {
	if len(in.options.Namespaces) == 0 {
		return nil
	}
	return judge.JobPod(cluster, name, in.tableOptions())
}
