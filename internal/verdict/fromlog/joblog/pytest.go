package joblog

import "bytes"

type pytestPart int

const (
	outsidePytest pytestPart = iota
	pytestProgress
	pytestFailures
	pytestHarmless // passes, expected failures, warnings, durations
	pytestSummary
)

type pytestState struct {
	part pytestPart
	// captured is set in the output that follows a test's traceback.
	captured bool
	// complaining is set within a run of "E" lines, and native in a plain Python traceback.
	complaining, native bool
}

// placePytest takes every line from a session's start, or its first heading, to its totals.
func (t *Tests) placePytest(line *Line, body []byte) (Placed, bool) {
	p := &t.pytest
	if p.part == outsidePytest {
		if p.part = unannouncedPart(line, body); p.part == outsidePytest && body[0] != '=' && body[0] != 'F' && body[0] != 'E' && body[0] != '[' {
			return Placed{}, false
		}
	}
	if title, ok := heading(body, '='); ok && t.pytestHeading(title) {
		return Placed{Role: Frame}, true
	}
	if line.Indent == 0 && (p.part != pytestFailures || p.captured) {
		if placed, ok := t.pytestResult(body); ok {
			return placed, true
		}
	}
	switch p.part {
	case pytestProgress:
		return t.placeInProgress(body), true
	case pytestFailures:
		return t.placeInFailure(line, body), true
	case pytestHarmless:
		if !isPytestTotal(body) {
			return Placed{Role: Frame}, true
		}
		p.part = outsidePytest
	case pytestSummary:
		if line.Indent > 0 && t.current != nil {
			return Placed{Test: t.current, Role: Elaboration}, true
		}
		t.enter(nil)
	case outsidePytest:
	}
	return Placed{}, false
}

// unannouncedPart knows pytest by a test's id or heading, where a filter or a cut has dropped the lines before.
func unannouncedPart(line *Line, body []byte) pytestPart {
	switch {
	case line.Indent > 0:
	case body[0] == '_':
		if title, ok := heading(body, '_'); ok && (contains(title, "test_") || hasPrefix(title, "Test")) {
			return pytestFailures
		}
	case body[0] == 't' || body[0] == 'e':
		if name, _ := pytestName(body[:min(len(body), maxNameBytes)]); name != nil {
			return pytestProgress
		}
	}
	return outsidePytest
}

// heading reads "=== title ===", drawn with any one character.
func heading(body []byte, rule byte) ([]byte, bool) {
	if body[0] != rule || body[len(body)-1] != rule {
		return nil, false
	}
	title := bytes.Trim(body, string(rune(rule)))
	if len(title) < 3 || title[0] != ' ' || title[len(title)-1] != ' ' {
		return nil, false
	}
	return title[1 : len(title)-1], true
}

func isPytestTotal(text []byte) bool {
	return isDigit(text[0]) && contains(text, " in ") && (contains(text, " failed") || contains(text, " passed") || contains(text, " error") || contains(text, " skipped"))
}

func (t *Tests) pytestHeading(title []byte) bool {
	var part pytestPart
	switch name := string(title); {
	case name == "test session starts":
		part, t.open, t.newest = pytestProgress, nil, nil
		t.Started++
	case name == "FAILURES" || name == "ERRORS":
		part = pytestFailures
	case name == "short test summary info":
		part = pytestSummary
	case name == "PASSES" || name == "XFAILURES" || name == "XPASSES" || name == "RERUNS" || hasPrefix(title, "warnings summary") || hasPrefix(title, "slowest "):
		part = pytestHarmless
	case !isPytestTotal(title):
		return false
	}
	t.enter(nil)
	t.pytest = pytestState{part: part}
	return true
}

// pytestName gives "Class.test[case]" for a node id, as the failure headings have it, and the length of the id.
func pytestName(text []byte) (name []byte, length int) {
	start := bytes.Index(text, []byte(".py::"))
	if start < 0 || bytes.IndexByte(text[:start], ' ') >= 0 {
		return nil, 0
	}
	depth := 0
	for length = start; length < len(text) && (text[length] != ' ' || depth > 0); length++ {
		switch text[length] {
		case '[':
			depth++
		case ']':
			depth--
		}
	}
	return bytes.ReplaceAll(text[start+len(".py::"):length], []byte("::"), []byte(".")), length
}

func pytestOutcome(text []byte) (outcome Outcome, length int) {
	if len(text) < 5 || text[1] < 'A' || text[1] > 'Z' {
		return Unfinished, 0
	}
	word, _, _ := bytes.Cut(text, []byte(" "))
	switch string(word) {
	case "PASSED", "SKIPPED", "XFAIL", "XPASS", "RERUN":
		outcome = Passed
	case "FAILED", "ERROR":
		outcome = Failed
	default:
		return Unfinished, 0
	}
	return outcome, min(len(word)+1, len(text))
}

// pytestResult reads "FAILED id - message", from the summary or from xdist.
func (t *Tests) pytestResult(body []byte) (Placed, bool) {
	skip := 0
	if hasPrefix(body, "[gw") {
		skip = bytes.Index(body, []byte("%] ")) + len("%] ")
	}
	outcome, length := pytestOutcome(body[skip:])
	if outcome == Unfinished {
		return Placed{}, false
	}
	name, idLength := pytestName(body[skip+length:])
	if name == nil {
		return Placed{Role: Frame}, outcome == Passed && t.pytest.part == pytestSummary
	}
	test := t.named(name)
	test.Outcome = outcome
	skip += length + idLength
	t.enter(nil)
	if outcome == Passed || !hasPrefix(body[skip:], " - ") {
		return Placed{Role: Frame}, true
	}
	t.current, t.pytest.part = test, pytestSummary
	if !test.explained {
		t.unreported = test
	}
	return Placed{Test: test, Role: Complaint, Skip: skip + len(" - ")}, true
}

func (t *Tests) placeInProgress(body []byte) Placed {
	skip := 0
	if name, length := pytestName(body); name != nil {
		t.enter(t.named(name))
		skip = min(length+1, len(body))
	}
	if skip == 0 && isPytestTotal(body) {
		t.enter(nil)
		t.pytest.part = outsidePytest
	}
	test := t.current
	if test == nil {
		return Placed{}
	}
	rest := body[skip:]
	outcome, length := pytestOutcome(rest)
	// A logged line can open with ERROR too.
	if outcome == Passed || outcome == Failed && (skip > 0 && hasSuffix(rest, "%]") || len(rest) == length || hasSuffix(rest, "%]")) {
		test.Outcome = outcome
		t.enter(nil)
		return Placed{Role: Frame}
	}
	if len(rest) == 0 {
		return Placed{Role: Frame}
	}
	if hasSuffix(rest, "PASSED") {
		test.Outcome = Passed
		t.enter(nil)
	}
	return Placed{Test: test, Skip: skip}
}

func (t *Tests) placeInFailure(line *Line, body []byte) Placed {
	p := &t.pytest
	if title, ok := heading(body, '_'); ok && title[0] != '_' {
		for _, phase := range []string{"ERROR at setup of ", "ERROR at teardown of "} {
			title = bytes.TrimPrefix(title, []byte(phase))
		}
		test := t.named(title)
		t.enter(test)
		test.Outcome, test.explained, t.unreported = Failed, true, test
		*p = pytestState{part: pytestFailures}
		return Placed{Role: Frame}
	}
	if title, ok := heading(body, '-'); ok && hasPrefix(title, "Captured ") {
		p.captured = true
		return Placed{Role: Frame}
	}
	complaining := p.complaining
	p.complaining = line.Indent == 0 && (hasPrefix(body, "E ") || string(body) == "E")
	placed := Placed{Test: t.current, Role: Frame}
	switch {
	case isPytestTotal(body):
		t.enter(nil)
		p.part = outsidePytest
	case p.complaining:
		if placed.Role, placed.Skip = Complaint, 1+indentOf(body[1:]); complaining {
			placed.Role = Elaboration
		}
	case p.captured || t.current == nil:
		placed.Role = Output
	case hasPrefix(body, "Traceback (most recent"):
		p.native = true
	case p.native && line.Indent == 0:
		placed.Role = Complaint
	}
	return placed
}
