package cluster

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Follower is a view of a cluster that watches keep up to date. It lists each
// kind once, and again only if the server has dropped the history that it needs.
type Follower struct {
	// fixed is set, and nothing else, for a snapshot.
	fixed *State

	reader  *reader
	changed chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup

	lock  sync.Mutex
	store store
	feeds map[objectID]*followedFeed
	// heard is when the cluster last reported a change.
	heard time.Time
}

// followedFeed is guarded by the follower's lock.
type followedFeed struct {
	// listing has no objects, and an error only until a list succeeds.
	listing
	// broken is why the watch is down, if it is.
	broken error
}

// Follow reads the cluster as Load does, and then follows it until ctx ends or
// Close is called. A snapshot is a cluster that never changes.
func Follow(ctx context.Context, source Source, scope Scope) (*Follower, error) {
	if len(source.Snapshots) > 0 {
		state, err := loadSnapshots(ctx, source, scope)
		if err != nil {
			return nil, err
		}
		return &Follower{fixed: state, stop: func() {}}, nil
	}
	r, err := openReader(source, scope, follow)
	if err != nil {
		return nil, err
	}
	return r.follow(ctx, nil)
}

func (r *reader) follow(ctx context.Context, kept *evidence) (*Follower, error) {
	listings, err := r.listAll(ctx)
	if err != nil {
		return nil, err
	}
	f := &Follower{reader: r, changed: make(chan struct{}, 1), store: store{objects: map[objectID]object{}}, feeds: map[objectID]*followedFeed{}}
	ctx, f.stop = context.WithCancel(ctx)
	f.lock.Lock()
	defer f.lock.Unlock()
	for _, l := range listings {
		f.add(ctx, l)
	}
	f.store.evidence = kept
	if r.purpose == witness {
		f.running.Go(func() { f.awaitOptionalAPIs(ctx) })
	}
	return f, nil
}

// Changed receives once State would give something new. Changes that are not collected merge into one.
func (f *Follower) Changed() <-chan struct{} { return f.changed }

// Close stops following. State goes on giving the last view.
func (f *Follower) Close() {
	f.stop()
	f.running.Wait()
}

// State returns the cluster as it is now, or while the server cannot be reached,
// as it last was, with a warning. It takes time in proportion to the cluster's size.
func (f *Follower) State() *State {
	if f.fixed != nil {
		return f.fixed
	}
	f.lock.Lock()
	objects := slices.AppendSeq(make([]object, 0, len(f.store.objects)), maps.Values(f.store.objects))
	f.lock.Unlock()
	return f.stateOf(objects)
}

// Err is not nil while the server refuses to watch nodes or pods, which waiting
// will not mend: State is then out of date. It gives the cause and the fix.
func (f *Follower) Err() error {
	var messages []string
	for _, feed := range f.sortedFeeds() {
		if kind := feed.resource.kind; isDenied(feed.broken) && (kind == KindNodes || kind == KindPods) {
			messages = appendOnce(messages, f.reader.explain(feed.broken, feed.feed, "watch"))
		}
	}
	if len(messages) == 0 {
		return nil
	}
	return errors.New(strings.Join(messages, "\n"))
}

func isDenied(err error) bool { return codeOf(err) == http.StatusForbidden }

func (f *Follower) sortedFeeds() []followedFeed {
	f.lock.Lock()
	defer f.lock.Unlock()
	var feeds []followedFeed
	for _, key := range slices.SortedFunc(maps.Keys(f.feeds), objectID.compare) {
		feeds = append(feeds, *f.feeds[key])
	}
	return feeds
}

func (f *Follower) stateOf(objects []object) *State {
	state := assemble(objects)
	state.Now = time.Now().UTC()
	var listings []listing
	lost := false
	for _, feed := range f.sortedFeeds() {
		listings = append(listings, feed.listing)
		kind := feed.resource.kind
		switch {
		case feed.broken == nil || kind == KindNamespaces:
		case isDenied(feed.broken):
			state.Warnings = append(state.Warnings, "Changes were missed: "+f.reader.explain(feed.broken, feed.feed, "watch"))
		case !lost && (kind == KindNodes || kind == KindPods):
			lost = true
			state.Warnings = append(state.Warnings, "This is the cluster as it was last seen: "+f.reader.explain(feed.broken, feed.feed, "watch"))
		}
	}
	f.reader.annotate(state, listings)
	return state
}

// add starts to follow a feed. The caller holds the lock.
func (f *Follower) add(ctx context.Context, l listing) {
	feed := &followedFeed{listing: listing{feed: l.feed, err: l.err}}
	f.feeds[l.key()] = feed
	if l.err == nil {
		f.accept(feed, l)
	}
	// Only a test under watch is likely to grant a right or add an API in the meantime.
	lasting := (isDenied(l.err) || codeOf(l.err) == http.StatusNotFound) && f.reader.purpose != witness
	if l.served() && !lasting {
		l.objects = nil
		f.running.Go(func() { f.keepUp(ctx, feed, l) })
	}
}

// accept takes in a successful list. The caller holds the lock.
func (f *Follower) accept(feed *followedFeed, l listing) {
	feed.err = nil
	f.store.replace(func(id objectID) bool { return f.covers(l.feed, id) }, l.objects, time.Now())
}

// covers gives each object to one feed: its namespace's if that works, or else the cluster's.
func (f *Follower) covers(by feed, id objectID) bool {
	if id.kind != by.resource.kind {
		return false
	}
	if by.namespace != "" || id.namespace == "" {
		return id.namespace == by.namespace
	}
	own, ok := f.feeds[objectID{kind: id.kind, namespace: id.namespace}]
	return !ok || own.err != nil
}

// update changes the view, and signals if edit says that there is news.
func (f *Follower) update(edit func() (news bool)) {
	f.lock.Lock()
	news := edit()
	f.lock.Unlock()
	if news {
		select {
		case f.changed <- struct{}{}:
		default:
		}
	}
}
