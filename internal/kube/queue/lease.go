package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/live"
)

const (
	annotation = "gpu-rerun/queue"
	leaseGroup = "coordination.k8s.io"
	// requestLimit is short, since the next try is never far off.
	requestLimit = 5 * time.Second
)

// Name is the Lease's.
type Name struct{ Namespace, Name string }

func (n Name) String() string { return n.Namespace + "/" + n.Name }

// lease keeps whatever else the object holds.
type lease struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage `json:"spec,omitempty"`
}

// RefusedError is a failure that trying again will not mend.
type RefusedError string

func (e RefusedError) Error() string { return string(e) }

var errConflict = errors.New("other runs kept changing the queue")

// Lease reads and writes the one object.
type Lease struct {
	API  *live.API
	Name Name
}

func (l Lease) send(ctx context.Context, method, suffix string, object any) (*lease, *live.APIError) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	answer := &lease{}
	return answer, l.API.Send(ctx, method, "/apis/"+leaseGroup+"/v1/namespaces/"+l.Name.Namespace+"/leases"+suffix, object, answer)
}

// read gives a Lease with no version if there is none yet.
func (l Lease) read(ctx context.Context) (*lease, error) {
	object, err := l.send(ctx, http.MethodGet, "/"+l.Name.Name, nil)
	if err != nil && err.Code != http.StatusNotFound {
		return nil, l.explain(err, "read")
	}
	object.APIVersion, object.Kind, object.Name = leaseGroup+"/v1", "Lease", l.Name.Name
	return object, nil
}

// write fails with errConflict unless the Lease is still as it was read.
func (l Lease) write(ctx context.Context, object *lease, entries []Entry) error {
	text, full := encode(entries)
	if full != nil {
		return full
	}
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, annotation, text)
	if object.ResourceVersion != "" {
		_, err := l.send(ctx, http.MethodPut, "/"+l.Name.Name, object)
		return l.explain(err, "update")
	}
	_, err := l.send(ctx, http.MethodPost, "", object)
	if err != nil && (err.Code == http.StatusForbidden || err.Code == http.StatusNotFound) {
		return RefusedError(fmt.Sprintf("the queue's Lease %s does not exist, and could not be created (%v). Apply deploy/queue.yaml, or add this rule to "+
			"the user's Role in that namespace: {apiGroups: [%s], resources: [leases], verbs: [create]}", l.Name, err, leaseGroup))
	}
	return l.explain(err, "create")
}

func (l Lease) explain(err *live.APIError, verb string) error {
	switch {
	case err == nil:
		return nil
	case err.Code == http.StatusConflict:
		return errConflict
	case err.Code == http.StatusForbidden:
		return RefusedError(fmt.Sprintf("the kubeconfig's user may not %s the queue's Lease %s (%v). Add this rule to its Role in that namespace: "+
			"{apiGroups: [%s], resources: [leases], resourceNames: [%s], verbs: [get, update]}", verb, l.Name, err, leaseGroup, l.Name.Name))
	case err.Code == http.StatusUnprocessableEntity:
		return RefusedError(fmt.Sprintf("cannot %s the queue's Lease %s: %v; give the queue a Lease of its own", verb, l.Name, err))
	}
	return fmt.Errorf("cannot %s the queue's Lease %s: %w", verb, l.Name, err)
}

// entriesIn takes a damaged queue for an empty one, and says so.
func (l Lease) entriesIn(object *lease) (entries []Entry, warning string) {
	entries, err := decode(object.Annotations[annotation])
	if err != nil {
		return nil, fmt.Sprintf("The queue in the Lease %s is damaged (%v), so it starts afresh. The runs that were in it will join again.", l.Name, err)
	}
	return entries, ""
}

// List reads the queue, and writes nothing.
func (l Lease) List(ctx context.Context) (entries []Entry, warning string, err error) {
	object, err := l.read(ctx)
	if err != nil {
		return nil, "", err
	}
	entries, warning = l.entriesIn(object)
	return entries, warning, nil
}
