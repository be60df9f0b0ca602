package slurm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/signature"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// meaning is what a state or a reason comes to. why ends a sentence about the job.
type meaning struct {
	cause  cause.Cause
	reason cause.Reason
	why    string
}

var endings = map[state]meaning{
	completed:   {cause.Other, cause.NoEvidence, "ran to its end"},
	failed:      {cause.Other, cause.NoEvidence, "got its GPUs, and failed"},
	outOfMemory: {cause.Other, cause.NoEvidence, "used more of the node's memory than it had asked for"},
	timedOut:    {cause.Timeout, cause.TimeLimit, "ran until its wall time was over"},
	preempted:   {cause.Infrastructure, cause.Preempted, "was preempted"},
	nodeFailed:  {cause.Infrastructure, cause.NodeLost, "lost its node"},
	bootFailed:  {cause.Infrastructure, cause.NodeLost, "was given a node that did not boot"},
	pastDue:     {cause.Saturation, cause.Queued, "could not start before its deadline"},
	cancelled:   {cause.Other, cause.NoEvidence, "was cancelled by someone else"},
	revoked:     {cause.Other, cause.NoEvidence, "was revoked"},
}

var (
	sharedLimit = regexp.MustCompile(`^(?:QOS|Assoc)?(?:Grp|Max\w+Per(?:User|Account)|MaxJobs)`)
	// waits is by squeue's reason. The first that matches counts.
	waits = []struct {
		reason *regexp.Regexp
		meaning
	}{
		{regexp.MustCompile(`Max\w+Per(?:Job|Node)|^QOSMin|^QOSMax(?:Wall|NodePer)|^Partition(?:Time|Node)Limit|^MaxMemPerLimit|^PartitionConfig`),
			meaning{cause.Unsatisfiable, cause.OverLimit, "by itself breaks a limit of its QOS, account or partition"}},
		{regexp.MustCompile(`^BadConstraints`), meaning{cause.Unsatisfiable, cause.NoSuchNode, "asks for what no node of its partition has"}},
		{regexp.MustCompile(`^(?:Invalid(?:Account|QOS)|(?:Account|QOS)NotAllowed|DependencyNeverSatisfied|Job's (?:account|QOS) not permitted)`),
			meaning{cause.Unsatisfiable, cause.QueueUnusable, "will never be let in"}},
		{regexp.MustCompile(`Grp\w*(?:Minutes|WallLimit)`), meaning{cause.Other, cause.Queued, "waits because its group's allowance is spent"}},
		{regexp.MustCompile(`^(?:JobHeld|Dependency|BeginTime|Licenses)`), meaning{cause.Other, cause.NotConsidered, "is held, or waits for something other than GPUs"}},
		{sharedLimit, meaning{cause.Saturation, cause.Quota, "waits while other jobs use up a limit of its QOS or account"}},
		{regexp.MustCompile(`^Partition(?:Down|Inactive)|Reserved for maintenance`), meaning{cause.Infrastructure, cause.Cordoned, "waits for a partition or nodes that are closed"}},
		{regexp.MustCompile(`UnavailableNodes:\S|^NodeDown|^launch failed`), meaning{cause.Infrastructure, cause.NodeLost, "waits for nodes that are down or drained"}},
		{regexp.MustCompile(`^Resources`), meaning{cause.Saturation, cause.Full, "waits while other jobs hold the nodes that it needs"}},
	}
)

// waitOf explains a job that is in the queue. anyDown says whether sinfo shows a node out of service.
func waitOf(j job, anyDown bool) meaning {
	switch {
	case j.restarts > 0 && (j.reason == "BeginTime" || j.reason == "None"):
		return meaning{cause.Infrastructure, cause.NodeLost, "lost its place or its node, and was put back in the queue"}
	// Slurm says this also of nodes that a partition of a higher priority wants.
	case strings.HasPrefix(j.reason, "Nodes required for job are DOWN") && anyDown:
		return meaning{cause.Infrastructure, cause.NodeLost, "waits for nodes that are down or drained"}
	}
	for _, wait := range waits {
		// A limit on running minutes is used up like any other.
		if wait.reason.MatchString(strings.Replace(j.reason, "RunMinutes", "Run", 1)) {
			return wait.meaning
		}
	}
	return meaning{cause.Saturation, cause.Queued, "waits behind other jobs"}
}

func (m meaning) about(j job) verdict.Verdict {
	quote := fmt.Sprintf("job %s: %s", j.id, j.state)
	if j.reason != "" && j.reason != "None" {
		quote += " (" + j.reason + ")"
	}
	v := verdict.Verdict{
		Cause: m.cause, Reason: m.reason, Source: verdict.FromCluster,
		Message: fmt.Sprintf("Slurm job %s %s.", j.id, m.why), Evidence: []verdict.Evidence{{Text: quote}},
	}
	if m.cause == cause.Saturation || m.cause == cause.Unsatisfiable {
		v.Need = j.need()
	}
	if j.restarts > 0 {
		v.Notes = []string{fmt.Sprintf("Slurm requeued the job %s, which counts against max-attempts.", pool.Count(j.restarts, "time"))}
	}
	return v
}

// refusalIn judges what sbatch said of a job that it did not submit.
func refusalIn(output string) verdict.Verdict {
	v := verdict.Verdict{Cause: cause.Other, Reason: cause.NoEvidence, Source: verdict.FromCluster, Message: "The command submitted no job to Slurm."}
	for _, line := range slices.Backward(strings.Split(output, "\n")) {
		match, found := signature.Shortages.FindIf(line, func(m *signature.Meaning) bool { return m.About == signature.SlurmJob })
		if found && strings.Contains(line, "sbatch") && (!match.Weak || v.Evidence == nil) {
			v.Cause, v.Reason, v.Message = match.Cause, match.Reason, "The job could not be submitted. "+match.Explanation
			v.Evidence = []verdict.Evidence{{Text: strings.TrimSpace(line), Signature: match.ID}}
		}
	}
	return v
}
