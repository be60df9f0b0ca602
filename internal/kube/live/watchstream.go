package live

import (
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
	"github.com/gpurerun/gpu-rerun/internal/kube/wire"
)

// watchLimit is how long one watch lasts, which bounds how long a dead connection goes unnoticed.
const watchLimit = 2 * time.Minute

// watcher follows one feed from a resourceVersion, which it keeps up to date.
type watcher struct {
	*reader
	feed            feed
	decoder         *wire.Decoder
	resourceVersion string
	// connected is called when the server accepts a watch; changed, with nil for an object that is gone.
	connected func()
	changed   func(state.ID, state.Object)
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
		next := wire.JSONEvents(body)
		if body.protobuf {
			next = wire.ProtobufEvents(body)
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

func (w *watcher) handle(event wire.WatchEvent, protobuf bool) error {
	if event.Type == watch.Error {
		status := wire.StatusIn(event.Object)
		return &refusalError{code: int(status.Code), message: status.Message}
	}
	raw := []byte(event.Object)
	if protobuf {
		raw = wire.Unwrap(raw)
	}
	o, err := w.decoder.Decode(w.feed.resource, raw, protobuf)
	if err != nil {
		return err
	}
	if len(w.decoder.Version) > 0 {
		w.resourceVersion = string(w.decoder.Version)
	}
	switch {
	case event.Type == watch.Bookmark:
	case event.Type != watch.Deleted && w.wants(w.feed, o):
		w.changed(state.IDOf(o), o)
	case w.feed.namespace == "" || w.wants(w.feed, o):
		w.changed(state.IDOf(o), nil)
	}
	return nil
}
