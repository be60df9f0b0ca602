package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/child"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// state is a job's, as squeue spells it.
type state string

const (
	pending     state = "PENDING"
	completed   state = "COMPLETED"
	failed      state = "FAILED"
	cancelled   state = "CANCELLED"
	timedOut    state = "TIMEOUT"
	preempted   state = "PREEMPTED"
	nodeFailed  state = "NODE_FAIL"
	bootFailed  state = "BOOT_FAIL"
	outOfMemory state = "OUT_OF_MEMORY"
	pastDue     state = "DEADLINE"
	revoked     state = "REVOKED"
)

func (s state) hasEnded() bool {
	return slices.Contains([]state{completed, failed, cancelled, timedOut, preempted, nodeFailed, bootFailed, outOfMemory, pastDue, revoked}, s)
}

// waits also covers a job that is on its way back into the queue.
func (s state) waits() bool {
	return s == pending || s == "SPECIAL_EXIT" || s == "RESV_DEL_HOLD" || strings.HasPrefix(string(s), "REQUEUE")
}

// job is one row of squeue.
type job struct {
	id, user, partition, qos string
	state                    state
	reason                   string
	// resources is all that it asks for, as Slurm's limits count it.
	resources, perNode, perJob string
	nodes                      string
	// start is expected, while it waits.
	start    string
	restarts int
}

var (
	jobColumns = []string{"JobID", "UserName", "Partition", "QOS", "State", "tres-alloc", "tres-per-node", "tres-per-job", "NodeList", "StartTime", "RestartCnt", "Reason"}

	errForgotten = errors.New("the controller no longer knows the job")
	errManyParts = errors.New("it is a job array or a heterogeneous job")
)

func (c client) job(ctx context.Context, id string) (job, error) {
	out, err := c.ask(ctx, "squeue", "--noheader", "--all", "--states=all", "--jobs="+id, format(append([]string{"ArrayTaskID"}, jobColumns...)...))
	if err != nil && !strings.Contains(err.Error(), "Invalid job id") {
		return job{}, err
	}
	switch rows := rowsOf(out, 1+len(jobColumns)); {
	case len(rows) == 0:
		return job{}, errForgotten
	case len(rows) > 1 || rows[0][0] != "N/A":
		return job{}, errManyParts
	default:
		return jobOf(rows[0][1:]), nil
	}
}

func jobOf(row []string) job {
	restarts, _ := strconv.Atoi(row[10])
	return job{
		id: row[0], user: row[1], partition: row[2], qos: row[3], state: state(row[4]), resources: row[5], perNode: row[6], perJob: row[7],
		nodes: row[8], start: strings.TrimPrefix(row[9], "N/A"), restarts: restarts, reason: row[11],
	}
}

// isUnseen reports whether the reason is one given at submission, which the scheduler has yet to put right.
func (j job) isUnseen() bool { return j.reason == "None" || j.reason == "PartitionConfig" }

// need is nil if the job is not known to ask for GPUs. Without accounting, only its own options say so.
func (j job) need() *pool.Size {
	for i, list := range []string{j.perJob, j.perNode, j.resources} {
		gpus := gpusIn(list)
		if len(gpus) == 0 {
			continue
		}
		model := slices.Max(slices.Collect(maps.Keys(gpus)))
		size := &pool.Size{Resource: resourceOf(model), PerPod: gpus[model], Pods: 1}
		if isPerNode := i == 1; isPerNode {
			size.PerPod *= max(int64(amountsIn(j.resources)["node"]), 1)
		}
		return size
	}
	return nil
}

// description has what only scontrol tells.
type description struct {
	// exitCode is as a shell would give it.
	exitCode int
	account  string
	// outputs are the files of its two streams, or the one that they share.
	outputs []string
	// namesGPUs is set if any of its options does.
	namesGPUs bool
}

var (
	exitField    = regexp.MustCompile(`(?m)^\s*Requeue=.* ExitCode=(\d+:\d+)`)
	accountField = regexp.MustCompile(`(?m)^\s*Priority=.* Account=(\S+)`)
	nameField    = regexp.MustCompile(`(?m)^JobId=\d+ JobName=(.*?)(?: SLUID=\w+)?$`)
	outputField  = regexp.MustCompile(`(?m)^\s*Std(?:Out|Err)=(/.*?)\s*$`)
	gpuField     = regexp.MustCompile(`(?m)^\s*TresPer\w+=.*(?:gpu|shard|mps)`)
	placeholder  = regexp.MustCompile(`%(\d?)([jAxuN%])`)
)

func (c client) describe(ctx context.Context, j job) (description, error) {
	out, err := c.ask(ctx, "scontrol", "show", "job", j.id)
	field := func(pattern *regexp.Regexp) string { return append(pattern.FindStringSubmatch(out), "", "")[1] }
	d := description{exitCode: exitCodeOf(field(exitField)), account: field(accountField), namesGPUs: gpuField.MatchString(out)}
	_, host, _ := strings.Cut(out, "BatchHost=")
	host, _, _ = strings.Cut(host, "\n")
	values := map[string]string{"j": j.id, "A": j.id, "x": field(nameField), "u": j.user, "N": strings.TrimSpace(host), "%": "%"}
	for _, found := range outputField.FindAllStringSubmatch(out, -1) {
		// Older versions fill in only some of a pattern.
		path := placeholder.ReplaceAllStringFunc(found[1], func(text string) string {
			parts := placeholder.FindStringSubmatch(text)
			width, _ := strconv.Atoi(parts[1])
			return fmt.Sprintf("%0*s", width, values[parts[2]])
		})
		if path != "/dev/null" && !slices.Contains(d.outputs, path) {
			d.outputs = append(d.outputs, path)
		}
	}
	return d, err
}

// exitCodeOf reads CODE:SIGNAL.
func exitCodeOf(text string) int {
	codeText, signalText, _ := strings.Cut(text, ":")
	code, _ := strconv.Atoi(codeText)
	if signal, _ := strconv.Atoi(signalText); signal > 0 && signal < child.ExitSignalled {
		return cmp.Or(code, child.ExitSignalled+signal)
	}
	return code
}

// account asks the accounting, where there is one, about a job that the controller has forgotten. A requeued job has a row for each try.
func (c client) account(ctx context.Context, last job) (ended job, exitCode int, err error) {
	out, err := c.ask(ctx, "sacct", "--noheader", "--parsable2", "--allocations", "--duplicates", "--jobs="+last.id, "--format=State,ExitCode,NodeList")
	rows := rowsOf(out, 3)
	if len(rows) == 0 {
		return last, 0, cmp.Or(err, errors.New("sacct does not know it either"))
	}
	row := rows[len(rows)-1]
	word, _, _ := strings.Cut(row[0], " ") // as in CANCELLED by 0
	last.state, last.nodes, last.restarts = state(word), strings.TrimPrefix(row[2], "None assigned"), max(last.restarts, len(rows)-1)
	return last, exitCodeOf(row[1]), nil
}
