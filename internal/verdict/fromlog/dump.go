package fromlog

import (
	"bytes"
	"strings"
	"time"
)

// subject is what a message is about. Any field may be unknown.
type subject struct{ kind, namespace, name string }

const (
	kindPod      = "pod"
	kindSlurmJob = "Slurm job"
)

func (s subject) String() string {
	name := s.name
	if s.namespace != "" {
		name = s.namespace + "/" + name
	}
	if s.name == "" || s.anonymous() {
		return ""
	}
	return strings.TrimSpace(s.kind + " " + name)
}

// anonymous is true of an object whose description was cut off above its events.
func (s subject) anonymous() bool { return strings.HasPrefix(s.name, "#") }

// moment is when an event last happened. Ages compare only within one listing.
type moment struct {
	known bool
	// listing is 0 for a time of day.
	listing int
	seconds int64
}

func (m moment) comparable(other moment) bool {
	return m.known && other.known && m.listing == other.listing
}

// object is one object of a YAML or JSON dump. Its name and time may follow its message, so sightings wait for its end.
type object struct {
	subject
	when moment
	// column is where its top-level keys stand, once metadata or involvedObject has shown that.
	column                  int
	hasMetadata, hasSubject bool
	// fieldColumn is where the keys of the open metadata or involvedObject stand: -1 until the first, 0 outside.
	fieldColumn int
	inSubject   bool
	held        []*sighting
}

// dump follows kubectl's output: describe, tables, YAML and JSON.
type dump struct {
	listing int
	object  object
	// described is the object that kubectl describe is showing.
	described       subject
	describedColumn int
	hasEvents       bool
	// lastRow is the last event row, whose message may go on over further lines.
	lastRow sighting
}

func (j *job) newDump() {
	j.closeObject()
	j.dump = dump{listing: j.dump.listing + 1}
}

func (j *job) closeObject() {
	o := &j.dump.object
	for _, s := range o.held {
		if s.subject.name == "" {
			s.subject = o.subject
		}
		s.when, s.event = o.when, o.hasSubject
		j.ledger.add(s)
	}
	*o = object{}
}

// readDump reports whether the line is a field or a row of kubectl's output.
func (j *job) readDump(s *seen) bool {
	if len(s.body) == 0 {
		return false
	}
	switch o := &j.dump.object; {
	case s.key != nil && j.readField(s):
		return true
	case string(s.body) == "{":
		if !o.hasMetadata && !o.hasSubject || s.column < o.column {
			j.closeObject()
		}
		return true
	case hasPrefix(s.body, "NAME") || hasPrefix(s.body, "LAST SEEN"):
		j.newDump()
		return true
	}
	return j.readPodRow(s) || hasPrefix(s.body, "Normal  ") || hasPrefix(s.body, "Warning  ")
}

func fieldValue(s *seen) string {
	const maxNameBytes = 253
	return string(head(bytes.Trim(s.body[len(s.key)+1:], ` "',`+"\t"), maxNameBytes))
}

func fieldKey(s *seen) (key []byte, column int) {
	key, column = s.key, s.column
	if hasPrefix(key, "- ") {
		key, column = key[2:], column+2
	}
	if len(key) > 2 && (key[0] == '"' || key[0] == '\'') {
		key = key[1 : len(key)-1]
	}
	return key, column
}

func (j *job) readField(s *seen) bool {
	key, column := fieldKey(s)
	o := &j.dump.object
	if o.fieldColumn < 0 {
		o.fieldColumn = column
	} else if column < o.fieldColumn {
		o.fieldColumn = 0
	}
	anchored := o.hasMetadata || o.hasSubject
	switch string(key) {
	case "apiVersion":
		if !anchored || column <= o.column {
			j.closeObject()
		}
	case "items":
		j.closeObject()
	case "metadata":
		j.openSection(column, false)
	case "involvedObject", "regarding", "involved_object":
		j.openSection(column, true)
	case "kind", "name", "namespace", "pod":
		o.readName(string(key), column, s)
	case "lastTimestamp", "eventTime", "lastObservedTime", "deprecatedLastTimestamp":
		if at, err := time.Parse(time.RFC3339, fieldValue(s)); err == nil && at.Unix() > o.when.seconds {
			o.when = moment{known: true, seconds: at.Unix()}
		}
	case "nodeName", "phase":
		if value := fieldValue(s); o.name != "" && !o.hasSubject && (value == "Running" || value == "Succeeded" || key[0] == 'n' && value != "") {
			j.sight(s, &sighting{subject: o.subject, ends: endsAll, listed: true})
		}
	default:
		return j.readDescription(key, s) || anchored && column >= o.column && bytes.IndexByte(key, ' ') < 0 && s.column > 0
	}
	return true
}

func (j *job) openSection(column int, ofSubject bool) {
	o := &j.dump.object
	if (o.hasMetadata || o.hasSubject) && column > o.column {
		return // a template's
	}
	if ofSubject && o.hasSubject || !ofSubject && o.hasMetadata {
		j.closeObject()
	}
	o.column, o.fieldColumn, o.inSubject = column, -1, ofSubject
	o.hasSubject, o.hasMetadata = o.hasSubject || ofSubject, o.hasMetadata || !ofSubject
}

func (o *object) readName(key string, column int, s *seen) {
	inSection := o.fieldColumn > 0 && column == o.fieldColumn && (o.inSubject || !o.hasSubject)
	// jq and jsonpath leave objects with no metadata.
	loose := !o.hasMetadata && !o.hasSubject && (key != "name" || s.key[0] == '"')
	switch {
	case !inSection && !loose:
	case key == "kind":
		o.kind = strings.ToLower(fieldValue(s))
	case key == "namespace":
		o.namespace = fieldValue(s)
	default:
		o.name = fieldValue(s)
	}
}

func (j *job) readDescription(key []byte, s *seen) bool {
	d := &j.dump
	top := d.described.name == "" || d.described.anonymous() || s.column <= d.describedColumn
	switch string(key) {
	case "Name":
		if top {
			j.newDump()
			d.described, d.describedColumn = subject{name: fieldValue(s)}, s.column
		}
	case "Namespace":
		if top && d.described.name != "" {
			d.described.namespace = fieldValue(s)
		}
	case "Kind":
		if top {
			d.described.kind = strings.ToLower(fieldValue(s))
		}
	case "Node":
		if value := fieldValue(s); top && d.described.name != "" && strings.Contains(value, "/") {
			j.sight(s, &sighting{subject: d.described, ends: endsAll, listed: true})
		}
	case "Events":
		if d.hasEvents {
			j.newDump()
		}
		d.hasEvents = true
	case "Status", "Reason", "Type", "State":
	default:
		return false
	}
	return true
}

// readPodRow reads a row of kubectl get pods: [namespace] name ready status.
func (j *job) readPodRow(s *seen) bool {
	body := head(s.body, 200)
	slash := bytes.IndexByte(body, '/')
	if hasPrefix(body, "pod/") {
		body = body[len("pod/"):]
		slash = bytes.IndexByte(body, '/')
	}
	if slash < 3 || slash+4 > len(body) || body[slash-2] != ' ' || !isDigit(body[slash-1]) || !isDigit(body[slash+1]) || body[slash+2] != ' ' {
		return false
	}
	status, _, _ := bytes.Cut(bytes.TrimLeft(body[slash+2:], " "), []byte(" "))
	if s.cues&cueSignature != 0 && len(status) > 0 && status[0]-'A' < 26 {
		if pod, named := rowSubject(string(body[:slash-1])); named {
			s.row = pod
		}
	}
	pending, crashing := false, false
	switch string(status) {
	case "Running", "Completed", "ContainerCreating", "PodInitializing", "ImagePullBackOff", "ErrImagePull":
	case "CrashLoopBackOff", "Error", "OOMKilled", "CreateContainerConfigError", "RunContainerError":
		crashing = true
	case "Pending":
		pending = true
	default:
		if !hasPrefix(status, "Init:") {
			return false
		}
	}
	// Polling lists the same pods over and over.
	if name := bytes.TrimRight(body[:slash-1], " "); !pending && !crashing && j.ledger.knowsPlaced(name, s.place) {
		return true
	}
	pod, named := rowSubject(string(body[:slash-1]))
	switch {
	case !named:
		return false
	case pending:
		j.ledger.placed.drop(pod.name)
		j.ledger.placed.drop(pod.owner())
	default:
		j.sight(s, &sighting{subject: pod, ends: endsAll, listed: true, crashing: crashing, running: string(status) == "Running" || string(status) == "Completed"})
	}
	return true
}

func rowSubject(columns string) (subject, bool) {
	first, second, two := strings.Cut(strings.TrimSpace(columns), " ")
	if !two {
		return subject{kind: kindPod, name: first}, true
	}
	second = strings.TrimPrefix(strings.TrimSpace(second), "pod/")
	return subject{kindPod, first, second}, !strings.Contains(second, " ")
}
