package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/pool/backend"
)

const (
	// A page shows the first rows, and folds some more away. A screen has no folds.
	openRows   = 10
	foldedRows = 250
	screenRows = 30
	domainRows = 16
	barCells   = 8
	unknown    = "unknown"
)

// Nodes adds the inventory: totals, free GPUs by domain, then the nodes that matter most.
func (d *Doc) Nodes(inventory pool.Inventory) {
	d.Heading("GPU inventory")
	d.inventory(inventory, screenRows)
}

// Inventory is the report of the inventory command. On a screen it lists every node.
func Inventory(listing backend.Listing) *Doc {
	d := &Doc{}
	d.Headline(Neutral, "GPU inventory")
	d.inventory(listing.Inventory, len(listing.Inventory.Rows))
	d.queue(listing.Queue)
	d.Notes(listing.Notes)
	return d
}

func (d *Doc) inventory(inventory pool.Inventory, onScreen int) {
	if len(inventory.Rows) == 0 {
		d.Paragraph(Plain("No GPU or other accelerator was found."))
		return
	}
	d.totals(inventory.Totals)
	d.domains(inventory, domainRows)

	rows := pool.ByRelevance(inventory.Rows)
	manyResources, domainOf := len(inventory.Totals) != 1, domainNamer(inventory)
	table := func(from, to int) Table {
		to = min(to, len(rows))
		t := nodeTable(rows[min(from, to):to], domainOf, manyResources)
		t.Omitted = inventory.Omitted + len(rows) - to
		return t
	}
	page, screen := &Doc{}, &Doc{}
	screen.Table(table(0, onScreen))
	// Folding only a row or two would save nothing.
	if len(rows) <= openRows+2 {
		page.Table(table(0, len(rows)))
	} else {
		open, folded := table(0, openRows), table(openRows, openRows+foldedRows)
		open.Omitted = 0
		page.Table(open)
		page.Details("The other "+pool.Count(len(rows)-openRows+inventory.Omitted, folded.Noun), func(d *Doc) { d.Table(folded) })
	}
	d.add(variants{page, screen})
	if slices.ContainsFunc(rows, func(row pool.Row) bool { return row.Nuisance }) {
		d.Paragraph(Plain("A "), Strong("nuisance node"), Plain(" has room for the first pod, but not for all that the job needs."))
	}
}

func (d *Doc) totals(totals []pool.Total) {
	var lines []Line
	for _, total := range totals {
		free := fmt.Sprintf("%d allocatable, usage unknown", total.Allocatable)
		if total.Free != nil {
			free = fmt.Sprintf("%d of %d free", *total.Free, total.Allocatable)
		}
		lines = append(lines, Line{Code(total.Resource), Plain(": "), Strong(free), Plainf(" on %s.", pool.Count(total.Nodes, "node"))})
	}
	if len(lines) == 1 {
		d.Paragraph(lines[0]...)
		return
	}
	d.List(lines...)
}

func nodeTable(rows []pool.Row, domainOf func(pool.Row) string, manyResources bool) Table {
	table := Table{Noun: "node", Columns: []Column{
		{Title: "Node"}, {Title: "Card"}, {Title: "Domain", Optional: true}, {Title: "Resource"}, {Title: "Model", Optional: true}, {Title: "Usage", Optional: true},
		{Title: "Allocatable", Numeric: true}, {Title: "Used", Numeric: true}, {Title: "Free", Numeric: true},
		{Title: "Memory free", Numeric: true}, {Title: "Holders", Numeric: true}, {Title: "Notes"},
	}}
	if manyResources {
		table.Noun = "row"
	}
	for _, row := range groupedByDomain(rows, domainOf) {
		var resource Line
		if manyResources {
			resource = Line{Code(row.Resource)}
		}
		var index Line
		if row.Card != nil {
			index, table.Noun = Text(row.Index), "card"
		}
		table.Rows = append(table.Rows, slices.Concat([]Line{{Code(row.Name)}, index, Text(domainOf(row)), resource, Text(model(row))}, amounts(row), []Line{nodeNotes(row)}))
	}
	return table
}

// amounts has a node's counts, or a card's memory.
func amounts(row pool.Row) []Line {
	card := row.Card
	if card == nil {
		return []Line{usageBar(row.Used, row.Allocatable), number(&row.Allocatable), number(row.Used), number(row.Free), nil, nil}
	}
	var bar Line
	memory := Text(unknown)
	if card.MemoryTotal != nil && card.MemoryFree != nil {
		bar, memory = usageBar(card.MemoryUsed, *card.MemoryTotal), Text(pool.Bytes(*card.MemoryFree)+" of "+pool.Bytes(*card.MemoryTotal))
	}
	return []Line{bar, nil, nil, nil, memory, number(card.Processes)}
}

// groupedByDomain keeps each domain's rows together, in the order of each domain's first row.
func groupedByDomain(rows []pool.Row, domainOf func(pool.Row) string) []pool.Row {
	var paths []string
	groups := map[string][]pool.Row{}
	for _, row := range rows {
		path := domainOf(row)
		if groups[path] == nil {
			paths = append(paths, path)
		}
		groups[path] = append(groups[path], row)
	}
	grouped := make([]pool.Row, 0, len(rows))
	for _, path := range paths {
		grouped = append(grouped, groups[path]...)
	}
	return grouped
}

func model(row pool.Row) string {
	if row.Sharing == "" {
		return row.Model
	}
	sharing := map[pool.Sharing]string{pool.MIG: "MIG", pool.MPS: "MPS"}[row.Sharing]
	return strings.TrimSpace(fmt.Sprintf("%s (%s)", row.Model, cmp.Or(sharing, string(row.Sharing))))
}

func number(n *int64) Line {
	if n == nil {
		return Text(unknown)
	}
	return Text(strconv.FormatInt(*n, 10))
}

// Bar draws part of a whole. It looks empty or full only when it is.
func Bar(part, whole int64, cells int) string {
	filled := 0
	switch {
	case part <= 0:
	case part >= whole:
		filled = cells
	default:
		filled = min(max(int(float64(part)/float64(whole)*float64(cells)+0.5), 1), cells-1)
	}
	return strings.Repeat("█", filled) + strings.Repeat("░", cells-filled)
}

func usageBar(used *int64, allocatable int64) Line {
	if used == nil || allocatable == 0 {
		return nil
	}
	return Line{Code(Bar(*used, allocatable, barCells))}
}

func nodeNotes(row pool.Row) Line {
	var notes []string
	note := func(applies bool, text string) {
		if applies && text != "" && !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	note(row.Fit == pool.FitsNow && row.WhyNot == "", "fits")
	note(true, row.WhyNot)
	note(!strings.Contains(row.WhyNot, row.State), row.State)
	note(!row.Schedulable && row.State == "", "takes no work")
	note(row.Own > 0 && (row.Own < row.Allocatable || row.WhyNot == ""), fmt.Sprintf("%d held by this job", row.Own))
	note(row.Leftover > 0, fmt.Sprintf("%d held by leftovers of earlier runs", row.Leftover))
	note(row.Terminating > 0, fmt.Sprintf("%d held by terminating pods", row.Terminating))
	note(row.Promised > 0, fmt.Sprintf("%d promised to work that is about to start", row.Promised))
	var holders []string
	for _, holder := range row.Holders {
		holders = append(holders, fmt.Sprintf("%s (%d)", cmp.Or(holder.Namespace, holder.Process), holder.Count))
	}
	note(len(holders) > 0, "held by "+strings.Join(holders, ", "))
	if row.Nuisance {
		return Line{Strong("nuisance node"), Plain(strings.Join(slices.Insert(notes, 0, ""), "; "))}
	}
	return Text(strings.Join(notes, "; "))
}
