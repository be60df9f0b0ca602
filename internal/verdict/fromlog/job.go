package fromlog

import (
	"bytes"
	"slices"

	"github.com/gpurerun/gpu-rerun/internal/verdict/fromlog/joblog"
	"github.com/gpurerun/gpu-rerun/internal/signature"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// job gathers what one job's log shows. Every collection in it is bounded.
type job struct {
	options    Options
	vocabulary *vocabulary
	hits       []signature.Hit

	steps    steps
	tests    joblog.Tests
	own      ownOutput
	dump     dump
	ledger   ledger
	identity identity
	memory   memory
	context  context

	records verdict.Records
	// recorded is where the last record that counts stands.
	recorded place
	// earlier is the verdict of the record before that one, and earlierAt where it stands.
	earlier   *verdict.Verdict
	earlierAt place
	never     *verdict.Evidence
	// inCommit is set within a commit message that git shows, and afterFile on the line after a traceback's frame.
	inCommit, afterFile bool
	inDiff              bool
	failedTests         int
	testsStarted        int
}

// place is where in the log something stands.
type place struct {
	line int
	step *step
	test *joblog.Test
}

// seen is a line of output, with all that is known of it so far.
type seen struct {
	*joblog.Line
	place
	role joblog.Role
	// body is the text less its indentation and the test runner's prefix; column is where it stands in a dump.
	body   []byte
	column int
	// key is the text before the body's first colon, if that is near.
	key []byte
	// row is the pod, on a row of kubectl get pods that holds a known message.
	row  subject
	cues cue
}

func newJob(options Options, v *vocabulary) *job {
	j := &job{options: options, vocabulary: v}
	j.steps.current = &step{}
	j.tests.Failed = j.testFailed
	j.ledger.worth = j.worthKeeping
	return j
}

// openStep closes the step so far, and opens the next.
func (j *job) openStep(title []byte) {
	j.closeStep()
	j.steps.open(title)
}

func (j *job) closeStep() {
	j.tests.End()
	j.newDump()
	j.judgeStep()
	j.steps.close()
	j.own, j.inCommit, j.inDiff, j.testsStarted = ownOutput{}, false, false, 0
}

// echo takes a command, which is never evidence but tells what the job's own work is.
func (j *job) echo(text []byte) {
	if hasPrefix(text, "shell: ") {
		j.steps.current.script = true
		return
	}
	command := string(head(text, maxCommandBytes))
	j.steps.current.addCommand(command)
	j.identity.readCommand(command, j.steps.current)
	j.context.readCommand(command)
}

// take is the path of every line of the log, so it only sorts: what is costly waits for a cue.
func (j *job) take(line *joblog.Line, cues cue) {
	var s seen
	s.Line, s.line, s.step, s.body = line, line.Number, j.steps.current, line.Body()
	s.cues = cues
	if line.Error {
		j.steps.current.noteError(s.body, s.line)
		j.noteClosingDiff(&s)
	}
	if (s.cues&cueOwnOutput != 0 || j.own.active()) && j.isOwnOutput(&s) {
		return
	}
	if len(s.body) == 0 || j.isCommand(&s) {
		return
	}
	if s.cues&cueNeverPattern != 0 && j.never == nil {
		j.matchNever(&s)
	}
	// What the runner says is about the step, whichever test was running.
	var placed joblog.Placed
	if !line.Error || !j.steps.current.failed {
		placed = j.tests.Place(line)
	}
	if j.tests.Started != j.testsStarted {
		j.testsStarted = j.tests.Started
		j.ledger.workBegan(s.place)
	}
	s.test, s.role, s.column = placed.Test, placed.Role, line.Indent
	if placed.Skip > 0 {
		// go test indents a message's further lines by four more.
		s.body, s.column = s.body[placed.Skip:], line.Indent+4
		if line.Indent == 0 {
			s.column = placed.Skip
		}
	}
	if why := j.quotation(&s); why != "" {
		j.setAsideText(&s, why)
		return
	}
	j.read(&s)
}

func (j *job) read(s *seen) {
	if colon := bytes.IndexByte(head(s.body, maxKeyBytes), ':'); colon > 0 {
		s.key = s.body[:colon]
	}
	j.context.readLine(s)
	listed := j.readDump(s)
	mark := plainLine
	if s.cues&(evidenceCues|cueContext|cueNamespace|cueGoodNews) != 0 {
		mark = j.readCues(s)
	}
	if j.ledger.watching(s.line) {
		j.followUp(s)
	}
	if hasSuffix(s.body, "ed") {
		j.readChange(s)
	}
	if !listed || mark != plainLine {
		j.remember(s, mark)
	}
}

// isCommand takes the commands that shells and CI systems trace.
func (j *job) isCommand(s *seen) bool {
	if s.Indent > 0 || s.Continued {
		return false
	}
	switch s.body[0] {
	case '+':
		if !hasPrefix(bytes.TrimLeft(s.body, "+"), " ") {
			return false
		}
	case '$':
		if !hasPrefix(s.body, "$ ") {
			return false
		}
	default:
		if !hasPrefix(s.body, "[command]") {
			return false
		}
	}
	j.newDump()
	j.inDiff = j.inDiff && s.body[0] == '+' && !containsAny(string(head(s.body, 40)), "kubectl", "exit")
	j.echo(s.body)
	j.setAsideText(s, "it is a traced command")
	return true
}

// quotation says why a line is somebody's text and not an observation, if it is.
func (j *job) quotation(s *seen) string {
	afterFile := j.afterFile
	j.afterFile = s.Indent > 0 && hasPrefix(s.body, `File "`)
	switch {
	case s.role == joblog.Frame:
		return "it is a test's name, description or source"
	case afterFile && s.Indent > 0:
		return "it is source code in a traceback"
	case j.inCommit && (s.Indent >= 4 || hasPrefix(s.body, "Author") || hasPrefix(s.body, "Date:") || hasPrefix(s.body, "Merge:")):
		return "it is a commit message"
	}
	if j.inDiff = j.inDiff && (s.Indent > 0 || s.Text[0] == '+' || s.Text[0] == '-') && !s.Error || hasPrefix(s.Text, "@@ -"); j.inDiff {
		return "it is a line of a diff"
	}
	j.inCommit = hasPrefix(s.body, "commit ") && isHash(s.body[len("commit "):])
	// Only a line with a cue can mislead, so only those pay for a closer look.
	if s.cues&(cueSignature|cueRerunPattern|cueComplaint|cueBroken) != 0 && s.role == joblog.Output {
		return titleOfSomething(s.body)
	}
	return ""
}

func titleOfSomething(body []byte) string {
	startsWith := func(prefix string) bool { return hasPrefix(body, prefix) }
	switch {
	case isHash(bytes.TrimLeft(body, "*|- ")) || slices.ContainsFunc(commitOpenings, startsWith):
		return "it is a commit message"
	case slices.ContainsFunc(passOpenings, startsWith) || hasSuffix(body, "... ok") || hasSuffix(body, "... PASS"):
		return "it names a test that passed"
	}
	return ""
}

var (
	commitOpenings = []string{"HEAD is now at ", "Previous HEAD position", "Commit message:", "Commit:", "Merge pull request", "Merge branch", "Subject: ", "PR title", "Title: ", "Applying: ", "[detached HEAD ", "[main ", "[master "}
	passOpenings   = []string{"ok ", "PASS ", "PASS: ", "[PASS]", "[       OK ]", "✓ ", "✔ ", "SKIP ", "SKIP: ", "SKIPPED ", "XFAIL ", "[SKIP]"}
)

// isHash reports whether text opens with a commit id.
func isHash(text []byte) bool {
	length, letters := 0, 0
	for ; length < len(text) && (isDigit(text[length]) || text[length]-'a' < 6); length++ {
		if !isDigit(text[length]) {
			letters++
		}
	}
	return length >= 7 && length <= 64 && letters > 0 && (length == len(text) || text[length] == ' ')
}

func (j *job) matchNever(s *seen) {
	for _, pattern := range j.options.NeverPatterns {
		if at := pattern.FindIndex(s.body); at != nil {
			j.never = &verdict.Evidence{Text: excerpt(s.body, at[0]), Line: s.line, Step: s.step.title, Signature: pattern.String()}
			return
		}
	}
}

// excerpt quotes the part of text around an offset.
func excerpt(text []byte, at int) string {
	const before, length = 200, 600
	if len(text) > length && at > before {
		text = append([]byte("…"), head(text[at-before:], length)...)
	}
	return verdict.Clip(string(bytes.Join(bytes.Fields(head(text, 2*length)), []byte(" "))), length)
}
