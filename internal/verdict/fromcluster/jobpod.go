package fromcluster

import (
	"slices"

	"github.com/gpurerun/gpu-rerun/internal/capacity"
	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/cluster"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// JudgeJobPod judges the one pod in which ARC could not start a job. Many jobs
// share the runners' namespace, so every other pod in it is another tenant's.
// It gives nil if the cluster knows nothing of that pod.
func JudgeJobPod(state *cluster.State, name string, options capacity.Options) *verdict.Verdict {
	own := capacity.Ownership{Namespaces: state.Namespaces, Only: name}
	narrowed := *state
	narrowed.Queues.Workloads = nil
	narrowed.Events = slices.DeleteFunc(slices.Clone(state.Events), func(e cluster.Event) bool {
		return e.Object.Kind != kindPod || e.Object.Name != name || !own.Covers(e.Namespace)
	})
	v, _ := Judge(&narrowed, own, options)
	if v.RuledOut = nil; v.Reason != cause.NoEvidence && v.Cause != cause.Unknown {
		return &v
	}
	if len(narrowed.Events) == 0 {
		return nil
	}
	last := slices.MaxFunc(narrowed.Events, func(a, b cluster.Event) int { return a.Last.Compare(b.Last) })
	v.Cause, v.Reason, v.Message = cause.Other, cause.NeverStarted, "The job's own pod never started, and its events show no wait for GPUs."
	v.Evidence = []verdict.Evidence{object{kindPod, last.Namespace, name}.quote(remark{text: last.Message})}
	return &v
}
