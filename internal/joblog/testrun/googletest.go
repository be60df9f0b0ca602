package testrun

import (
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/joblog/lines"
)

// googleTest reads GoogleTest, on its own or under CTest.
type googleTest struct {
	running *Test
	// next is the role of the test's next line.
	next Role
}

func (g *googleTest) idle() bool                    { return g.running == nil }
func (*googleTest) opensWith() (first, last string) { return "[", "" }

func (g *googleTest) place(s *Session, line *lines.Line) (Placed, bool) {
	const labelBytes = len("[ RUN      ]")
	text := line.Text
	if len(text) > labelBytes && text[0] == '[' && text[labelBytes-1] == ']' && g.readLabel(s, strings.Trim(text[:labelBytes], "[] "), text[labelBytes+1:]) {
		return frame, true
	}
	switch {
	case g.running == nil:
		return Placed{}, false
	case strings.HasSuffix(text, ": Failure"):
		g.next = Complaint
		return frame, true
	case g.next == Complaint:
		g.next = Detail
		return s.as(Complaint, text), true
	}
	return s.as(g.next, text), true
}

func (g *googleTest) readLabel(s *Session, label, rest string) bool {
	name, _, _ := strings.Cut(strings.ReplaceAll(rest, ",", " "), " ")
	switch label {
	case "RUN":
		*g = googleTest{running: newTest(name)}
		s.current = g.running
		return true
	case "OK", "SKIPPED", "FAILED", "PASSED", "==========", "----------":
	default:
		return false
	}
	test := g.running
	*g, s.current = googleTest{}, nil
	switch {
	case test == nil: // the closing list
	case label == "OK":
		s.pass(test)
	case label == "SKIPPED":
		s.skip(test)
	case label == "FAILED":
		test.Seconds = number(rest[strings.LastIndexByte(rest, '(')+1:]) / 1000
		s.fail(test)
	}
	return true
}
