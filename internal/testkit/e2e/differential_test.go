//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/kube/fit"
	"github.com/gpurerun/gpu-rerun/internal/kube/judge"
	"github.com/gpurerun/gpu-rerun/internal/kube/live"
	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
)

// TestFitAgreesWithTheScheduler predicts each pod's fate while a gate holds it
// back, and then lets kube-scheduler decide: with the other tenants, and without.
// FIT_SEED picks other clusters.
func TestFitAgreesWithTheScheduler(t *testing.T) {
	const cases = 200
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("FIT_SEED"), "1"), 10, 64)
	lab.Check(t, err)
	var clusters []*randomCluster
	for number := range cases {
		clusters = append(clusters, newRandomCluster(seed, number))
	}
	plane := lab.Start(t, lab.Options{})
	createRandomClusters(t, plane, clusters)

	createWaitingPods(t, plane, clusters, corev1.PodSchedulingGate{Name: "example.com/hold"})
	before := loadCI(t, plane)
	withTenants := schedulerPlaces(t, plane, clusters)
	after := loadCI(t, plane)
	for namespace := range randomNamespaces {
		lab.Check(t, plane.Delete(t.Context(), "/api/v1/namespaces/"+namespace+"/pods?labelSelector=fate!%3D"+fateStays))
	}
	alone := schedulerPlaces(t, plane, clusters)

	outcomes, reasons := map[pool.NodeFit]int{}, map[cause.Reason]int{}
	for _, c := range clusters {
		want, wantCause, node := pool.FitsNever, cause.Unsatisfiable, ""
		if withTenants[c.id] != "" {
			want, wantCause, node = pool.FitsNow, cause.Other, withTenants[c.id]
		} else if alone[c.id] != "" {
			want, wantCause, node = pool.FitsLater, cause.Saturation, alone[c.id]
		}
		own := fit.Ownership{Namespaces: []string{"ci"}, Selector: labels.SelectorFromSet(labels.Set{"job": c.id})}
		view := fit.NewView(before, own, fit.Options{})
		fitted := view.Fit(&before.Pods[slices.IndexFunc(before.Pods, func(p state.Pod) bool { return p.Name == c.pod.Name })])
		chosenFits := node == "" || slices.ContainsFunc(view.Inventory(fitted).Rows, func(r pool.Row) bool { return r.Name == node && r.Fit == want })
		got, _ := judge.Job(after, own, fit.Options{})
		if fitted.When != want || !chosenFits || got.Cause != wantCause {
			objects, _ := json.Marshal([]any{c.pod, c.nodes, c.bound})
			t.Errorf("seed %d, case %s: the scheduler says %s (node %q); the fit says %s (%s), and the verdict %s: %s\n%s",
				seed, c.id, want, node, fitted.When, fitted.Why, got.Cause, got.Message, objects)
		}
		outcomes[want]++
		reasons[got.Reason]++
	}
	t.Logf("seed %d: %v, reasons %v", seed, outcomes, reasons)
	for _, outcome := range []pool.NodeFit{pool.FitsNow, pool.FitsLater, pool.FitsNever} {
		if outcomes[outcome] < cases/10 {
			t.Errorf("only %d cases fit %s: the generator is too narrow", outcomes[outcome], outcome)
		}
	}
}

func loadCI(t *testing.T, plane *lab.ControlPlane) *state.Cluster {
	t.Helper()
	cluster, err := live.Load(t.Context(), live.Source{Kubeconfig: plane.Kubeconfig}, state.Scope{Namespaces: []string{"ci"}})
	lab.Check(t, err)
	return cluster
}

func forEachCluster(t *testing.T, clusters []*randomCluster, do func(context.Context, *randomCluster) error) {
	t.Helper()
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(16)
	for _, c := range clusters {
		group.Go(func() error { return do(ctx, c) })
	}
	lab.Check(t, group.Wait())
}

func createRandomClusters(t *testing.T, plane *lab.ControlPlane, clusters []*randomCluster) {
	t.Helper()
	for name, set := range randomNamespaces {
		lab.Check(t, plane.Create(t.Context(), "/api/v1/namespaces", corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}}))
	}
	forEachCluster(t, clusters, func(ctx context.Context, c *randomCluster) error {
		for _, node := range c.nodes {
			if err := plane.Create(ctx, "/api/v1/nodes", node); err != nil {
				return err
			}
		}
		for _, pod := range c.bound {
			if err := createBoundPod(ctx, plane, pod); err != nil {
				return err
			}
		}
		return nil
	})
	// The scheduler hears of nodes in order, so once it has used the last one it knows them all.
	last := newRandomCluster(0, 999)
	last.nodes[0].Spec, last.pod.Labels = corev1.NodeSpec{}, map[string]string{"role": "marker", "fate": fateStays}
	last.pod.Spec = corev1.PodSpec{NodeSelector: map[string]string{"case": last.id}, Containers: []corev1.Container{{Name: "main", Image: "none"}}}
	lab.Check(t, plane.Create(t.Context(), "/api/v1/nodes", last.nodes[0]))
	lab.Check(t, plane.Create(t.Context(), "/api/v1/namespaces/ci/pods", last.pod))
	awaitNodeOf(t, plane, last.pod.Name)
}

func awaitNodeOf(t *testing.T, plane *lab.ControlPlane, name string) string {
	t.Helper()
	var pod corev1.Pod
	lab.Eventually(t, func(ctx context.Context) error {
		if err := plane.Get(ctx, "/api/v1/namespaces/ci/pods/"+name, &pod); err != nil || pod.Spec.NodeName != "" {
			return err
		}
		return fmt.Errorf("pod %s has no node: %v", name, pod.Status.Conditions)
	})
	return pod.Spec.NodeName
}

func createBoundPod(ctx context.Context, plane *lab.ControlPlane, pod corev1.Pod) error {
	pods := "/api/v1/namespaces/" + pod.Namespace + "/pods"
	if err := plane.Create(ctx, pods, pod); err != nil {
		return err
	}
	switch pod.Labels["fate"] {
	case fateTerminating:
		return plane.Do(ctx, http.MethodDelete, pods+"/"+pod.Name, nil, nil)
	case fateFinished:
		return plane.Do(ctx, http.MethodPatch, pods+"/"+pod.Name+"/status", json.RawMessage(`{"status":{"phase":"Succeeded"}}`), nil)
	}
	return nil
}

func createWaitingPods(t *testing.T, plane *lab.ControlPlane, clusters []*randomCluster, gates ...corev1.PodSchedulingGate) {
	t.Helper()
	forEachCluster(t, clusters, func(ctx context.Context, c *randomCluster) error {
		pod := c.pod
		pod.Spec.SchedulingGates = gates
		return plane.Create(ctx, "/api/v1/namespaces/ci/pods", pod)
	})
}

// schedulerPlaces makes every case's pod anew, and gives the node of each by case.
// A new pod is judged after all earlier changes to pods, which a retried one need not be.
func schedulerPlaces(t *testing.T, plane *lab.ControlPlane, clusters []*randomCluster) map[string]string {
	t.Helper()
	lab.Check(t, plane.Delete(t.Context(), "/api/v1/namespaces/ci/pods?labelSelector=role%3Dwaiting"))
	createWaitingPods(t, plane, clusters)
	nodes := map[string]string{}
	for _, pod := range plane.AwaitScheduler(t, "role=waiting") {
		nodes[pod.Labels["case"]] = pod.Spec.NodeName
	}
	return nodes
}
