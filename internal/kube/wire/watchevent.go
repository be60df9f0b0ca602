package wire

import (
	"encoding/binary"
	"encoding/json"
	"io"

	"k8s.io/apimachinery/pkg/watch"
)

// WatchEvent is one change. Its object is valid until the next event is read.
type WatchEvent struct {
	Type   watch.EventType `json:"type"`
	Object json.RawMessage `json:"object"`
}

// JSONEvents gives a function that reads the next event.
func JSONEvents(body io.Reader) func() (WatchEvent, error) {
	stream := NewJSONStream(body)
	return func() (event WatchEvent, err error) {
		raw, err := stream.value()
		if err == nil {
			err = json.Unmarshal(raw, &event)
		}
		return event, BlameContent(err)
	}
}

// ProtobufEvents reads frames: a length in four bytes, then a metav1.WatchEvent.
func ProtobufEvents(body io.Reader) func() (WatchEvent, error) {
	const lengthBytes, eventType, eventObject, extensionRaw = 4, 1, 2, 1
	stream := newProtobufStream(body)
	return func() (WatchEvent, error) {
		length, err := stream.take(lengthBytes)
		if err != nil {
			return WatchEvent{}, err
		}
		frame, err := stream.take(int64(binary.BigEndian.Uint32(length)))
		if err != nil {
			return WatchEvent{}, err
		}
		return WatchEvent{watch.EventType(field(frame, eventType)), field(field(frame, eventObject), extensionRaw)}, nil
	}
}
