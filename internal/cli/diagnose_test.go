package cli_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/gpurerun/gpu-rerun/internal/cli"
	"github.com/gpurerun/gpu-rerun/internal/testkit/clustertest"
)

// diagnose returns all that the command printed.
func diagnose(t *testing.T, kubeconfig string, args ...string) string {
	t.Helper()
	env := map[string]string{"KUBECONFIG": kubeconfig, "GITHUB_API_URL": "http://127.0.0.1:1"}
	var out strings.Builder
	process := cli.Process{Args: append([]string{"diagnose"}, args...), Stdout: &out, Stderr: &out, Getenv: func(name string) string { return env[name] }}
	if code := cli.Run(t.Context(), process); code != 0 {
		t.Fatalf("exit code %d:\n%s", code, out.String())
	}
	return out.String()
}

func TestAForbiddenOptionalAPITakesOneRuleForEachRole(t *testing.T) {
	t.Parallel()
	server := clustertest.Start(t)
	server.Put(clustertest.Node("a", 8))
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case r.URL.Path == "/apis":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"groups":[{"name":"resource.k8s.io","versions":[{"version":"v1"}]}]}`)
		case r.URL.Path == "/apis/resource.k8s.io/v1":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"resources":[{"name":"deviceclasses"},{"name":"resourceclaims"},{"name":"resourceslices"}]}`)
		case strings.HasPrefix(r.URL.Path, "/apis/"):
			clustertest.Refuse(w, http.StatusForbidden, "the server's words")
		default:
			return false
		}
		return true
	})
	out := diagnose(t, server.Kubeconfig())
	for text, want := range map[string]int{
		`ClusterRole: {apiGroups: ["resource.k8s.io"], resources: [deviceclasses, resourceclaims, resourceslices], verbs: [list]}`: 1,
		`Role there: {apiGroups: ["resource.k8s.io"], resources: [resourceclaims], verbs: [list]}`:                                 1,
		"the server's words": 2,
	} {
		if got := strings.Count(out, text); got != want {
			t.Errorf("%s stands %d times, want %d:\n%s", text, got, want, out)
		}
	}
}

func TestAForgottenNamespaceIsPointedOut(t *testing.T) {
	t.Parallel()
	const warning = "No namespace was given"
	server := clustertest.Start(t)
	server.Put(clustertest.Node("a", 4), clustertest.Pod("others", "holder", "a", 4), clustertest.Pod("tests", "waiting", "", 1))
	bare := strings.Replace(server.Kubeconfig(), ", namespace: ci", "", 1)
	if out := diagnose(t, bare); !strings.Contains(out, warning) {
		t.Errorf("no warning:\n%s", out)
	}
	if out := diagnose(t, bare, "--namespace", "default") + diagnose(t, server.Kubeconfig()); strings.Contains(out, warning) {
		t.Errorf("a warning, though the option or the context names a namespace:\n%s", out)
	}
}
