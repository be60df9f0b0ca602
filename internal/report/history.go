package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/history"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// HistorySummary is a history in one sentence.
func HistorySummary(h history.Summary) string {
	if h.Runs == 0 {
		return "No run has ended in this period."
	}
	text := fmt.Sprintf("%d of %s failed at least once, and busy GPUs cost %s of runner time.", h.FailedRuns, pool.Count(h.Runs, "run"), runnerTime(h.SaturationSeconds))
	if h.Unread > 0 {
		text += fmt.Sprintf(" These are lower bounds: %s could not be read.", pool.Count(h.Unread, "more failed or rerun run"))
	}
	return text
}

// History is the report of the history command.
func History(h history.Summary) *Doc {
	d := &Doc{}
	d.Headline(Neutral, HistorySummary(h))
	period := "in all the time that GitHub keeps"
	if !h.Since.IsZero() {
		period = "since " + h.Since.UTC().Format("2006-01-02 15:04 UTC")
	}
	d.Paragraph(Plainf("Runs of %s, %s.", strings.Join(h.Workflows, ", "), period))
	if len(h.Causes) > 0 {
		d.List(
			Text(fmt.Sprintf("Reruns made, by anyone: %d. Passed: %s.", h.Reruns.Made, passedShare(h.Reruns))),
			Text(fmt.Sprintf("With these options, gpu-rerun would have rerun %s, unless newer work had replaced the run.", pool.Count(h.WouldRerun, "attempt"))),
		)
		d.Heading("Failures by cause")
		d.Table(causeTable(h.Causes))
	}
	if len(h.Nodes) > 0 {
		d.Heading("Nodes most often involved")
		d.Table(involvedTable(h.Nodes))
	} else if h.SaturationSeconds > 0 {
		d.Paragraph(Plain("No record names a node. Add the "), Code("diagnose"), Plain(" step to see which are involved."))
	}
	for _, warning := range h.Warnings {
		d.Notes([]string{"Warning: " + sentence(warning)})
	}
	return d
}

const chartCells = 16

func causeTable(causes []history.Cause) Table {
	table := Table{Noun: "cause", Columns: []Column{
		{Title: "Cause"}, {Title: "Failed jobs", Numeric: true}, {Title: "Share"}, {Title: "Runner time", Numeric: true},
		{Title: "Reruns", Numeric: true}, {Title: "Then passed", Numeric: true},
	}}
	var total int64
	for _, row := range causes {
		total += int64(row.Jobs)
	}
	for _, row := range causes {
		table.Rows = append(table.Rows, []Line{
			{Code(string(row.Cause))}, Text(strconv.Itoa(row.Jobs)), {Code(Bar(int64(row.Jobs), total, chartCells))}, Text(runnerTime(row.Seconds)),
			Text(strconv.Itoa(row.Reruns.Made)), Text(passedShare(row.Reruns)),
		})
	}
	return table
}

func involvedTable(nodes []history.Node) Table {
	table := Table{Noun: "node", Columns: []Column{
		{Title: "Node"}, {Title: "Failed jobs", Numeric: true}, {Title: "Chart", Optional: true}, {Title: "As a nuisance node", Numeric: true},
	}}
	for _, node := range nodes {
		table.Rows = append(table.Rows, []Line{
			{Code(node.Name)}, Text(strconv.Itoa(node.Jobs)), {Code(Bar(int64(node.Jobs), int64(nodes[0].Jobs), chartCells))}, Text(strconv.Itoa(node.Nuisance)),
		})
	}
	return table
}

func passedShare(reruns history.Reruns) string {
	if reruns.Made == 0 {
		return "none"
	}
	return fmt.Sprintf("%d (%.0f%%)", reruns.Passed, 100*float64(reruns.Passed)/float64(reruns.Made))
}

func runnerTime(seconds int64) string {
	spent := time.Duration(seconds) * time.Second
	if spent >= time.Hour {
		spent = spent.Round(time.Minute)
	}
	return pool.Span(spent)
}
