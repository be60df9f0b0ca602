//go:build bench

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
)

const clientsetProgram = `package main

import (
	_ "github.com/google/go-github/v60/github"
	_ "k8s.io/client-go/kubernetes"
)

func main() {}
`

// BenchmarkColdBuild measures what a Dockerfile action costs a user's job, beside
// a program that only imports the full clientset and go-github.
// Both are built with the Dockerfile's compiler settings.
func BenchmarkColdBuild(b *testing.B) {
	baseline := b.TempDir()
	for _, name := range []string{"go.mod", "go.sum"} {
		lab.WriteFile(b, filepath.Join(baseline, name), lab.ReadFile(b, lab.Path(b, name)))
	}
	lab.WriteFile(b, filepath.Join(baseline, "main.go"), clientsetProgram)
	goTool(b, baseline, nil, "list", "-mod=mod", "-deps", ".") // downloads are not measured

	var ours, theirs time.Duration
	for b.Loop() {
		ours += coldBuildCPU(b, lab.Path(b), "./cmd/gpu-rerun")
		theirs += coldBuildCPU(b, baseline, ".")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "cpu-s")
	b.ReportMetric(theirs.Seconds()/float64(b.N), "clientset-cpu-s")
	b.ReportMetric(ours.Seconds()/theirs.Seconds(), "x-clientset")
}

// BenchmarkImageSize builds the Dockerfile and gives the image's unpacked size.
func BenchmarkImageSize(b *testing.B) {
	podman := lab.NewPodman(b)
	var size int64
	for b.Loop() {
		size = podman.ImageBytes(b, podman.BuildImage(b, "bench"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(size)/1e6, "MB")
	b.ReportMetric(lab.MaxImageBytes/1e6, "limit-MB")
}

// coldBuildCPU builds a static, stripped program with an empty cache. The time includes the compilers'.
func coldBuildCPU(b *testing.B, dir, program string) time.Duration {
	b.Helper()
	ended := goTool(b, dir, append(lab.CompilerSettings(b), "GOCACHE="+b.TempDir()),
		"build", "-buildvcs=false", "-trimpath", "-ldflags", "-s -w", "-o", filepath.Join(b.TempDir(), "program"), program).State
	return ended.UserTime() + ended.SystemTime()
}

func goTool(b *testing.B, dir string, env []string, args ...string) lab.Result {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), "go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	return lab.Capture(b, cmd).MustSucceed(b)
}
