package fit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// domainKeys picks the labels that group the table, adding the one that the fit turns on.
func (v *View) domainKeys(result *Result) []string {
	if len(v.options.TopologyKeys) > 0 {
		return v.options.TopologyKeys
	}
	var keys []string
	covered := 0
	for _, topology := range v.cluster.Queues.Topologies {
		levels := slices.DeleteFunc(slices.Clone(topology.Levels), func(key string) bool { return key == corev1.LabelHostname })
		if n := v.nodesLabelled(levels); len(levels) > 0 && n > covered {
			keys, covered = levels, n
		}
	}
	if zone := []string{corev1.LabelTopologyZone}; keys == nil && v.nodesLabelled(zone) > 0 {
		keys = zone
	}
	if result != nil && result.domain != "" && result.domain != corev1.LabelHostname && !slices.Contains(keys, result.domain) {
		keys = append(keys, result.domain)
	}
	return keys
}

func (v *View) nodesLabelled(keys []string) int {
	count := 0
	for i := range v.cluster.Nodes {
		if _, ok := domainOf(&v.cluster.Nodes[i], keys); ok {
			count++
		}
	}
	return count
}

// pathTo lists the levels from the widest down to key, as far as they are known.
// Rack names repeat from block to block, so only the whole path names a domain.
func (v *View) pathTo(key string) []string {
	if key != "" && v.paths[key] == nil {
		v.paths[key] = v.findPathTo(key)
	}
	return v.paths[key]
}

func (v *View) findPathTo(key string) []string {
	if key != corev1.LabelHostname {
		hierarchies := [][]string{v.options.TopologyKeys}
		for _, topology := range v.cluster.Queues.Topologies {
			hierarchies = append(hierarchies, topology.Levels)
		}
		for _, levels := range hierarchies {
			if at := slices.Index(levels, key); at >= 0 && v.nodesLabelled(levels[:at+1]) > 0 {
				return levels[:at+1]
			}
		}
	}
	return []string{key}
}

// domainOf names the node's domain, if it has every label of the path.
func domainOf(node *state.Node, path []string) (string, bool) {
	values := make([]string, len(path))
	for i, key := range path {
		value, ok := node.Labels.Lookup(key)
		if !ok && key != corev1.LabelHostname {
			return "", false
		}
		if values[i] = value; !ok {
			values[i] = node.Name
		}
	}
	return strings.Join(values, "/"), true
}
