package cli

import (
	"context"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/kube/judge"
	"github.com/gpurerun/gpu-rerun/internal/kube/live"
	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/report"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

func runDiagnose(ctx context.Context, in *invocation) error {
	cluster, err := live.Load(ctx, in.clusterSource(), in.clusterScope())
	if err == nil {
		return in.publishDiagnosis(in.judgeCluster(cluster))
	}
	// The record goes out all the same, since it carries the budget fields.
	if publishErr := in.publishDiagnosis(unreadableCluster(err), nil); publishErr != nil {
		return publishErr
	}
	if !in.asAction || in.fromSnapshot() {
		return err
	}
	in.warn(err.Error())
	return nil
}

func (in *invocation) judgeCluster(cluster *state.Cluster) (verdict.Verdict, *pool.Inventory) {
	if len(in.options.Namespaces) == 0 && !in.fromSnapshot() {
		cluster.DoubtDefaultNamespace()
	}
	v, inventory := judge.Job(cluster, in.ownership(cluster), in.tableOptions())
	return in.finishVerdict(cluster, v, inventory)
}

// finishVerdict applies the user's patterns and adds the state's caveats. It gives no inventory if the nodes could not be read.
func (in *invocation) finishVerdict(cluster *state.Cluster, v verdict.Verdict, inventory pool.Inventory) (verdict.Verdict, *pool.Inventory) {
	v = v.WithPatterns(in.options.RerunPatterns, in.options.NeverPatterns)
	v.Source, v.Notes = verdict.FromCluster, in.caveats(cluster, v.Notes)
	if cluster.Missing(state.KindNodes, "") {
		return v, nil
	}
	return v, &inventory
}

func unreadableCluster(err error) verdict.Verdict {
	return verdict.Verdict{Cause: cause.Unknown, Reason: cause.Unreadable, Source: verdict.FromCluster, Message: "The cluster could not be read: " + err.Error()}
}

// publishDiagnosis leaves the record first, in case the step is being killed.
func (in *invocation) publishDiagnosis(v verdict.Verdict, inventory *pool.Inventory) error {
	in.leaveRecord(v, inventory)
	return in.publishJudgement(in.judgement(v, inventory), report.Diagnosis(v, inventory))
}
