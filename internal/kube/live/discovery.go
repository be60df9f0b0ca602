package live

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/kube/wire"
)

// discover returns the version of each kind of the optional groups that the cluster serves.
// It asks per kind, because Kueue's kinds have not moved to new versions together.
func (c *client) discover(ctx context.Context) (map[state.Kind]string, error) {
	var groups metav1.APIGroupList
	if err := c.getJSON(ctx, "/apis", &groups); err != nil {
		return nil, err
	}
	versions := map[state.Kind]string{}
	for _, group := range groups.Groups {
		if group.Name == wire.GroupCore {
			continue
		}
		if err := c.discoverGroup(ctx, group, versions); err != nil {
			return versions, err
		}
	}
	return versions, nil
}

func (c *client) discoverGroup(ctx context.Context, group metav1.APIGroup, versions map[state.Kind]string) error {
	unknown := func(r wire.Resource) bool { return r.Group == group.Name && versions[r.Kind] == "" }
	for _, version := range group.Versions { // the server lists the best first
		if !slices.ContainsFunc(wire.Resources, unknown) {
			break
		}
		var served metav1.APIResourceList
		if err := c.getJSON(ctx, path.Join("/apis", group.Name, url.PathEscape(version.Version)), &served); err != nil {
			return err
		}
		for _, resource := range wire.Resources {
			if unknown(resource) && slices.ContainsFunc(served.APIResources, func(s metav1.APIResource) bool { return s.Name == resource.Kind.Plural() }) {
				versions[resource.Kind] = version.Version
			}
		}
	}
	return nil
}

// getJSON leaves into as it is if there is no such path.
func (c *client) getJSON(ctx context.Context, path string, into any) error {
	err := persist(ctx, func(ctx context.Context) error {
		return c.get(ctx, request{path: path}, func(body reply) error {
			return wire.BlameContent(json.NewDecoder(wire.Limited(body, wire.MaxObjectBytes, wire.ErrObjectTooLarge)).Decode(into))
		})
	})
	if codeOf(err) == http.StatusNotFound {
		return nil
	}
	return err
}
