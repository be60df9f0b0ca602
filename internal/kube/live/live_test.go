package live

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

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/testkit/clustertest"
	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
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

func sourceOf(server *clustertest.Server) Source {
	return Source{Kubeconfig: server.Kubeconfig()}
}

func failed(pod *corev1.Pod) *corev1.Pod {
	pod.Status.Phase = corev1.PodFailed
	return pod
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
		cluster := lab.Must(Load(t.Context(), sourceOf(server), state.Scope{}))
		if got := clustertest.PodsIn(cluster); got != "evicted@a tenant@a waiting@" {
			t.Fatalf("pods = %s", got)
		}
		own, tenant := cluster.Pods[1], cluster.Pods[2]
		if own.Detail.UID != "uid-waiting" || tenant.Detail != nil || tenant.Requests[clustertest.GPU] != 8 || cluster.Nodes[0].Allocatable[clustertest.GPU] != 8 {
			t.Errorf("own = %+v, tenant = %+v, nodes = %+v", own, tenant, cluster.Nodes)
		}
		if len(cluster.Events) != 1 || len(cluster.Gaps)+len(cluster.Warnings) > 0 || !slices.Equal(cluster.Namespaces, []string{"ci"}) {
			t.Errorf("state = %+v", cluster)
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
	if cluster := lab.Must(Load(t.Context(), sourceOf(server), state.Scope{})); len(cluster.Gaps)+len(cluster.Warnings) > 0 || cluster.Pods[0].Detail == nil {
		t.Errorf("state = %+v", cluster)
	}
}

func loudGaps(cluster *state.Cluster) []state.Gap {
	return slices.DeleteFunc(slices.Clone(cluster.Gaps), func(g state.Gap) bool { return g.Quiet })
}

func TestANamespacesRightsGiveGapsWithTheRule(t *testing.T) {
	server := clustertest.Start(t)
	server.Put(clustertest.Node("a", 8), clustertest.Pod("ci", "waiting", "", 1))
	refuse(server, 403, "forbidden", func(r *http.Request) bool { return r.URL.Path != "/apis" && !strings.Contains(r.URL.Path, "/ci/") })
	for _, scope := range []state.Scope{{}, {InventoryOnly: true}} {
		cluster := lab.Must(Load(t.Context(), sourceOf(server), scope))
		if !cluster.Missing(state.KindNodes, "") || !cluster.Missing(state.KindPods, "") || len(loudGaps(cluster)) != 2 || clustertest.PodsIn(cluster) != "waiting@" {
			t.Fatalf("state = %+v", cluster)
		}
		if got := cluster.Gaps[0].Message; !strings.Contains(got, `ClusterRole: {apiGroups: [""], resources: [nodes], verbs: [list]}`) {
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
	if cluster := lab.Must(Load(t.Context(), sourceOf(server), state.Scope{})); len(cluster.Queues.Workloads) != 1 || len(cluster.Queues.Topologies) != 1 || len(cluster.Gaps) > 0 {
		t.Errorf("state = %+v", cluster)
	}
	refuse(server, 403, "no", func(r *http.Request) bool { return r.URL.Path == "/apis" })
	if cluster := lab.Must(Load(t.Context(), sourceOf(server), state.Scope{})); !cluster.Missing(state.KindWorkloads, "ci") || !cluster.Missing(state.KindResourceSlices, "") {
		t.Errorf("without discovery, gaps = %+v", cluster.Gaps)
	}
}

func TestAPassingErrorIsRetried(t *testing.T) {
	server := clustertest.Start(t)
	server.Put(clustertest.Node("a", 8))
	var tries atomic.Int32
	refuse(server, 429, "slow down", func(r *http.Request) bool { return r.URL.Path == "/api/v1/nodes" && tries.Add(1) == 1 })
	if cluster := lab.Must(Load(t.Context(), sourceOf(server), state.Scope{})); len(cluster.Nodes) != 1 {
		t.Errorf("gaps = %+v", cluster.Gaps)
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
		return lab.WriteProgram(t, filepath.Join(t.TempDir(), "plugin"), "#!/bin/sh\n"+line)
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
			r, err := openReader(source, state.Scope{}, lookOnce)
			if err == nil {
				if test.want[0] == "timed out" {
					r.client.silence = 200 * time.Millisecond
				}
				_, err = r.load(t.Context())
			}
			lab.WantError(t, err, test.want...)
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
	path := lab.WriteProgram(t, filepath.Join(home, ".kube", "config"), content)
	encoded := base64.StdEncoding.EncodeToString([]byte(content))
	head, users, _ := strings.Cut(content, "users:")
	lab.WriteProgram(t, filepath.Join(home, "token"), clustertest.Token+"\n")
	credential := `{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"` + clustertest.Token + `"}}`
	lab.WriteProgram(t, filepath.Join(home, "plugin"), "#!/bin/sh\necho '"+credential+"'")
	withUser := func(file, user string) string {
		return lab.WriteProgram(t, filepath.Join(home, file), head+"users: [{name: replay, user: {"+user+"}}]")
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
		"KUBECONFIG as a list":   {env: map[string]string{"KUBECONFIG": "/missing:" + lab.WriteProgram(t, home+"/a", head) + ":" + lab.WriteProgram(t, home+"/b", "users:"+users)}},
		"home":                   {env: map[string]string{"HOME": home}},
		"relative token file":    {kubeconfig: withUser("c", "tokenFile: token")},
		"exec credential plugin": {kubeconfig: withUser("d", "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin, interactiveMode: IfAvailable}")},
		"auth provider":          {kubeconfig: withUser("e", "auth-provider: {name: oidc, config: {id-token: "+clustertest.Token+"}}")},
	} {
		t.Run(name, func(t *testing.T) {
			var masked []string
			source := Source{Kubeconfig: test.kubeconfig, Getenv: func(key string) string { return test.env[key] }, Mask: func(s string) { masked = append(masked, s) }}
			cluster, err := Load(t.Context(), source, state.Scope{})
			lab.Check(t, err)
			if len(cluster.Nodes) != 1 || slices.Contains(masked, clustertest.Token) != test.masked {
				t.Errorf("nodes = %v, masked = %q", cluster.Nodes, masked)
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
		_, err := Load(t.Context(), Source{Kubeconfig: value}, state.Scope{})
		if err == nil || !strings.Contains(err.Error(), "not shown") || strings.Contains(err.Error(), clustertest.Token) {
			t.Errorf("%s: error = %v", name, err)
		}
	}
}

func TestNoKubeconfig(t *testing.T) {
	_, err := Load(t.Context(), Source{}, state.Scope{})
	lab.WantError(t, err, "no cluster is configured", "KUBECONFIG")
	_, err = Load(t.Context(), Source{Kubeconfig: "/no/such/.kube/config", InContainer: true}, state.Scope{})
	lab.WantError(t, err, "/no/such/.kube/config", "native action")
}

func TestAPodsServiceAccountIsAKubeconfig(t *testing.T) {
	dir := t.TempDir()
	lab.WriteProgram(t, dir+"/token", "t")
	lab.WriteProgram(t, dir+"/namespace", "runners\n")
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
