package snapshot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/wire"
)

const (
	// maxUntypedBytes limits the items that wait for their list to say what they are.
	maxUntypedBytes = 192 << 20
	// maxListNesting limits lists inside lists, each of which is read again.
	maxListNesting = 4
)

// snapshotFile reads the documents of one file.
type snapshotFile struct {
	*reader
	// recognised is set once the file has shown a list or an object of any kind.
	recognised bool
	// last is the JSON of the object most recently kept.
	last []byte
}

// snapshotList is a list being read. The items of a typed list, such as a
// PodList, have no kind of their own, and the list's may come after them.
type snapshotList struct {
	metav1.TypeMeta
	depth        int
	untyped      [][]byte
	untypedBytes int
}

func (l *snapshotList) learn(fields wire.JSONFields) {
	if l.Kind == "" || l.APIVersion == "" {
		l.Kind, l.APIVersion = cmp.Or(l.Kind, fields.Text("kind")), cmp.Or(l.APIVersion, fields.Text("apiVersion"))
	}
}

func (l *snapshotList) itemType() metav1.TypeMeta {
	return metav1.TypeMeta{Kind: strings.TrimSuffix(l.Kind, "List"), APIVersion: l.APIVersion}
}

func (f *snapshotFile) readJSON(r io.Reader) error {
	stream := wire.NewJSONStream(r)
	for {
		err := f.readDocument(stream, &snapshotList{})
		var syntax *json.SyntaxError
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.As(err, &syntax) && strings.Contains(syntax.Error(), "exceeded max depth"):
			return wire.ErrTooDeep
		case errors.As(err, &syntax):
			return fmt.Errorf("it is not valid JSON after byte %d (%w); if it was edited or truncated, save it again", stream.Decoder.InputOffset(), err)
		case err != nil:
			return err
		}
		if stream.NextByte() == '-' { // JSON documents with "---" between them are YAML
			return f.readYAML(io.MultiReader(stream.Decoder.Buffered(), r))
		}
	}
}

func (f *snapshotFile) readDocument(stream *wire.JSONStream, list *snapshotList) error {
	if _, err := f.readPart(stream, list); err != nil {
		return err
	}
	return f.finish(list)
}

// readPart reads one object, or some or all of a list.
func (f *snapshotFile) readPart(stream *wire.JSONStream, list *snapshotList) (isList bool, err error) {
	fields, isList, err := stream.Document(func(before wire.JSONFields, item []byte) error {
		list.learn(before)
		return f.readItem(item, list)
	})
	if err != nil {
		return false, err
	}
	list.learn(fields)
	if isList || strings.HasSuffix(list.Kind, "List") {
		f.recognised = true
		return true, nil
	}
	if list.Kind == "" {
		return false, wire.ErrNotObjects
	}
	raw, err := json.Marshal(fields)
	if err != nil {
		return false, err
	}
	return false, f.readObject(raw, list.TypeMeta)
}

func (f *snapshotFile) readItem(raw []byte, list *snapshotList) error {
	own, err := typeOf(raw)
	switch {
	case err != nil:
		return err
	case strings.HasSuffix(own.Kind, "List") && list.depth == maxListNesting:
		return fmt.Errorf("it nests lists deeper than the limit of %d", maxListNesting)
	case strings.HasSuffix(own.Kind, "List"):
		return f.readDocument(wire.NewJSONStream(bytes.NewReader(raw)), &snapshotList{depth: list.depth + 1})
	case own.Kind != "":
		return f.readObject(raw, own)
	case list.itemType().Kind != "":
		return f.readObject(raw, list.itemType())
	case list.untypedBytes > maxUntypedBytes || len(list.untyped) > maxSnapshotObjects:
		return fmt.Errorf("its items have no kind, and its own does not come within the limit of %d MiB; save it with %s", maxUntypedBytes>>20, saveCommand)
	}
	list.untyped, list.untypedBytes = append(list.untyped, raw), list.untypedBytes+len(raw)
	return nil
}

func (f *snapshotFile) finish(list *snapshotList) error {
	if len(list.untyped) > 0 && list.itemType().Kind == "" {
		return errors.New("it has items with no kind; save it with " + saveCommand)
	}
	for _, raw := range list.untyped {
		if err := f.readObject(raw, list.itemType()); err != nil {
			return err
		}
	}
	return nil
}

// typeOf stops as soon as it knows, which in kubectl's output is at the second field.
func typeOf(raw []byte) (meta metav1.TypeMeta, err error) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return meta, wire.ErrNotObjects
	}
	for decoder.More() && (meta.Kind == "" || meta.APIVersion == "") {
		var target any = &json.RawMessage{}
		switch key, _ := decoder.Token(); key {
		case "kind":
			target = &meta.Kind
		case "apiVersion":
			target = &meta.APIVersion
		}
		if decoder.Decode(target) != nil {
			return meta, wire.ErrNotObjects
		}
	}
	return meta, nil
}

func (f *snapshotFile) readObject(raw []byte, meta metav1.TypeMeta) error {
	f.recognised = true
	if err := f.countObject(); err != nil {
		return err
	}
	switch meta.Kind {
	case "Status":
		var status metav1.Status
		_ = json.Unmarshal(raw, &status) // whatever it says, it is no snapshot
		return fmt.Errorf("it is the API server's error (%d %s: %q); fix that and save it again", status.Code, status.Reason, wire.Clip(status.Message))
	case "Table":
		return errors.New("it is a table meant for `kubectl get` to print; save the cluster with " + saveCommand)
	case "Config":
		if meta.GroupVersionKind().Group == wire.GroupCore {
			return errors.New("it is a kubeconfig; give it as kubeconfig instead")
		}
	}
	resource := resourceOfType(meta)
	if resource == nil {
		return nil
	}
	if hasEndlessQuantity(raw) {
		return fmt.Errorf("object %d, a %s, is malformed: a quantity's exponent has more than 3 digits", f.count, meta.Kind)
	}
	o, err := resource.FromJSON(&f.decoder, raw)
	if err != nil {
		return fmt.Errorf("object %d, a %s, is malformed: %s", f.count, meta.Kind, wire.DescribeJSONError(err))
	}
	f.keep(o)
	f.last = raw
	return nil
}

var (
	longExponent    = regexp.MustCompile(`^[eE][-+]?\d{4,}[\s",}]`)
	endlessQuantity = regexp.MustCompile(`(?i)"((requests|limits|capacity|allocatable|overhead|allocatedResources)"\s*:\s*\{[^{}]*|(nominalQuota|sizeLimit|divisor)"\s*):[\s"]*[-+\d.]+e[-+]?\d{4}`)
)

// hasEndlessQuantity finds a quantity such as 1e999999999, which would take hours to work out.
func hasEndlessQuantity(raw []byte) bool {
	for i := 1; i < len(raw); i++ {
		if raw[i]|' ' == 'e' && raw[i-1] >= '.' && raw[i-1] <= '9' && longExponent.Match(raw[i:min(i+32, len(raw))]) {
			return endlessQuantity.Match(raw)
		}
	}
	return false
}

// resourceOfType returns nil for a kind that is not read, or another group's kind of the same name.
func resourceOfType(meta metav1.TypeMeta) *wire.Resource {
	group := meta.GroupVersionKind().Group
	if group == wire.GroupEvents {
		group = wire.GroupCore
	}
	for i := range wire.Resources {
		if r := &wire.Resources[i]; r.ObjectKind == meta.Kind && (r.Group == group || meta.APIVersion == "") {
			return r
		}
	}
	return nil
}
