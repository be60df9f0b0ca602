package joblog

import (
	"slices"

	"github.com/gpurerun/gpu-rerun/internal/joblog/testrun"
	"github.com/gpurerun/gpu-rerun/internal/signature"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// shortestWait is the least time, in seconds, in which a test can have waited for anything.
const shortestWait = 1

// twoTexts is a comparison of one text with another, neither of them empty.
var twoTexts = signature.Lazy(`(?:'[^']+'|"[^"]+")(?:,? want| ==| !=| in) (?:'[^']+'|"[^"]+")`)

func hasComplaint(test *testrun.Test) bool {
	return slices.ContainsFunc(test.Messages, func(m testrun.Message) bool { return m.Complaint })
}

// testEnding classes a failed test by its complaints. Where the runner marks none, the last thing
// that the test logged is its complaint, and so is any comparison before that.
func (s *step) testEnding(test *testrun.Test) ending {
	found := ending{Ending: verdict.Ending{Quote: quotation(&s.Step, test.Announced.Text, test.Announced.Number)}, isError: true, test: test}
	instant := test.Seconds >= 0 && test.Seconds < shortestWait
	heard := false
	for _, message := range slices.Backward(test.Messages) {
		match, _ := signature.Endings.FindIf(message.Whole, func(m *signature.Meaning) bool {
			return m.Kind != signature.Symptom || m.Instant || !instant
		})
		kind := kindOf(match)
		if match.Kind == signature.Epilogue && !message.Complaint || heard && kind != verdict.Independent && (!message.Complaint || found.Kind == verdict.Independent || kind == verdict.Symptom) {
			continue
		}
		heard = true
		found.Ending = verdict.Ending{Kind: kind, Of: match.Of, What: match.Explanation, Quote: quotation(&s.Step, message.Whole, message.First.Number)}
		found.answered = kind == verdict.Independent && twoTexts().MatchString(message.Whole)
	}
	if test.Name != "" {
		found.Quote.Subject = "test " + verdict.Clip(test.Name, 200)
	}
	return found
}

// thinOut drops failed tests until there is room for as many again: first those that a shortage would explain.
func (s *step) thinOut() {
	var kept []*testrun.Test
	for _, test := range s.failedTests {
		if len(kept) < maxFailedTests/8 && test.Outcome == testrun.Failed && (len(kept) == 0 || !test.Waited && s.testEnding(test).Kind != verdict.Symptom) {
			kept = append(kept, test)
		}
	}
	s.failedTests = kept
}
