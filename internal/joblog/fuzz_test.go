package joblog

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/testkit/logcases"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// mutate cuts, splices and corrupts, with pieces of other samples.
func mutate(random *rand.Rand, samples []string) string {
	text := samples[random.IntN(len(samples))]
	for range 1 + random.IntN(12) {
		at, other := random.IntN(len(text)+1), samples[random.IntN(len(samples))]
		from := random.IntN(len(other))
		switch random.IntN(4) {
		case 0:
			text = text[:at] + text[min(at+random.IntN(60), len(text)):]
		case 1:
			text = text[:at] + other[from:min(from+random.IntN(300), len(other))] + text[at:]
		case 2:
			text = text[:at] + "\n" + text[at:]
		default:
			const hostile = "\x00\x1b\r\t\xff\"\\:[]{}/ -9"
			text = text[:at] + hostile[from%len(hostile):][:1] + text[at:]
		}
	}
	return text
}

func checkLog(t *testing.T, log []byte) {
	t.Helper()
	job, err := JudgeFile(bytes.NewReader(log), Options{})
	if err != nil {
		if !bytes.HasPrefix(log, []byte("\x1f\x8b")) && !bytes.HasPrefix(log, []byte("PK")) {
			t.Fatalf("only a damaged archive may give an error, but %q gave: %v", log, err)
		}
		return
	}
	got := job.Verdict
	if !got.Cause.Valid() || got.Reason == "" || got.Source == verdict.FromLog && (got.Message == "" || got.Cause.Rerunnable() && len(got.Evidence) == 0) {
		t.Fatalf("incomplete verdict %+v for %q", got, log)
	}
	for _, evidence := range append(got.Evidence, got.SetAside...) {
		if len(evidence.Text) > 600 || !utf8.ValidString(evidence.Text+evidence.Step+evidence.Subject) {
			t.Fatalf("unbounded or invalid quotation %+v for %q", evidence, log)
		}
	}
}

func checkRecord(t *testing.T, line string) {
	t.Helper()
	var records verdict.Records
	records.Add(line, verdict.Attempt{})
	parsed, err := verdict.ParseRecord(line)
	if records.BudgetUnreadable != (err != nil) {
		t.Fatalf("%q: the error is %v, and BudgetUnreadable is %t", line, err, records.BudgetUnreadable)
	}
	if err != nil {
		return
	}
	if parsed.InnerAttempts < 1 || parsed.InnerAttempts > verdict.MaxInnerAttempts || parsed.Verdict != nil && !parsed.Verdict.Cause.Valid() {
		t.Fatalf("%q gave %+v", line, parsed)
	}
	written := parsed.Line()
	again, err := verdict.ParseRecord(written)
	if err != nil || len(written) > verdict.MaxRecordBytes || strings.ContainsAny(written, "\r\n") ||
		again.Attempt != parsed.Attempt || again.InnerAttempts != parsed.InnerAttempts || again.SingleAttempt != parsed.SingleAttempt {
		t.Fatalf("%q does not survive being written as %q: %v", line, written, err)
	}
}

func logSamples(t testing.TB) []string {
	var samples []string
	for _, c := range logcases.All(t) {
		samples = append(samples, runnerStamp.ReplaceAllString(c.Log, ""))
	}
	return append(samples, viewed("a", greenJob), gzipped(greenJob), zipped("0_a.txt", greenJob), diagnosis(cause.Saturation, cause.Full))
}

func recordSamples() []string {
	full := verdict.Record{Attempt: thisAttempt, InnerAttempts: 3, SingleAttempt: true, PR: 12, SHA: strings.Repeat("a", 40),
		Verdict: &verdict.Verdict{Cause: cause.Saturation, Reason: cause.Quota, Evidence: []verdict.Evidence{{Text: shortage}}}}
	return []string{record(cause.Other, cause.NoEvidence), full.Line(), verdict.RecordMark + `v1 run=1 attempt=1 inner-attempts=999999999 single-attempt=false {"verdict":{"cause":"timeout"},"inventory":{"rows":[{}]}}`}
}

func TestSeededMutations(t *testing.T) {
	random, logs, records := rand.New(rand.NewPCG(1, 2)), logSamples(t), recordSamples()
	for range 3000 {
		checkLog(t, []byte(mutate(random, logs)))
		checkRecord(t, mutate(random, records))
	}
}

func FuzzLog(f *testing.F) {
	for _, sample := range logSamples(f) {
		f.Add([]byte(sample))
	}
	f.Fuzz(checkLog)
}

func FuzzRecord(f *testing.F) {
	for _, sample := range recordSamples() {
		f.Add(sample)
	}
	f.Fuzz(checkRecord)
}
