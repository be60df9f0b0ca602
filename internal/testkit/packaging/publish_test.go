package packaging

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
)

// uploader stands in for gh and podman. It keeps a release's state in $STATE, and fails at the call in $FAIL.
const uploader = `#!/bin/sh
case "$*" in ${FAIL:-never}*) echo "502 Bad Gateway" >&2; exit 1 ;; esac
state=$STATE/$3
case "$1 $2" in
"manifest push") echo "sha256:$$" >dist/image.digest ;;
"release view") cat "$state" ;;
"release create") test ! -e "$state" && echo true >"$state" && cp dist/checksums.txt "$state.assets" ;;
"release delete") rm "$state" "$state.assets" ;;
"release edit") test -e "$state" && echo false >"$state" ;;
esac
`

// project is a repository with the release script, and a remote that can refuse a tag.
type project struct {
	work, remote, state string
	env                 []string
}

func newProject(t *testing.T) project {
	t.Helper()
	dir := t.TempDir()
	p := project{work: filepath.Join(dir, "work"), remote: filepath.Join(dir, "remote"), state: t.TempDir()}
	for name, content := range map[string]string{
		"gh": uploader, "podman": uploader, "go": "#!/bin/sh\necho github.example/acme/gpu-rerun\n",
	} {
		lab.WriteProgram(t, filepath.Join(dir, "bin", name), content)
	}
	p.env = []string{
		"PATH=" + filepath.Join(dir, "bin") + ":" + os.Getenv("PATH"), "HOME=" + dir, "STATE=" + p.state, "REGISTRY_USER=u", "REGISTRY_PASSWORD=p",
	}
	lab.WriteProgram(t, filepath.Join(p.work, "scripts", "release"), lab.ReadFile(t, lab.Path(t, "scripts", "release")))
	lab.WriteFile(t, filepath.Join(p.work, "action.yml"), "runs:\n  image: Dockerfile\n")
	lab.WriteFile(t, filepath.Join(p.work, ".gitignore"), "dist\n")
	p.git(t, "init", "--bare", p.remote)
	lab.WriteProgram(t, filepath.Join(p.remote, "hooks", "update"), "#!/bin/sh\ntest \"$1\" != \"$FAIL\"\n")
	p.git(t, "init")
	p.git(t, "remote", "add", "origin", p.remote)
	p.commit(t)
	return p
}

func (p project) run(t *testing.T, failAt string, args ...string) lab.Result {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = p.work, append([]string{"FAIL=" + failAt}, p.env...)
	return lab.Capture(t, cmd)
}

func (p project) git(t *testing.T, args ...string) string {
	t.Helper()
	return strings.TrimSpace(p.run(t, "", append([]string{"git"}, args...)...).MustSucceed(t).Stdout)
}

func (p project) commit(t *testing.T) {
	t.Helper()
	p.git(t, "add", ".")
	p.git(t, "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "--allow-empty", "-m", "Work")
}

// publish has other archives each time, as a newer Go would build them.
func (p project) publish(t *testing.T, version, build, failAt string) lab.Result {
	t.Helper()
	lab.WriteFile(t, filepath.Join(p.work, "dist", "checksums.txt"), build)
	return p.run(t, failAt, "scripts/release", "publish", version)
}

func TestAReleaseThatFailedHalfwayCanBeStartedAgain(t *testing.T) {
	for _, failAt := range []string{"manifest push", "release create", "refs/tags/v1.2.3", "release edit", "refs/tags/v1"} {
		t.Run(failAt, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			if first := p.publish(t, "v1.2.3", "first", failAt); first.ExitCode == 0 {
				t.Fatal("the first start passed")
			}
			p.publish(t, "v1.2.3", "second", "").MustSucceed(t)
			pinned := p.git(t, "-C", p.remote, "show", "v1:native/release.sha256")
			uploaded, draft := lab.ReadFile(t, filepath.Join(p.state, "v1.2.3.assets")), lab.ReadFile(t, filepath.Join(p.state, "v1.2.3"))
			if pinned != uploaded || draft != "false\n" {
				t.Errorf("v1 pins the %s build, the release holds the %s, and draft is %s", pinned, uploaded, draft)
			}
		})
	}
}

func TestAVersionIsReleasedOnceAndTheMajorTagNeverGoesBack(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for _, version := range []string{"v1.10.0", "v1.9.1", "v1.11.0-rc.1"} {
		p.publish(t, version, version, "").MustSucceed(t)
		p.commit(t)
	}
	p.publish(t, "v1.10.0", "again", "").Want(t, 1, "released already")
	if pinned := p.git(t, "-C", p.remote, "show", "v1:native/release.sha256"); pinned != "v1.10.0" {
		t.Errorf("v1 is at %s", pinned)
	}
}
