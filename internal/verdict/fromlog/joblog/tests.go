package joblog

import (
	"bytes"
	"strconv"
)

const (
	maxOpenTests = 4096
	maxNameBytes = 200
)

// Outcome is how a test ended.
type Outcome int

// The outcomes. A skipped test, or one that was expected to fail, has Passed.
const (
	Unfinished Outcome = iota
	Passed
	Failed
)

// Test is one test of go test or pytest, or one Ginkgo spec.
type Test struct {
	Name    string
	Outcome Outcome
	// Seconds is how long it ran, or negative if the log does not say.
	Seconds float64
	// Parent is set if it holds other tests, whose failure is also its own.
	Parent bool
	// explained is set once pytest has shown the test's traceback.
	explained bool
}

// Role is what a line is to its test.
type Role int

// The roles of a line.
const (
	Output      Role = iota // what the test or the program printed
	Frame                   // the test runner's own words, a test's name, or its source code
	Complaint               // the first line of what the test runner gives as the failure
	Elaboration             // a further line of that, or of a logged message
)

// Placed is a line's place among the tests.
type Placed struct {
	// Test is nil outside any test.
	Test *Test
	Role Role
	// Skip is the length of the test runner's prefix, such as "a_test.go:12: ".
	Skip int
}

// Tests follows go test, Ginkgo and pytest through the lines of one step.
type Tests struct {
	// Failed is called once all that explains a failed test has been read.
	Failed func(*Test)
	// Started counts the tests and test sessions that have begun.
	Started int

	// newest is kept out of open until another test starts: most tests end first.
	newest  *Test
	open    map[string]*Test
	current *Test
	// trailing is set while go test's indented lines belong to a test that has already ended.
	trailing bool
	// unreported is a failed test whose explanation is still being read.
	unreported *Test
	ginkgo     ginkgoState
	pytest     pytestState
}

// Place reads a line, and says where it belongs.
func (t *Tests) Place(line *Line) Placed {
	if line.Continued {
		return Placed{Test: t.current}
	}
	body := line.Body()
	if len(body) == 0 {
		return Placed{Role: Frame}
	}
	if (body[0] == '=' || body[0] == '-') && t.goFrame(body) {
		return Placed{Role: Frame}
	}
	if placed, ok := t.placePytest(line, body); ok {
		return placed
	}
	if placed, ok := t.placeGinkgo(body); ok {
		return placed
	}
	switch {
	case line.FromJSON:
		t.followJSON(line.Test)
	case line.Indent == 0 && (t.trailing || hasPrefix(body, "FAIL\t") || hasPrefix(body, "ok  \t")):
		t.enter(nil)
	}
	placed := Placed{Test: t.current}
	if t.current != nil && line.Indent > 0 {
		if placed.Skip = goLocation(body); placed.Skip == 0 {
			placed.Role = Elaboration
		}
	}
	return placed
}

// End closes the step.
func (t *Tests) End() {
	t.enter(nil)
	*t = Tests{Failed: t.Failed}
}

// enter makes test the owner of the lines that follow.
func (t *Tests) enter(test *Test) {
	if failed := t.unreported; failed != nil {
		t.unreported = nil
		t.Failed(failed)
	}
	t.current, t.trailing = test, false
}

func (t *Tests) named(name []byte) *Test {
	name = name[:min(len(name), maxNameBytes)]
	if t.newest != nil && t.newest.Name == string(name) {
		return t.newest
	}
	if test := t.open[string(name)]; test != nil {
		return test
	}
	t.fileNewest()
	t.newest = &Test{Name: string(name), Seconds: -1}
	return t.newest
}

func (t *Tests) fileNewest() {
	if t.newest == nil {
		return
	}
	if t.open == nil || len(t.open) >= maxOpenTests {
		t.open = map[string]*Test{}
	}
	t.open[t.newest.Name] = t.newest
}

func (t *Tests) followJSON(name []byte) {
	switch {
	case len(name) == 0:
		t.enter(nil)
	case t.current == nil || t.current.Name != string(name):
		t.enter(t.named(name))
	}
}

func (t *Tests) goFrame(body []byte) bool {
	if len(body) < 10 || body[3] != ' ' {
		return false
	}
	name := body[9:]
	name = name[indentOf(name):]
	switch string(body[:9]) {
	case "=== RUN  ":
		t.Started++
		t.markParent(name)
		t.enter(t.named(name))
	case "=== CONT ", "=== NAME ":
		t.enter(t.named(name))
	case "=== PAUSE":
		t.enter(nil)
	case "--- PASS:", "--- SKIP:":
		t.concludeGo(name, Passed)
	case "--- FAIL:":
		t.concludeGo(name, Failed)
	case "=== FAIL:", "=== SKIP:": // gotestsum, which names the package first
		_, name, _ = bytes.Cut(name, []byte(" "))
		if body[4] == 'F' {
			t.concludeGo(name, Failed)
		} else {
			t.concludeGo(name, Passed)
		}
	default:
		return false
	}
	return true
}

func (t *Tests) markParent(name []byte) {
	if slash := bytes.LastIndexByte(name, '/'); slash > 0 {
		if parent := t.open[string(name[:slash])]; parent != nil {
			parent.Parent = true
		} else if t.current != nil && hasPrefix(name, t.current.Name) {
			t.current.Parent = true
		}
	}
}

func (t *Tests) concludeGo(rest []byte, outcome Outcome) {
	name, duration := rest, []byte(nil)
	if space := bytes.IndexByte(rest, ' '); space >= 0 {
		name, duration = rest[:space], rest[min(space+len(" ("), len(rest)):]
	}
	t.markParent(name)
	test := t.named(name)
	if test == t.newest {
		t.newest = nil
	} else {
		delete(t.open, test.Name)
	}
	t.ginkgo = ginkgoState{}
	t.enter(test)
	test.Outcome, t.trailing = outcome, true
	if outcome == Failed {
		test.Seconds, t.unreported = seconds(duration), test
	}
}

// seconds reads the number that opens text.
func seconds(text []byte) float64 {
	end := 0
	for end < len(text) && (isDigit(text[end]) || text[end] == '.') {
		end++
	}
	if n, err := strconv.ParseFloat(string(text[:end]), 64); err == nil {
		return n
	}
	return -1
}

// goLocation gives the length of a leading "file.go:12: ", or 0.
func goLocation(body []byte) int {
	colon := bytes.IndexByte(body[:min(len(body), 80)], ':')
	if colon < 0 || !hasSuffix(body[:colon], ".go") || bytes.IndexByte(body[:colon], ' ') >= 0 {
		return 0
	}
	end := colon + 1
	for end < len(body) && isDigit(body[end]) {
		end++
	}
	if end == len(body) || body[end] != ':' || end+1 < len(body) && body[end+1] != ' ' {
		return 0
	}
	return min(end+2, len(body))
}
