package packaging

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
)

var (
	comment = regexp.MustCompile(`(?m)^\s*#.*`)
	// compilerSetting is whatever changes the compiled packages, and so their keys in the build cache.
	compilerSetting = regexp.MustCompile(`\b(?:CGO_ENABLED|GOEXPERIMENT|GOAMD64|GOFIPS140)=\w+|-trimpath\b|-(?:gcflags|asmflags|buildmode|pgo|tags)=[^\s,\]]+`)
	linkerFlags     = regexp.MustCompile(`ldflags[: \[]+"([^"=]*)=`)
)

func TestEveryBuildHasTheDockerfilesCompilerSettings(t *testing.T) {
	find := func(pattern *regexp.Regexp, file string, group int) []string {
		text := strings.ReplaceAll(comment.ReplaceAllString(lab.ReadFile(t, lab.Path(t, file)), ""), " := ", "=")
		var found []string
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			found = append(found, match[group])
		}
		if slices.Sort(found); len(found) == 0 {
			t.Fatalf("%s has nothing like %s", file, pattern)
		}
		return found
	}
	for _, file := range []string{"Makefile", ".goreleaser.yaml", "native/install"} {
		if diff := cmp.Diff(find(compilerSetting, "Dockerfile", 0), find(compilerSetting, file, 0)); diff != "" {
			t.Errorf("-Dockerfile +%s:\n%s", file, diff)
		}
	}
	for _, file := range []string{".goreleaser.yaml", "native/install"} {
		if diff := cmp.Diff(find(linkerFlags, "Dockerfile", 1), find(linkerFlags, file, 1)); diff != "" {
			t.Errorf("-Dockerfile +%s:\n%s", file, diff)
		}
	}
}
