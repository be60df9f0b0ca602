package fromlog

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/verdict/fromlog/joblog"
	"github.com/gpurerun/gpu-rerun/internal/signature"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

const (
	// A message is read from leadBytes before its first literal, to messageBytes after.
	leadBytes    = 512
	messageBytes = 3 << 10
	evidenceCues = cueSignature | cueRerunPattern | cuePlacement
)

var (
	// operand ends where a quoted value begins that is compared, searched for or passed to a function.
	operand = signature.Lazy(`(?i)(?:\b(?:want(?:ed|s)?|expect(?:ed|ing)?|got|actual|input|given?|assert(?: not)?|contains?|substring|matching|pattern|regexp?|for|no|not in|on)\W{0,6}|[=!]= ?|\) = |' in |\w\()` +
		"(?:\"[^\"]*|'[^']*|`[^`]*)$" + `|^\W*(?:want|expected|input|given|fixture)\s*[:=]|<string>: `)
	// wantsWork expects a state of some work, so what it got instead is the reason, not a value under test.
	wantsWork = signature.Lazy(`(?i)\bto (?:be|become|get) (?:scheduled|running|ready|admitted|placed)\b[^"']*\bgot\b`)
	exception = signature.Lazy(`(?:Error|Exception|Failed|error)\(["'][^"']*$`)
	setting   = signature.Lazy(`^[A-Z_]*(?:PATTERN|REGEX|TITLE|COMMIT|BODY|RETRY)[A-Z_]*[=:]`)
)

// isMention reports whether the text before a message only speaks of it: as code, advice or a setting.
func isMention(lead string, message []byte) bool {
	lower := strings.ToLower(lead)
	announced := strings.HasSuffix(strings.TrimRight(lower, ": "), " for") && containsAny(lower, "checking", "looking", "searching", "scanning", "watching")
	return announced || strings.HasPrefix(lead, "// ") || strings.HasPrefix(lead, "# ") && strings.Count(lead, `"`)%2 == 1 && !strings.Contains(lead, ":") || strings.HasSuffix(" "+lower, " no ") && hasPrefix(message, "Insufficient") ||
		containsAny(lower, "grep ", "echo ", "printf ", "raise ", "throw new ", "errorf(", "fatalf(", "printf(", "contains(", "compile(", "search(", "if you ", "hint:", "usage:", "as expected") || contains(message, "as expected") ||
		hasWord(lower, "expecting", "simulate", "simulating", "injecting") || setting().MatchString(lead)
}

// readCues reads a line that may hold evidence.
func (j *job) readCues(s *seen) mark {
	if s.cues&cueContext != 0 {
		j.context.readFacts(s)
	}
	if s.cues&cueNamespace != 0 {
		j.identity.readOutput(s)
	}
	m := plainLine
	if s.cues&evidenceCues != 0 {
		m = j.readMessages(s)
	}
	if s.cues&cueGoodNews != 0 && m == plainLine && len(j.ledger.open) > 0 {
		j.readGoodNews(s)
	}
	return m
}

// readMessages reads each message of a line. A long one, or one that holds an escaped dump, may have many.
func (j *job) readMessages(s *seen) mark {
	if s.Continued || s.More || len(s.body) > leadBytes+messageBytes {
		return j.readLongLine(s)
	}
	return j.readPacked(s, s.body)
}

func (j *job) readLongLine(s *seen) mark {
	if !s.Continued && !s.More {
		if m, ok := j.readCompactJSON(s, s.body); ok {
			return m
		}
	}
	text, from, to := s.body, 0, len(s.body)
	if s.Continued {
		from = joblog.Margin
	}
	if s.More {
		to -= joblog.Margin
	}
	m := plainLine
	for _, at := range j.offsetsOfEvidence(text) {
		if at >= from && at < to {
			start, end := messageAround(text, at)
			m, from = max(m, j.readPacked(s, text[start:end])), max(end-leadBytes, min(end, at+leadBytes))
		}
	}
	return m
}

// messageAround cuts out the neighbourhood of an offset, but not beyond the edges of its element in a JSON list.
func messageAround(text []byte, at int) (start, end int) {
	const between = `},{"`
	start, end = max(at-leadBytes, 0), min(at+messageBytes, len(text))
	if edge := bytes.LastIndex(text[start:at], []byte(between)); edge >= 0 {
		start += edge + len("},")
	}
	if edge := bytes.Index(text[at:end], []byte(between)); edge >= 0 {
		end = at + edge + len("}")
	}
	return start, end
}

func (j *job) offsetsOfEvidence(text []byte) []int {
	var offsets []int
	for _, hit := range j.vocabulary.scanner.Scan(text, j.hits[:0]) {
		if j.vocabulary.cues[hit.Literal]&evidenceCues != 0 {
			offsets = append(offsets, hit.Offset)
		}
	}
	if j.vocabulary.always&cueRerunPattern != 0 {
		for _, pattern := range j.options.RerunPatterns {
			if at := pattern.FindIndex(text); at != nil {
				offsets = append(offsets, at[0])
			}
		}
	}
	return offsets
}

// readPacked undoes JSON's packing of text, then reads it.
func (j *job) readPacked(s *seen, text []byte) mark {
	if m, ok := j.readCompactJSON(s, text); ok {
		return m
	}
	if bytes.IndexByte(text, '\\') < 0 {
		return j.readMessage(s, text)
	}
	// A message in JSON in a quoted string is escaped twice.
	text = joblog.Unescape(nil, joblog.Unescape(nil, text))
	if bytes.Count(text, []byte("\n")) < 2 {
		return j.readMessage(s, bytes.ReplaceAll(text, []byte("\n"), []byte(" ")))
	}
	if at := j.offsetsOfEvidence(text); len(at) > 0 && j.isData(s, string(text[:at[0]])) {
		return j.readMessage(s, text)
	}
	return j.readInner(s, text)
}

func (j *job) readCompactJSON(s *seen, text []byte) (mark, bool) {
	const maxIndentedBytes, maxBrackets = 256 << 10, 4000
	if !hasPrefix(text, `{"`) && !hasPrefix(text, `[{"`) || !contains(text, `"metadata":`) && !contains(text, `"involvedObject":`) ||
		len(text) > maxIndentedBytes || bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return plainLine, false
	}
	var indented bytes.Buffer
	if json.Indent(&indented, text, "", " ") != nil {
		return plainLine, false
	}
	return j.readInner(s, indented.Bytes()), true
}

// readInner reads the lines of a dump that was packed into one.
func (j *job) readInner(outer *seen, text []byte) mark {
	m := plainLine
	for line := range bytes.SplitSeq(text, []byte("\n")) {
		s := *outer
		s.body, s.key = bytes.TrimSpace(line), nil
		s.column = len(line) - len(bytes.TrimLeft(line, " "))
		if colon := bytes.IndexByte(head(s.body, maxKeyBytes), ':'); colon > 0 {
			s.key = s.body[:colon]
		}
		j.readDump(&s)
		m = max(m, j.readMessage(&s, joblog.Unescape(nil, head(s.body, leadBytes+messageBytes))))
	}
	return m
}

// firstCue gives the offset of the first literal with one of the cues, or -1.
func (j *job) firstCue(hits []signature.Hit, cues cue) int {
	first := -1
	for _, hit := range hits {
		if j.vocabulary.cues[hit.Literal]&cues != 0 && (first < 0 || hit.Offset < first) {
			first = hit.Offset
		}
	}
	return first
}

func (j *job) readMessage(s *seen, text []byte) mark {
	j.hits = j.vocabulary.scanner.Scan(text, j.hits[:0])
	placedAt := j.firstCue(j.hits, cuePlacement)
	match, at, ok := j.classify(s, text)
	if !ok {
		if placedAt >= 0 {
			j.readPlacement(s, string(text), placedAt)
		}
		return plainLine
	}
	lead := strings.ToValidUTF8(string(text[:at]), "")
	found := &sighting{Match: match, ends: endingOf(match), text: excerpt(text, at)}
	switch {
	case match.Reason != cause.Declared && j.isData(s, lead) && !containsAny(string(text[at:]), "want nil", "want <nil>", "want no error"):
		j.ledger.setAside(found.evidenceAt(s.place), "it is a value under test, not something that happened")
		return dataLine
	case isMention(lead, text[at:]) || isCompilerLocation(s.body, s.key):
		j.ledger.setAside(found.evidenceAt(s.place), "it is code, advice, a setting or an expectation")
		return plainLine
	case match.Reason == cause.NoEvidence:
		j.ledger.setAside(found.evidenceAt(s.place), "the autoscaler describes an empty new node, not the present ones")
		return plainLine
	}
	j.describe(s, found, lead, string(text))
	j.sight(s, found)
	if match.Cause == cause.Other {
		return plainLine
	}
	return evidenceLine
}

// classify tries the user's patterns, then the catalogue, on the text whose hits are at hand.
func (j *job) classify(s *seen, text []byte) (match signature.Match, at int, ok bool) {
	if at = j.firstCue(j.hits, cueSignature); at >= 0 {
		match, ok = signature.Classify(strings.ToValidUTF8(string(text), ""))
	}
	if s.cues&cueRerunPattern == 0 {
		return match, at, ok
	}
	for _, pattern := range j.options.RerunPatterns {
		if found := pattern.FindIndex(text); found != nil {
			if !ok {
				match.Ends = endsWithItsSubject
			}
			return signature.Match{
				ID: verdict.Clip(pattern.String(), maxTitleBytes), System: match.System, Cause: cause.Saturation, Reason: cause.RerunPattern,
				Explanation: "A line matches one of rerun-patterns.", Accelerator: true, Ends: match.Ends,
			}, found[0], true
		}
	}
	return match, at, ok
}

// isData reports whether the message after lead is a test's input, or a side of its comparison.
func (j *job) isData(s *seen, lead string) bool {
	if s.role == joblog.Elaboration && containsAny(j.memory.before(30), "(-want", "(-got") {
		return true // a diff's unchanged lines too
	}
	if s.role == joblog.Elaboration && (strings.HasPrefix(lead, "-") || strings.HasPrefix(lead, "+")) && !strings.Contains(lead, " where ") &&
		!strings.HasPrefix(lead, "- message:") && containsAny(j.memory.before(30), "-want", "-got", "Diff:", "diff", "assert ", "mismatch") {
		return true
	}
	if !opensOperand(lead) || exception().MatchString(lead) || wantsWork().MatchString(lead) {
		return false
	}
	// Gomega's Eventually shows the value that it last saw.
	if before := j.memory.before(4); strings.HasSuffix(before, "Expected\n") && strings.Contains(before, "Timed out") {
		return false
	}
	return !waited().MatchString(lead) || strings.Contains(lead, "waiting for")
}

// opensOperand matches operand, after a cheap look for what every match has.
func opensOperand(lead string) bool {
	possible := strings.ContainsAny(lead, "\"'`") || containsAny(strings.ToLower(lead), "want", "expected", "input", "given", "fixture", "<string>")
	return possible && operand().MatchString(lead)
}

// setAsideText notes a known message in a line that is not evidence.
func (j *job) setAsideText(s *seen, why string) {
	if s.cues&(cueSignature|cueRerunPattern) == 0 || j.ledger.asideCount > 1000 {
		return
	}
	text := head(s.body, leadBytes+messageBytes)
	j.hits = j.vocabulary.scanner.Scan(text, j.hits[:0])
	if match, at, ok := j.classify(s, text); ok {
		j.ledger.setAside(verdict.Evidence{Text: excerpt(text, at), Line: s.line, Step: s.step.title, Signature: match.ID}, why)
	}
}

// describe fills in whom a finding is about, and whether its program meant to go on.
func (j *job) describe(s *seen, found *sighting, lead, text string) {
	switch found.System {
	case "Slurm":
		id := slurmJobIn(text)
		found.unnumbered = id == ""
		if found.unnumbered && found.ends == endsAllocation {
			id = j.identity.lastSlurmJob
		}
		if found.subject = (subject{kind: kindSlurmJob, name: id}); strings.HasPrefix(text, "srun") || strings.HasPrefix(text, "salloc") {
			j.identity.addSlurmJob(id)
		}
		if id != "" && found.ends == 0 {
			j.sight(s, &sighting{subject: found.subject, ends: endsAllocation | endsProgress})
		}
	case "clouds":
		s.step.gpuMachine = s.step.gpuMachine || found.Unnamed && signature.NamesAcceleratorMachine(s.step.commands+j.memory.before(6))
	default:
		if found.ends != endsProgress {
			j.identify(s, lead, text, found)
		}
	}
	lower := strings.ToLower(text)
	found.passing = meansToGoOn(lower)
	found.final = !found.listed && !found.event && containsAny(strings.ToLower(lead), "error", "fail", "fatal", "timed out", "giving up", "gave up")
}

func meansToGoOn(lower string) bool {
	return containsAny(lower, "retry", "trying ", "waiting", "sleep", "attempt ", "warning:", "try again in", "falling back") && !containsAny(lower, "timed out", "giving up", "gave up")
}

// sight hands a finding or a placement to the ledger, once all about it is known.
func (j *job) sight(s *seen, found *sighting) {
	const maxHeld = 32
	found.place, found.shared = s.place, found.shared || found.listed && s.step.allNamespaces
	found.stamp = string(s.Time)
	if found.crashing {
		found.text = excerpt(s.body, 0)
	}
	if o := &j.dump.object; found.inObject && len(o.held) < maxHeld {
		o.held = append(o.held, found)
		return
	}
	j.ledger.add(found)
}
