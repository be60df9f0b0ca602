package wire

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// Field numbers from Kubernetes' generated.proto files, where they never change.
const (
	metaName, metaNamespace, metaUID, metaVersion = 1, 3, 5, 6
	metaCreated, metaDeleted                      = 8, 9
	metaLabels, metaAnnotations, metaOwners       = 11, 12, 13
	entryKey, entryValue                          = 1, 2
	ownerKind                                     = 1
	timeSeconds                                   = 1

	specContainers, specInitContainers = 2, 20
	specNodeName, specAffinity         = 10, 18
	specPriority                       = 25
	specOverhead, specResources        = 32, 40
	affinityAnti                       = 3

	statusPhase, statusConditions          = 1, 2
	statusContainers, statusInitContainers = 8, 10
	statusNominated                        = 11
	conditionType, conditionStatus         = 1, 2
	conditionReason                        = 5

	containerName, containerResources, containerRestartPolicy = 1, 8, 24
	containerAllocated, containerActual                       = 10, 11

	containerPorts                        = 6
	portNumber, portProtocol, portAddress = 2, 4, 5

	nodeCapacity, nodeAllocatable, nodeConditions = 1, 2, 4
)

var (
	nodeMask = mask{
		objectMetadata: {metaName: whole, metaVersion: whole, metaLabels: whole, metaAnnotations: whole},
		objectSpec:     whole,
		objectStatus:   {nodeCapacity: whole, nodeAllocatable: whole, nodeConditions: {conditionType: whole, conditionStatus: whole}},
	}
	// These pick what a pod's footprint depends on.
	containerMask = mask{
		containerName: whole, containerResources: whole, containerRestartPolicy: whole,
		containerPorts: {portNumber: whole, portProtocol: whole, portAddress: whole},
	}
	containerStatusMask = mask{containerName: whole, containerAllocated: whole, containerActual: whole}
	conditionMask       = mask{conditionType: whole, conditionStatus: whole, conditionReason: whole}
)

type unmarshaler interface {
	Unmarshal([]byte) error
	GetResourceVersion() string
}

func (d *Decoder) unmarshal(raw []byte, api unmarshaler) error {
	if api.Unmarshal(raw) != nil {
		return errBadProtobuf
	}
	d.Version = []byte(api.GetResourceVersion())
	return nil
}

func (d *Decoder) nodeFromProtobuf(raw []byte) (state.Object, error) {
	var api corev1.Node
	d.scratch = appendMasked(d.scratch[:0], raw, nodeMask)
	if err := d.unmarshal(d.scratch, &api); err != nil {
		return nil, err
	}
	return d.node(&api), nil
}

func (d *Decoder) namespaceFromProtobuf(raw []byte) (state.Object, error) {
	var api corev1.Namespace
	if err := d.unmarshal(raw, &api); err != nil {
		return nil, err
	}
	return d.namespace(&api), nil
}

func (d *Decoder) eventFromProtobuf(raw []byte) (state.Object, error) {
	var api corev1.Event
	if err := d.unmarshal(raw, &api); err != nil {
		return nil, err
	}
	return d.coreEvent(&api, nil), nil
}

// footprint is what a pod takes of its node. Replicas share one.
type footprint struct {
	requests state.Resources
	ports    []state.HostPort
}

// podFromProtobuf decodes the job's pods in full. Other tenants' pods, of which
// there may be 150,000, are read in place and share their labels and requests.
func (d *Decoder) podFromProtobuf(raw []byte) (state.Object, error) {
	var parts [objectStatus + 1][]byte
	f := fields{rest: raw}
	for f.next() {
		if f.number <= objectStatus {
			parts[f.number] = f.bytes
		}
	}
	namespace := d.shareBytes(field(parts[objectMetadata], metaNamespace))
	if d.detailed(namespace, string(field(parts[objectStatus], statusPhase)) == string(corev1.PodRunning)) {
		var api corev1.Pod
		if err := d.unmarshal(raw, &api); err != nil {
			return nil, err
		}
		pod := d.podOf(&api)
		pod.Detail = detailOf(&api)
		return &pod, nil
	}
	pod := &state.Pod{Namespace: namespace, Phase: corev1.PodPending}
	if f.bad || !d.readPodMetadata(pod, parts[objectMetadata]) {
		return nil, errBadProtobuf
	}
	// The two calls leave in scratch a pod with only what its footprint depends on.
	d.scratch = d.scratch[:0]
	if !d.readPodSpec(pod, parts[objectSpec]) || !d.readPodStatus(pod, parts[objectStatus]) {
		return nil, errBadProtobuf
	}
	takes, known := d.footprints[string(d.scratch)]
	if !known {
		var shape corev1.Pod
		if shape.Unmarshal(d.scratch) != nil {
			return nil, errBadProtobuf
		}
		takes = footprint{requestsOf(&shape), hostPortsOf(&shape.Spec)}
		d.footprints.put(string(d.scratch), takes, maxSharedValues)
	}
	pod.Requests, pod.HostPorts = takes.requests, takes.ports
	return pod, nil
}

func (d *Decoder) readPodMetadata(pod *state.Pod, metadata []byte) (ok bool) {
	d.scratch = d.scratch[:0]
	var shares map[string]string
	f := fields{rest: metadata}
	for f.next() {
		switch f.number {
		case metaName:
			pod.Name = string(f.bytes)
		case metaVersion:
			d.Version = f.bytes
		case metaCreated:
			if t := (fields{rest: f.bytes}); t.next() && t.number == timeSeconds {
				pod.Created = time.Unix(int64(t.varint), 0).UTC()
			}
		case metaDeleted:
			pod.Terminating = true
		case metaLabels:
			d.scratch = append(d.scratch, f.whole...)
		case metaAnnotations:
			key := field(f.bytes, entryKey)
			pod.Permanent = pod.Permanent || string(key) == corev1.MirrorPodAnnotationKey
			if isShareAnnotation(key) {
				if shares == nil {
					shares = map[string]string{}
				}
				shares[string(key)] = string(field(f.bytes, entryValue))
			}
		case metaOwners:
			pod.Permanent = pod.Permanent || ownsPermanentPods(d.shareBytes(field(f.bytes, ownerKind)))
		}
	}
	pod.Labels = d.labelsIn(d.scratch)
	if shares != nil {
		pod.Shares = sharesOf(shares)
	}
	return !f.bad
}

func (d *Decoder) labelsIn(entries []byte) state.Labels {
	if labels, known := d.labels[string(entries)]; known || len(entries) == 0 {
		return labels
	}
	count := 0
	for f := (fields{rest: entries}); f.next(); {
		count++
	}
	labels := make(state.Labels, 0, count)
	for f := (fields{rest: entries}); f.next(); {
		labels = append(labels, d.labelIn(f.bytes))
	}
	slices.SortFunc(labels, func(a, b state.Label) int { return cmp.Compare(a.Key, b.Key) })
	d.labels.put(string(entries), labels, maxSharedValues)
	return labels
}

func (d *Decoder) labelIn(entry []byte) state.Label {
	label, known := d.label[string(entry)]
	if !known {
		label = state.Label{Key: d.shareBytes(field(entry, entryKey)), Value: string(field(entry, entryValue))}
		d.label.put(string(entry), label, maxSharedValues)
	}
	return label
}

func (d *Decoder) readPodSpec(pod *state.Pod, spec []byte) (ok bool) {
	shape, start := openMessage(d.scratch, objectSpec)
	f := fields{rest: spec}
	for f.next() {
		switch f.number {
		case specNodeName:
			pod.Node = d.shareBytes(f.bytes)
		case specPriority:
			pod.Priority = int32(f.varint)
		case specContainers, specInitContainers:
			shape = appendField(shape, &f, containerMask)
		case specOverhead, specResources:
			shape = append(shape, f.whole...)
		case specAffinity:
			if pod.AntiAffinity, ok = d.antiAffinityIn(field(f.bytes, affinityAnti)); !ok {
				return false
			}
		}
	}
	d.scratch = closeMessage(shape, start)
	return !f.bad
}

func (d *Decoder) antiAffinityIn(raw []byte) (terms []corev1.PodAffinityTerm, ok bool) {
	if terms, known := d.antiAffinities[string(raw)]; known || len(raw) == 0 {
		return terms, true
	}
	var api corev1.PodAntiAffinity
	if api.Unmarshal(raw) != nil {
		return nil, false
	}
	d.antiAffinities.put(string(raw), api.RequiredDuringSchedulingIgnoredDuringExecution, maxSharedValues)
	return api.RequiredDuringSchedulingIgnoredDuringExecution, true
}

func (d *Decoder) readPodStatus(pod *state.Pod, status []byte) (ok bool) {
	shape, start := openMessage(d.scratch, objectStatus)
	f := fields{rest: status}
	for f.next() {
		switch f.number {
		case statusPhase:
			pod.Phase = cmp.Or(corev1.PodPhase(d.shareBytes(f.bytes)), pod.Phase)
		case statusNominated:
			pod.Promised = string(f.bytes)
		case statusConditions:
			if string(field(f.bytes, conditionType)) == string(corev1.PodResizePending) {
				shape = appendField(shape, &f, conditionMask)
			}
		case statusContainers, statusInitContainers:
			shape = appendField(shape, &f, containerStatusMask)
		}
	}
	d.scratch = closeMessage(shape, start)
	return !f.bad
}

func (d *Decoder) shareBytes(text []byte) string {
	if shared, ok := d.strings[string(text)]; ok {
		return shared
	}
	return d.share(string(text))
}
