// Package logcases reads the labelled logs in testdata/logs, for tests.
package logcases

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
)

// Case is a log, with the verdict that it must get.
type Case struct {
	File, Log, Why string
	Cause          cause.Cause
	Reason         cause.Reason
	// Line is the one to quote first.
	Line int
}

// All reads every case, and fails if a log has no row.
func All(tb testing.TB) []Case {
	tb.Helper()
	folder := lab.Path(tb, "testdata", "logs")
	var cases []Case
	for _, row := range strings.Split(strings.TrimSpace(lab.ReadFile(tb, filepath.Join(folder, "cases.tsv"))), "\n")[1:] {
		columns := strings.Split(row, "\t")
		line, err := strconv.Atoi(columns[3])
		lab.Check(tb, err)
		log := lab.ReadFile(tb, filepath.Join(folder, columns[0]))
		cases = append(cases, Case{columns[0], log, columns[len(columns)-1], cause.Cause(columns[1]), cause.Reason(columns[2]), line})
	}
	if logs, _ := filepath.Glob(filepath.Join(folder, "*.log")); len(logs) != len(cases) {
		tb.Fatalf("there are %d logs and %d rows in cases.tsv", len(logs), len(cases))
	}
	return cases
}
