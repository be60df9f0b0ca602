// Package fromcluster judges why a job failed from the state of its cluster. It does no I/O.
package fromcluster

import (
	"fmt"

	"github.com/gpurerun/gpu-rerun/internal/capacity"
	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/cluster"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// Judge says whether any of the job's work was kept waiting, and gives the node table.
func Judge(state *cluster.State, own capacity.Ownership, options capacity.Options) (verdict.Verdict, capacity.Inventory) {
	view := capacity.NewView(state, own, options)
	result := verdict.Verdict{
		Cause: cause.Other, Reason: cause.NoEvidence, Source: verdict.FromCluster,
		Message: "None of this job's work was kept waiting for GPUs.", Evidence: []verdict.Evidence{},
	}
	var shown *capacity.Fit
	var waiting []*capacity.Fit
	for i := range state.Pods {
		pod := &state.Pods[i]
		if !capacity.Waits(pod) || !own.Owns(pod) || own.Ignores(pod.Labels) {
			continue
		}
		fit := view.Fit(pod)
		waiting = append(waiting, fit)
		if fit.When == capacity.FitsNow || result.Cause == cause.Unsatisfiable {
			continue
		}
		shown, result.Cause, result.Reason = fit, cause.Saturation, fit.Reason
		if fit.When == capacity.FitsNever {
			result.Cause = cause.Unsatisfiable
		}
		result.Message = fmt.Sprintf("Pod %s needs %s, but %s.", pod.Name, view.Asked(pod), fit.Why)
		for _, condition := range pod.Detail.Status.Conditions {
			result.Evidence = []verdict.Evidence{{Subject: "pod " + pod.Namespace + "/" + pod.Name, Text: condition.Message}}
		}
	}
	if shown != nil {
		shown, result.Need = view.Whole(shown, waiting)
	}
	return result, view.Inventory(shown)
}
