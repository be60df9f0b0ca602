package cluster

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// discover returns the version of each kind of the optional groups that the cluster serves.
// It asks per kind, because Kueue's kinds have not moved to new versions together.
func (c *client) discover(ctx context.Context) (map[Kind]string, error) {
	var groups metav1.APIGroupList
	if err := c.getJSON(ctx, "/apis", &groups); err != nil {
		return nil, err
	}
	versions := map[Kind]string{}
	for _, group := range groups.Groups {
		if group.Name == groupCore {
			continue
		}
		if err := c.discoverGroup(ctx, group, versions); err != nil {
			return versions, err
		}
	}
	return versions, nil
}

func (c *client) discoverGroup(ctx context.Context, group metav1.APIGroup, versions map[Kind]string) error {
	unknown := func(r apiResource) bool { return r.group == group.Name && versions[r.kind] == "" }
	for _, version := range group.Versions { // the server lists the best first
		if !slices.ContainsFunc(apiResources, unknown) {
			break
		}
		var served metav1.APIResourceList
		if err := c.getJSON(ctx, path.Join("/apis", group.Name, url.PathEscape(version.Version)), &served); err != nil {
			return err
		}
		for _, resource := range apiResources {
			if unknown(resource) && slices.ContainsFunc(served.APIResources, func(s metav1.APIResource) bool { return s.Name == string(resource.kind) }) {
				versions[resource.kind] = version.Version
			}
		}
	}
	return nil
}

// getJSON leaves into as it is if there is no such path.
func (c *client) getJSON(ctx context.Context, path string, into any) error {
	err := persist(ctx, func(ctx context.Context) error {
		return c.get(ctx, request{path: path}, func(body reply) error {
			return blameContent(json.NewDecoder(limited(body, maxObjectBytes, errObjectTooLarge)).Decode(into))
		})
	})
	if codeOf(err) == http.StatusNotFound {
		return nil
	}
	return err
}
