package cli

import (
	"context"

	"github.com/gpurerun/gpu-rerun/internal/option"
	"github.com/gpurerun/gpu-rerun/internal/pool/backend"
	"github.com/gpurerun/gpu-rerun/internal/report"
)

type inventoryTask struct {
	*console
	pool backend.Pool
}

func newInventory(in *console, v *option.Values) task { return inventoryTask{in, in.pool(v)} }

func (t inventoryTask) run(ctx context.Context) error {
	listing, err := t.pool.Inventory(ctx)
	if err != nil {
		return err
	}
	t.warnAll(listing.Warnings)
	return t.publish(report.OfInventory(listing))
}
