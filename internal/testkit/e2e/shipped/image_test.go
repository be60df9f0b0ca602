//go:build e2e

package shipped

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/gpurerun/gpu-rerun/internal/testkit/githubtest"
	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
)

func TestImage(t *testing.T) {
	t.Parallel()
	podman := lab.NewPodman(t)
	image := podman.BuildImage(t, "v9.8.7")
	cluster := nuisanceCluster(t)

	t.Run("is small and knows its version", func(t *testing.T) {
		if size := podman.ImageBytes(t, image); size > lab.MaxImageBytes {
			t.Errorf("the image has %d bytes, want at most %d", size, lab.MaxImageBytes)
		}
		wantText(t, "--version", podman.Run(t, "run", "--rm", "--network", "none", image, "--version"), "v9.8.7")
	})
	t.Run("story", func(t *testing.T) { tellStory(t, cluster, inContainer(podman, image, "host"), githubtest.Plain) })
	t.Run("points to the native action", func(t *testing.T) {
		for _, inputs := range []map[string]string{{"mode": "run", "command": "true"}, {"mode": "inventory", "backend": "host"}, {"mode": "inventory", "backend": "slurm"}} {
			inContainer(podman, image, "none").run(t, newHub(t), step{inputs: inputs}).Want(t, 2, "native action")
		}
	})
	t.Run("kubeconfig", func(t *testing.T) { testKubeconfigs(t, podman, image, cluster) })
}

func testKubeconfigs(t *testing.T, podman *lab.Podman, image string, cluster *lab.ControlPlane) {
	content := lab.ReadFile(t, cluster.Kubeconfig)
	withUser := func(user string) string { return lab.ReadFile(t, cluster.KubeconfigFor(t, user)) }
	for name, c := range map[string]struct {
		kubeconfig, network string
		// cause is how the message names what is wrong. It is empty if nothing is.
		cause string
	}{
		"content":        {content, "host", ""},
		"base64":         {base64.StdEncoding.EncodeToString([]byte(content)), "host", ""},
		"workspace path": {"ci/kubeconfig", "host", ""},

		"loopback server":       {content, "none", "127.0.0.1"},
		"missing plugin":        {withUser(execUser("lab-credentials")), "host", "lab-credentials"},
		"invisible kubeconfig":  {cluster.Kubeconfig, "host", "workspace"},
		"invisible certificate": {withUser("{client-certificate: " + cluster.CAFile + ", client-key: " + cluster.CAFile + "}"), "host", "tls.crt"},
		"none given":            {"", "host", "kubeconfig"},
	} {
		t.Run(name, func(t *testing.T) {
			got := inContainer(podman, image, c.network).run(t, newHub(t), step{
				inputs: map[string]string{"kubeconfig": c.kubeconfig, "namespace": "ci"},
				files:  map[string]string{"ci/kubeconfig": content},
			})
			for line := range strings.Lines(got.Stdout + got.Stderr + got.summary) {
				if strings.Contains(line, cluster.Token) && !strings.HasPrefix(line, "::add-mask::") {
					t.Errorf("the cluster's token was printed: %s", line)
				}
			}
			if c.cause == "" {
				got.want(t, "cause=other")
				wantText(t, "the summary", got.summary, "nuisance")
				return
			}
			got.want(t, "decision=fail", "cause=unknown")
			wantText(t, "the log", got.Stdout+got.Stderr, "::warning", c.cause, "native")
			t.Log(got.outputs["message"])
		})
	}
}

func execUser(plugin string) string {
	return "{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: " + plugin + "}}"
}
