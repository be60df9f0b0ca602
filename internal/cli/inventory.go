package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/gpurerun/gpu-rerun/internal/kube/fit"
	"github.com/gpurerun/gpu-rerun/internal/kube/live"
	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/report"
)

type inventoryResult struct {
	*pool.Inventory
	Notes []string `json:"notes,omitempty"`
}

func runInventory(ctx context.Context, in *invocation) error {
	cluster, err := live.Load(ctx, in.clusterSource(), state.Scope{InventoryOnly: true})
	if err != nil {
		return err
	}
	// An empty table would pass for a cluster with no GPUs.
	if i := slices.IndexFunc(cluster.Gaps, func(g state.Gap) bool { return g.Kind == state.KindNodes }); i >= 0 {
		return errors.New(cluster.Gaps[i].Message)
	}
	inventory, notes := fit.Take(cluster, in.tableOptions()), in.caveats(cluster, nil)
	return in.publish(result{doc: report.Inventory(inventory, notes), json: inventoryResult{withRows(&inventory), notes}})
}
