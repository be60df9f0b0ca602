package cli_test

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpurerun/gpu-rerun/internal/cli"
	"github.com/gpurerun/gpu-rerun/internal/option"
)

const secretKubeconfig = `apiVersion: v1
clusters:
- cluster: {server: "https://127.0.0.1:1"}
  name: lab
contexts:
- context: {cluster: lab, user: ci}
  name: lab
current-context: lab
users:
- name: ci
  user:
    token: first-half-second-half
`

func secretForms() map[string]string {
	packed := base64.StdEncoding.EncodeToString([]byte(secretKubeconfig))
	return map[string]string{
		"plain":           secretKubeconfig,
		"base64":          packed,
		"wrapped base64":  regexp.MustCompile(`.{76}`).ReplaceAllString(packed, "$0\n"),
		"GitHub token":    "ghs_" + strings.Repeat("Zq81", 9),
		"service account": "eyJhbGciOiJub25lIn0.eyJzdWIiOiJjaSJ9.c2lnbmVk",
	}
}

// checkUnshown runs the program, and wants the exit code, the advice and no long word of the secret.
func checkUnshown(t *testing.T, args []string, env map[string]string, secret string, wantCode int, advice string) {
	t.Helper()
	own := map[string]string{"KUBECONFIG": "/no/kubeconfig", "GITHUB_API_URL": "http://127.0.0.1:1"}
	var out strings.Builder
	code := cli.Run(t.Context(), cli.Process{Args: args, Stdout: &out, Stderr: &out, Getenv: func(name string) string { return own[name] + env[name] }})
	shown := slices.ContainsFunc(strings.Fields(secret), func(word string) bool {
		const long = 22
		return len(word) >= long && strings.Contains(out.String(), word[:long])
	})
	if shown || code != wantCode || !strings.Contains(out.String(), advice) {
		t.Errorf("%.40q: exit code %d, want %d and %q with no secret:\n%s", args, code, wantCode, advice, out.String())
	}
}

func TestASecretInTheWrongPlaceIsNotShown(t *testing.T) {
	for name, secret := range secretForms() {
		t.Run(name, func(t *testing.T) {
			for _, spec := range option.All() {
				if !spec.Secret && !spec.InputOnly {
					checkUnshown(t, []string{string(spec.Commands[0]), "--" + spec.Name + "=" + secret}, nil, secret, 2, spec.Name+": the value looks like")
				}
			}
			for _, args := range [][]string{{secret}, {"inventory", secret}, {"explain", secret}} {
				checkUnshown(t, args, nil, secret, 2, "not shown")
			}
			checkUnshown(t, nil, map[string]string{"GITHUB_ACTIONS": "true", "INPUT_MODE": secret}, secret, 2, "mode: the value looks like")
		})
	}
}

func TestAnUnquotedKubeconfigIsNotShown(t *testing.T) {
	for _, form := range []string{"plain", "wrapped base64"} {
		secret := secretForms()[form]
		for _, line := range []string{"inventory --kubeconfig %s", "diagnose --kubeconfig=%s -n ci", "explain --kubeconfig %s job.log", "watch --kubeconfig %s -- true"} {
			checkUnshown(t, strings.Fields(strings.Replace(line, "%s", secret, 1)), nil, secret, 2, "put it in quotes")
		}
	}
}

func TestAWrappedTokenIsNamedAsTheFault(t *testing.T) {
	for _, token := range []string{"first-half-\n      second-half", `"first-half-\nsecond-half"`, "Bearer first-half-second-half"} {
		kubeconfig := strings.Replace(secretKubeconfig, "first-half-second-half", token, 1)
		checkUnshown(t, []string{"inventory", "--kubeconfig", kubeconfig}, nil, token, 1, "put it on one line")
	}
}
