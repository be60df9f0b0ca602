package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Kubernetes sends this prefix, then a runtime.Unknown whose raw field is the object.
var protobufMagic = []byte("k8s\x00")

// Field numbers of runtime.Unknown, of every list, and of every object.
const (
	unknownRaw                               = 2
	listMetadata, listItems                  = 1, 2
	objectMetadata, objectSpec, objectStatus = 1, 2, 3
)

var errBadProtobuf = MalformedError{Cause: errors.New("it is not valid protobuf")}

// fields steps through a protobuf message without allocating.
type fields struct {
	rest []byte
	// bad is set if the message turned out to be malformed.
	bad bool

	number protowire.Number
	// whole includes the tag. One of bytes and varint is the value.
	whole, bytes []byte
	varint       uint64
}

func (f *fields) next() bool {
	if len(f.rest) == 0 {
		return false
	}
	// Nearly every field is a short string with a small number.
	if rest := f.rest; len(rest) > 1 && rest[0]&0x87 == byte(protowire.BytesType) && rest[1] < 0x80 && int(rest[1])+2 <= len(rest) {
		end := int(rest[1]) + 2
		f.number, f.whole, f.bytes, f.varint, f.rest = protowire.Number(rest[0]>>3), rest[:end], rest[2:end], 0, rest[end:]
		return true
	}
	number, kind, tagSize := protowire.ConsumeTag(f.rest)
	size := -1
	f.number, f.bytes, f.varint = number, nil, 0
	switch {
	case tagSize < 0:
	case kind == protowire.BytesType:
		f.bytes, size = protowire.ConsumeBytes(f.rest[tagSize:])
	case kind == protowire.VarintType:
		f.varint, size = protowire.ConsumeVarint(f.rest[tagSize:])
	default:
		size = protowire.ConsumeFieldValue(number, kind, f.rest[tagSize:])
	}
	if size < 0 {
		f.rest, f.bad = nil, true
		return false
	}
	f.whole, f.rest = f.rest[:tagSize+size], f.rest[tagSize+size:]
	return true
}

// field returns the first length-delimited field with this number, or nil.
func field(message []byte, number protowire.Number) []byte {
	for f := (fields{rest: message}); f.next(); {
		if f.number == number {
			return f.bytes
		}
	}
	return nil
}

// Unwrap takes an object out of its protobuf envelope.
func Unwrap(envelope []byte) []byte {
	return field(bytes.TrimPrefix(envelope, protobufMagic), unknownRaw)
}

// mask picks fields by number. An empty mask inside it picks the whole field.
type mask []mask

var whole = mask{}

// appendMasked appends to dst a message with only the picked fields.
func appendMasked(dst, message []byte, picked mask) []byte {
	for f := (fields{rest: message}); f.next(); {
		if int(f.number) < len(picked) && picked[f.number] != nil {
			dst = appendField(dst, &f, picked[f.number])
		}
	}
	return dst
}

func appendField(dst []byte, f *fields, picked mask) []byte {
	if len(picked) == 0 {
		return append(dst, f.whole...)
	}
	dst, start := openMessage(dst, f.number)
	return closeMessage(appendMasked(dst, f.bytes, picked), start)
}

// openMessage leaves four bytes for a length that closeMessage fills in, padded as varints may be.
func openMessage(dst []byte, number protowire.Number) (out []byte, start int) {
	dst = append(protowire.AppendTag(dst, number, protowire.BytesType), 0, 0, 0, 0)
	return dst, len(dst)
}

func closeMessage(dst []byte, start int) []byte {
	const more = 0x80
	size := len(dst) - start
	dst[start-4], dst[start-3], dst[start-2], dst[start-1] = byte(size)|more, byte(size>>7)|more, byte(size>>14)|more, byte(size>>21)
	return dst
}

// protobufStream reads the length-delimited fields of messages too large to hold.
type protobufStream struct {
	*bufio.Reader
	buffer []byte
}

func newProtobufStream(r io.Reader) *protobufStream {
	return &protobufStream{Reader: bufio.NewReaderSize(r, 32<<10)}
}

// header returns the next field's number and size, and the size of the header itself.
func (s *protobufStream) header() (number protowire.Number, size, own int64, err error) {
	tag, err := binary.ReadUvarint(s)
	if err != nil {
		return 0, 0, 0, err
	}
	length, err := binary.ReadUvarint(s)
	if err != nil {
		return 0, 0, 0, err
	}
	number, kind := protowire.DecodeTag(tag)
	if kind != protowire.BytesType || length > uint64(MaxListBytes) {
		return 0, 0, 0, errBadProtobuf
	}
	return number, int64(length), int64(protowire.SizeVarint(tag) + protowire.SizeVarint(length)), nil
}

// take returns the next size bytes, which are valid until it is called again.
func (s *protobufStream) take(size int64) ([]byte, error) {
	if size > MaxObjectBytes {
		return nil, MalformedError{Cause: ErrObjectTooLarge}
	}
	s.buffer = slices.Grow(s.buffer[:0], int(size))[:size]
	_, err := io.ReadFull(s, s.buffer)
	return s.buffer, err
}

// list hands over each item of a list, and returns the list's resourceVersion.
func (s *protobufStream) list(each func(item []byte) error) (version string, err error) {
	const listResourceVersion = 2
	left, err := s.enterEnvelope()
	for err == nil && left > 0 {
		number, size, own, err := s.header()
		if err != nil {
			return "", err
		}
		left -= own + size
		value, err := s.take(size)
		switch {
		case err != nil:
		case number == listMetadata:
			version = string(field(value, listResourceVersion))
		case number == listItems:
			err = each(value)
		}
		if err != nil {
			return "", err
		}
	}
	if err == nil {
		_, err = io.Copy(io.Discard, s) // reaching the end checks gzip's sum
	}
	return version, err
}

// enterEnvelope skips to the object, and returns its size.
func (s *protobufStream) enterEnvelope() (int64, error) {
	magic, err := s.take(int64(len(protobufMagic)))
	if err == nil && !bytes.Equal(magic, protobufMagic) {
		err = errBadProtobuf
	}
	for err == nil {
		var number protowire.Number
		var size int64
		if number, size, _, err = s.header(); err != nil || number == unknownRaw {
			return size, err
		}
		_, err = s.take(size)
	}
	return 0, err
}
