package snapshot

import (
	"encoding/json"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/gpurerun/gpu-rerun/internal/kube/wire"
)

// maxAliasGrowth limits how many times larger aliases may make a document.
const maxAliasGrowth = 100

var errAliases = fmt.Errorf("its YAML aliases expand past the limit of %d times its size or %d MiB", maxAliasGrowth, wire.MaxObjectBytes>>20)

// textFields hold only strings, whatever YAML makes of `status: True` or a label `count: 8`.
var textFields = []string{"labels", "annotations", "nodeSelector", "matchLabels", "nodeLabels", "values", "value", "name", "nodeName", "namespace", "resourceVersion"}

// yamlToJSON returns nil for an empty document. Unlike the usual converter, it
// bounds the bytes that aliases expand to, not only their number.
func yamlToJSON(document []byte) ([]byte, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(document, &root); err != nil {
		return nil, err
	}
	if len(root.Content) == 0 || root.Content[0].ShortTag() == "!!null" {
		return nil, nil
	}
	w := &jsonWriter{budget: min(maxAliasGrowth*len(document), wire.MaxObjectBytes)}
	err := w.write(root.Content[0], 0, false)
	return w.out, err
}

type jsonWriter struct {
	out []byte
	// budget is spent by output, and by merged keys, which may cause none.
	budget int
}

func (w *jsonWriter) check(depth int) error {
	if depth > wire.MaxNesting {
		return wire.ErrTooDeep
	}
	if len(w.out) > w.budget {
		return errAliases
	}
	return nil
}

func (w *jsonWriter) write(node *yaml.Node, depth int, asText bool) error {
	if err := w.check(depth); err != nil {
		return err
	}
	switch node.Kind {
	case yaml.AliasNode:
		return w.write(node.Alias, depth+1, asText)
	case yaml.MappingNode:
		w.out = append(w.out, '{')
		err := w.writeMembers(node, map[string]bool{}, depth, asText)
		w.out = append(w.out, '}')
		return err
	case yaml.SequenceNode:
		w.out = append(w.out, '[')
		for i, item := range node.Content {
			if i > 0 {
				w.out = append(w.out, ',')
			}
			if err := w.write(item, depth+1, asText); err != nil {
				return err
			}
		}
		w.out = append(w.out, ']')
	case yaml.ScalarNode, yaml.DocumentNode:
		w.writeScalar(node, asText)
	}
	return nil
}

// writeMembers writes a mapping's own keys, then those that it merges with "<<".
func (w *jsonWriter) writeMembers(node *yaml.Node, written map[string]bool, depth int, asText bool) error {
	var merged []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0].Value, pair[1]
		w.budget--
		if pair[0].ShortTag() == "!!merge" {
			merged = append(merged, value)
			continue
		}
		if written[key] {
			continue
		}
		if len(written) > 0 {
			w.out = append(w.out, ',')
		}
		written[key] = true
		w.writeString(key)
		w.out = append(w.out, ':')
		isText := asText || slices.Contains(textFields, key) || key == "status" && value.Kind == yaml.ScalarNode
		if err := w.write(value, depth+1, isText); err != nil {
			return err
		}
	}
	return w.merge(merged, written, depth+1, asText)
}

func (w *jsonWriter) merge(nodes []*yaml.Node, written map[string]bool, depth int, asText bool) error {
	for _, node := range nodes {
		w.budget--
		err := w.check(depth)
		switch {
		case err != nil:
		case node.Kind == yaml.AliasNode:
			err = w.merge([]*yaml.Node{node.Alias}, written, depth+1, asText)
		case node.Kind == yaml.MappingNode:
			err = w.writeMembers(node, written, depth, asText)
		default:
			err = w.merge(node.Content, written, depth+1, asText)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *jsonWriter) writeScalar(node *yaml.Node, asText bool) {
	tag := node.ShortTag()
	if tag == "!!null" || tag != "!!str" && !asText {
		var value any
		if node.Decode(&value) == nil {
			if encoded, err := json.Marshal(value); err == nil {
				w.out = append(w.out, encoded...)
				return
			}
		}
	}
	w.writeString(node.Value)
}

func (w *jsonWriter) writeString(text string) {
	encoded, _ := json.Marshal(text) // a string always encodes
	w.out = append(w.out, encoded...)
}
