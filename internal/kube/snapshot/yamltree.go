package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/gpurerun/gpu-rerun/internal/kube/wire"
)

// maxAliasGrowth limits how many times larger aliases may make a document.
const maxAliasGrowth = 100

var (
	errAliases = fmt.Errorf("its YAML aliases expand past the limit of %d times its size or %d MiB", maxAliasGrowth, wire.MaxObjectBytes>>20)
	// textField holds only strings, whatever YAML makes of `status: True` or a label `count: 8`.
	textField = regexp.MustCompile(`^(labels|annotations|nodeSelector|matchLabels|nodeLabels|values?|name|nodeName|namespace|resourceVersion)$`)
	oldBool   = regexp.MustCompile(`^(?i:y|n|yes|no|on|off)$`)
)

// safeYAML prepares a document for the converter to JSON, which bounds the number
// of aliases but not their bytes, and drops what follows the document without a word.
func safeYAML(document []byte) ([]byte, error) {
	decoder, root := yaml.NewDecoder(bytes.NewReader(document)), &yaml.Node{}
	for _, into := range []*yaml.Node{root, {}} {
		if err := decoder.Decode(into); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	tree := yamlTree{bytesLeft: min(maxAliasGrowth*(len(document)+1), wire.MaxObjectBytes)}
	if err := tree.walk(root, 0, false); err != nil || !tree.quoted {
		return document, err
	}
	return yaml.Marshal(root)
}

type yamlTree struct {
	bytesLeft int
	// quoted is set once a value was given the quotes that it lacked.
	quoted bool
}

func (t *yamlTree) walk(node *yaml.Node, depth int, isText bool) error {
	switch t.bytesLeft -= len(node.Value) + 1; {
	case depth > wire.MaxNesting:
		return wire.ErrTooDeep
	case t.bytesLeft < 0:
		return errAliases
	case node.Alias != nil:
		return t.walk(node.Alias, depth+1, isText)
	case isText && node.Style == 0 && (node.Tag == "!!bool" || node.Tag == "!!int" || node.Tag == "!!float" || oldBool.MatchString(node.Value)):
		node.Tag, node.Style, t.quoted = "!!str", yaml.DoubleQuotedStyle, true
	}
	for i, child := range node.Content {
		var key string
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			key = node.Content[i-1].Value
		}
		if err := t.walk(child, depth+1, isText || textField.MatchString(key) || key == "status" && child.Kind == yaml.ScalarNode); err != nil {
			return err
		}
	}
	return nil
}
