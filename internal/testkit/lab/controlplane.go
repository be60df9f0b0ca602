// Package lab runs real parts for the end-to-end tests and the benchmarks: a
// Kubernetes control plane on loopback, and the built program.
//
// There is no kubelet. Node objects that carry a status are enough for the
// real scheduler to bind pods to them.
package lab

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
)

// Options chooses the programs that run beside etcd and kube-apiserver.
type Options struct {
	// Controllers adds kube-controller-manager, for quotas, claim templates,
	// workloads and the deletion of namespaces.
	Controllers bool
	// NoScheduler leaves out kube-scheduler.
	NoScheduler bool
	// APIServerFlags and SchedulerFlags are added to those programs' arguments.
	APIServerFlags, SchedulerFlags []string
}

// LimitedUser is the user of [ControlPlane.LimitedKubeconfig].
const LimitedUser = "limited"

// ControlPlane is a throwaway Kubernetes control plane on 127.0.0.1.
type ControlPlane struct {
	// Server is the API server's URL.
	Server string
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string
	// LimitedKubeconfig is the path of a kubeconfig for [LimitedUser], who has
	// no rights until a test grants some.
	LimitedKubeconfig string
	// CAFile is the path of the certificate that the API server presents.
	CAFile string
	// Token is the administrator's bearer token.
	Token string
	// Client sends requests as the administrator, with no rate limit.
	Client *http.Client

	dir       string
	scheduler bool
	processes []*Process
}

// Start starts the programs from PATH and returns once they are ready. They
// are stopped when the test ends.
func Start(tb testing.TB, options Options) *ControlPlane {
	tb.Helper()
	ports := freePorts(tb, 3)
	etcd, peer := "http://127.0.0.1:"+strconv.Itoa(ports[0]), "http://127.0.0.1:"+strconv.Itoa(ports[1])
	c := &ControlPlane{Server: "https://127.0.0.1:" + strconv.Itoa(ports[2]), dir: tb.TempDir(), scheduler: !options.NoScheduler}
	keyFile, tokenFile := c.writeCredentials(tb)
	tb.Cleanup(c.Stop)

	c.start(tb, "etcd", "--data-dir", filepath.Join(c.dir, "etcd-data"), "--quota-backend-bytes", strconv.Itoa(8<<30),
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)

	apiServer := c.start(tb, "kube-apiserver", append([]string{
		"--etcd-servers", etcd,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", strconv.Itoa(ports[2]),
		"--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24",
		"--tls-cert-file", c.CAFile, "--tls-private-key-file", keyFile,
		"--token-auth-file", tokenFile, "--authorization-mode", "RBAC",
		"--service-account-issuer", c.Server, "--service-account-key-file", keyFile,
		"--service-account-signing-key-file", keyFile,
		// Both wait for controllers that are not here: one would refuse pods for
		// want of a service account, the other would taint new nodes not-ready.
		"--disable-admission-plugins", "ServiceAccount,TaintNodesByCondition",
	}, options.APIServerFlags...)...)
	c.awaitPath(tb, apiServer, "/readyz")
	c.awaitPath(tb, apiServer, "/api/v1/namespaces/default")

	// Long leases survive a busy machine, and the high rate keeps bulk tests short.
	flags := []string{
		"--kubeconfig", c.Kubeconfig, "--secure-port", "0", "--kube-api-qps", "1000", "--kube-api-burst", "1000",
		"--leader-elect-lease-duration", "10m", "--leader-elect-renew-deadline", "9m",
	}
	var leaders []*Process
	if !options.NoScheduler {
		leaders = append(leaders, c.start(tb, "kube-scheduler", slices.Concat(flags, options.SchedulerFlags)...))
	}
	if options.Controllers {
		// No node lifecycle controller: with no kubelet it would mark every node unreachable.
		const controllers = "resourcequota,resourceclaim-controller,namespace,garbagecollector," +
			"deployment,replicaset,job,clusterrole-aggregation"
		leaders = append(leaders, c.start(tb, "kube-controller-manager", append(flags, "--controllers", controllers)...))
	}
	// Neither listens on a port. Holding its lease shows that it has started.
	for _, leader := range leaders {
		c.awaitPath(tb, leader, "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/"+leader.name)
	}
	return c
}

// Stop kills the control plane, as when a test deletes its own cluster. The
// kubeconfigs stay. It may be called more than once.
func (c *ControlPlane) Stop() {
	for _, process := range slices.Backward(c.processes) {
		process.Kill()
	}
	c.Client.CloseIdleConnections()
	_ = os.RemoveAll(filepath.Join(c.dir, "etcd-data")) // the test's own clean-up reports a failure
}

func (c *ControlPlane) start(tb testing.TB, program string, args ...string) *Process {
	tb.Helper()
	process := StartProcess(tb, []string{"HOME=" + c.dir}, program, args...)
	c.processes = append(c.processes, process)
	return process
}

func (c *ControlPlane) awaitPath(tb testing.TB, process *Process, path string) {
	tb.Helper()
	process.Await(tb, func(ctx context.Context) error { return c.Get(ctx, path, nil) })
}
