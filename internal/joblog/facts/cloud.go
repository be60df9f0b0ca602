package facts

import "github.com/gpurerun/gpu-rerun/internal/signature"

// cloud reads a cloud's refusal of a machine. Whether that has GPUs is told by its type, somewhere near.
type cloud struct {
	last *Wait
	// named and accelerated are what the lines from last's on say of the machine.
	named, accelerated map[*Step]bool
}

func (c *cloud) hear(l *ledger, line *Line) {
	const linesOfDetail = 20
	if line.shortage != nil && line.shortage.About == signature.Machine {
		c.last = take(line)
		l.add(c.last)
	}
	if c.last == nil || line.Number > c.last.Line+linesOfDetail || line.Step != c.last.Step {
		return
	}
	if c.named == nil || len(c.named) > maxNames {
		c.named, c.accelerated = map[*Step]bool{}, map[*Step]bool{}
	}
	named, accelerated := signature.NamesMachine(line.Body[:min(len(line.Body), 1000)])
	c.named[line.Step], c.accelerated[line.Step] = c.named[line.Step] || named, c.accelerated[line.Step] || accelerated
}

func (c *cloud) settle(w *Wait) {
	if w.About == signature.Machine && w.Unnamed {
		named, accelerated := signature.NamesMachine(w.Step.script())
		w.Accelerator = accelerated || c.accelerated[w.Step]
		w.Unnamed = !w.Accelerator && !named && !c.named[w.Step]
	}
}
