package report

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/capacity"
)

// domainSum is one resource's counts over one domain.
type domainSum struct {
	path, resource          string
	nodes                   int
	allocatable, used, free int64
	unknown                 bool
}

// domainDepth leaves out the host level, which is the node table itself.
func domainDepth(inventory capacity.Inventory) int {
	if host := slices.Index(inventory.DomainKeys, corev1.LabelHostname); host >= 0 {
		return host
	}
	return len(inventory.DomainKeys)
}

// domainPath is the whole path, since a rack's name repeats from block to block.
func domainPath(row capacity.Row, depth int) string {
	values := slices.Clone(row.Domain[:min(depth, len(row.Domain))])
	if strings.Join(values, "") == "" {
		return ""
	}
	for i, value := range values {
		values[i] = cmp.Or(value, "-")
	}
	return strings.Join(values, "/")
}

// domains adds a table for the narrowest level that divides the nodes, and folds the wider ones away.
func (d *Doc) domains(inventory capacity.Inventory) {
	// Sums over some of the rows would pass for the truth.
	if inventory.Omitted > 0 {
		return
	}
	narrower := 0
	for depth := domainDepth(inventory); depth > 0; depth-- {
		sums, domains := sumDomains(inventory.Rows, depth)
		if domains < 2 || domains == narrower {
			continue
		}
		level := path.Base(inventory.DomainKeys[depth-1])
		table := domainTable(sums, level, len(inventory.Totals) != 1)
		if narrower == 0 {
			d.Table(table)
		} else {
			d.Details("Free GPUs by "+level, func(d *Doc) { d.Table(table) })
		}
		narrower = domains
	}
}

// sumDomains gives the sums with the most free first, and the number of domains.
func sumDomains(rows []capacity.Row, depth int) ([]*domainSum, int) {
	var sums []*domainSum
	byKey, paths := map[[2]string]*domainSum{}, map[string]bool{}
	for _, row := range rows {
		key := [2]string{cmp.Or(domainPath(row, depth), "(no label)"), row.Resource}
		sum := byKey[key]
		if sum == nil {
			sum = &domainSum{path: key[0], resource: key[1]}
			byKey[key], paths[key[0]], sums = sum, true, append(sums, sum)
		}
		sum.nodes++
		sum.allocatable += row.Allocatable
		if row.Used == nil || row.Free == nil {
			sum.unknown = true
			continue
		}
		sum.used += *row.Used
		sum.free += *row.Free
	}
	slices.SortFunc(sums, func(a, b *domainSum) int {
		return cmp.Or(cmp.Compare(b.free, a.free), cmp.Compare(a.path, b.path), cmp.Compare(a.resource, b.resource))
	})
	return sums, len(paths)
}

func domainTable(sums []*domainSum, level string, manyResources bool) Table {
	shown := sums[:min(len(sums), openRows+2)]
	table := Table{Noun: "domain", Omitted: len(sums) - len(shown), Columns: []Column{
		{Title: "Domain (" + level + ")"}, {Title: "Resource"}, {Title: "Nodes", Numeric: true}, {Title: "Usage", Optional: true},
		{Title: "Allocatable", Numeric: true}, {Title: "Used", Numeric: true}, {Title: "Free", Numeric: true},
	}}
	for _, sum := range shown {
		used, free := &sum.used, &sum.free
		if sum.unknown {
			used, free = nil, nil
		}
		var resource Line
		if manyResources {
			resource = Line{Code(sum.resource)}
		}
		table.Rows = append(table.Rows, []Line{
			Text(sum.path), resource, {Plainf("%d", sum.nodes)}, usageBar(used, sum.allocatable), number(&sum.allocatable), number(used), number(free),
		})
	}
	return table
}
