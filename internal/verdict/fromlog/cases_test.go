package fromlog

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

const casesFolder = "../../../testdata/logs"

type labelledCase struct {
	file, log, why string
	cause          cause.Cause
}

func labelledCases(t testing.TB) []labelledCase {
	t.Helper()
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(casesFolder, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	var cases []labelledCase
	for _, row := range strings.Split(strings.TrimSpace(read("cases.tsv")), "\n")[1:] {
		columns := strings.Split(row, "\t")
		cases = append(cases, labelledCase{columns[0], read(columns[0]), columns[len(columns)-1], cause.Cause(columns[2])})
	}
	if logs, _ := filepath.Glob(filepath.Join(casesFolder, "*.log")); len(logs) != len(cases) {
		t.Fatalf("there are %d logs and %d rows in cases.tsv", len(logs), len(cases))
	}
	return cases
}

func judged(t testing.TB, log string, options Options) verdict.Verdict {
	t.Helper()
	job, err := JudgeFile(strings.NewReader(log), options)
	if err != nil {
		t.Fatal(err)
	}
	return job.Verdict
}

func TestLabelledCases(t *testing.T) {
	for _, c := range labelledCases(t) {
		t.Run(c.file, func(t *testing.T) {
			got := judged(t, c.log, Options{})
			if got.Cause != c.cause {
				t.Errorf("want %s: %s\ngot %+v", c.cause, c.why, got)
			}
			if len(got.Evidence) == 0 || got.Evidence[0].Line == 0 || got.Evidence[0].Text == "" {
				t.Errorf("the verdict quotes no line: %+v", got)
			}
		})
	}
}

var (
	runnerStamp = regexp.MustCompile(`(?m)^\x{FEFF}?\d{4}-\S+Z ?`)
	colour      = regexp.MustCompile("\x1b\\[[0-9;]*m")
	tallyLine   = regexp.MustCompile(`^\s*(?:\w+_test\.go:\d+: |E  )`)
)

// eachLine rewrites every line, given its timestamp and the rest.
func eachLine(rewrite func(stamp, text string) string) func(string) string {
	return func(log string) string {
		var out strings.Builder
		for line := range strings.Lines(log) {
			stamp := runnerStamp.FindString(line)
			out.WriteString(rewrite(stamp, strings.TrimSuffix(line[len(stamp):], "\n")) + "\n")
		}
		return out.String()
	}
}

func gzipped(log string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = io.WriteString(w, log)
	_ = w.Close()
	return out.String()
}

// zipped takes names and contents in turn.
func zipped(files ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(files); i += 2 {
		file, _ := w.Create(files[i])
		_, _ = io.WriteString(file, files[i+1])
	}
	_ = w.Close()
	return out.String()
}

func viewed(job, log string) string {
	return eachLine(func(stamp, text string) string {
		return job + "\tUNKNOWN STEP\t" + stamp + strings.ReplaceAll(text, "\x1b", "^[")
	})(log)
}

const greenJob = "2026-01-01T00:00:00.0000000Z ##[group]Run make\n2026-01-01T00:00:00.0000000Z make\n2026-01-01T00:00:00.0000000Z shell: bash\n2026-01-01T00:00:00.0000000Z ##[endgroup]\n" +
	"2026-01-01T00:00:00.0000000Z " + shortage + "\n2026-01-01T00:00:00.0000000Z Cleaning up orphan processes\n"

var transformations = map[string]func(string) string{
	"no timestamps": func(log string) string { return runnerStamp.ReplaceAllString(log, "") },
	"Jenkins times": eachLine(func(_, text string) string { return "[2026-01-01T10:00:00.123Z] " + text }),
	"BOMs":          eachLine(func(stamp, text string) string { return "\uFEFF" + stamp + text }),
	"CRLF":          func(log string) string { return strings.ReplaceAll(log, "\n", "\r\n") },
	"no colours":    func(log string) string { return colour.ReplaceAllString(log, "") },
	"bare":          func(log string) string { return colour.ReplaceAllString(runnerStamp.ReplaceAllString(log, ""), "") },
	"every word in colour": eachLine(func(stamp, text string) string {
		return stamp + "\x1b[1;31m" + strings.ReplaceAll(text, " ", "\x1b[0m \x1b[38;5;9m") + "\x1b[0m\x1b[K"
	}),
	"progress bars": eachLine(func(stamp, text string) string {
		return stamp + "\rpulling: 10%\rpulling: 100% done\n" + stamp + " 10%|█    | 1/10\r 90%|████ | 9/10 [00:09<00:01, 1.0it/s]\r" + text
	}),
	"invalid UTF-8": eachLine(func(stamp, text string) string { return stamp + text + " \xff\xfe" }),
	"JSON logger": eachLine(func(stamp, text string) string {
		if !strings.Contains(text, "FailedScheduling") || tallyLine.MatchString(text) || strings.ContainsAny(text, "\"\x1b") || !strings.Contains(text, "pod/") {
			return stamp + text
		}
		message, _ := json.Marshal(text)
		return stamp + fmt.Sprintf(`{"level":"info","msg":%s}`, bytes.ReplaceAll(message, []byte("/"), []byte(`\/`)))
	}),
	"UTF-16": func(log string) string {
		out := []byte{0xff, 0xfe}
		for _, unit := range utf16.Encode([]rune(strings.TrimPrefix(log, "\uFEFF"))) {
			out = append(out, byte(unit), byte(unit>>8))
		}
		return string(out)
	},
	"gh run view": func(log string) string { return viewed("e2e (a100)", log) },
	"gzip":        gzipped,
	"zip":         func(log string) string { return zipped("0_e2e.txt", log, "e2e/system.txt", "Waiting for a runner") },
	"zip with a green job": func(log string) string {
		return zipped("0_lint.txt", greenJob, "1_e2e.txt", log, "lint/1_make.txt", greenJob)
	},
}

func TestLogsAsTheyComeGiveTheCleanVerdict(t *testing.T) {
	cases := labelledCases(t)
	clean := make([]verdict.Verdict, len(cases))
	for i, c := range cases {
		clean[i] = judged(t, c.log, Options{})
	}
	for name, transform := range transformations {
		t.Run(name, func(t *testing.T) {
			for i, c := range cases {
				if got := judged(t, transform(c.log), Options{}); got.Cause != clean[i].Cause || got.Reason != clean[i].Reason {
					t.Errorf("%s: got %s (%s), want %s (%s)", c.file, got.Cause, got.Reason, clean[i].Cause, clean[i].Reason)
				}
			}
		})
	}
}

func TestAPipeThatGivesOneByteAtATime(t *testing.T) {
	log := script("./e2e.sh", shortage, failed)
	for _, file := range []string{log, gzipped(log), zipped("0_e2e.txt", log)} {
		job, err := JudgeFile(iotest.OneByteReader(strings.NewReader(file)), Options{})
		if err != nil || job.Verdict.Cause != cause.Saturation {
			t.Errorf("got %+v, %v", job.Verdict, err)
		}
	}
}
