package host

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// visible keeps to the cards that the job's environment gives it. As in CUDA, a variable
// that is set and empty gives none, and a list ends at the first entry that names no card.
func (t *tool) visible(cards []card, lookup func(string) (string, bool)) (kept []card, warnings []string) {
	for i, variable := range t.variables {
		list, isSet := lookup(variable)
		if !isSet {
			continue
		}
		var bad string
		order, _ := lookup("CUDA_DEVICE_ORDER")
		mixed := slices.ContainsFunc(cards, func(c card) bool { return c.parent == "" && c.model != cards[0].model })
		if len(t.variables) == 1 && mixed && order != "PCI_BUS_ID" && !strings.Contains(list, "-") {
			warnings = append(warnings, variable+" is read in nvidia-smi's order. CUDA may number these unlike cards otherwise, so name them by UUID.")
		}
		if cards, bad = narrow(cards, list); bad != "" || len(cards) == 0 {
			warnings = append(warnings, fmt.Sprintf("%s names no card at %q, so only those before it count. Correct it, or unset it to use them all.", variable, bad))
		}
		if i > 0 {
			break
		}
	}
	return cards, warnings
}

func narrow(cards []card, list string) (kept []card, bad string) {
	// An index counts the devices that are not part of another.
	numbered := slices.DeleteFunc(slices.Clone(cards), func(c card) bool { return c.parent != "" })
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		named := slices.DeleteFunc(slices.Clone(cards), func(c card) bool {
			return !strings.Contains(entry, "-") || !strings.HasPrefix(strings.ToLower(c.UUID), strings.ToLower(entry))
		})
		if index, err := strconv.Atoi(entry); err == nil && index >= 0 && index < len(numbered) {
			named = numbered[index : index+1]
		}
		if len(named) != 1 {
			return kept, entry
		}
		for _, c := range cards {
			isKept := slices.ContainsFunc(kept, func(k card) bool { return k.Index == c.Index })
			if !isKept && (c.Index == named[0].Index || c.parent == named[0].lock) {
				kept = append(kept, c)
			}
		}
	}
	return kept, ""
}
