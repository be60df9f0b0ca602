package option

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
			Name: "ignore-steps", Kind: List, Placeholder: "GLOB", Commands: both,
			Help: "Names of steps that stop a job because another job has failed, as globs. A job that failed only in such steps is rerun with the rest.",
			set:  func(v *Values, s string) error { v.Budget.IgnoreSteps = append(v.Budget.IgnoreSteps, s); return nil },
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
