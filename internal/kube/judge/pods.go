package judge

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/kube/fit"
	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

const (
	whyIgnored  = "ignore-pods matches it"
	whyPredates = "it was there before this job began"
	whyPlaced   = "the pod was placed afterwards"
	whyReplaced = "a pod that took its place was placed"
)

func (q *judgement) judgePods() {
	for i := range q.cluster.Pods {
		pod := &q.cluster.Pods[i]
		if !q.own.MayOwn(pod) {
			continue
		}
		about := object{kindPod, pod.Namespace, pod.Name}
		s := q.historyOfPod(about, pod)
		switch {
		case q.own.Predates(pod.Created):
			if fit.Waits(pod) {
				q.putAside(about, s, whyPredates)
			}
		case q.own.Ignores(pod.Labels):
			q.putAside(about, s, whyIgnored)
		case pod.Node != "":
			q.putAside(about, s, whyPlaced)
			q.judgePlaced(about, pod, s)
		case pod.Deleted && (q.owners.present[about].After(pod.Created) || q.owners.replaced(about, s.end())):
			q.putAside(about, s, "another pod took its place")
		case fit.Waits(pod):
			q.judgeWaiting(about, pod, s)
		default:
			// It ended without ever having had a node, as under a Job's deadline.
			if r, ok := s.refusal(); ok {
				q.findings = append(q.findings, byWords(about, s, r, q.view.AsksForAccelerator(pod)))
			}
		}
	}
}

// historyOfPod adds the pod's own status, which is newer than any event, to its events.
func (q *judgement) historyOfPod(about object, pod *state.Pod) history {
	detail := detailOf(pod)
	// What befell an earlier pod of this name still counts; why that one waited does not.
	s := slices.DeleteFunc(slices.Clone(q.histories[about]), func(r message) bool {
		return r.refuses() && r.uid != "" && detail.UID != "" && r.uid != detail.UID
	})
	if c := conditionOf(pod, corev1.PodScheduled); c.Status == corev1.ConditionFalse {
		r := q.readMessage(c.Reason, c.Message)
		r.last = later(c.LastTransitionTime.Time, s.end())
		s = append(s, r)
	}
	if c := conditionOf(pod, corev1.DisruptionTarget); c.Status == corev1.ConditionTrue {
		s = append(s, q.readMessage(c.Reason, c.Message))
	}
	for _, container := range slices.Concat(detail.Status.InitContainerStatuses, detail.Status.ContainerStatuses) {
		ended := container.State.Terminated
		if container.State.Waiting != nil {
			ended = container.LastTerminationState.Terminated
		}
		if ended != nil && ended.ExitCode != 0 && ended.Message != "" {
			s = append(s, q.readMessage(ended.Reason, ended.Message))
		}
	}
	if detail.Status.Reason != "" {
		s = append(s, q.readMessage(detail.Status.Reason, detail.Status.Message))
	}
	return s
}

func (q *judgement) judgePlaced(about object, pod *state.Pod, s history) {
	if !slices.ContainsFunc(s, func(r message) bool { return r.Cause != "" }) {
		return
	}
	f, ok := q.disruption(about, s, q.view.AsksForAccelerator(pod))
	switch {
	case !ok:
	case f.cause == cause.Saturation && (pod.Phase == corev1.PodRunning || pod.Phase == corev1.PodSucceeded || q.owners.replaced(about, pod.Created)):
		q.putQuoteAside(f.evidence[0], whyReplaced)
	default:
		q.findings = append(q.findings, f)
	}
}

func (q *judgement) judgeWaiting(about object, pod *state.Pod, s history) {
	r, refused := s.refusal()
	gates, scheduler := detailOf(pod).Spec.SchedulingGates, fit.OtherScheduler(pod)
	gpuWork := q.view.AsksForAccelerator(pod)
	switch {
	case !refused && (pod.Deleted || pod.Terminating):
		// It was gone before any scheduler had looked at it.
	case len(gates) > 0:
		q.notConsidered(about, "the scheduling gate "+gates[0].Name+" holds it back from the scheduler")
	case !refused && scheduler != "":
		q.notConsidered(about, "its scheduler, "+scheduler+", has said nothing of it")
	case q.view.KnowsNodes():
		q.judgeFit(about, pod, s, gpuWork)
	case refused:
		f := byWords(about, s, r, gpuWork)
		if size := q.view.Asked(pod); size.PerPod > 0 {
			f.fitted = &fit.Result{Resource: size.Resource, PerPod: size.PerPod}
		}
		f.notes = append(f.notes, "The nodes could not be read, so this rests on the scheduler's message.")
		q.findings = append(q.findings, f)
	default:
		q.notConsidered(about, "the scheduler has said nothing of it")
	}
}

func (q *judgement) notConsidered(about object, why string) {
	q.findings = append(q.findings, finding{
		cause: cause.Other, reason: cause.NotConsidered, sentence: fmt.Sprintf("%s has no node, but %s.", about, why),
	})
}

// judgeFit weighs what the nodes show against what the scheduler said. The fit
// leaves constraints out but invents none, so its "never" is sure, and its "now" is not.
func (q *judgement) judgeFit(about object, pod *state.Pod, s history, gpuWork bool) {
	r, refused := s.refusal()
	fitted := q.view.Fit(pod)
	var f finding
	switch {
	case refused && outsideFit(pod, fitted, r):
		f = byWords(about, s, r, gpuWork)
	case fitted.When == pool.FitsNever:
		f = q.byFit(about, fitted, s, gpuWork)
	case r.unmodelled() && r.Cause != cause.Saturation:
		f = notModelled(about, r)
	case fitted.When == pool.FitsLater:
		f = q.byFit(about, fitted, s, gpuWork)
	case !refused:
		q.notConsidered(about, "it fits, and the scheduler has yet to place it")
		return
	default:
		f = q.despiteRoom(about, pod, fitted, s, gpuWork)
	}
	f.notes = append(f.notes, unmodelledNotes(about, fitted)...)
	q.findings = append(q.findings, f)
}

func unmodelledNotes(about object, fitted *fit.Result) []string {
	if fitted == nil || len(fitted.Unmodelled) == 0 || fitted.When == pool.FitsNever {
		return nil
	}
	return []string{fmt.Sprintf("Not modelled for %s %s: %s. For that, the verdict leans on the scheduler's message.",
		strings.ToLower(about.kind), about.name, strings.Join(fitted.Unmodelled, "; "))}
}

// outsideFit reports whether the refusal is about something that the nodes and pods do not show.
func outsideFit(pod *state.Pod, fitted *fit.Result, r message) bool {
	switch {
	case pod.Deleted && slices.Contains([]cause.Reason{cause.PodAffinity, cause.OwnPods, cause.NoSuchDevice}, fitted.Reason):
		return true // the job's pods and claims are no longer those that it waited beside
	case fitted.When == pool.FitsNever:
		// DRA can serve a request that looks like a device plugin's.
		return fitted.Reason == cause.NoGPUs && r.System == "DRA" && len(detailOf(pod).Spec.ResourceClaims) == 0
	}
	// Such as a limit of its own scheduler's queue.
	return r.Cause == cause.Unsatisfiable && r.System != "kube-scheduler" && !r.Autoscaler
}

func notModelled(about object, r message) finding {
	return finding{
		cause: cause.Other, reason: cause.NotModelled, evidence: []verdict.Evidence{about.quote(r)},
		sentence: fmt.Sprintf("%s was kept waiting by a volume or a spread constraint, not by a lack of GPUs.", about),
	}
}

// despiteRoom judges a pod that the scheduler refused although some node seems to have room.
func (q *judgement) despiteRoom(about object, pod *state.Pod, fitted *fit.Result, s history, gpuWork bool) finding {
	r, _ := s.refusal()
	f := byWords(about, s, r, gpuWork)
	f.fitted = fitted
	known := q.view.KnowsUsage(fitted.Resource)
	switch {
	case r.unmodelled() && (r.Cause != cause.Saturation || known && fitted.Busy == 0):
		// No suitable node is short of GPUs: any shortage that the message names is on nodes that never suit.
		return notModelled(about, r)
	case !known:
		f.notes = append(f.notes, "Other tenants' use could not be read, so this rests on the scheduler's message.")
		if f.cause == cause.Unsatisfiable && r.ID == "scheduler-too-large" && gpuWork {
			// The nodes show one that is large enough.
			f.cause, f.reason, f.sentence = cause.Saturation, cause.Full, sentenceAbout(about, "was kept waiting", "No node had enough free for it.")
		}
	case r.System == "DRA" && f.cause == cause.Saturation && len(fitted.Unmodelled) > 0 && fitted.PerPod > 0 && !fitted.Contended && !pod.Deleted:
		f.cause, f.reason = cause.Unsatisfiable, cause.NoSuchDevice
		f.sentence = fmt.Sprintf("%s was refused although no other tenant holds a device that it could use, so none matches its claim.", about)
	case len(fitted.Unmodelled) > 0 || fit.OtherScheduler(pod) != "":
	case f.cause == cause.Saturation:
		f.notes = append(f.notes, "Room for it has come free since the scheduler said so.")
	case f.cause == cause.Unsatisfiable && r.Accelerator:
		f.cause, f.reason = cause.Saturation, cause.ScalingUp
		f.sentence = sentenceAbout(about, "was kept waiting", "The node that can take it came too late.")
	case f.cause == cause.Unsatisfiable:
		f.cause, f.reason, f.fitted = cause.Other, cause.NotConsidered, nil
		f.sentence = fmt.Sprintf("%s was refused at first, but it fits now and no shortage of GPUs was named.", about)
	}
	return f
}

// byFit words a fit that is later or never.
func (q *judgement) byFit(about object, fitted *fit.Result, s history, gpuWork bool) finding {
	f := finding{cause: cause.Saturation, reason: fitted.Reason, fitted: fitted}
	who := about.String()
	if fitted.PodSet != "" {
		who = fmt.Sprintf("Pod set %s of workload %s", fitted.PodSet, about.name)
	}
	f.sentence = fmt.Sprintf("%s cannot start: %s.", who, fitted.Why)
	if fitted.PerPod > 0 {
		f.sentence = fmt.Sprintf("%s needs %s, but %s.", who, fitted.Size(), fitted.Why)
	}
	r, refused := s.refusal()
	if !refused {
		r = silence
	}
	f.evidence = []verdict.Evidence{about.quote(r)}

	never := fitted.Reason
	if len(q.cluster.Nodes) == 0 {
		never = cause.NoGPUs
	}
	if grows, ok := s.growth(never); ok {
		f.evidence = append(f.evidence, about.quote(grows))
		if fitted.When == pool.FitsNever {
			f.reason, f.sentence = cause.ScalingUp, sentenceAbout(about, "was waiting for a new node", grows.Explanation)
		}
	} else if fitted.When == pool.FitsNever {
		f.cause = cause.Unsatisfiable
		if about.kind == kindPod && len(q.own.Ignore) == 0 {
			f.notes = append(f.notes, "If a test keeps such a pod Pending on purpose, name its labels in ignore-pods.")
		}
	}
	if f.cause == cause.Saturation && !gpuWork {
		f.cause, f.reason, f.fitted = cause.Other, cause.NotGPUWork, nil
		f.sentence = fmt.Sprintf("%s was kept waiting, but it asks for no GPU.", about)
	}
	return f
}
