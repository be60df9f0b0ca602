package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Limits on one object, from a file or a server. Kubernetes stores none above 1.5 MiB.
const (
	MaxObjectBytes  = 16 << 20
	MaxObjectValues = 100_000
	MaxNesting      = 100
)

// What is wrong with an object, as a clause about the file or the answer.
var (
	ErrObjectTooLarge = fmt.Errorf("one object in it is over the limit of %d MiB", MaxObjectBytes>>20)
	ErrTooManyValues  = fmt.Errorf("it has over the limit of %d values in one object", MaxObjectValues)
	ErrTooDeep        = fmt.Errorf("it nests deeper than the limit of %d levels", MaxNesting)
	ErrNotObjects     = errors.New("it does not hold Kubernetes objects")
)

// JSONStream reads JSON documents without ever holding a whole list.
type JSONStream struct {
	Decoder *json.Decoder
	source  *meteredReader
}

// meteredReader fails when too much is read between two resets.
type meteredReader struct {
	io.Reader
	read int
}

func (m *meteredReader) Read(p []byte) (int, error) {
	if m.read > MaxObjectBytes {
		return 0, ErrObjectTooLarge
	}
	n, err := m.Reader.Read(p[:min(len(p), 256<<10)])
	m.read += n
	return n, err
}

// NewJSONStream reads from r.
func NewJSONStream(r io.Reader) *JSONStream {
	source := &meteredReader{Reader: r}
	return &JSONStream{Decoder: json.NewDecoder(source), source: source}
}

// JSONFields is an object's top level, less its items.
type JSONFields map[string]json.RawMessage

// Text is "" for a field that is missing or no string.
func (f JSONFields) Text(key string) string {
	var value string
	if json.Unmarshal(f[key], &value) != nil {
		return ""
	}
	return value
}

// NextByte peeks past white space, and gives 0 at the end.
func (s *JSONStream) NextByte() byte {
	var next [1]byte
	if s.Decoder.More() {
		_, _ = s.Decoder.Buffered().Read(next[:])
	}
	return next[0]
}

// value reads the next value whole.
func (s *JSONStream) value() (json.RawMessage, error) {
	var raw json.RawMessage
	err := s.Decoder.Decode(&raw)
	s.source.read = 0
	if err == nil && nestsTooDeep(raw) {
		err = ErrTooDeep
	}
	return raw, err
}

// Document reads the next object or array, and returns io.EOF if there is none.
// Each of its items goes to each, with the fields that came before it.
func (s *JSONStream) Document(each func(before JSONFields, item []byte) error) (fields JSONFields, isList bool, err error) {
	opening, err := s.Decoder.Token()
	if err != nil {
		return nil, false, err
	}
	fields = JSONFields{}
	eachItem := func(item []byte) error { return each(fields, item) }
	switch opening {
	case json.Delim('['):
		isList, err = true, s.items(eachItem)
	case json.Delim('{'):
		isList, err = s.members(fields, eachItem)
	default:
		err = ErrNotObjects
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return fields, isList, err
}

func (s *JSONStream) members(fields JSONFields, each func([]byte) error) (isList bool, err error) {
	const overhead = 64 // of a map entry
	size := 0
	for s.Decoder.More() {
		token, err := s.Decoder.Token()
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
		if size += len(key) + len(fields[key]) + overhead; size > MaxObjectBytes {
			return false, ErrObjectTooLarge
		}
	}
	_, err = s.Decoder.Token()
	return isList, err
}

func (s *JSONStream) itemsOrNull(each func([]byte) error) error {
	opening, err := s.Decoder.Token()
	if err != nil || opening == nil {
		return err
	}
	if opening != json.Delim('[') {
		return ErrNotObjects
	}
	return s.items(each)
}

func (s *JSONStream) items(each func([]byte) error) error {
	for s.Decoder.More() {
		raw, err := s.value()
		if err != nil {
			return err
		}
		if err := each(raw); err != nil {
			return err
		}
	}
	_, err := s.Decoder.Token()
	return err
}

// nestsTooDeep expects valid JSON.
func nestsTooDeep(raw []byte) bool {
	if bytes.Count(raw, []byte("{"))+bytes.Count(raw, []byte("[")) <= MaxNesting {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(raw) && depth <= MaxNesting; i++ {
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
	return depth > MaxNesting
}
