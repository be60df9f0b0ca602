//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpurerun/gpu-rerun/internal/lab"
)

const (
	explainedBytes = 400_000_000
	grepPhrases    = `Insufficient nvidia\.com/gpu|exceeded quota|no free GPUs|nodes are busy`
	lastWords      = "pod/llm-0: 0/4 nodes are available: 4 Insufficient nvidia.com/gpu."
)

var logWords = strings.Fields("pod node gpu error failed warning test worker ready the for is not scheduling memory timeout running nvidia.com/gpu resources quota step loss waiting queue job")

func wordSalad(random *rand.Rand, n int) string {
	line := make([]string, 12)
	for i := range line {
		line[i] = logWords[random.IntN(len(logWords))]
	}
	if n%7 == 0 {
		line[0] = "\x1b[31mERROR\x1b[0m"
	}
	return strings.Join(line, " ")
}

// busyJob is dense in what has structure: tests, tables of pods, errors and JSON.
func busyJob(random *rand.Rand, n int) string {
	pod := random.IntN(1000)
	return [...]string{
		fmt.Sprintf("=== RUN   TestGPU%d", n/8),
		fmt.Sprintf("I0504 09:00:01.123456 controller.go:88] reconciling pod ci/worker-%d on node gpu-node-%d", pod, pod%50),
		fmt.Sprintf("    e2e_test.go:41: pod worker-%d is running on node gpu-%d", pod, pod%50),
		fmt.Sprintf("--- PASS: TestGPU%d (0.01s)", n/8),
		fmt.Sprintf("\x1b[33mWARNING\x1b[0m gpu %d on node gpu-%d: memory %d MiB, error count 0", pod%8, pod%50, pod),
		fmt.Sprintf("ERROR: pod worker-%d probe failed on node gpu-%d, retrying", pod, pod%50),
		fmt.Sprintf("worker-%d   1/1   Running   0   5m   gpu-node-%d", pod, pod%50),
		fmt.Sprintf(`{"level":"error","msg":"failed to sync pod","pod":"worker-%d","node":"gpu-%d"}`, pod, pod%50),
	}[n%8]
}

// BenchmarkExplain reads 400 MB whose only evidence is at the end, beside grep
// with four phrases. The targets are twice grep's time, and 64 MB.
func BenchmarkExplain(b *testing.B) {
	for _, shape := range []struct {
		name, between string
		line          func(*rand.Rand, int) string
	}{{"words", "\n", wordSalad}, {"tests", "\n", busyJob}, {"one-line", " ", wordSalad}} {
		b.Run(shape.name, func(b *testing.B) {
			log := writeHugeLog(b, shape.line, shape.between)
			var ours, greps []footprint
			for b.Loop() {
				for range 3 {
					explained, verdict := footprintOf(b, nil, lab.Binary(b), "explain", "--output", "json", log)
					if !strings.Contains(verdict, `"saturation"`) {
						b.Fatalf("the evidence at the end was missed: %s", verdict)
					}
					grepped, _ := footprintOf(b, []string{"LC_ALL=C.UTF-8"}, "grep", "-ciE", grepPhrases, log)
					ours, greps = append(ours, explained), append(greps, grepped)
				}
			}
			explain, grep := typicalFootprint(ours), typicalFootprint(greps)
			reportFootprint(b, explain)
			b.ReportMetric(grep.Wall.Seconds(), "grep-s")
			b.ReportMetric(grep.PeakMB, "grep-MB")
			b.ReportMetric(explain.Wall.Seconds()/grep.Wall.Seconds(), "x-grep")
			b.ReportMetric(explain.CPU.Seconds()/grep.CPU.Seconds(), "x-grep-cpu")
		})
	}
}

func writeHugeLog(b *testing.B, line func(*rand.Rand, int) string, between string) string {
	b.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	var block strings.Builder
	for n := range 80_000 {
		fmt.Fprintf(&block, "2026-05-04T09:00:%02d.%07dZ %s%s", n%60, n, line(random, n), between)
	}
	path := filepath.Join(b.TempDir(), "job.log")
	file, err := os.Create(path)
	lab.Check(b, err)
	out := bufio.NewWriter(file)
	for written := 0; written < explainedBytes; written += block.Len() {
		_, _ = out.WriteString(block.String()) // Flush reports any error
	}
	_, _ = out.WriteString(lastWords + "\n")
	lab.Check(b, out.Flush())
	lab.Check(b, file.Close())
	return path
}
