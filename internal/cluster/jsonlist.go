package cluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Limits on one object, from a file or a server. Kubernetes stores none above 1.5 MiB.
const (
	maxObjectBytes  = 16 << 20
	maxObjectValues = 100_000
	maxNesting      = 100
)

var (
	errObjectTooLarge = fmt.Errorf("one object in it is over the limit of %d MiB", maxObjectBytes>>20)
	errTooManyValues  = fmt.Errorf("it has over the limit of %d values in one object", maxObjectValues)
	errTooDeep        = fmt.Errorf("it nests deeper than the limit of %d levels", maxNesting)
	errNotObjects     = errors.New("it does not hold Kubernetes objects")
)

// jsonStream reads JSON documents without ever holding a whole list.
type jsonStream struct {
	decoder *json.Decoder
	source  *meteredReader
}

// meteredReader fails when too much is read between two resets.
type meteredReader struct {
	io.Reader
	read int
}

func (m *meteredReader) Read(p []byte) (int, error) {
	if m.read > maxObjectBytes {
		return 0, errObjectTooLarge
	}
	n, err := m.Reader.Read(p[:min(len(p), 256<<10)])
	m.read += n
	return n, err
}

func newJSONStream(r io.Reader) *jsonStream {
	source := &meteredReader{Reader: r}
	return &jsonStream{decoder: json.NewDecoder(source), source: source}
}

// jsonFields is an object's top level, less its items.
type jsonFields map[string]json.RawMessage

func (f jsonFields) text(key string) string {
	var value string
	if json.Unmarshal(f[key], &value) != nil {
		return ""
	}
	return value
}

// nextByte peeks past white space, and gives 0 at the end.
func (s *jsonStream) nextByte() byte {
	var next [1]byte
	if s.decoder.More() {
		_, _ = s.decoder.Buffered().Read(next[:])
	}
	return next[0]
}

// value reads the next value whole.
func (s *jsonStream) value() (json.RawMessage, error) {
	var raw json.RawMessage
	err := s.decoder.Decode(&raw)
	s.source.read = 0
	if err == nil && nestsTooDeep(raw) {
		err = errTooDeep
	}
	return raw, err
}

// document reads the next object or array, and returns io.EOF if there is none.
// Each of its items goes to each, with the fields that came before it.
func (s *jsonStream) document(each func(before jsonFields, item []byte) error) (fields jsonFields, isList bool, err error) {
	opening, err := s.decoder.Token()
	if err != nil {
		return nil, false, err
	}
	fields = jsonFields{}
	eachItem := func(item []byte) error { return each(fields, item) }
	switch opening {
	case json.Delim('['):
		isList, err = true, s.items(eachItem)
	case json.Delim('{'):
		isList, err = s.members(fields, eachItem)
	default:
		err = errNotObjects
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return fields, isList, err
}

func (s *jsonStream) members(fields jsonFields, each func([]byte) error) (isList bool, err error) {
	const overhead = 64 // of a map entry
	size := 0
	for s.decoder.More() {
		token, err := s.decoder.Token()
		if err != nil {
			return false, err
		}
		key, _ := token.(string)
		if key == "items" {
			isList, err = true, s.itemsOrNull(each)
		} else {
			fields[key], err = s.value()
		}
		if err != nil {
			return false, err
		}
		if size += len(key) + len(fields[key]) + overhead; size > maxObjectBytes {
			return false, errObjectTooLarge
		}
	}
	_, err = s.decoder.Token()
	return isList, err
}

func (s *jsonStream) itemsOrNull(each func([]byte) error) error {
	opening, err := s.decoder.Token()
	if err != nil || opening == nil {
		return err
	}
	if opening != json.Delim('[') {
		return errNotObjects
	}
	return s.items(each)
}

func (s *jsonStream) items(each func([]byte) error) error {
	for s.decoder.More() {
		raw, err := s.value()
		if err != nil {
			return err
		}
		if err := each(raw); err != nil {
			return err
		}
	}
	_, err := s.decoder.Token()
	return err
}

// nestsTooDeep expects valid JSON.
func nestsTooDeep(raw []byte) bool {
	if bytes.Count(raw, []byte("{"))+bytes.Count(raw, []byte("[")) <= maxNesting {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(raw) && depth <= maxNesting; i++ {
		switch c := raw[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > maxNesting
}
