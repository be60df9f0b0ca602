package cluster

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/testkit/clustertest"
)

func inBothEncodings(t *testing.T, test func(*testing.T, *clustertest.Server)) {
	t.Helper()
	for _, encoding := range []string{"protobuf", "JSON"} {
		t.Run(encoding, func(t *testing.T) {
			t.Parallel()
			server := clustertest.Start(t)
			server.JSON = encoding == "JSON"
			test(t, server)
		})
	}
}

func sourceOf(server *clustertest.Server) Source { return Source{Kubeconfig: server.Kubeconfig()} }

func failed(pod *corev1.Pod) *corev1.Pod {
	pod.Status.Phase = corev1.PodFailed
	return pod
}

// podsIn gives each pod as "name@node", or with "†" if it is deleted.
func podsIn(state *State) string {
	var names []string
	for _, pod := range state.Pods {
		names = append(names, pod.Name+"@"+pod.Node+map[bool]string{true: "†"}[pod.Deleted])
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func refuse(server *clustertest.Server, code int, message string, when func(*http.Request) bool) {
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		refused := when(r)
		if refused {
			clustertest.Refuse(w, code, message)
		}
		return refused
	})
}

func always(*http.Request) bool { return true }

func TestLoadKeepsTheJobInFullAndCountsTheRest(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, server *clustertest.Server) {
		waiting := clustertest.Pod("ci", "waiting", "", 1)
		server.Put(clustertest.Node("a", 8), waiting, failed(clustertest.Pod("ci", "evicted", "a", 1)), clustertest.Event(waiting, "FailedScheduling", "no room"),
			clustertest.Pod("others", "tenant", "a", 8), failed(clustertest.Pod("others", "finished", "a", 1)))
		state := must(Load(t.Context(), sourceOf(server), Scope{}))
		if got := podsIn(state); got != "evicted@a tenant@a waiting@" {
			t.Fatalf("pods = %s", got)
		}
		own, tenant := state.Pods[1], state.Pods[2]
		if own.Detail.UID != "uid-waiting" || tenant.Detail != nil || tenant.Requests[clustertest.GPU] != 8 || state.Nodes[0].Allocatable[clustertest.GPU] != 8 {
			t.Errorf("own = %+v, tenant = %+v, nodes = %+v", own, tenant, state.Nodes)
		}
		if len(state.Events) != 1 || len(state.Gaps)+len(state.Warnings) > 0 || len(state.Notes) != 2 || !slices.Equal(state.Namespaces, []string{"ci"}) {
			t.Errorf("state = %+v", state)
		}
		const cheapest = "/api/v1/pods?fieldSelector=status.phase%21%3DSucceeded%2Cstatus.phase%21%3DFailed&resourceVersion=0"
		if !slices.Contains(server.Requests(), cheapest) || server.Lists("/api/v1/pods") != 1 {
			t.Errorf("requests = %q", server.Requests())
		}
	})
}

func TestAServerWithOnlyNodesAndPodsIsEnough(t *testing.T) {
	server := clustertest.Start(t)
	server.Put(clustertest.Node("a", 8), clustertest.Pod("ci", "waiting", "", 1))
	refuse(server, 404, "", func(r *http.Request) bool { return r.URL.Path != "/api/v1/nodes" && r.URL.Path != "/api/v1/pods" })
	if state := must(Load(t.Context(), sourceOf(server), Scope{})); len(state.Gaps)+len(state.Warnings) > 0 || state.Pods[0].Detail == nil {
		t.Errorf("state = %+v", state)
	}
}

func TestANamespacesRightsGiveGapsWithTheRule(t *testing.T) {
	server := clustertest.Start(t)
	server.Put(clustertest.Node("a", 8), clustertest.Pod("ci", "waiting", "", 1))
	refuse(server, 403, "forbidden", func(r *http.Request) bool { return r.URL.Path != "/apis" && !strings.Contains(r.URL.Path, "/ci/") })
	for _, scope := range []Scope{{}, {InventoryOnly: true}} {
		state := must(Load(t.Context(), sourceOf(server), scope))
		if !state.Missing(KindNodes, "") || !state.Missing(KindPods, "") || len(state.Gaps) != 2 || podsIn(state) != "waiting@" {
			t.Fatalf("state = %+v", state)
		}
		if got := state.Gaps[0].Message; !strings.Contains(got, `ClusterRole: {apiGroups: [""], resources: [nodes], verbs: [list]}`) {
			t.Errorf("message = %s", got)
		}
	}
}

// installKueue serves one workload and one topology, in different versions.
func installKueue(server *clustertest.Server) {
	const kueue = "/apis/kueue.x-k8s.io/"
	answers := map[string]string{
		"/apis":            `{"groups":[{"name":"kueue.x-k8s.io","versions":[{"version":"v1beta1"},{"version":"v1alpha1"}]}]}`,
		kueue + "v1beta1":  `{"resources":[{"name":"workloads"}]}`,
		kueue + "v1alpha1": `{"resources":[{"name":"workloads"},{"name":"topologies"}]}`,
		kueue + "v1beta1/namespaces/ci/workloads": `{"items":[{"metadata":{"name":"w","namespace":"ci"}}]}`,
		kueue + "v1alpha1/topologies":             `{"items":[{"metadata":{"name":"t"}}]}`,
	}
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		answer, ok := answers[r.URL.Path]
		if ok {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, answer)
		}
		return ok
	})
}

func TestEachKindIsReadInItsOwnVersion(t *testing.T) {
	server := clustertest.Start(t)
	installKueue(server)
	if state := must(Load(t.Context(), sourceOf(server), Scope{})); len(state.Queues.Workloads) != 1 || len(state.Queues.Topologies) != 1 || len(state.Gaps) > 0 {
		t.Errorf("state = %+v", state)
	}
	refuse(server, 403, "no", func(r *http.Request) bool { return r.URL.Path == "/apis" })
	if state := must(Load(t.Context(), sourceOf(server), Scope{})); !state.Missing(KindWorkloads, "ci") || !state.Missing(KindResourceSlices, "") {
		t.Errorf("without discovery, gaps = %+v", state.Gaps)
	}
}

func TestAPassingErrorIsRetried(t *testing.T) {
	server := clustertest.Start(t)
	server.Put(clustertest.Node("a", 8))
	var tries atomic.Int32
	refuse(server, 429, "slow down", func(r *http.Request) bool { return r.URL.Path == "/api/v1/nodes" && tries.Add(1) == 1 })
	if state := must(Load(t.Context(), sourceOf(server), Scope{})); len(state.Nodes) != 1 {
		t.Errorf("gaps = %+v", state.Gaps)
	}
}

func TestEachFailureHasItsCauseAndFix(t *testing.T) {
	type setUp func(*clustertest.Server, *Source)
	edit := func(from, to string, inContainer bool) setUp {
		return func(_ *clustertest.Server, source *Source) {
			source.Kubeconfig, source.InContainer = strings.Replace(source.Kubeconfig, from, to, 1), inContainer
		}
	}
	status := func(code int, message string) setUp {
		return func(server *clustertest.Server, _ *Source) { refuse(server, code, message, always) }
	}
	answer := func(media, body string, stall bool) setUp {
		return func(server *clustertest.Server, _ *Source) {
			server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				w.Header().Set("Content-Type", media)
				if body != "" {
					_, _ = io.WriteString(w, body)
					_ = http.NewResponseController(w).Flush()
				}
				if stall {
					<-r.Context().Done()
				}
				return true
			})
		}
	}
	const token = "token: " + clustertest.Token
	plugin := func(command string) string {
		return "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: " + command + "}"
	}
	script := func(line string) string {
		return writeFile(t, filepath.Join(t.TempDir(), "plugin"), "#!/bin/sh\n"+line)
	}
	for name, test := range map[string]struct {
		setUp setUp
		want  []string
	}{
		"unreachable": {func(s *clustertest.Server, _ *Source) { s.Vanish() }, []string{"cannot reach", "check that it is up"}},
		"loopback in a container": {
			func(s *clustertest.Server, source *Source) { s.Vanish(); source.InContainer = true }, []string{"loopback", "native action"},
		},
		"untrusted":       {edit(", certificate-authority-data:", ", x:", false), []string{"TLS certificate", "certificate-authority-data"}},
		"401":             {status(401, "bad token "+clustertest.Token), []string{"401", "expired"}},
		"403":             {status(403, "forbidden"), []string{"may not list nodes", "resources: [nodes]", "resources: [pods]", `namespace "ci"`}},
		"404":             {status(404, ""), []string{"404", "is the Kubernetes API"}},
		"503":             {status(503, "etcd is down"), []string{"etcd is down", "try again later"}},
		"redirect":        {status(302, ""), []string{"302"}},
		"web page":        {answer("text/html", "<html>", false), []string{"is the Kubernetes API"}},
		"cut JSON":        {answer(mediaJSON, `{"items":[`, false), []string{"unexpected EOF"}},
		"cut protobuf":    {answer(mediaProtobuf, "k8s\x00\x12\x7f", false), []string{"unexpected EOF"}},
		"huge protobuf":   {answer(mediaProtobuf, "k8s\x00\x12\x7f\x12\xff\xff\xff\x7f", false), []string{"limit of 16 MiB"}},
		"silent":          {answer(mediaJSON, "", true), []string{"timed out"}},
		"stalled body":    {answer(mediaJSON, `{"items":[`, true), []string{"timed out"}},
		"missing plugin":  {edit(token, plugin("no-such-plugin"), false), []string{`"no-such-plugin" is not installed`}},
		"plugin outside":  {edit(token, plugin("no-such-plugin"), true), []string{"no-such-plugin", "native action"}},
		"failing plugin":  {edit(token, plugin(script("exit 3")), false), []string{"plugin gave no credentials", "exit code 3"}},
		"babbling plugin": {edit(token, plugin(script("echo "+clustertest.Token)), false), []string{"not an ExecCredential"}},
		"invisible file":  {edit(token, "tokenFile: /no/such/token", true), []string{"/no/such/token", "native action"}},
		"wrong context":   {func(_ *clustertest.Server, source *Source) { source.Context = "typo" }, []string{`no context "typo"`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := clustertest.Start(t)
			source := sourceOf(server)
			test.setUp(server, &source)
			r, err := openReader(source, Scope{}, lookOnce)
			if err == nil {
				if test.want[0] == "timed out" {
					r.client.silence = 200 * time.Millisecond
				}
				_, err = r.load(t.Context())
			}
			wantError(t, err, test.want...)
			if err != nil && strings.Contains(err.Error(), clustertest.Token) {
				t.Errorf("the token is in %q", err)
			}
		})
	}
}

func TestEveryWayToGiveAKubeconfig(t *testing.T) {
	server := clustertest.Start(t)
	server.Put(clustertest.Node("a", 8))
	content, home := server.Kubeconfig(), t.TempDir()
	path := writeFile(t, filepath.Join(home, ".kube", "config"), content)
	encoded := base64.StdEncoding.EncodeToString([]byte(content))
	head, users, _ := strings.Cut(content, "users:")
	writeFile(t, filepath.Join(home, "token"), clustertest.Token+"\n")
	credential := `{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"` + clustertest.Token + `"}}`
	writeFile(t, filepath.Join(home, "plugin"), "#!/bin/sh\necho '"+credential+"'")
	withUser := func(file, user string) string {
		return writeFile(t, filepath.Join(home, file), head+"users: [{name: replay, user: {"+user+"}}]")
	}
	for name, test := range map[string]struct {
		kubeconfig string
		env        map[string]string
		masked     bool
	}{
		"path":                   {kubeconfig: path + "\n"},
		"path from home":         {kubeconfig: "~/.kube/config", env: map[string]string{"HOME": home}},
		"content":                {kubeconfig: content, masked: true},
		"content from Windows":   {kubeconfig: "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n"), masked: true},
		"base64":                 {kubeconfig: encoded, masked: true},
		"base64 in lines":        {kubeconfig: encoded[:76] + "\n" + encoded[76:] + "\n", masked: true},
		"KUBECONFIG":             {env: map[string]string{"KUBECONFIG": path}},
		"KUBECONFIG as content":  {env: map[string]string{"KUBECONFIG": content}, masked: true},
		"KUBECONFIG as a list":   {env: map[string]string{"KUBECONFIG": "/missing:" + writeFile(t, home+"/a", head) + ":" + writeFile(t, home+"/b", "users:"+users)}},
		"home":                   {env: map[string]string{"HOME": home}},
		"relative token file":    {kubeconfig: withUser("c", "tokenFile: token")},
		"exec credential plugin": {kubeconfig: withUser("d", "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin, interactiveMode: IfAvailable}")},
		"auth provider":          {kubeconfig: withUser("e", "auth-provider: {name: oidc, config: {id-token: "+clustertest.Token+"}}")},
	} {
		t.Run(name, func(t *testing.T) {
			var masked []string
			source := Source{Kubeconfig: test.kubeconfig, Getenv: func(key string) string { return test.env[key] }, Mask: func(s string) { masked = append(masked, s) }}
			state, err := Load(t.Context(), source, Scope{})
			check(t, err)
			if len(state.Nodes) != 1 || slices.Contains(masked, clustertest.Token) != test.masked {
				t.Errorf("nodes = %v, masked = %q", state.Nodes, masked)
			}
		})
	}
}

func TestAMangledKubeconfigIsNeverShown(t *testing.T) {
	content := clustertest.Start(t).Kubeconfig()
	encoded := base64.StdEncoding.EncodeToString([]byte(content))
	for name, value := range map[string]string{
		"on one line":       strings.ReplaceAll(content, "\n", " "),
		"escaped newlines":  strings.ReplaceAll(content, "\n", `\n`),
		"without spaces":    strings.Join(strings.Fields(content), ""),
		"wrong type":        "clusters: " + clustertest.Token + "\n",
		"wrong kind":        "kind: " + clustertest.Token + "\napiVersion: v1\n",
		"unknown alias":     "users: *" + clustertest.Token + "\n",
		"duplicate user":    content + "- {name: replay, user: {token: " + clustertest.Token + "}}\n",
		"a token":           clustertest.Token,
		"the end of base64": encoded[len(encoded)-101:],
		"base64 twice":      base64.StdEncoding.EncodeToString([]byte(encoded)),
	} {
		_, err := Load(t.Context(), Source{Kubeconfig: value}, Scope{})
		if err == nil || !strings.Contains(err.Error(), "not shown") || strings.Contains(err.Error(), clustertest.Token) {
			t.Errorf("%s: error = %v", name, err)
		}
	}
}

func TestNoKubeconfig(t *testing.T) {
	_, err := Load(t.Context(), Source{}, Scope{})
	wantError(t, err, "no cluster is configured", "KUBECONFIG")
	_, err = Load(t.Context(), Source{Kubeconfig: "/no/such/.kube/config", InContainer: true}, Scope{})
	wantError(t, err, "/no/such/.kube/config", "native action")
}

func TestAPodsServiceAccountIsAKubeconfig(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir+"/token", "t")
	writeFile(t, dir+"/namespace", "runners\n")
	env := map[string]string{"KUBERNETES_SERVICE_HOST": "::1", "KUBERNETES_SERVICE_PORT": "6443"}
	config, ok := inClusterKubeconfig(Source{Getenv: func(key string) string { return env[key] }}, dir)
	if !ok {
		t.Fatal("it was not found")
	}
	name := config.CurrentContext
	got := []string{config.Clusters[name].Server, config.AuthInfos[name].TokenFile, config.Contexts[name].Namespace}
	if diff := cmp.Diff([]string{"https://[::1]:6443", dir + "/token", "runners"}, got); diff != "" {
		t.Error(diff)
	}
}
