package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/gpurerun/gpu-rerun/internal/option"
)

// runAction takes the command and its options from the action's inputs. Those of
// other modes are ignored, since the runner fills in every input's default.
func runAction(ctx context.Context, in *console) error {
	in.asAction = true
	raw := option.Raw{}
	for _, spec := range option.All() {
		raw[spec.Name] = []string{in.runner.Input(spec.Name)}
	}
	mode := option.Diagnose
	if in.runner.Input("run-id")+in.runner.Input("dispatch")+in.runner.Input("workflows") != "" {
		mode = option.Rerun
	}

	var problems option.Problems
	switch named := option.Command(in.runner.Input("mode")); {
	case slices.Contains(option.Modes(), named):
		mode = named
	case named == option.Watch:
		problems = append(problems, `mode: "watch" wraps a command, so it cannot be a step of its own; put the program on PATH with the native action, then run: gpu-rerun watch -- COMMAND`)
	case option.LooksSecret(string(named)):
		problems = append(problems, "mode: the value "+option.NotShown)
	case named != "":
		problems = append(problems, fmt.Sprintf("mode: %q is not allowed; use %s", named, option.Alternatives(option.Modes())))
	}
	all := commands()
	return in.execute(ctx, all[slices.IndexFunc(all, func(c command) bool { return c.name == mode })], raw, problems)
}
