//go:build e2e

// Package shipped tests what users get, as they run it: the image, the release,
// the native action and the workflows.
package shipped

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/gpurerun/gpu-rerun/internal/testkit/githubtest"
	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
)

// step is one use of the action in a job.
type step struct {
	inputs map[string]string
	env    []string
	// files are put in the workspace.
	files map[string]string
	event []byte
}

// outcome is what a step left for the runner.
type outcome struct {
	lab.Result
	outputs map[string]string
	summary string
}

// launcher prepares the program. The runner's folders are under root on this
// machine, and env gives the variables for a program that sees them under seenAt.
type launcher func(t *testing.T, root string, env func(seenAt string) []string) *exec.Cmd

// inContainer starts the image with the runner's mounts. The runner's own network
// is a bridge, from which the host's loopback is as far away as with network "none".
func inContainer(podman *lab.Podman, image, network string) launcher {
	return func(t *testing.T, root string, env func(string) []string) *exec.Cmd {
		args := []string{"run", "--rm", "--network", network, "--workdir", "/github/workspace"}
		for _, mount := range []string{"workspace", "home", "workflow", "file_commands", "runner_temp"} {
			args = append(args, "--volume", filepath.Join(root, mount)+":/github/"+mount)
		}
		for _, variable := range env("/github") {
			args = append(args, "--env", variable)
		}
		return podman.Command(t, append(args, image)...)
	}
}

func onHost(program string) launcher {
	return func(t *testing.T, root string, env func(string) []string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program)
		cmd.Dir, cmd.Env = filepath.Join(root, "workspace"), env(root)
		return cmd
	}
}

var outputEntry = regexp.MustCompile(`(?m)^([\w-]+)<<.+\n(.*)\n`)

// run does what the runner does: it fills in action.yml's defaults, passes the
// inputs with their hyphens, and reads the outputs and the summary from files.
func (launch launcher) run(t *testing.T, hub *githubtest.Server, s step) outcome {
	t.Helper()
	root := t.TempDir()
	for _, file := range []string{"workspace/README", "home/kubeconfig", "runner_temp/empty", "file_commands/output", "file_commands/summary"} {
		lab.WriteFile(t, filepath.Join(root, file), "")
	}
	if s.event == nil {
		s.event = []byte("{}")
	}
	lab.WriteFile(t, filepath.Join(root, "workflow/event.json"), string(s.event))
	for name, content := range s.files {
		lab.WriteFile(t, filepath.Join(root, "workspace", name), content)
	}
	inputs := defaultInputs(t)
	maps.Copy(inputs, s.inputs)

	result := lab.Capture(t, launch(t, root, func(seenAt string) []string {
		env := []string{
			"GITHUB_ACTIONS=true", "CI=true", "GITHUB_API_URL=" + hub.URL(),
			"GITHUB_SERVER_URL=" + githubtest.ServerURL, "GITHUB_REPOSITORY=" + githubtest.Repository,
			"HOME=" + seenAt + "/home", "KUBECONFIG=" + seenAt + "/home/kubeconfig",
			"GITHUB_WORKSPACE=" + seenAt + "/workspace", "RUNNER_TEMP=" + seenAt + "/runner_temp",
			"GITHUB_EVENT_PATH=" + seenAt + "/workflow/event.json",
			"GITHUB_OUTPUT=" + seenAt + "/file_commands/output", "GITHUB_STEP_SUMMARY=" + seenAt + "/file_commands/summary",
		}
		for name, value := range inputs {
			env = append(env, "INPUT_"+strings.ToUpper(name)+"="+value)
		}
		return append(env, s.env...)
	}))
	out := outcome{Result: result, outputs: map[string]string{}, summary: lab.ReadFile(t, filepath.Join(root, "file_commands/summary"))}
	for _, entry := range outputEntry.FindAllStringSubmatch(lab.ReadFile(t, filepath.Join(root, "file_commands/output")), -1) {
		out.outputs[entry[1]] = entry[2]
	}
	return out
}

func defaultInputs(t *testing.T) map[string]string {
	t.Helper()
	var action struct {
		Inputs map[string]struct{ Default string }
	}
	lab.Check(t, yaml.Unmarshal([]byte(lab.ReadFile(t, lab.Path(t, "action.yml"))), &action))
	inputs := map[string]string{}
	for name, input := range action.Inputs {
		inputs[name] = strings.ReplaceAll(input.Default, "${{ github.token }}", githubtest.Token)
	}
	return inputs
}

// want checks that the step succeeded with these outputs, each given as NAME=VALUE.
func (o outcome) want(t *testing.T, outputs ...string) {
	t.Helper()
	o.MustSucceed(t)
	for _, output := range outputs {
		if name, want, _ := strings.Cut(output, "="); o.outputs[name] != want {
			t.Fatalf("output %s is %q, want %q:\n%s%s", name, o.outputs[name], want, o.Stdout, o.Stderr)
		}
	}
}

func runEnv(id int64, attempt int) []string {
	return []string{fmt.Sprint("GITHUB_RUN_ID=", id), fmt.Sprint("GITHUB_RUN_ATTEMPT=", attempt)}
}

func newHub(t *testing.T) *githubtest.Server {
	hub := githubtest.New()
	t.Cleanup(hub.Close)
	return hub
}

func wantText(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	if missing := slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(text, part) }); len(missing) > 0 {
		t.Errorf("%s lacks %q:\n%s", what, missing, text)
	}
}
