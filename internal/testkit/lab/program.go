package lab

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

var build struct {
	sync.Mutex
	path string
}

// Binary builds gpu-rerun, once for all tests, and returns its path.
func Binary(tb testing.TB) string {
	tb.Helper()
	build.Lock()
	defer build.Unlock()
	if build.path == "" {
		// Under bin/, which git ignores, it outlives the test that built it.
		path := Path(tb, "bin", "lab", "gpu-rerun")
		cmd := exec.CommandContext(tb.Context(), "go", "build", "-o", path, "./cmd/gpu-rerun")
		cmd.Dir = Path(tb)
		Capture(tb, cmd).MustSucceed(tb)
		build.path = path
	}
	return build.path
}

// Environment is a clean environment for the program: an empty home, an empty
// kubeconfig and a GitHub API on loopback that fails the test when called.
// Entries in extra, as KEY=VALUE, replace those.
func Environment(tb testing.TB, extra ...string) []string {
	tb.Helper()
	github := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tb.Errorf("unexpected call to GitHub: %s %s", r.Method, r.URL)
		w.WriteHeader(http.StatusBadRequest)
	}))
	tb.Cleanup(github.Close)
	home := tb.TempDir()
	return append([]string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + home,
		"KUBECONFIG=" + WriteFile(tb, filepath.Join(home, "empty.kubeconfig"), ""),
		"GITHUB_API_URL=" + github.URL,
	}, extra...)
}

// Command prepares the built program in an [Environment] with env added. It
// runs in an empty folder.
func Command(tb testing.TB, env []string, args ...string) *exec.Cmd {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), Binary(tb), args...)
	cmd.Dir, cmd.Env = tb.TempDir(), Environment(tb, env...)
	return cmd
}

// Run runs the built program to its end, as the cluster's administrator.
func (c *ControlPlane) Run(tb testing.TB, args ...string) Result {
	tb.Helper()
	return Capture(tb, Command(tb, []string{"KUBECONFIG=" + c.Kubeconfig}, args...))
}

// GoEnv returns one of Go's settings, such as GOCACHE.
func GoEnv(tb testing.TB, name string) string {
	tb.Helper()
	return strings.TrimSpace(Capture(tb, exec.CommandContext(tb.Context(), "go", "env", name)).MustSucceed(tb).Stdout)
}

// CompilerSettings gives the variables with which the Dockerfile compiles, as KEY=VALUE.
func CompilerSettings(tb testing.TB) []string {
	tb.Helper()
	command := regexp.MustCompile(`((?:\w+=\S+ )+)go build (.*) \\\n`).FindStringSubmatch(ReadFile(tb, Path(tb, "Dockerfile")))
	return append(strings.Fields(command[1]), "GOFLAGS="+command[2])
}
