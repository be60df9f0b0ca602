package fromlog

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/gpurerun/gpu-rerun/internal/verdict/fromlog/joblog"
)

const (
	ringLines       = 128
	rememberedBytes = 400
	maxKeyBytes     = 64
)

// mark says what a line held.
type mark uint8

const (
	plainLine    mark = iota
	evidenceLine      // a shortage, a loss or a time limit
	dataLine          // such a message, as a value under test
)

type remembered struct {
	heading
	text [rememberedBytes]byte
}

type heading struct {
	place
	serial int
	role   joblog.Role
	mark   mark
	// loud is set on a line that reads like an error.
	loud   bool
	length int
}

func (r *remembered) String() string { return string(r.text[:r.length]) }

type ring struct {
	lines *[ringLines]remembered
	count int
}

func (r *ring) next() *remembered {
	if r.lines == nil {
		r.lines = new([ringLines]remembered)
	}
	r.count++
	return &r.lines[r.count%ringLines]
}

// back gives the line that came n before the last one, or nil.
func (r *ring) back(n int) *remembered {
	if n >= min(r.count, ringLines) {
		return nil
	}
	return &r.lines[(r.count-n)%ringLines]
}

// memory holds the latest lines, so that they are studied only if their test or step turns out to fail.
// Loud lines have a ring of their own, so that a long dump does not push them out.
type memory struct {
	recent, loud ring
	// echoes is how many further lines belong to the last loud one.
	echoes int
}

func (j *job) remember(s *seen, m mark) {
	if s.Error && isRunnerVerdict(s.body) {
		return
	}
	if s.Indent == 0 && isJobEnd(s.body) {
		j.steps.ended = true
		return
	}
	s.step.lastLine = s.line
	mem := &j.memory
	loud := s.Error || s.role == joblog.Complaint || s.cues&(cueComplaint|cueBroken) != 0 || soundsLikeError(s.body, s.key)
	kept := mem.recent.next()
	kept.place, kept.serial, kept.role, kept.mark, kept.loud = s.place, mem.recent.count, s.role, m, loud
	kept.length = copy(kept.text[:], s.body)
	switch {
	case loud || m != plainLine:
		mem.echoes = 8
	case s.role == joblog.Elaboration && mem.echoes > 0:
		mem.echoes--
	default:
		mem.echoes = 0
		return
	}
	again := mem.loud.next()
	again.heading = kept.heading
	copy(again.text[:], kept.text[:kept.length])
	if loud && m == plainLine && (s.test == nil || s.test.Outcome != joblog.Passed) {
		j.noteCertainFailure(s, kept)
	}
}

func isJobEnd(body []byte) bool {
	return string(body) == "Cleaning up orphan processes" || string(body) == "Finished: SUCCESS" || string(body) == "Job succeeded"
}

// soundsLikeError looks only at how a line opens.
func soundsLikeError(body, key []byte) bool {
	if hasSuffix(key, "Error") || hasSuffix(key, "Exception") || isCompilerLocation(body, key) {
		return true
	}
	if hasPrefix(body, "[") {
		body = body[1:]
	}
	if len(body) < 5 {
		return false
	}
	const lowerCase = 0x20202020
	var opening [4]byte
	binary.LittleEndian.PutUint32(opening[:], binary.LittleEndian.Uint32(body)|lowerCase)
	switch string(opening[:]) {
	case "erro", "fail", "fata", "pani":
		return true
	}
	return hasPrefix(body, "not ok") || hasPrefix(body, "✗") || hasPrefix(body, "❌")
}

// isCompilerLocation reports whether a line opens with file:line:column, and is no warning.
func isCompilerLocation(body, key []byte) bool {
	rest := body[min(len(key)+1, len(body)):]
	if len(key) == 0 || len(rest) == 0 || !isDigit(rest[0]) && !hasPrefix(rest, " error") {
		return false
	}
	dot := bytes.LastIndexByte(key, '.')
	if dot < 0 || bytes.IndexByte(key, ' ') >= 0 {
		return false
	}
	afterLine := bytes.TrimLeft(rest, "0123456789")
	if string(key[dot:]) == ".go" {
		return len(afterLine) > 1 && afterLine[0] == ':' && isDigit(afterLine[1])
	}
	message := bytes.TrimLeft(rest, "0123456789: ")
	return hasPrefix(message, "error") || hasPrefix(message, "fatal error")
}

// recall gives the remembered lines that belong, oldest first.
func (m *memory) recall(belongs func(*remembered) bool) []*remembered {
	var lines []*remembered
	for _, r := range []*ring{&m.recent, &m.loud} {
		for n := 0; r.back(n) != nil; n++ {
			if belongs(r.back(n)) {
				lines = append(lines, r.back(n))
			}
		}
	}
	slices.SortFunc(lines, func(a, b *remembered) int { return cmp.Compare(a.serial, b.serial) })
	return slices.CompactFunc(lines, func(a, b *remembered) bool { return a.serial == b.serial })
}

// before gives the last few lines as one text.
func (m *memory) before(lines int) string {
	var text []byte
	for n := lines - 1; n >= 0; n-- {
		if r := m.recent.back(n); r != nil {
			text = append(append(text, r.text[:r.length]...), '\n')
		}
	}
	return string(text)
}
