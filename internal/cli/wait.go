package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/kube/fit"
	"github.com/gpurerun/gpu-rerun/internal/kube/judge"
	"github.com/gpurerun/gpu-rerun/internal/kube/live"
	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/option"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/report"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// lookEvery gathers a burst of changes into one look, and leaves most of 2 seconds for the look itself.
const lookEvery = 250 * time.Millisecond

// waitResult is the JSON of wait.
type waitResult struct {
	Fits    bool     `json:"fits"`
	Node    string   `json:"node"`
	Fitting []string `json:"fitting"`
	// Affinity is JSON in a string, as in the action's output.
	Affinity string       `json:"affinity"`
	Decision decision     `json:"decision,omitempty"`
	Cause    cause.Cause  `json:"cause,omitempty"`
	Reason   cause.Reason `json:"reason,omitempty"`
	Message  string       `json:"message"`
	Notes    []string     `json:"notes,omitempty"`
	*pool.Inventory
}

// waiter holds the latest look at the cluster.
type waiter struct {
	*invocation
	need    fit.Need
	began   time.Time
	cluster *state.Cluster
	outlook judge.Outlook
}

func runWait(ctx context.Context, in *invocation) error {
	w := &waiter{invocation: in, need: needOf(in.options), began: time.Now()}
	scope := state.Scope{Namespaces: in.options.Namespaces, InventoryOnly: true}
	// One look needs no right to watch.
	if in.options.Timeout == 0 || in.fromSnapshot() {
		cluster, err := live.Load(ctx, in.clusterSource(), scope)
		if err != nil {
			return w.giveUp(err)
		}
		w.look(cluster)
		return w.finish()
	}
	follower, err := live.Follow(ctx, in.clusterSource(), scope)
	if err != nil {
		return w.giveUp(err)
	}
	defer follower.Close()
	if err := w.follow(ctx, follower); err != nil {
		return w.giveUp(err)
	}
	return w.finish()
}

func needOf(options *option.Values) fit.Need {
	requests := state.Resources{}
	for name, quantity := range options.Requests {
		switch {
		case quantity.AsApproximateFloat64() > math.MaxInt64/1000:
			requests[name] = math.MaxInt64 // or it would wrap around, and fit
		case name == corev1.ResourceCPU:
			requests[name] = quantity.MilliValue()
		default:
			requests[name] = quantity.Value()
		}
	}
	return fit.Need{
		GPUs: int64(options.GPUs), Pods: options.Pods, Requests: requests,
		NodeSelector: options.NodeSelector, Tolerations: options.Tolerations, SameDomain: options.SameDomain,
		Priority: options.Priority, Autoscaling: options.Autoscaling, Seed: rand.Uint64(),
	}
}

func (w *waiter) look(cluster *state.Cluster) {
	// The job has usually made nothing yet, so what runs in the context's namespace is not taken for its own.
	var own fit.Ownership
	if len(w.options.Namespaces) > 0 || w.options.Selector != nil {
		own = w.ownership(cluster)
	}
	w.cluster, w.outlook = cluster, judge.Need(cluster, own, w.tableOptions(), w.need)
}

// follow returns when waiting can add nothing, at the deadline, or on a signal.
func (w *waiter) follow(ctx context.Context, follower *live.Follower) error {
	ctx, cancel := context.WithDeadline(ctx, w.began.Add(w.options.Timeout))
	defer cancel()
	tick := time.NewTicker(lookEvery)
	defer tick.Stop()
	var pace progressPace
	for w.look(follower.State()); w.outlook.Verdict.Cause == cause.Saturation; {
		if err := follower.Err(); err != nil {
			return err
		}
		if status := w.status(); pace.due(status, time.Now()) {
			w.progress("waiting (%s of %s): %s", time.Since(w.began).Round(time.Second), w.options.Timeout, status)
		}
		select {
		case <-ctx.Done():
			w.look(follower.State())
			return nil
		case <-tick.C:
		}
		select {
		case <-follower.Changed():
			w.look(follower.State())
		default:
		}
	}
	return nil
}

func (w *waiter) status() string {
	parts := []string{w.outlook.Verdict.Message}
	for _, total := range w.outlook.Inventory.Totals {
		if total.Resource == w.outlook.Resource && total.Free != nil {
			parts = append(parts, fmt.Sprintf("Free in the cluster: %d of %d.", *total.Free, total.Allocatable))
		}
	}
	return strings.Join(append(parts, w.cluster.Warnings...), " ")
}

// progressPace tells of every change, but keeps a busy cluster from flooding the log.
type progressPace struct {
	last   string
	lastAt time.Time
	lines  int
}

func (p *progressPace) due(status string, now time.Time) bool {
	const promptLines, slowerPace, heartbeat = 30, 10 * time.Second, 30 * time.Second
	quiet := now.Sub(p.lastAt)
	if quiet < heartbeat && (status == p.last || p.lines >= promptLines && quiet < slowerPace) {
		return false
	}
	p.last, p.lastAt, p.lines = status, now, p.lines+1
	return true
}

func (w *waiter) finish() error {
	o := w.outlook
	v := o.Verdict
	if v.Cause == cause.Unknown {
		return w.giveUp(blockingGaps(w.cluster.Gaps, o.Resource))
	}
	v.Notes = w.caveats(w.cluster, v.Notes)
	if err := w.announce(v, &o.Inventory); err != nil {
		return err
	}
	switch {
	case o.Fits:
		return nil
	case v.Cause == cause.Unsatisfiable:
		return exitStatus(exitNeverFits)
	}
	return exitStatus(exitTryAgain)
}

// blockingGaps names the rights that counting the resource takes, and not those that could stay missing.
func blockingGaps(gaps []state.Gap, resource string) error {
	needed := []state.Kind{state.KindNodes, state.KindPods}
	if fit.IsDriver(resource) {
		needed = append(needed, state.KindResourceSlices, state.KindResourceClaims)
	}
	var blocking []error
	for _, gap := range gaps {
		if gap.Namespace == "" && slices.Contains(needed, gap.Kind) {
			blocking = append(blocking, errors.New(gap.Message))
		}
	}
	return errors.Join(blocking...)
}

// giveUp still leaves a record, since it carries the budget fields.
func (w *waiter) giveUp(err error) error {
	w.outlook = judge.Outlook{}
	return cmp.Or(w.announce(unreadableCluster(err), nil), err)
}

// announce leaves the record first, in case the step is being killed.
func (w *waiter) announce(v verdict.Verdict, inventory *pool.Inventory) error {
	w.leaveRecord(v, inventory)
	o := w.outlook
	r := waitResult{
		Fits: o.Fits, Node: o.Node, Fitting: append([]string{}, o.Fitting...), Affinity: o.Affinity(),
		Message: v.Message, Notes: v.Notes, Inventory: withRows(inventory),
	}
	if !o.Fits {
		r.Decision, r.Cause, r.Reason = w.judgement(v, nil).Decision, v.Cause, v.Reason
	}
	fitting, err := json.Marshal(r.Fitting)
	if err != nil {
		return err
	}
	return w.publish(result{doc: w.document(v, inventory), json: r, outputs: []output{
		{"fits", strconv.FormatBool(r.Fits)}, {"node", r.Node}, {"fitting", string(fitting)}, {"affinity", r.Affinity},
		{"decision", string(r.Decision)}, {"cause", string(r.Cause)}, {"reason", string(r.Reason)}, {"message", r.Message},
	}})
}

func (w *waiter) document(v verdict.Verdict, inventory *pool.Inventory) *report.Doc {
	if waited := time.Since(w.began).Round(time.Second); waited > 0 && w.options.Timeout > 0 && inventory != nil {
		v.Notes = append([]string{fmt.Sprintf("Waited %s, of at most %s.", waited, w.options.Timeout)}, v.Notes...)
	}
	if !w.outlook.Fits {
		return report.Diagnosis(v, inventory)
	}
	d := &report.Doc{}
	d.Headline(report.Good, v.Message)
	d.Paragraph(report.Plain("Nothing is reserved. This affinity sends the pods there, and still lets them run elsewhere:"))
	d.Listing("json", w.outlook.Affinity())
	d.Nodes(*inventory)
	d.Notes(v.Notes)
	return d
}
