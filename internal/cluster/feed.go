package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/avast/retry-go/v4"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// feed is one collection that is listed, and perhaps watched.
type feed struct {
	resource *apiResource
	version  string
	// namespace is empty for the whole cluster.
	namespace string
	// unfinished leaves out the pods that hold nothing.
	unfinished bool
}

// served is false for an optional API that discovery did not find.
func (f feed) served() bool { return f.resource.group == groupCore || f.version != "" }

func (f feed) what() string {
	switch {
	case f.namespace != "":
		return fmt.Sprintf("%s in namespace %q", f.resource.kind, f.namespace)
	case f.resource.namespaced:
		return fmt.Sprintf("%s in all namespaces", f.resource.kind)
	}
	return string(f.resource.kind)
}

func (f feed) request(resourceVersion string) request {
	r := request{path: "/api/v1", query: url.Values{"resourceVersion": {resourceVersion}}, protobuf: f.resource.fromProtobuf != nil}
	if f.resource.group != groupCore {
		r.path = path.Join("/apis", f.resource.group, url.PathEscape(f.version))
	}
	if f.namespace != "" {
		r.path += "/namespaces/" + url.PathEscape(f.namespace)
	}
	r.path += "/" + string(f.resource.kind)
	if f.unfinished {
		r.query.Set("fieldSelector", "status.phase!=Succeeded,status.phase!=Failed")
	}
	return r
}

// listing is the outcome of listing a feed.
type listing struct {
	feed
	objects         []object
	resourceVersion string
	err             error
}

// persist runs one read, and again if it fails in a way that may pass.
func persist(ctx context.Context, read func(context.Context) error) error {
	const attempts, pause, longestPause = 3, 250 * time.Millisecond, 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, listLimit)
	defer cancel()
	return retry.Do(func() error { return read(ctx) },
		retry.Context(ctx), retry.Attempts(attempts), retry.RetryIf(mayPass), retry.LastErrorOnly(true), retry.MaxDelay(longestPause),
		retry.DelayType(func(_ uint, err error, _ *retry.Config) time.Duration { return max(pause, retryAfter(err)) }))
}

func retryAfter(err error) time.Duration {
	var refusal *refusalError
	if errors.As(err, &refusal) {
		return refusal.retryAfter
	}
	return 0
}

// list asks for the whole feed at once from the API server's cache. That is the
// cheapest request for the server, and it is decoded as it arrives.
func (r *reader) list(ctx context.Context, f feed) listing {
	result := listing{feed: f}
	d := r.newDecoder()
	err := persist(ctx, func(ctx context.Context) error {
		result.objects = nil
		return r.client.get(ctx, f.request("0"), func(body reply) (err error) {
			each := func(raw []byte) error {
				o, err := d.decode(f, raw, body.protobuf)
				if err == nil && r.wants(f, o) {
					result.objects = append(result.objects, o)
				}
				return err
			}
			if body.protobuf {
				result.resourceVersion, err = newProtobufStream(body).list(each)
			} else {
				result.resourceVersion, err = listJSON(body, each)
			}
			if errors.Is(err, io.EOF) {
				return io.ErrUnexpectedEOF
			}
			return err
		})
	})
	if err != nil {
		return listing{feed: f, err: err}
	}
	return result
}

// wants leaves out other tenants' finished pods, and whatever a server sends from the wrong namespace.
func (r *reader) wants(f feed, o object) bool {
	if f.namespace != "" {
		return o.id().namespace == f.namespace
	}
	pod, isPod := o.(*Pod)
	return !isPod || pod.Phase != corev1.PodSucceeded && pod.Phase != corev1.PodFailed || slices.Contains(r.namespaces, pod.Namespace)
}

func (d *decoder) decode(f feed, raw []byte, protobuf bool) (object, error) {
	decode := f.resource.fromJSON
	if protobuf {
		decode = f.resource.fromProtobuf
	}
	if decode == nil {
		return nil, malformedError{errors.New("it is protobuf, though JSON was asked for")}
	}
	o, err := decode(d, raw)
	if err != nil {
		return nil, malformedError{errors.New(describeJSONError(err))}
	}
	return o, nil
}

func listJSON(body io.Reader, each func([]byte) error) (resourceVersion string, err error) {
	fields, isList, err := newJSONStream(body).document(func(_ jsonFields, item []byte) error { return each(item) })
	if err == nil && !isList && !strings.HasSuffix(fields.text("kind"), "List") {
		err = errNotObjects
	}
	var metadata metav1.ListMeta
	_ = json.Unmarshal(fields["metadata"], &metadata) // without a version, a watch starts from the present
	return metadata.ResourceVersion, blameContent(err)
}

// blameContent tells an answer that is wrong from one that broke off.
func blameContent(err error) error {
	var syntax *json.SyntaxError
	var mismatch *json.UnmarshalTypeError
	if errors.As(err, &syntax) || errors.As(err, &mismatch) {
		return malformedError{errors.New("it is not the JSON of a Kubernetes API")}
	}
	if errors.Is(err, errNotObjects) || errors.Is(err, errObjectTooLarge) || errors.Is(err, errTooDeep) {
		return malformedError{err}
	}
	return err
}
