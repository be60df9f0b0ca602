package testrun

import (
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/joblog/lines"
)

// mocha reads the list that follows Mocha's "2 failing".
type mocha struct {
	listing bool
	// next is Frame while a test's name, which ends in a colon, goes on.
	next Role
}

func (m *mocha) idle() bool                    { return !m.listing }
func (*mocha) opensWith() (first, last string) { return "0123456789", "" }

func (m *mocha) place(s *Session, line *lines.Line) (Placed, bool) {
	text := line.Text
	rest := strings.TrimLeft(text, "0123456789")
	numbered := rest != text
	switch {
	case numbered && rest == " failing":
		*m, s.current = mocha{listing: true}, nil
		return frame, true
	case !m.listing:
		return Placed{}, false
	case numbered && strings.HasPrefix(rest, ") "):
		s.current, m.next = newTest(rest[len(") "):]), Frame
		s.fail(s.current)
	case line.Indent == 0 && m.next != Detail || s.current == nil:
		*m, s.current = mocha{}, nil
		return Placed{}, false
	case m.next == Complaint:
		m.next = Detail
		return s.as(Complaint, text), true
	case strings.HasPrefix(text, "at "):
		m.next = Output
	case m.next == Detail && (text[0] == '+' || text[0] == '-'):
		return s.as(Wanted, text), true
	case m.next != Frame:
		return s.as(m.next, text), true
	}
	if m.next == Frame && strings.HasSuffix(text, ":") {
		m.next = Complaint
	}
	return frame, true
}
