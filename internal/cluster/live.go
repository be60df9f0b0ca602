package cluster

import (
	"context"
	"math"
	"net/http"
	"slices"
	"sync"
	"time"
)

// purpose is why a cluster is read, which decides what is asked for.
type purpose int

const (
	lookOnce purpose = iota
	follow
	// witness needs all pods in one stream, so that it sees who left first.
	witness
)

// reader reads one live cluster.
type reader struct {
	client        *client
	namespaces    []string
	inventoryOnly bool
	purpose       purpose
}

func openReader(source Source, scope Scope, why purpose) (*reader, error) {
	conn, err := resolve(source)
	if err != nil {
		return nil, err
	}
	return newReader(conn, scope, why)
}

func newReader(conn *connection, scope Scope, why purpose) (*reader, error) {
	c, err := newClient(conn)
	if err != nil {
		return nil, err
	}
	return &reader{client: c, namespaces: scope.namespacesOr(conn.namespace), inventoryOnly: scope.InventoryOnly, purpose: why}, nil
}

func (r *reader) newDecoder() *decoder {
	if r.purpose == witness {
		return &decoder{namespaces: r.namespaces, spareDetails: math.MaxInt} // it tells pods apart by their UIDs
	}
	return &decoder{namespaces: r.namespaces, spareDetails: maxRunningDetails}
}

func loadLive(ctx context.Context, source Source, scope Scope) (*State, error) {
	r, err := openReader(source, scope, lookOnce)
	if err != nil {
		return nil, err
	}
	return r.load(ctx)
}

func (r *reader) load(ctx context.Context) (*State, error) {
	listings, err := r.listAll(ctx)
	if err != nil {
		return nil, err
	}
	state := assemble(merge(listings))
	state.Now = time.Now().UTC()
	r.annotate(state, listings)
	return state, nil
}

// merge prefers a namespace's own list, which has finished pods too, to its share of the cluster's.
func merge(listings []listing) []object {
	listed := map[objectID]bool{}
	total := 0
	for _, l := range listings {
		total += len(l.objects)
		if l.namespace != "" {
			for _, o := range l.objects {
				listed[o.id()] = true
			}
		}
	}
	// In this order the objects are usually sorted already.
	slices.SortFunc(listings, func(a, b listing) int { return a.key().compare(b.key()) })
	objects := make([]object, 0, total)
	for _, l := range listings {
		for _, o := range l.objects {
			if l.namespace != "" || !listed[o.id()] {
				objects = append(objects, o)
			}
		}
	}
	return objects
}

func (f feed) key() objectID { return objectID{kind: f.resource.kind, namespace: f.namespace} }

// needs reports whether the scope calls for a kind at all.
func (r *reader) needs(kind Kind) bool {
	return !r.inventoryOnly || !slices.Contains([]Kind{KindEvents, KindWorkloads, KindLocalQueues, KindClusterQueues}, kind)
}

// listAll lists everything at once. It fails only if nothing about nodes or pods can be read.
func (r *reader) listAll(ctx context.Context) ([]listing, error) {
	var (
		running  sync.WaitGroup
		lock     sync.Mutex
		listings []listing
	)
	keep := func(l listing) {
		lock.Lock()
		defer lock.Unlock()
		listings = append(listings, l)
	}
	for i := range apiResources {
		if resource := &apiResources[i]; resource.group == groupCore && r.needs(resource.kind) {
			running.Go(func() { r.listResource(ctx, feed{resource: resource}, keep) })
		}
	}
	versions, err := r.client.discover(ctx)
	for i := range apiResources {
		resource := &apiResources[i]
		switch f := (feed{resource: resource, version: versions[resource.kind]}); {
		case resource.group == groupCore || !r.needs(resource.kind):
		case f.version != "":
			running.Go(func() { r.listResource(ctx, f, keep) })
		case err != nil:
			keep(listing{feed: f, err: discoveryError{err}})
		default:
			keep(listing{feed: f, err: &refusalError{code: http.StatusNotFound}})
		}
	}
	running.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return listings, r.unreadable(listings)
}

// listResource lists one kind: cluster-wide, in the job's namespaces, or both.
func (r *reader) listResource(ctx context.Context, f feed, keep func(listing)) {
	var running sync.WaitGroup
	defer running.Wait()
	inNamespaces := sync.OnceFunc(func() {
		for _, namespace := range r.namespaces {
			running.Go(func() { keep(r.list(ctx, feed{resource: f.resource, version: f.version, namespace: namespace})) })
		}
	})
	kind := f.resource.kind
	if f.resource.namespaced && kind != KindPods && kind != KindResourceClaims {
		inNamespaces()
		return
	}
	clusterWide := f
	clusterWide.unfinished = kind == KindPods && r.purpose != witness
	if clusterWide.unfinished && !r.inventoryOnly {
		inNamespaces()
	}
	l := r.list(ctx, clusterWide)
	keep(l)
	if f.resource.namespaced && codeOf(l.err) != 0 && codeOf(l.err) != http.StatusUnauthorized {
		inNamespaces()
	}
}
