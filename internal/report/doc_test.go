package report_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/pool/backend"
	"github.com/gpurerun/gpu-rerun/internal/report"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// everywhere puts s in each place where a report takes text.
func everywhere(s string) *report.Doc {
	d := &report.Doc{}
	d.Headline(report.Bad, s)
	d.Heading(s)
	d.Paragraph(report.Plain(s), report.Plain(s))
	d.List(report.Text(s))
	d.Quote(s, s)
	d.Listing("", s)
	d.Table(report.Table{Columns: []report.Column{{Title: s}, {Title: "b"}}, Rows: [][]report.Line{{report.Text(s), {report.Link(s, "https://github.example/run")}}}})
	d.Details(s, func(d *report.Doc) { d.Paragraph(report.Plain(s)) })
	return d
}

// shapeOf lists the elements that a GitHub-flavoured parser finds.
func shapeOf(markdown string) []string {
	var shape []string
	root := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader([]byte(markdown)))
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && n.Kind() != ast.KindText && n.Kind() != ast.KindString {
			shape = append(shape, n.Kind().String())
		}
		return ast.WalkContinue, nil
	})
	return shape
}

var (
	hostileParts = []string{
		"a", "1", " ", "\n", "\r", "\t", "\u2028", "\x1b[31m", "\xff", "*", "**", "_", "__", "`", "```", "~~", "|", "\\", "#", "# ", "- ", "+ ", "1. ", "1) ", "---", "===", "> ",
		"[", "](x)", "![", "[^1]", "[ ] ", "<b>", "</details>", "<!--", "&lt;", "$", "@octocat", "a@b.example", "#12", "http://x.example", "www.x.example", "/retest",
		":", "::", "::error::", "##[", "#[", "##[error]", verdict.ReportEnd, verdict.RecordMark,
	}
	commandOrMention = regexp.MustCompile(`(?m)^\s*::|##\[|\r|\x1b|^gpu-rerun-record |\[end of gpu-rerun report\]`)
	botTrigger       = regexp.MustCompile(`(?m)@\w|^\s*/\w`)
)

func TestOutsideTextStaysText(t *testing.T) {
	want := shapeOf(everywhere("word").Markdown(report.MaxCheckBytes))
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOfN(rapid.SampledFrom(hostileParts), 1, 6).Draw(t, "parts"), "")
		if strings.TrimSpace(report.OneLine(s)) == "" {
			s += "a"
		}
		d := everywhere(s)
		markdown := d.Markdown(report.MaxCheckBytes)
		if diff := cmp.Diff(want, shapeOf(markdown)); diff != "" || botTrigger.MatchString(markdown) {
			t.Fatalf("%q became markup:\n%s\n%s", s, markdown, diff)
		}
		for _, out := range []string{markdown, d.Terminal(report.Screen{}), d.Terminal(report.Screen{Width: rapid.IntRange(1, 30).Draw(t, "width")})} {
			if found := commandOrMention.FindString(out); found != "" || !utf8.ValidString(out) {
				t.Fatalf("%q left %q in:\n%s", s, found, out)
			}
		}
	})
}

func TestOrdinaryTextIsLeftReadable(t *testing.T) {
	const message = "0/3 nodes are available: 1 Insufficient nvidia.com/gpu, 2 node(s) didn't match test_big_model at 10:04:31."
	d := &report.Doc{}
	d.Quote(message, "")
	if got := d.Markdown(1000); got != "> "+message+"\n\n" {
		t.Errorf("got %q", got)
	}
}

func largeDiagnosis(nodes int) *report.Doc {
	inventory := pool.Inventory{Totals: []pool.Total{{Resource: "nvidia.com/gpu", Nodes: nodes, Allocatable: int64(8 * nodes), Free: new(int64(1))}}}
	for i := range nodes {
		inventory.Rows = append(inventory.Rows, pool.Row{
			Name: fmt.Sprintf("node-%04d", i), Model: strings.Repeat("é", 100), Resource: "nvidia.com/gpu", Schedulable: true,
			Allocatable: 8, Used: new(int64(8)), Free: new(int64(0)), WhyNot: "needs 2, and 0 are free", Nuisance: i == nodes-1,
		})
	}
	return report.Diagnosis(verdict.Verdict{Cause: cause.Saturation, Reason: cause.Full, Message: "Pod worker waited."}, &inventory)
}

func TestALargeReportKeepsWhatMatters(t *testing.T) {
	const nodes = 5000
	for _, limit := range []int{1 << 20, report.MaxCheckBytes, 5000} {
		got := largeDiagnosis(nodes).Markdown(limit)
		if len(got) > limit || !utf8.ValidString(got) || strings.Count(got, "<details>") != strings.Count(got, "</details>") {
			t.Errorf("limit %d: %d bytes, or something was cut in half", limit, len(got))
		}
		for _, want := range []string{"Pod worker waited.", "1 of 40000 free", "node-4999"} {
			if !strings.Contains(got, want) {
				t.Errorf("limit %d: %q is missing", limit, want)
			}
		}
		accounted := strings.Count(got, "| `node-")
		for _, match := range regexp.MustCompile(`(\d+) more nodes? left out`).FindAllStringSubmatch(got, -1) {
			var n int
			_, _ = fmt.Sscan(match[1], &n)
			accounted += n
		}
		if accounted != nodes {
			t.Errorf("limit %d: %d nodes are shown or counted, want %d", limit, accounted, nodes)
		}
	}
	if got := largeDiagnosis(nodes).Markdown(400); len(got) > 400 || !strings.Contains(got, "GPUs were busy") || !strings.Contains(got, "left out") {
		t.Errorf("with almost no room:\n%s", got)
	}
}

func TestTerminalFitsItsWindow(t *testing.T) {
	for _, width := range []int{30, 50, 80, 200} {
		got := largeDiagnosis(3).Terminal(report.Screen{Width: width})
		for line := range strings.SplitSeq(got, "\n") {
			if utf8.RuneCountInString(line) > width {
				t.Errorf("width %d: %q is too long", width, line)
			}
		}
		if !strings.Contains(got, "node-0002") || strings.Contains(got, "\x1b") {
			t.Errorf("width %d: a node is missing, or there is colour:\n%s", width, got)
		}
	}
	if got := largeDiagnosis(1).Terminal(report.Screen{Colour: true}); !strings.HasPrefix(got, "\x1b[1;33m") {
		t.Errorf("no colour in %q", got)
	}
}

func TestUnknownUsageIsNotZero(t *testing.T) {
	inventory := pool.Inventory{Rows: []pool.Row{{Name: "a", Allocatable: 8, Schedulable: true}}, Totals: []pool.Total{{Resource: "amd.com/gpu", Nodes: 1, Allocatable: 8}}}
	got := report.Inventory(backend.Listing{Inventory: inventory}).Markdown(1000)
	if !strings.Contains(got, "| `a` | 8 | unknown | unknown |") || !strings.Contains(got, "usage unknown") {
		t.Errorf("got:\n%s", got)
	}
}
