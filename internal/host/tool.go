package host

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/child"
)

// toolLimit is how long one look at the cards may take.
const toolLimit = 20 * time.Second

// tool is a driver's own program.
type tool struct {
	name string
	read func(context.Context, *tool) ([]card, error)
	// variables each narrow what the one before leaves visible. A command is given its cards in the first.
	variables []string
}

var (
	// HIP reads CUDA's variable where its own is not set.
	amdVariables = []string{"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}
	tools        = []tool{
		{"nvidia-smi", readNvidia, []string{"CUDA_VISIBLE_DEVICES"}},
		{"amd-smi", readAMD, amdVariables},
		{"rocm-smi", readROCm, amdVariables},
	}
	errNoTool = errors.New("none of nvidia-smi, amd-smi and rocm-smi is on PATH; put the driver's tool there, or in a container, give it the GPUs")
)

func findTool() (*tool, error) {
	for i := range tools {
		if _, err := exec.LookPath(tools[i].name); err == nil {
			return &tools[i], nil
		}
	}
	return nil, errNoTool
}

func (t *tool) call(ctx context.Context, args ...string) ([]byte, error) {
	return child.Ask(ctx, nil, append([]string{t.name}, args...)...)
}

func (t *tool) cards(ctx context.Context, limit time.Duration) ([]card, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it gave no answer within %s", limit))
	defer cancel()
	cards, err := t.read(ctx, t)
	if err == nil && len(cards) == 0 {
		err = errors.New("it lists no card")
	}
	if err != nil {
		return nil, fmt.Errorf("%s failed: %w", t.name, err)
	}
	return cards, nil
}
