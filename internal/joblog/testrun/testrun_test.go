package testrun

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpurerun/gpu-rerun/internal/joblog/lines"
)

// follower gives a log to a session, and notes whose output each line that holds MARK is.
type follower struct {
	session Session
	failed  []*Test
	marked  []Placed
}

func (*follower) Job(string)          {}
func (*follower) Step(string, string) {}
func (*follower) Echo(string)         {}
func (f *follower) Line(line *lines.Line) {
	placed := f.session.Place(line)
	if placed.Keep(line.Number); strings.Contains(line.Text, "MARK") {
		f.marked = append(f.marked, placed)
	}
}

// wantFollowed checks the failed tests, as "name (seconds): last message", and then the place of each line that holds MARK.
func wantFollowed(t *testing.T, log string, want ...string) {
	t.Helper()
	f := &follower{}
	f.session.Failed = func(test *Test) { f.failed = append(f.failed, test) }
	if err := lines.Read(strings.NewReader(log), f); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, test := range f.failed {
		if test.Outcome != Failed || test.Parent {
			continue
		}
		text := test.Name
		if test.Seconds >= 0 {
			text += fmt.Sprintf(" (%gs)", test.Seconds)
		}
		if len(test.Messages) > 0 {
			text += ": " + test.Messages[len(test.Messages)-1].Whole
		}
		got = append(got, text)
	}
	for _, placed := range f.marked {
		switch {
		case placed.Role == Frame || placed.Role == Wanted:
			got = append(got, "MARK is quoted")
		case placed.Test == nil:
			got = append(got, "MARK is outside")
		default:
			got = append(got, "MARK is in a test that "+[]string{"did not end", "passed", "failed"}[placed.Test.Outcome])
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

const (
	inPassed = "MARK is in a test that passed"
	inFailed = "MARK is in a test that failed"
	outside  = "MARK is outside"
	isQuoted = "MARK is quoted"
)
