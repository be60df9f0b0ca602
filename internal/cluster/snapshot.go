package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
)

const saveCommand = "`kubectl get nodes,pods,events -A -o json`"

// Limits on all the files together. Kubernetes' largest cluster takes about a third of the memory.
const (
	maxSnapshotObjects = 1_000_000
	maxSnapshotMemory  = 320 << 20
)

// snapshot gathers the objects of all the files.
type snapshot struct {
	decoder decoder
	objects []object
	places  map[objectID]place
	// count includes the objects that are not kept.
	count int
	// heapBefore is the memory that was in use when reading began.
	heapBefore uint64
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func (s *snapshot) countObject() error {
	if s.count++; s.count > maxSnapshotObjects {
		return fmt.Errorf("it holds more than the limit of %d objects", maxSnapshotObjects)
	}
	if liveHeap() > s.heapBefore+maxSnapshotMemory {
		return fmt.Errorf("its objects need more than the limit of %d MiB of memory; leave out finished pods and other namespaces' events", maxSnapshotMemory>>20)
	}
	return nil
}

// place is where an object is kept, and its resourceVersion.
type place struct {
	index   int
	version uint64
}

func loadSnapshots(ctx context.Context, source Source, scope Scope) (*State, error) {
	namespaces := scope.namespacesOr(defaultNamespace)
	s := &snapshot{decoder: decoder{namespaces: namespaces, spareDetails: maxRunningDetails}, places: map[objectID]place{}, heapBefore: liveHeap()}
	// Reading a pipe cannot be interrupted, so it is left behind when ctx ends.
	_, err := abandonable(ctx, func() (struct{}, error) { return struct{}{}, s.readFiles(ctx, source) })
	if err != nil {
		return nil, err
	}
	state := assemble(s.objects)
	state.Now, state.Namespaces = s.decoder.newest.UTC(), namespaces
	if len(state.Nodes) == 0 {
		state.Warnings = append(state.Warnings, "The snapshot has no nodes. If the cluster has some, check that kubectl was allowed to list them, and save them with "+saveCommand+".")
	}
	if len(state.Pods) == 0 {
		state.Warnings = append(state.Warnings, "The snapshot has no pods, so nothing counts as used. If the cluster has some, save them with "+saveCommand+".")
	}
	if len(state.Devices.Slices) > 0 && len(state.Devices.Claims) == 0 {
		state.Warnings = append(state.Warnings, "The snapshot has no ResourceClaims, so no DRA device counts as used. If the cluster has some, save resourceclaims too.")
	}
	if len(scope.Namespaces) == 0 && !scope.InventoryOnly {
		state.Warnings = append(state.Warnings, wrongNamespaceWarning(state)...)
	}
	return state, nil
}

// abandonable returns the result of work, or ctx's error as soon as it ends.
func abandonable[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

func (s *snapshot) readFiles(ctx context.Context, source Source) error {
	for i, path := range source.Snapshots {
		if slices.Contains(source.Snapshots[:i], path) {
			continue
		}
		if err := s.readFile(ctx, path, source); err != nil {
			name := strconv.Quote(path)
			if path == "-" {
				name = "on standard input"
			}
			return fmt.Errorf("cannot read the snapshot %s: %w", name, explainSnapshotError(err, source))
		}
	}
	return nil
}

func (s *snapshot) readFile(ctx context.Context, path string, source Source) error {
	if path == "-" {
		if source.Stdin == nil {
			return errEmpty
		}
		return s.read(ctx, source.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxSnapshotBytes {
		return errSnapshotTooLarge
	}
	return s.read(ctx, file)
}

func (s *snapshot) read(ctx context.Context, r io.Reader) error {
	text, err := snapshotText(ctx, r)
	if err != nil {
		return err
	}
	isJSON, err := sniff(text)
	if err != nil {
		return err
	}
	file := &snapshotFile{snapshot: s}
	if isJSON {
		err = file.readJSON(text)
	} else {
		err = file.readYAML(text)
	}
	if err == nil && !file.recognised {
		return errNotObjects
	}
	return err
}

// keep adds an object. Of two with one name, the newer stays, or else the later.
func (s *snapshot) keep(o object) {
	id := o.id()
	version, _ := strconv.ParseUint(string(s.decoder.version), 10, 64)
	previous, seen := s.places[id]
	switch {
	case !seen || id.name == "" || strings.HasSuffix(id.name, "-"): // no name yet: only a generateName
		s.places[id] = place{len(s.objects), version}
		s.objects = append(s.objects, o)
	case version == 0 || version >= previous.version:
		s.places[id] = place{previous.index, version}
		s.objects[previous.index] = o
	}
}

func explainSnapshotError(err error, source Source) error {
	var pathError *fs.PathError
	switch {
	case errors.Is(err, fs.ErrNotExist) && source.InContainer:
		return errors.New("there is no such file in the container, which sees only the workspace and RUNNER_TEMP; save it there")
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("there is no such file")
	case errors.As(err, &pathError):
		return pathError.Err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errTruncated
	case errors.Is(err, errNotObjects):
		return fmt.Errorf("%w; save them with %s", err, saveCommand)
	}
	return err
}

// wrongNamespaceWarning speaks up when the job's work is probably not in the namespace that was assumed.
func wrongNamespaceWarning(state *State) []string {
	waitingElsewhere := false
	for i := range state.Pods {
		if state.Pods[i].Namespace == defaultNamespace {
			return nil
		}
		waitingElsewhere = waitingElsewhere || state.Pods[i].waiting()
	}
	for i := range state.Queues.Workloads {
		if state.Queues.Workloads[i].Namespace == defaultNamespace {
			return nil
		}
		waitingElsewhere = waitingElsewhere || state.Queues.Workloads[i].waiting()
	}
	if !waitingElsewhere {
		return nil
	}
	return []string{`No namespace was given, and "default" is empty while work is waiting in others. Set namespace to the job's own.`}
}
