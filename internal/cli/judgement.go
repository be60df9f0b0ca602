package cli

import (
	"slices"

	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/report"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// decision is what a verdict calls for, budget aside.
type decision string

const (
	decideRerun decision = "rerun"
	decideFail  decision = "fail"
)

// judgement is the JSON of diagnose, watch and explain.
type judgement struct {
	Decision decision `json:"decision"`
	verdict.Verdict
	*pool.Inventory
}

func (in *invocation) judgement(v verdict.Verdict, inventory *pool.Inventory) judgement {
	j := judgement{decideFail, v, withRows(inventory)}
	if slices.Contains(in.options.RerunOn, v.Cause) {
		j.Decision = decideRerun
	}
	if j.Evidence == nil {
		j.Evidence = []verdict.Evidence{}
	}
	return j
}

// withRows makes an empty table [] in JSON, not null.
func withRows(inventory *pool.Inventory) *pool.Inventory {
	if inventory != nil && inventory.Rows == nil {
		inventory.Rows = []pool.Row{}
	}
	return inventory
}

func (j judgement) outputs() []output {
	return []output{{"decision", string(j.Decision)}, {"cause", string(j.Cause)}, {"reason", string(j.Reason)}, {"message", j.Message}}
}

// publishJudgement also applies exit-code.
func (in *invocation) publishJudgement(j judgement, doc *report.Doc) error {
	if err := in.publish(result{doc, j, j.outputs()}); err != nil {
		return err
	}
	if in.options.ExitCode && j.Decision == decideRerun {
		return exitStatus(exitTryAgain)
	}
	return nil
}
