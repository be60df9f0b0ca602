package slurm

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/pool"
)

var nodeColumns = []string{"NodeList", "StateComplete", "Gres", "GresUsed"}

func (c client) inventory(ctx context.Context) (pool.Inventory, error) {
	out, err := c.ask(ctx, "sinfo", "--Node", "--noheader", "--all", format(nodeColumns...))
	if err != nil {
		return pool.Inventory{}, err
	}
	return parseNodes(out)
}

func parseNodes(text string) (pool.Inventory, error) {
	inventory, seen := pool.Inventory{Rows: []pool.Row{}}, map[string]bool{}
	for _, columns := range rowsOf(text, len(nodeColumns)) {
		// A node is listed once for each of its partitions.
		name, offered, used := columns[0], gpusIn(columns[2]), gpusIn(columns[3])
		if seen[name] {
			continue
		}
		seen[name] = true
		for _, model := range slices.Sorted(maps.Keys(offered)) {
			row := pool.Row{Name: name, Resource: resourceOf(model), Model: model, Allocatable: offered[model]}
			row.Schedulable, row.State = conditionOf(columns[1])
			if count, known := usedOf(model, offered, used); known {
				row.Used, row.Free = &count, new(max(row.Allocatable-count, 0))
			}
			inventory.Rows = append(inventory.Rows, row)
		}
	}
	if len(seen) == 0 {
		return inventory, errors.New("sinfo lists no node; check that this user may see the cluster's partitions")
	}
	slices.SortStableFunc(inventory.Rows, func(a, b pool.Row) int { return cmp.Compare(a.Name, b.Name) })
	inventory.Totals = pool.TotalsOf(inventory.Rows)
	return inventory, nil
}

// usedOf allows for use that is given without a type, which says enough where the node has only one.
func usedOf(model string, offered, used map[string]int64) (count int64, known bool) {
	if count, known = used[model]; known || len(used) == 0 {
		return count, known
	}
	if len(offered) > 1 {
		return 0, used[""] == 0
	}
	for _, n := range used {
		count += n
	}
	return count, true
}

func resourceOf(model string) string { return strings.TrimSuffix(pool.GPU+":"+model, ":") }

var (
	// Sockets and indexes stand in brackets after a count, and hold commas.
	details = regexp.MustCompile(`\([A-Z]+:[^)]*\)`)
	gpuGres = regexp.MustCompile(`^(?:gres[:/])?gpu(?::(.*?))??(?:[:=](\d{1,9}))?$`)
)

// gpusIn counts the GPUs in a list of generic resources, by type.
func gpusIn(list string) map[string]int64 {
	counts := map[string]int64{}
	for item := range strings.SplitSeq(details.ReplaceAllString(list, ""), ",") {
		if found := gpuGres.FindStringSubmatch(strings.NewReplacer(":(null)", "", ":no_consume", "").Replace(item)); found != nil {
			count, _ := strconv.ParseInt(cmp.Or(found[2], "1"), 10, 64) // the pattern admits only numbers that fit
			counts[found[1]] += count
		}
	}
	return counts
}

// conditionOf reads a state and its flags, such as idle+drain. A node that is only powered down is started when a job needs it.
func conditionOf(state string) (schedulable bool, words string) {
	schedulable = true
	var notable []string
	for flag := range strings.SplitSeq(strings.ToLower(state), "+") {
		switch flag = strings.TrimRight(flag, "*~#!%$@^-"); flag {
		case "idle", "mixed", "allocated", "completing", "planned", "cloud", "dynamic_norm":
			continue
		case "drain":
			schedulable, flag = false, "drained"
		case "down", "drained", "draining", "fail", "failing", "not_responding", "maint", "maintenance", "invalid_reg", "future", "unknown", "error":
			schedulable = false
		}
		notable = append(notable, strings.ReplaceAll(flag, "_", " "))
	}
	return schedulable, strings.Join(notable, ", ")
}
