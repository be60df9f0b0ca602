package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/gpurerun/gpu-rerun/internal/capacity"
	"github.com/gpurerun/gpu-rerun/internal/cluster"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/report"
)

type inventoryResult struct {
	*pool.Inventory
	Notes []string `json:"notes,omitempty"`
}

func runInventory(ctx context.Context, in *invocation) error {
	state, err := cluster.Load(ctx, in.clusterSource(), cluster.Scope{InventoryOnly: true})
	if err != nil {
		return err
	}
	// An empty table would pass for a cluster with no GPUs.
	if i := slices.IndexFunc(state.Gaps, func(g cluster.Gap) bool { return g.Kind == cluster.KindNodes }); i >= 0 {
		return errors.New(state.Gaps[i].Message)
	}
	inventory, notes := capacity.Take(state, in.tableOptions()), in.caveats(state, nil)
	return in.publish(result{doc: report.Inventory(inventory, notes), json: inventoryResult{withRows(&inventory), notes}})
}
