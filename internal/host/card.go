package host

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// card is a whole card or a MIG device, as the driver's tool shows it.
type card struct {
	pool.Card
	// resource is pool.GPU, or pool.MIG for a part of a card.
	resource string
	model    string
	// lock names its memory in the same way for every container. MIG's compute instances may share one.
	lock string
	// parent is the lock of the card that a MIG device is part of.
	parent   string
	reserved int64
	names    []string
	// isSplit is set on a card that can be used only through its MIG devices.
	isSplit bool
	// fault says why the driver gives no work to it, if so.
	fault string
}

// handle is what makes a runtime pick the card.
func (c card) handle() string { return cmp.Or(c.UUID, c.Index) }

// bytesIn reads an amount in the given unit. Anything else, such as [N/A], is unknown.
func bytesIn(text string, unit int64) *int64 {
	const most = 1 << 48
	amount, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || amount < 0 || amount > most/unit {
		return nil
	}
	return new(amount * unit)
}

// known drops the words that the tools print in place of a value.
func known(text string) string {
	if text = strings.TrimSpace(text); text == "N/A" || strings.HasPrefix(text, "[") {
		return ""
	}
	return text
}

// setMemory prefers the tool's own figure for what is free, since the driver keeps some memory that is not counted as used.
func (c *card) setMemory(total, used, free *int64) {
	if total != nil && *total == 0 {
		return // as unified memory is shown
	}
	if free == nil && total != nil && used != nil {
		free = new(max(*total-c.reserved-*used, 0))
	}
	c.MemoryTotal, c.MemoryUsed, c.MemoryFree = total, used, free
}

// setHolders follows setMemory. In a container, other containers' processes are not listed.
func (c *card) setHolders(names []string) {
	const mostWhenIdle = 1 << 30
	if c.names = names; len(names) > 0 || c.MemoryUsed != nil && *c.MemoryUsed <= mostWhenIdle {
		c.Processes = new(int64(len(names)))
	}
}
