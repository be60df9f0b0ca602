package option

import (
	"math"
	"slices"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/kube"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// Limits on what the options accept.
const (
	MaxPatterns     = 100
	MaxPatternBytes = 1000
	// GitHub allows 50 reruns of a run.
	maxAttempts = 51
	maxPods     = 100_000
)

// All lists every option, in the manual's order.
func All() []Spec {
	return slices.Concat(generalOptions(), clusterOptions(), judgingOptions(), ownWorkOptions(), waitOptions(), rerunOptions())
}

func on(commands ...Command) []Command { return commands }

func onCluster(set func(*kube.Options, string) error) func(*Values, string) error {
	return func(v *Values, text string) error { return set(&v.Cluster, text) }
}

func generalOptions() []Spec {
	return []Spec{
		{
			Name: "output", Kind: Text, Placeholder: "FORMAT", Default: "text",
			Help:     "What to print: `text`, `markdown` or `json`.",
			Choices:  []string{string(FormatText), string(FormatMarkdown), string(FormatJSON)},
			Commands: on(Inventory, Diagnose, Watch, Wait, Run, Explain, Rerun, History),
			set: func(v *Values, s string) error {
				return oneOf(&v.Output, s, FormatText, FormatMarkdown, FormatJSON)
			},
		},
		{
			Name: "exit-code", Kind: Switch, Default: "false", Commands: on(Diagnose, Explain),
			Help: "Exit 75 when the decision is `rerun`, for other CI systems.",
			set:  func(v *Values, s string) error { return boolean(&v.ExitCode, s) },
		},
		{
			Name: "log", Kind: Text, InputOnly: true, Commands: on(Explain),
			Help: "The log file to explain. On the command line it is the argument.",
			set:  func(v *Values, s string) error { v.Log = s; return nil },
		},
		{
			Name: "command", Kind: Text, InputOnly: true, Secret: true, Commands: on(Run),
			Help: "The script that bash runs, in the native action. On the command line the command follows `--`.",
			set:  func(v *Values, s string) error { v.Script = s; return nil },
		},
	}
}

func clusterOptions() []Spec {
	readers := on(Inventory, Diagnose, Watch, Wait, Run, Explain, Rerun)
	return []Spec{
		{
			Name: "kubeconfig", Kind: Text, Placeholder: "PATH", Secret: true, Commands: readers,
			Help: "A kubeconfig's path, or its content, plain or in base64. Default: the usual rules, then in-cluster; `explain` and `rerun` read a cluster only if given one.",
			set:  func(v *Values, s string) error { v.Cluster.Live.Kubeconfig = s; return nil },
		},
		{
			Name: "context", Kind: Text, Placeholder: "NAME", Commands: readers,
			Help: "The kubeconfig's context. Default: its current one.",
			set:  func(v *Values, s string) error { v.Cluster.Live.Context = s; return nil },
		},
		{
			Name: "snapshot", Kind: List, Placeholder: "FILE", Commands: on(Inventory, Diagnose, Wait, Run, Explain, Rerun),
			Help: "Files from `kubectl get -o json` or `-o yaml`, in place of a live cluster.",
			set: func(v *Values, s string) error {
				v.Cluster.Snapshot.Paths = append(v.Cluster.Snapshot.Paths, s)
				return nil
			},
		},
		{
			Name: "resource", Kind: List, Placeholder: "NAME", commas: true, Commands: readers,
			Help: "Accelerator resources or DRA drivers to count, such as `nvidia.com/gpu`. Default: every accelerator found.",
			set:  onCluster((*kube.Options).AddResource),
		},
		{
			Name: "topology-keys", Kind: List, Placeholder: "LABEL", commas: true, Commands: readers,
			Help: "Node labels to group the table by, the widest first. Default: Kueue's Topology, else the zone label.",
			set:  onCluster((*kube.Options).AddTopologyKey),
		},
		{
			Name: "show-tenants", Kind: Switch, Default: "false", Commands: readers,
			Help: "Name the namespaces that hold GPUs.",
			set:  func(v *Values, s string) error { return boolean(&v.Cluster.Table.ShowTenants, s) },
		},
	}
}

func judgingOptions() []Spec {
	judges := on(Diagnose, Watch, Wait, Run, Explain, Rerun, History)
	return []Spec{
		{
			Name: "rerun-on", Kind: List, Placeholder: "CAUSES", Default: "saturation", commas: true, Commands: judges,
			Help:    "Causes to rerun, separated by commas: `saturation`, `gpu-memory`, `infrastructure`.",
			Choices: []string{string(cause.Saturation), string(cause.GPUMemory), string(cause.Infrastructure)},
			set:     addRerunCause,
		},
		{
			Name: "rerun-patterns", Kind: List, Placeholder: "REGEXP", Commands: judges,
			Help: "Regular expressions for log lines that mean `saturation`.",
			set:  func(v *Values, s string) error { return appendPattern(&v.RerunPatterns, s) },
		},
		{
			Name: "never-rerun-patterns", Kind: List, Placeholder: "REGEXP", Commands: judges,
			Help: "Regular expressions for log lines that forbid a rerun. They win over everything.",
			set:  func(v *Values, s string) error { return appendPattern(&v.NeverPatterns, s) },
		},
	}
}

func ownWorkOptions() []Spec {
	owners, recorders := on(Diagnose, Watch, Wait, Run, Explain), on(Diagnose, Watch, Wait, Run)
	return []Spec{
		{
			Name: "namespace", Kind: List, Placeholder: "NAME", commas: true, Commands: on(Diagnose, Watch, Wait, Run, Explain, Rerun),
			Help: "Namespaces of the job's own work. Default: the context's. For `rerun`, that of ARC's runners, in which it looks for a job pod that never started.",
			set:  onCluster((*kube.Options).AddNamespace),
		},
		{
			Name: "selector", Kind: Text, Placeholder: "LABELS", Commands: owners,
			Help: "A label selector for the job's own pods, where a namespace is shared.",
			set:  onCluster((*kube.Options).SetSelector),
		},
		{
			Name: "ignore-pods", Kind: List, Placeholder: "LABELS", Commands: owners,
			Help: "Label selectors for pods that a test keeps Pending on purpose.",
			set:  onCluster((*kube.Options).AddIgnoredPods),
		},
		{
			Name: "since", Kind: Text, Placeholder: "WHEN", Commands: on(Diagnose, Watch, Wait, Run, Explain, Rerun, History),
			Help: "A time, or a span back from now such as `90m` or `30d`. Older pods are not the job's own (default: the start of the Actions job; `0` for no limit). For `history` and a sweep, how far back to look.",
			set:  setSince,
		},
		{
			Name: "pr", Kind: Number, Placeholder: "N", Commands: recorders,
			Help: "The pull request that a comment-triggered run tests, for the record.",
			set:  func(v *Values, s string) error { return whole(&v.Record.PR, s, 1, math.MaxInt32) },
		},
		{
			Name: "sha", Kind: Text, Placeholder: "COMMIT", Commands: recorders,
			Help: "The commit that a comment-triggered run tests, for the record.",
			set:  setSHA,
		},
		{
			Name: "inner-attempts", Kind: Number, Placeholder: "N", Default: "1", Commands: recorders,
			Help: "Tries that a retry loop inside the job used. They count against `max-attempts`.",
			set:  func(v *Values, s string) error { return whole(&v.Record.InnerAttempts, s, 1, verdict.MaxInnerAttempts) },
		},
		{
			Name: "single-attempt", Kind: Switch, Default: "false", Commands: recorders,
			Help: "Forbid any rerun of this job.",
			set:  func(v *Values, s string) error { return boolean(&v.Record.SingleAttempt, s) },
		},
	}
}

func waitOptions() []Spec {
	wait := on(Wait, Run)
	return []Spec{
		{
			Name: "gpus", Kind: Number, Placeholder: "N", Default: "1", Commands: wait,
			Help: "GPUs for each pod.",
			set:  func(v *Values, s string) error { return whole(&v.Cluster.Need.GPUs, s, 1, 1_000_000) },
		},
		{
			Name: "pods", Kind: Number, Placeholder: "N", Default: "1", Commands: wait,
			Help: "How many pods must fit at once.",
			set:  func(v *Values, s string) error { return whole(&v.Cluster.Need.Pods, s, 1, maxPods) },
		},
		{
			Name: "requests", Kind: List, Placeholder: "NAME=AMOUNT", commas: true, Commands: wait,
			Help: "What else each pod requests, such as `cpu=4,memory=32Gi`.",
			set:  onCluster((*kube.Options).AddRequest),
		},
		{
			Name: "node-selector", Kind: List, Placeholder: "LABELS", Commands: wait,
			Help: "A label selector for the nodes that the pods may use.",
			set:  onCluster((*kube.Options).AddNodeSelector),
		},
		{
			Name: "tolerations", Kind: List, Placeholder: "TAINT", commas: true, Commands: wait,
			Help: "Taints that the pods tolerate, as `key[=value][:effect]`. They replace the default, the taint named after the resource.",
			set:  onCluster((*kube.Options).AddToleration),
		},
		{
			Name: "same-domain", Kind: Text, Placeholder: "LABEL", Commands: wait,
			Help: "A node label, such as `kubernetes.io/hostname`. All pods must fit within one of its domains.",
			set:  onCluster((*kube.Options).SetSameDomain),
		},
		{
			Name: "priority", Kind: Number, Placeholder: "N", Commands: wait,
			Help: "The pods' priority. GPUs held at a lower one count as obtainable.",
			set:  setPriority,
		},
		{
			Name: "autoscaling", Kind: Switch, Default: "false", Commands: wait,
			Help: "The pool can grow, so keep waiting even if no present node could fit the need.",
			set:  func(v *Values, s string) error { return boolean(&v.Cluster.Need.Autoscaling, s) },
		},
		{
			Name: "timeout", Kind: Text, Placeholder: "DURATION", Default: "30m", Commands: wait,
			Help: "How long to wait for GPUs. It does not limit the command. `0` looks once.",
			set:  func(v *Values, s string) error { return duration(&v.Timeout, s) },
		},
		{
			Name: "queue", Kind: Text, Placeholder: "NAMESPACE/NAME", Commands: on(Run, Inventory),
			Help: "A Lease through which your own runs take turns on Kubernetes. It reserves nothing against other tenants. Without it nothing is written.",
			set:  onCluster((*kube.Options).SetQueue),
		},
	}
}

func rerunOptions() []Spec {
	rerun, both := on(Rerun), on(Rerun, History)
	return []Spec{
		{
			Name: "github-token", Kind: Text, Placeholder: "TOKEN", Secret: true, Commands: both,
			Help: "The token for GitHub's API. Default: the workflow's; on the command line `GITHUB_TOKEN`, then `GH_TOKEN`.",
			set:  setToken,
		},
		{
			Name: "repository", Kind: Text, Placeholder: "OWNER/NAME", Commands: both,
			Help: "The repository. Default: the one in a run's URL, else `GITHUB_REPOSITORY`.",
			set:  setRepository,
		},
		{
			Name: "run-id", Kind: Text, Placeholder: "ID", Commands: rerun,
			Help: "The run to judge: its id or its URL.",
			set:  setRun,
		},
		{
			Name: "run-attempt", Kind: Number, Placeholder: "N", Commands: rerun,
			Help: "The attempt to judge. Default: the event's, else the latest. If the run is past it, the decision is `skip`.",
			set:  func(v *Values, s string) error { return whole(&v.Target.Attempt, s, 1, 999_999) },
		},
		{
			Name: "max-attempts", Kind: Number, Placeholder: "N", Default: "2", Commands: both,
			Help: "Tries in total, counting the first, inner retries and reruns by people.",
			set:  func(v *Values, s string) error { return whole(&v.Budget.MaxAttempts, s, 1, maxAttempts) },
		},
		{
			Name: "max-total-time", Kind: Text, Placeholder: "DURATION", Default: "6h", Commands: both,
			Help: "No rerun if the time spent so far, plus the last attempt's length, would pass this.",
			set:  setMaxTotalTime,
		},
		{
			Name: "events", Choices: workflowEvents, Kind: List, Placeholder: "EVENT", commas: true, Commands: both,
			Default: "pull_request,push,schedule,workflow_dispatch",
			Help:    "Only runs of these events are rerun. Merge-queue runs never are.",
			set:     addEvent,
		},
		{
			Name: "ignore-jobs", Kind: List, Placeholder: "GLOB", Commands: both,
			Help: "Names of gate jobs to leave out, as globs in which `*` also matches `/`.",
			set:  func(v *Values, s string) error { v.Budget.IgnoreJobs = append(v.Budget.IgnoreJobs, s); return nil },
		},
		{
			Name: "when-mixed", Kind: Text, Placeholder: "WHAT", Default: "fail", Commands: both,
			Help:    "When only some failed jobs qualify: `fail`, or `rerun`.",
			Choices: []string{mixedFail, mixedRerun},
			set:     setWhenMixed,
		},
		{
			Name: "delay", Kind: Text, Placeholder: "DURATION", Default: "0", Commands: rerun,
			Help: "The least time between the failure and its rerun.",
			set:  func(v *Values, s string) error { return duration(&v.Budget.Delay, s) },
		},
		{
			Name: "dry-run", Kind: Switch, Default: "false", Commands: rerun,
			Help: "Give the decision, and write nothing to GitHub.",
			set:  func(v *Values, s string) error { return boolean(&v.Writes.DryRun, s) },
		},
		{
			Name: "check", Kind: Switch, Default: "true", Commands: rerun,
			Help: "Explain the decision in a neutral check on the tested commit.",
			set:  func(v *Values, s string) error { return boolean(&v.Writes.Check, s) },
		},
		{
			Name: "comment", Kind: Switch, Default: "false", Commands: rerun,
			Help: "Keep one comment on the pull request up to date.",
			set:  func(v *Values, s string) error { return boolean(&v.Writes.Comment, s) },
		},
		{
			Name: "dispatch", Kind: Text, Placeholder: "FILE", Commands: rerun,
			Help: "From inside the failing run, hand it to this workflow file on the default branch.",
			set:  setDispatch,
		},
		{
			Name: "workflows", Kind: List, Placeholder: "FILE", Commands: both,
			Help: "Workflows, by file or by name, whose recent runs a sweep or `history` takes.",
			set:  func(v *Values, s string) error { v.Workflows = append(v.Workflows, s); return nil },
		},
		{
			Name: "max-reruns", Kind: Number, Placeholder: "N", Default: "5", Commands: rerun,
			Help: "The most reruns that one sweep makes.",
			set:  func(v *Values, s string) error { return whole(&v.MaxReruns, s, 1, 100) },
		},
	}
}
