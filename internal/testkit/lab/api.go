package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// StatusError is a refusal by the API server.
type StatusError struct {
	Code                  int
	Method, Path, Message string
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s %s: %d %s", e.Method, e.Path, e.Code, e.Message)
}

// Get decodes the object or list at path, such as /api/v1/nodes, into result.
func (c *ControlPlane) Get(ctx context.Context, path string, result any) error {
	return c.Do(ctx, http.MethodGet, path, nil, result)
}

// Create posts object to the collection at path.
func (c *ControlPlane) Create(ctx context.Context, path string, object any) error {
	return c.Do(ctx, http.MethodPost, path, object, nil)
}

// Delete removes the object or collection at path at once. With a grace period,
// a bound pod would stay for ever, as there is no kubelet.
func (c *ControlPlane) Delete(ctx context.Context, path string) error {
	return c.Do(ctx, http.MethodDelete, path, json.RawMessage(`{"gracePeriodSeconds":0}`), nil)
}

// Do sends body as JSON, as the administrator, and decodes the answer into
// result. Either may be nil. A PATCH is a merge patch.
func (c *ControlPlane) Do(ctx context.Context, method, path string, body, result any) error {
	var payload bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&payload).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.Server+path, &payload)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.Client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= http.StatusMultipleChoices:
		return &StatusError{Code: response.StatusCode, Method: method, Path: path, Message: string(answer)}
	case result == nil:
		return nil
	}
	return json.Unmarshal(answer, result)
}

// Kubectl runs kubectl as the administrator and returns its standard output.
func (c *ControlPlane) Kubectl(tb testing.TB, args ...string) string {
	tb.Helper()
	return c.TryKubectl(tb, args...).MustSucceed(tb).Stdout
}

// TryKubectl is [ControlPlane.Kubectl] for a command that may fail.
func (c *ControlPlane) TryKubectl(tb testing.TB, args ...string) Result {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), Tool(tb, "kubectl"), args...)
	cmd.Env = []string{"HOME=" + c.dir, "KUBECONFIG=" + c.Kubeconfig}
	return Capture(tb, cmd)
}

// ApplyTenants loads the part of a scenario that is there before the job starts.
// Objects labelled lab/role=tenant keep their status, and those labelled lab/delete are left Terminating.
func (c *ControlPlane) ApplyTenants(tb testing.TB, manifest string) {
	tb.Helper()
	text := ReadFile(tb, manifest)
	c.Kubectl(tb, "apply", "--validate=false", "-f", manifest, "-l", "lab/role!=test")
	if strings.Contains(text, "phase:") {
		c.Kubectl(tb, "apply", "--validate=false", "--server-side", "--subresource=status", "-f", manifest, "-l", "lab/role=tenant")
	}
	if strings.Contains(text, "lab/delete") {
		c.Kubectl(tb, "delete", "-f", manifest, "-l", "lab/delete", "--wait=false")
	}
	// Nothing shows when the scheduler's and the controllers' caches have caught up.
	time.Sleep(time.Second)
}

// ApplyJob creates a scenario's lab/role=test objects and waits for the
// scheduler's word on their pods.
func (c *ControlPlane) ApplyJob(tb testing.TB, manifest string) {
	tb.Helper()
	c.Kubectl(tb, "apply", "--validate=false", "-f", manifest, "-l", "lab/role=test")
	if c.scheduler {
		c.AwaitScheduler(tb, "lab/role=test")
	}
}

// AwaitScheduler waits until every pod that matches the label selector is bound
// or has been refused, and returns those pods.
func (c *ControlPlane) AwaitScheduler(tb testing.TB, selector string) []corev1.Pod {
	tb.Helper()
	var pods corev1.PodList
	Eventually(tb, func(ctx context.Context) error {
		pods = corev1.PodList{}
		if err := c.Get(ctx, "/api/v1/pods?labelSelector="+url.QueryEscape(selector), &pods); err != nil {
			return err
		}
		for i := range pods.Items {
			pod := &pods.Items[i]
			judged := slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
				return condition.Type == corev1.PodScheduled
			})
			if !judged && pod.Spec.NodeName == "" && pod.Spec.SchedulerName == corev1.DefaultSchedulerName {
				return fmt.Errorf("the scheduler has not looked at pod %s/%s", pod.Namespace, pod.Name)
			}
		}
		return nil
	})
	return pods.Items
}
