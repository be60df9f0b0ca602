// Command logscore scores the log verdict on labelled cases, beside two baselines. It is not shipped.
//
//	go run ./cmd/logscore [FOLDER]
package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"text/tabwriter"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/verdict/fromlog"
)

// patternList is what a tool that searches the whole log would be given.
var patternList = regexp.MustCompile(`(?i)insufficient \S*(gpu|gaudi|mig-|tpu|neuron)|insufficient unused quota|exceeded quota|over quota|cannot allocate all claims|` +
	`enough resources?:|devices unavailable|does not fit in queue|CardInsufficient|to fit (only|any)|RESOURCE_POOL_EXHAUSTED|InsufficientInstanceCapacity|` +
	`nodes are busy|queued and waiting for resources|cannot be scheduled right now|no free GPU|Free memory on device|shutdown signal|lost communication|` +
	`node failure|node shutdown|preempted|low on resource|fallen off the bus|uncorrectable ECC|Socket timed out`)

type labelled struct {
	file  string
	cause cause.Cause
}

type score struct{ right, wasted, missed int }

func (s *score) add(rerun, deserved bool) {
	switch {
	case rerun == deserved:
		s.right++
	case rerun:
		s.wasted++
	default:
		s.missed++
	}
}

func main() {
	folder := "testdata/logs"
	if len(os.Args) > 1 {
		folder = os.Args[1]
	}
	if err := run(folder, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "logscore:", err)
		os.Exit(1)
	}
}

func run(folder string, out io.Writer) error {
	cases, err := readLabels(filepath.Join(folder, "cases.tsv"))
	if err != nil {
		return err
	}
	var ours, always, patterns score
	deserving, causesRight := 0, 0
	for _, c := range cases {
		log, err := os.ReadFile(filepath.Join(folder, c.file))
		if err != nil {
			return err
		}
		job, err := fromlog.JudgeFile(bytes.NewReader(log), fromlog.Options{})
		if err != nil {
			return fmt.Errorf("%s: %w", c.file, err)
		}
		deserved := c.cause.Rerunnable()
		ours.add(job.Verdict.Cause.Rerunnable(), deserved)
		always.add(true, deserved)
		patterns.add(patternList.Match(log), deserved)
		if deserved {
			deserving++
		}
		if job.Verdict.Cause == c.cause {
			causesRight++
		} else {
			fmt.Fprintf(out, "%s: %s (%s), labelled %s\n", c.file, job.Verdict.Cause, job.Verdict.Reason, c.cause)
		}
	}
	fmt.Fprintf(out, "%d cases: %d deserve a rerun and %d do not. The cause is right in %d.\n\n", len(cases), deserving, len(cases)-deserving, causesRight)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(name string, s score) { fmt.Fprintf(table, "%s\t%d\t%d\t%d\n", name, s.right, s.wasted, s.missed) }
	fmt.Fprintln(table, "\tright\twasted\tmissed")
	row("gpu-rerun", ours)
	row("a plain pattern list", patterns)
	row("always rerun", always)
	return table.Flush()
}

// readLabels reads the columns file, decision and cause, under a heading.
func readLabels(path string) ([]labelled, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w; run this from the repository's root, or name a folder that holds cases.tsv", err)
	}
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.LazyQuotes = '\t', true
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var cases []labelled
	for i := 1; i < len(rows); i++ {
		if len(rows[i]) < 3 || !cause.Cause(rows[i][2]).Valid() {
			return nil, fmt.Errorf("%s:%d: the third column must be one of %v", path, i+1, cause.All())
		}
		cases = append(cases, labelled{rows[i][0], cause.Cause(rows[i][2])})
	}
	return cases, nil
}
