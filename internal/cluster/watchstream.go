package cluster

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/watch"
)

// watchLimit is how long one watch lasts, which bounds how long a dead connection goes unnoticed.
const watchLimit = 2 * time.Minute

// watchEvent's object is valid until the next event is read.
type watchEvent struct {
	Type   watch.EventType `json:"type"`
	Object json.RawMessage `json:"object"`
}

// watcher follows one feed from a resourceVersion, which it keeps up to date.
type watcher struct {
	*reader
	feed            feed
	decoder         *decoder
	resourceVersion string
	// connected is called when the server accepts a watch; changed, with nil for an object that is gone.
	connected func()
	changed   func(objectID, object)
}

// watch returns nil if the server ends the watch in good order.
func (w *watcher) watch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, watchLimit+silenceLimit)
	defer cancel()
	r := w.feed.request(w.resourceVersion)
	r.watch = true
	r.query.Set("watch", "true")
	r.query.Set("allowWatchBookmarks", "true")
	r.query.Set("timeoutSeconds", strconv.Itoa(int(watchLimit.Seconds())))
	return w.client.get(ctx, r, func(body reply) error {
		w.connected()
		next := jsonEvents(body)
		if body.protobuf {
			next = protobufEvents(body)
		}
		for {
			event, err := next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil {
				err = w.handle(event, body.protobuf)
			}
			if err != nil {
				return err
			}
		}
	})
}

func (w *watcher) handle(event watchEvent, protobuf bool) error {
	if event.Type == watch.Error {
		status := statusIn(event.Object)
		return &refusalError{code: int(status.Code), message: status.Message}
	}
	raw := []byte(event.Object)
	if protobuf {
		raw = unwrap(raw)
	}
	o, err := w.decoder.decode(w.feed, raw, protobuf)
	if err != nil {
		return err
	}
	if len(w.decoder.version) > 0 {
		w.resourceVersion = string(w.decoder.version)
	}
	switch {
	case event.Type == watch.Bookmark:
	case event.Type != watch.Deleted && w.wants(w.feed, o):
		w.changed(o.id(), o)
	case w.feed.namespace == "" || w.wants(w.feed, o):
		w.changed(o.id(), nil)
	}
	return nil
}

func jsonEvents(body io.Reader) func() (watchEvent, error) {
	stream := newJSONStream(body)
	return func() (event watchEvent, err error) {
		raw, err := stream.value()
		if err == nil {
			err = json.Unmarshal(raw, &event)
		}
		return event, blameContent(err)
	}
}

// protobufEvents reads frames: a length in four bytes, then a metav1.WatchEvent.
func protobufEvents(body io.Reader) func() (watchEvent, error) {
	const lengthBytes, eventType, eventObject, extensionRaw = 4, 1, 2, 1
	stream := newProtobufStream(body)
	return func() (watchEvent, error) {
		length, err := stream.take(lengthBytes)
		if err != nil {
			return watchEvent{}, err
		}
		frame, err := stream.take(int64(binary.BigEndian.Uint32(length)))
		if err != nil {
			return watchEvent{}, err
		}
		return watchEvent{watch.EventType(field(frame, eventType)), field(field(frame, eventObject), extensionRaw)}, nil
	}
}
