package cluster

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/testkit/clustertest"
)

const patience = 30 * time.Second

// awaitState looks only when Changed says so, so it also shows that the signal comes.
func awaitState(t *testing.T, f *Follower, holds func(*State) bool) {
	t.Helper()
	for !holds(f.State()) {
		select {
		case <-f.Changed():
		case <-time.After(patience):
			t.Fatalf("the state stayed %+v", f.State())
		}
	}
}

func awaitPods(t *testing.T, f *Follower, want string) {
	t.Helper()
	awaitState(t, f, func(s *State) bool { return podsIn(s) == want })
}

func startFollowing(t *testing.T, server *clustertest.Server) *Follower {
	t.Helper()
	f, err := Follow(t.Context(), sourceOf(server), Scope{})
	check(t, err)
	t.Cleanup(f.Close)
	return f
}

func isWatch(r *http.Request) bool { return r.URL.Query().Has("watch") }

func TestFollowListsAgainOnlyAfterA410(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, server *clustertest.Server) {
		first, second, own := clustertest.Pod("others", "first", "a", 1), clustertest.Pod("others", "second", "a", 1), clustertest.Pod("ci", "own", "a", 1)
		server.Put(clustertest.Node("a", 8), first, own)
		f := startFollowing(t, server)
		server.Put(second, failed(first), failed(own))
		awaitPods(t, f, "own@a second@a")

		server.CloseClientConnections()
		server.Delete(own)
		server.Put(clustertest.Pod("others", "third", "a", 1))
		awaitPods(t, f, "second@a third@a")
		if lists := server.Lists("/api/v1/pods"); lists != 1 {
			t.Errorf("%d lists after a disconnect, want 1", lists)
		}

		refuse(server, 503, "restarting", always)
		server.CloseClientConnections()
		awaitState(t, f, func(s *State) bool {
			return len(s.Warnings) == 1 && strings.Contains(s.Warnings[0], "as it was last seen")
		})
		server.Delete(second)
		server.Expire()
		server.Intercept(nil)
		awaitState(t, f, func(s *State) bool { return podsIn(s) == "third@a" && len(s.Warnings) == 0 })
		if lists := server.Lists("/api/v1/pods"); lists > 2 {
			t.Errorf("%d lists after a 410, want 2", lists)
		}
	})
}

func TestFollowBacksOffIfEveryWatchExpires(t *testing.T) {
	t.Parallel()
	server := clustertest.Start(t)
	refuse(server, 410, "too old", isWatch)
	startFollowing(t, server)
	time.Sleep(500 * time.Millisecond)
	if lists := server.Lists("/api/v1/pods"); lists > 4 {
		t.Errorf("%d lists", lists)
	}
}

func TestFollowNamesTheMissingVerb(t *testing.T) {
	server := clustertest.Start(t)
	refuse(server, 403, "forbidden", isWatch)
	f := startFollowing(t, server)
	awaitState(t, f, func(*State) bool { return f.Err() != nil })
	wantError(t, f.Err(), "may not watch", "verbs: [list, watch]")
}

func finish(t *testing.T, w *Witness) []string {
	t.Helper()
	views, err := w.Finish(t.Context())
	check(t, err)
	var pods []string
	for view := range views {
		pods = append(pods, podsIn(view))
	}
	return pods
}

func awaitWitnessed(t *testing.T, w *Witness, want string) {
	t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		w.lock.Lock()
		followers := slices.Clone(w.followers)
		w.lock.Unlock()
		if len(followers) > 0 && podsIn(followers[len(followers)-1].State()) == want {
			return
		}
	}
	t.Fatalf("the witness never saw %q", want)
}

func everyPod(*Pod) bool { return true }

func TestWitnessFollowsTheKubeconfigAndOutlivesTheServer(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	w := Observe(t.Context(), Source{Kubeconfig: path}, Scope{}, everyPod)
	for i := range 2 {
		server := clustertest.Start(t)
		name := fmt.Sprint("pod", i)
		server.Put(clustertest.Pod("ci", name, "", 1))
		writeFile(t, path, server.Kubeconfig())
		awaitWitnessed(t, w, name+"@")
		server.Vanish()
	}
	writeFile(t, path, "")
	if got := finish(t, w); !slices.Equal(got, []string{"pod1@", "pod0@"}) {
		t.Errorf("views = %q", got)
	}
}

func TestWitnessThatMayNotWatchLooksAtTheEnd(t *testing.T) {
	t.Parallel()
	server := clustertest.Start(t)
	refuse(server, 403, "forbidden", isWatch)
	w := Observe(t.Context(), sourceOf(server), Scope{}, everyPod)
	server.Put(clustertest.Pod("ci", "late", "", 1))
	if got := finish(t, w); !slices.Equal(got, []string{"late@"}) {
		t.Errorf("views = %q", got)
	}
}

func TestWitnessFollowsAnAPIThatIsInstalledLater(t *testing.T) {
	t.Parallel()
	server := clustertest.Start(t)
	w := Observe(t.Context(), sourceOf(server), Scope{}, everyPod)
	installKueue(server)
	awaitState(t, w.followers[0], func(s *State) bool { return len(s.Queues.Workloads) == 1 })
	finish(t, w)
}

func TestWitnessWithNoClusterSaysWhy(t *testing.T) {
	_, err := Observe(t.Context(), Source{Kubeconfig: "./never/kubeconfig"}, Scope{}, everyPod).Finish(t.Context())
	wantError(t, err, "./never/kubeconfig", "does not exist")
}
