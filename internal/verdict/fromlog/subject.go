package fromlog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/signature"
)

var (
	kinds = []string{kindPod, "workload", "podgroup", "replicaset", "deployment", "statefulset", "daemonset", "job", "jobset", "rayjob", "raycluster", "pytorchjob", "mpijob"}
	// kindAndName reads `pod "a"`, `pod=ns/a` and "pod a-0", but not "pod is".
	kindAndName = signature.Lazy(`\b((?i:pod|workload|podgroup|deployment|event for))s?"?(?:(?: |: ?|=)["']|=|: (?:\b)| )(?:([a-z0-9-]+)/)?([a-z0-9][a-z0-9.-]*[a-z0-9])(["':]| is | not | still |)`)
	// objectField reads a structured log's field, which may follow the message.
	objectField = signature.Lazy(`\b(?:pod|pod_?[nN]ame|object|workload|name)(?:": ?"|="?)(?:[pP]od/|([a-z0-9-]+)/)?([a-z0-9][a-z0-9-]*)`)
	namespaced  = signature.Lazy(`(?:\b(?:[Nn]amespace|ns)"?(?:=|: ?)|in namespace )"?([a-z0-9][a-z0-9-]*)`)
	slurmJob    = signature.Lazy(`(?i:\b(?:job(?:id=| id:? | allocation | |=)|step(?:id=| )))(\d+)|^(\d{2,})[\s|_]`)
	notNames    = []string{"set", "group", "status", "phase", "state", "pending", "failed", "events", "event", "condition", "conditions", "unschedulable", "is", "not", "was", "message", "reason", "error", "rejected", "stuck", "still", "scheduling"}
)

// identify says what the line is about, and when it happened. lead is the text before the message.
func (j *job) identify(s *seen, lead, text string, into *sighting) {
	d := &j.dump
	if s.row.name != "" {
		into.subject, into.listed, into.shared = s.row, true, s.row.namespace != ""
		return
	}
	if j.readEventRow(s, lead, into) {
		d.lastRow = *into
		d.lastRow.line = s.line
		return
	}
	switch key, _ := fieldKey(s); string(key) {
	case "message", "note":
		into.inObject, into.listed = true, true
		return
	case "Message", "Reason":
		into.subject, into.listed = d.described, true
		return
	}
	into.subject = subjectIn(lead)
	into.event = containsAny(lead, "Scheduled ", "Warning", "Normal", "event for") || strings.Contains(text, "FailedScheduling")
	if into.subject.kind == "" && strings.ContainsAny(text, `"=`) {
		if parts := objectField().FindStringSubmatch(text); parts != nil {
			into.subject = subject{namespace: cmp.Or(parts[1], into.subject.namespace), name: parts[2]}
		}
	}
	if into.subject.name == "" && into.event && !strings.Contains(lead, ": ") {
		into.subject.name = nameColumn(strings.Fields(lead))
	}
	if into.subject.name == "" && d.lastRow.line > 0 && s.line-d.lastRow.line <= 2 && !strings.Contains(lead, ":") {
		into.subject, into.when, into.event, into.listed = d.lastRow.subject, d.lastRow.when, true, true
		d.lastRow.line = s.line
		return
	}
	if into.event {
		into.when = timeIn(lead, s.Time)
	}
}

// readEventRow reads "[namespace] age type reason object" from kubectl get events, or "type reason age from" from describe.
func (j *job) readEventRow(s *seen, lead string, into *sighting) bool {
	// A structured logger may have wrapped the row.
	for _, opening := range []string{`msg":"`, `message":"`, `msg="`} {
		if _, row, wrapped := strings.Cut(lead, opening); wrapped {
			lead = row
		}
	}
	fields := strings.Fields(lead)
	at := slices.IndexFunc(fields, func(field string) bool { return field == "Normal" || field == "Warning" })
	if at < 0 {
		return false
	}
	d := &j.dump
	ageAt := slices.IndexFunc(fields[:min(len(fields), at+3)], isAge)
	switch {
	case ageAt < 0 && (at > 0 || d.described.name == "" && !d.hasEvents):
		return false
	case ageAt >= 0 && ageAt < at:
		if into.subject = subjectIn(strings.Join(fields[at+1:], " ")); ageAt == 1 {
			into.subject.namespace, into.shared = fields[0], true
		}
		if into.subject.kind == "" { // before 1.11, the name came first
			into.subject.name = cmp.Or(nameColumn(fields[ageAt:at]), into.subject.name)
		}
	default:
		if named := subjectIn(strings.Join(fields[:min(len(fields), at+4)], " ")); named.kind != "" && d.described.name == "" && !d.hasEvents {
			into.subject = named
			break
		}
		if d.described.name == "" {
			d.described.name = "#" + strconv.Itoa(d.listing)
		}
		into.subject = d.described
	}
	if ageAt >= 0 {
		if age, ok := parseAge(fields[ageAt]); ok {
			into.when = moment{known: true, listing: d.listing + 1, seconds: -age}
		}
	}
	into.event, into.listed, into.shared = true, true, into.shared || s.step.allNamespaces
	return true
}

// nameColumn finds the object's name among an event's columns. An event's own name is that, a dot and a number.
func nameColumn(fields []string) string {
	for _, field := range slices.Backward(fields) {
		if name, _, _ := strings.Cut(field, "."); isName(name) && name[0] >= 'a' && !isComponent(name) {
			return name
		}
	}
	return ""
}

func isComponent(name string) bool {
	return containsAny(name, "scheduler", "autoscaler", "controller", "admission", "kubelet", "karpenter", "yunikorn", "volcano")
}

func isAge(text string) bool {
	_, ok := parseAge(text)
	return ok || text == "<unknown>" || text == "<invalid>"
}

// parseAge reads kubectl's ages, such as 4m58s and 2d3h, as seconds.
func parseAge(text string) (int64, bool) {
	var total, number int64
	digits := 0
	for i := range len(text) {
		if isDigit(text[i]) && digits < 6 {
			number, digits = number*10+int64(text[i]-'0'), digits+1
			continue
		}
		unit := strings.IndexByte("smhdy", text[i])
		if unit < 0 || digits == 0 {
			return 0, false
		}
		total, number, digits = total+number*[]int64{1, 60, 3600, 86400, 365 * 86400}[unit], 0, 0
	}
	return total, text != "" && digits == 0
}

var writtenTime = signature.Lazy(`(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)`)

// timeIn finds the time that an event's line gives for it. The runner's own stamps have fractions, and do not count.
func timeIn(lead string, stamp []byte) moment {
	if len(stamp) == len("2026-01-02T03:04:05Z") {
		lead = string(stamp) + " " + lead
	}
	found := writtenTime().FindAllStringSubmatch(lead, -1)
	if found == nil {
		return moment{}
	}
	last := found[len(found)-1]
	at, err := time.Parse(time.DateTime, last[1]+" "+last[2])
	return moment{known: err == nil, seconds: at.Unix()}
}

// subjectIn finds the object that free text names.
func subjectIn(text string) subject {
	found := slashedSubject(text)
	if found.kind == "" && containsAny(text, "od", "orkload", "eployment", "event for") {
		for _, parts := range kindAndName().FindAllStringSubmatch(text, 4) {
			if !slices.Contains(notNames, parts[3]) && (parts[4] != "" || looksLikeName(parts[3]) || strings.Contains(parts[0], "=")) {
				found = subject{strings.TrimPrefix(strings.ToLower(parts[1]), "event for"), parts[2], parts[3]}
				break
			}
		}
	}
	if found.name == "" {
		for field := range strings.FieldsSeq(text) {
			if field = strings.Trim(field, `[]():,"'`); looksLikeName(field) && !isComponent(field) {
				found.name = field
			}
		}
	}
	if found.namespace == "" && containsAny(text, "amespace", "ns=") {
		if parts := namespaced().FindStringSubmatch(text); parts != nil {
			found.namespace = parts[1]
		}
	}
	return found
}

// slashedSubject reads kind/name, as kubectl prints it, or namespace/name.
func slashedSubject(text string) subject {
	var bare subject
	previous := ""
	for field := range strings.FieldsSeq(text) {
		field = strings.Trim(field, `[]():,"'`)
		left, name, slashed := strings.Cut(field, "/")
		kind, _, _ := strings.Cut(strings.ToLower(left), ".")
		switch kind = strings.TrimSuffix(kind, "s"); {
		case !slashed || name == "":
		case slices.Contains(kinds, kind):
			if namespace, own, both := strings.Cut(name, "/"); both {
				return subject{kind, namespace, own}
			}
			return subject{kind: kind, name: name}
		case isName(left) && isName(name) && !isNumber(left) && bare.name == "" && (looksLikeName(left) || looksLikeName(name)):
			if bare = (subject{namespace: left, name: name}); slices.Contains(kinds, strings.ToLower(previous)) {
				bare.kind = strings.ToLower(previous)
			}
		}
		previous = field
	}
	return bare
}

func isName(text string) bool {
	return text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// looksLikeName tells "worker-0" from a word or a date.
func looksLikeName(text string) bool {
	return isName(text) && text[0] >= 'a' && strings.Contains(text, "-")
}

func slurmJobIn(text string) string {
	if parts := slurmJob().FindStringSubmatch(text); parts != nil {
		return parts[1] + parts[2]
	}
	return ""
}

// owner is the name that a user gave: a pod's, workload's or pod group's, less what controllers add to it.
func (s subject) owner() string {
	parts := strings.Split(s.name, "-")
	if len(parts) > 2 && s.kind != kindPod && slices.Contains(kinds, parts[0]) {
		parts = parts[1:]
	}
	for len(parts) > 1 && isGenerated(parts[len(parts)-1]) {
		parts = parts[:len(parts)-1]
	}
	return strings.Join(parts, "-")
}

// isGenerated tells an ordinal or a hash from a word. Kubernetes' random suffixes have no vowels.
func isGenerated(part string) bool {
	return isNumber(part) || len(part) >= 4 && (strings.ContainsAny(part, "0123456789") || !strings.ContainsAny(part, "aeiouy"))
}
