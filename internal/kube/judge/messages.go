package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/signature"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

const (
	kindPod        = "Pod"
	kindWorkload   = "Workload"
	schedulerError = "SchedulerError"
)

// object names a pod, a workload or the owner of one.
type object struct{ kind, namespace, name string }

// String opens a sentence.
func (o object) String() string { return o.kind + " " + o.name }

func (o object) quote(r message) verdict.Evidence {
	return verdict.Evidence{Subject: strings.ToLower(o.kind) + " " + o.namespace + "/" + o.name, Text: r.text, Signature: r.ID}
}

// message is one event, condition or status, with what the catalogue makes of it.
// Its Cause is empty if the catalogue does not know it.
type message struct {
	signature.Match
	// word is Kubernetes' own reason, such as FailedScheduling.
	word, text  string
	uid         string
	first, last time.Time
	obstacles   signature.Obstacles
	// isStatus is set on the condition that says why the work has not been placed or admitted.
	isStatus, isKueues bool
}

// silence stands in where nobody has said why work waits.
var silence = message{text: "Pending, with no message."}

// history is the messages about one object, the oldest first.
type history []message

// wordsOfLoss are the reasons that tell of a lost pod, whatever their message says.
var wordsOfLoss = map[string]signature.Match{
	"Preempted":             loss(cause.Preempted, "Work of a higher priority took its place."),
	"EvictionByEvictionAPI": loss(cause.Evicted, "It was evicted, as when a node is drained."),
	"Evict":                 loss(cause.Preempted, "Its scheduler gave its place to other work."),
	"ScaleDown":             loss(cause.Evicted, "The autoscaler removed its node."),
	"NodeFailures":          loss(cause.NodeLost, "A node that it ran on failed."),
	"NodeLost":              loss(cause.NodeLost, "Its node stopped answering."),
}

func loss(reason cause.Reason, explanation string) signature.Match {
	return signature.Match{Meaning: signature.Meaning{Explanation: explanation, Shortage: signature.Shortage{Cause: cause.Infrastructure, Reason: reason}}}
}

func (q *judgement) readMessage(word, text string) message {
	line := word + ": " + text
	r, seen := q.matches[line]
	if seen {
		return r
	}
	r = message{word: word, text: cmp.Or(text, word)}
	// A pod's or an image's name in a routine event is not a message.
	if !slices.Contains(wordsOfRoutine, word) {
		var known bool
		if r.Match, known = signature.Shortages.Find(line); !known {
			r.Match = wordsOfLoss[word]
		}
		r.obstacles = signature.ObstaclesIn(text)
	}
	if word == "TaintManagerEviction" && strings.HasPrefix(text, "Marking") {
		r.Match = wordsOfLoss["NodeLost"]
	}
	if slices.ContainsFunc(q.options.Resources, func(name string) bool { return isShortOf(text, name) }) {
		r.Accelerator, r.obstacles.Beside = true, ""
	}
	r.Accelerator = r.Accelerator || r.Resource == signature.ResourceClaim
	q.matches[line] = r
	return r
}

func isShortOf(text, resource string) bool {
	return slices.ContainsFunc([]string{"nsufficient ", "requests.", " for ", "resource: "}, func(before string) bool {
		return strings.Contains(text, before+resource)
	})
}

var (
	wordsOfPlacement = []string{"Scheduled", "Pulling", "Pulled", "Created", "Started"}
	wordsOfRoutine   = append([]string{"SuccessfulCreate", "SuccessfulDelete", "CreatedWorkload", "ScalingReplicaSet"}, wordsOfPlacement...)
)

func (q *judgement) readEvents() map[object]history {
	histories := map[object]history{}
	for i := range q.cluster.Events {
		event := &q.cluster.Events[i]
		if !q.own.Covers(event.Namespace) {
			continue
		}
		r := q.readMessage(event.Reason, event.Message)
		r.uid, r.first, r.last = event.Object.UID, event.First, event.Last
		about := object{event.Object.Kind, event.Namespace, event.Object.Name}
		histories[about] = append(histories[about], r)
	}
	for _, s := range histories {
		slices.SortStableFunc(s, func(a, b message) int { return a.last.Compare(b.last) })
	}
	return histories
}

// of leaves out the messages about other objects that had the same name.
func (s history) of(uid string) history {
	return slices.DeleteFunc(slices.Clone(s), func(r message) bool { return uid != "" && r.uid != "" && r.uid != uid })
}

func (s history) latest(test func(message) bool) (message, bool) {
	for _, r := range slices.Backward(s) {
		if test(r) {
			return r, true
		}
	}
	return message{}, false
}

// refuses reports whether the message says why work is waiting, as opposed to what befell it afterwards.
func (r message) refuses() bool {
	if r.Ends == signature.Placement || r.Ends == signature.Admission || r.Ends == signature.Creation {
		return r.About == signature.Pod && r.word != "NodeNotReady"
	}
	return r.Cause == "" && (r.isStatus || r.word == "FailedScheduling" || r.word == "Unschedulable")
}

// refusal is the last word on why the work waits. An autoscaler's counts only if nobody else has spoken.
func (s history) refusal() (message, bool) {
	tests := []func(message) bool{
		func(r message) bool {
			return r.refuses() && !r.Autoscaler && !r.Weak && (r.Cause != "" || r.obstacles.Unknown || r.obstacles.Placement || r.word == schedulerError || r.isStatus && r.isKueues)
		},
		func(r message) bool { return r.refuses() && r.Cause != "" },
		message.refuses,
	}
	for _, test := range tests {
		if r, ok := s.latest(test); ok {
			return r, true
		}
	}
	return message{}, false
}

// isPuzzling reports whether the refusal names an obstacle that the fit cannot have seen, or is not understood at all.
func (r message) isPuzzling() bool {
	o := r.obstacles
	return o.Unknown || r.Cause == "" && !o.Counted && !o.Gang && !o.Placement && r.text != r.word
}

// growth finds an autoscaler's word that overturns "can never fit", given why no present node fits.
// A node on its way overturns any reason. A limit or a back-off is told of
// every node group alike, so it counts only where the pool seems to be at zero.
func (s history) growth(never cause.Reason) (message, bool) {
	// By then the autoscalers have given up on a node. The event lives for an hour.
	const timeToProvision = 15 * time.Minute
	return s.latest(func(r message) bool {
		overtaken := r.Autoscaler && slices.ContainsFunc(s, func(next message) bool {
			return next.last.Sub(r.last) > timeToProvision || next.last.After(r.last) && next.Autoscaler && next.Cause != cause.Saturation
		})
		return r.Lifts(never) && !overtaken
	})
}

// aboutAccelerator guesses from the messages alone whether the work wanted GPUs.
func (s history) aboutAccelerator(r message) bool {
	if r.Accelerator || r.Unnamed && !r.Weak {
		return true
	}
	return slices.ContainsFunc(s, func(other message) bool {
		return other.Accelerator || other.Autoscaler && other.Cause == cause.Saturation && pool.NamesAccelerator(other.text)
	})
}

// byWords judges work that waits from what was said of it. r is the history's refusal.
func byWords(about object, s history, r message, gpuWork bool) finding {
	f := finding{cause: r.Cause, reason: r.Reason, evidence: []verdict.Evidence{about.quote(r)}}
	explanation := r.Explanation
	if f.cause == cause.Unsatisfiable {
		if grows, ok := s.growth(cmp.Or(r.AlsoMeans, r.Reason)); ok {
			f.cause, f.reason, explanation = cause.Saturation, cause.ScalingUp, grows.Explanation
			f.evidence = slices.Insert(f.evidence, 0, about.quote(grows))
		}
	}
	switch {
	case r.Cause == "":
		f.cause, f.reason, explanation = cause.Other, cause.NotModelled, "Its scheduler names no shortage of GPUs."
	case r.Cause == cause.Saturation && (r.obstacles.Unknown || r.obstacles.Placement):
		return notModelled(about, r)
	case f.reason == cause.Full && r.obstacles.Beside != "" && gpuWork:
		f.reason, explanation = r.obstacles.Beside, "On the nodes with free GPUs, other tenants had used up something else that it needs."
	case f.cause == cause.Saturation && !gpuWork:
		f.cause, f.reason, explanation = cause.Other, cause.NotGPUWork, "Nothing shows that it wanted a GPU."
	}
	verb := "was kept waiting"
	if r.Ends == signature.Creation {
		verb = "could not create its pods"
	}
	f.sentence = sentenceAbout(about, verb, explanation)
	return f
}

func sentenceAbout(about object, verb, explanation string) string {
	if explanation == "" {
		return fmt.Sprintf("%s %s.", about, verb)
	}
	return fmt.Sprintf("%s %s: %s%s", about, verb, strings.ToLower(explanation[:1]), explanation[1:])
}

// disruption finds what befell work after it was placed: a kubelet's refusal, a preemption, an eviction.
func (q *judgement) disruption(about object, s history, gpuWork bool) (finding, bool) {
	befell := func(r message) bool {
		// Probes and containers quote the program, whose words are for the log to weigh.
		// A failed pull, like a node that was not ready, is no sign of how things ended.
		lost := r.Cause == cause.GPUMemory || r.Cause == cause.Infrastructure && r.word != "NodeNotReady"
		return (r.Stops || lost) && !r.refuses() && !q.own.Predates(r.last)
	}
	r, ok := s.latest(func(r message) bool { return befell(r) && !r.Weak })
	if !ok {
		if r, ok = s.latest(befell); !ok {
			return finding{}, false
		}
	}
	f := finding{cause: r.Cause, reason: r.Reason, sentence: sentenceAbout(about, "was stopped", r.Explanation), evidence: []verdict.Evidence{about.quote(r)}}
	if f.cause == cause.Saturation && !gpuWork && !r.Accelerator {
		f.cause, f.reason = cause.Other, cause.NotGPUWork
	}
	return f, true
}

// putAside shows a history's shortage as something that did not count.
func (q *judgement) putAside(about object, s history, why string) {
	if r, ok := s.latest(func(r message) bool { return r.refuses() && r.Cause != "" }); ok {
		q.putQuoteAside(about.quote(r), why)
	}
}

func (q *judgement) putQuoteAside(e verdict.Evidence, why string) {
	e.Why = why
	q.setAside = append(q.setAside, e)
}

// end is the time of the history's last message.
func (s history) end() time.Time {
	var end time.Time
	for _, r := range s {
		end = later(end, r.last)
	}
	return end
}
