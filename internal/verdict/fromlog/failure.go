package fromlog

import (
	"bytes"
	"slices"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/verdict/fromlog/joblog"
	"github.com/gpurerun/gpu-rerun/internal/signature"
)

// class says how far a failure stands on its own, from least to most.
type class int

const (
	silent      class = iota // nothing says what went wrong
	symptom                  // a failed wait, a deadline, a "not ready", or what follows from one
	unexplained              // a complaint of no known kind
	crash                    // a program died, as a lost card can also make it do
	wrong                    // a compile error, a panic or a wrong value
)

// failure is why a test or a step failed.
type failure struct {
	place
	class class
	text  string
	// loud is set if the text reads like an error, and certain if it is a real failure wherever it stands.
	loud, certain bool
	// evidence is set if the text is itself a finding.
	evidence bool
}

var (
	// gaveUp is the end of a wait, or what a client sees of a server that never came.
	gaveUp = signature.Lazy(`(?i)timed? ?out\b|\btimeouts?(?:error|exception|expired)|\btimeout\b\s*(?:$|[^\s=]|\s[^=])|deadline ?(?:was )?exceeded|exceeded its progress deadline|context canceled|never (?:satisfied|bec[ao]me|came|start|ran|got|reach|left|sched|admit)|` +
		`g[ai]ve up|giving up|\bin time\b|would exceed context|\b(?:not|n't|failed to|unable to) (?:yet |be |been |become |get |getting )?(?:ready|running|available|sched|admit|start|come up|complete|finish|reach|healthy|up\b|placed|launch|alloca|provision|deploy|submit|connect|acquire|roll|respond)|` +
		`still (?:pending|waiting|queued|suspended)|stuck|unschedulable|(?:is|stayed|remained|remains|was) (?:pending|suspended|queued)|(?:after|within) \d+(?:\.\d+)? ?(?:s\b|sec|m\b|m\d|min|h\b|attempts|tries|retries)|` +
		`retries (?:exceeded|exhausted)|max retries|connection ?(?:refused|reset|error|closed|aborted)|no endpoints|no healthy upstream|service unavailable|\b50[234]\b|no route to host|does not have a host|` +
		`\b0 ready|no (?:ready|running) |exited (?:early|unexpectedly|with)|initialization failed|returncode|exit (?:status|code)|non-zero exit|calledprocesserror|\bEOF\b|\b(?:evicted|preempted|terminated|killed)\b|` +
		`(?:pod|job|workload)\S* .{0,60}\bfailed\b|phase\W+(?:is )?\W?failed`)
	// timeAtWork reads like the end of a wait, but says how long some work ran.
	timeAtWork = signature.Lazy(`(?i)after \d[\w.]*(?: \w+)? of `)
	// aboutState makes a comparison one of readiness, not of a result.
	aboutState = signature.Lazy(`(?i)\bpending\b|\brunning\b|\bready|[a-z_](?-i:Ready)|_ready|replicas|\bwait|\bphase\b|podphase|scheduled|admitted|quotareserved|\b(?:succeeded|completed?)\b|suspended|\beventually\b|\b(?:pods|workers|endpoints)\b`)
	// aboutReadiness is the part of that, and of gaveUp, that holds even in a test too brief to have waited itself.
	aboutReadiness = signature.Lazy(`(?i)pending|running|ready|sched|admit|timed out|deadline|refused|unavailable|\b50[234]\b|evicted|preempted|\bexit`)
	// aboutSettings makes it one of a result after all: no shortage changes what was asked for.
	aboutSettings = signature.Lazy(`(?i)\bspec\.|\b(?:cfg|conf(?:ig\w*)?|opts|options|settings)[.(]|\bdefaulted\b`)
	// aboutStarting marks words that compare nothing, and speak of work coming up.
	aboutStarting = signature.Lazy(`(?i)\b(?:deploy\w*|rollout|unavailable|admission|queued?|sched\w*|c[ao]me up|start(?:ed|up)?|no (?:pods?|endpoints?|nodes?))\b`)
	waited        = signature.Lazy(`(?i)timed out|deadline exceeded|never satisfied`)
	comparison    = signature.Lazy(`(?is)\bwant(?:ed)?\b.*\bgot\b|\bgot\b.*\bwant|[,;] want(?:ed)?\b|\bexpected\b.*\b(?:got|actual|but|found|received|equality|to (?:equal|be|match|contain|have|consist))\b|\b(?:got|actual|returned)\b.*\bexpected\b|, expected\b|` +
		`not equal|mismatch|assertion ?(?:error|fail)|(?:^|\n|: )assert |\bnot close\b|\bdiffers?\b|\b(?:wrong|incorrect)\b|does not (?:contain|match|equal)|should (?:be|have|not)|\s!=\s|did not raise|(?:below|above|exceeds) (?:the )?(?:\w+ )?(?:threshold|tolerance|baseline)|regress`)
	died = signature.Lazy(`(?im)^(?:\S+ ){0,2}(?:[\w.]*\.)?(?:Value|FileNotFound|Permission|OutOfMemory|JSONDecode|NotImplemented)Error\b|^fatal error: |CUDA (?:error|out of memory)|NCCL error|seg(?:mentation )?fault|core dumped|nil pointer|SIGSEGV|` +
		`command not found|unbound variable|syntax error|unrecognized arguments|unknown flag|OOMKilled|CrashLoopBackOff|\bis invalid: |error (?:validating|parsing)|no space left|disk quota`)
	// refused is a fault if a script ends on it, though one may shrug it off on the way.
	refused = signature.Lazy(`(?i)^(?:\S+ )?[\w.]+(?:Error|Exception): \S+ \S|\bcrashed\b|forbidden: user|permission denied|unauthorized|no matches for kind|denied the request`)
	// announced tells a check that failed from a line that only lists what is expected.
	announced = signature.Lazy(`(?i)fail|error|fatal|assert|mismatch|wrong|incorrect|not ok|panic|✗|❌`)
	tidying   = signature.Lazy(`(?i)clean|delet|tear|remov|dump|collect|uninstall`)
	// building is a command that needs no cluster, and testing one that may.
	building  = signature.Lazy(`\b(?:(?:docker|podman|buildx|cargo|go|bazel|cmake) (?:--)?build|go vet|gofmt|\S*lint|ruff|flake8|mypy|black|shellcheck|pre-commit|pip3? install|npm ci|apt-get|git (?:clone|fetch)|actions/(?:checkout|setup-)|make (?:build|verify|generate|image))`)
	onCluster = signature.Lazy(`kubectl|helm|e2e|test|srun|sbatch|salloc|deploy|\.sh\b|\.py\b|\./\w|gpu-rerun`)
	tolerated = signature.Lazy(`(?i)^\W*(?:warn|info|debug)|\bwarning\b|retrying|will retry|ignor(?:ed|ing)|as expected`)
	// epilogue is what wrappers print after any failure.
	epilogue = signature.Lazy(`^(?:g?make(?:\[\d+\])?: |FAIL(?:\t|$)|exit status \d|npm (?:ERR|error)|Finished: |\[Pipeline\]|ERROR: (?:script returned|Job failed)|Build step |Ginkgo ran|Test Suite Failed|srun: error: \S+ tasks? |Traceback \(|Error: Process completed|Error Trace:|Test: |CUDA kernel errors might|Compile with .TORCH|For debugging consider)`)
)

// isCertain reports whether a line is a real failure, whatever stands around it.
func isCertain(body, key []byte, cues cue) bool {
	if cues&cueBroken != 0 || isCompilerLocation(body, key) || hasPrefix(body, "error[E") || hasPrefix(body, "[PANICKED]") {
		return true
	}
	switch string(key[bytes.LastIndexByte(key, ' ')+1:]) {
	case "TypeError", "KeyError", "IndexError", "NameError", "AttributeError", "ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError",
		"ZeroDivisionError", "UnboundLocalError", "RecursionError", "ReferenceError", "java.lang.NullPointerException":
		return !tolerated().Match(body)
	case "panic":
		return len(key) == len("panic") && (contains(body, "runtime error") || !gaveUp().Match(body))
	case "AssertionError":
		return len(body) > len(key)+2 && !gaveUp().Match(body) && !aboutState().Match(body) && !contains(body, "assert ")
	}
	return false
}

// noteCertainFailure keeps a real failure at once, since any amount of output may follow it.
func (j *job) noteCertainFailure(s *seen, line *remembered) {
	if !s.step.own.certain && s.test == nil && isCertain(head(s.body, rememberedBytes), s.key, s.cues) {
		s.step.own = failure{place: s.place, class: wrong, text: line.String(), loud: true, certain: true}
	}
}

// noteClosingDiff takes a step that fails straight after a diff to have found a wrong value.
func (j *job) noteClosingDiff(s *seen) {
	if j.inDiff && s.step.failed && !s.step.own.certain && !j.ledger.hasOpenIn(s.step) {
		s.step.own = failure{place: s.place, class: wrong, text: "a diff, then: " + string(head(s.body, rememberedBytes)), loud: true, certain: true}
	}
}

// statement is one logged message or complaint, with its further lines.
type statement struct {
	first          *remembered
	text           string
	loud           bool
	evidence, data bool
}

func statements(lines []*remembered) []statement {
	const maxStatementBytes = 1500
	var all []statement
	for _, line := range lines {
		if len(all) == 0 || line.role != joblog.Elaboration && !completes(all[len(all)-1].text, line.text[:line.length]) {
			all = append(all, statement{first: line})
		}
		s := &all[len(all)-1]
		if text := line.String(); len(s.text) < maxStatementBytes && !epilogue().MatchString(text) {
			s.text = strings.TrimLeft(s.text+"\n"+text, "\n")
			s.loud = s.loud || line.loud
		}
		s.evidence, s.data = s.evidence || line.mark == evidenceLine, s.data || line.mark == dataLine
	}
	return slices.DeleteFunc(all, func(s statement) bool { return s.text == "" })
}

// completes reports whether a line is the second half of a complaint, from a test runner that is not followed.
func completes(complaint string, line []byte) bool {
	if strings.Contains(complaint, "\n") {
		return false
	}
	return isRustPanic(complaint) || strings.HasPrefix(complaint, "Expected") && (hasPrefix(line, "Received") || hasPrefix(line, "Actual") || hasPrefix(line, "Got"))
}

func isRustPanic(text string) bool { return strings.Contains(text, "' panicked at") }

// A test that failed in an instant waited for nothing, whatever its words. A brief one can only have looked once.
const instantSeconds, briefSeconds = 0.5, 10

func tookUnder(test *joblog.Test, seconds float64) bool {
	return test != nil && test.Seconds >= 0 && test.Seconds < seconds
}

// classify judges a statement.
func (s statement) classify() class {
	instant := tookUnder(s.first.test, instantSeconds)
	firstLine, _, _ := strings.Cut(s.text, "\n")
	key, _, _ := strings.Cut(firstLine, ":")
	switch {
	case s.evidence:
		return symptom
	case s.data && s.first.test != nil && !waited().MatchString(s.text), isCertain([]byte(firstLine), []byte(key), 0):
		return wrong
	case s.first.role != joblog.Complaint && tolerated().MatchString(firstLine):
		return silent
	case died().MatchString(s.text) && !waited().MatchString(firstLine) && (!strings.HasSuffix(key, "ValueError") || !gaveUp().MatchString(firstLine)):
		return crash
	}
	compares := (comparison().MatchString(s.text) || isRustPanic(firstLine)) && !containsAny(s.text, "Expected success", "nexpected error", "error occurred", "no error")
	// A bare boolean shows no value that could be wrong.
	compares = compares && (instant || !containsAny(s.text, "assert False", "assert None", "Should be true", "to be true", "False is not true"))
	switch {
	case compares && instant,
		compares && tookUnder(s.first.test, briefSeconds) && !aboutReadiness().MatchString(s.text),
		compares && !aboutState().MatchString(s.text) && !gaveUp().MatchString(timeAtWork().ReplaceAllString(s.text, "")),
		compares && aboutSettings().MatchString(s.text) && !waited().MatchString(s.text):
		return wrong
	case gaveUp().MatchString(s.text) || compares && aboutState().MatchString(s.text):
		return symptom
	}
	return unexplained
}

// diagnose finds why the lines' owner failed: the gravest statement, the latest of equals.
func diagnose(all []statement) failure {
	complained := slices.ContainsFunc(all, func(s statement) bool { return s.first.role == joblog.Complaint })
	var found failure
	for i, s := range all {
		c := s.classify()
		switch {
		case complained && s.first.role != joblog.Complaint && c != symptom:
			continue // where the test runner names the failure, the rest is chatter
		case c == unexplained && !tookUnder(s.first.test, instantSeconds) && (i >= len(all)-2 && !s.loud || s.first.role == joblog.Complaint) && (aboutState().MatchString(s.text) || aboutStarting().MatchString(s.text)):
			if i == len(all)-1 || s.first.role == joblog.Complaint || tidying().MatchString(all[i+1].text) {
				c = symptom // its last words were of waiting
			}
		case c == crash && strings.HasSuffix(s.text, "command not found") && slices.ContainsFunc(all[i+1:], func(later statement) bool { return later.loud }):
			c = silent // the script went on without it
		case c == wrong && s.first.test == nil && !announced().MatchString(s.text) && slices.ContainsFunc(all[i+1:], statement.endsAWait):
			c = silent // the script went on to wait for its work
		case c == wrong && i+1 < len(all) && all[i+1].text == s.text, c == wrong && i > 0 && all[i-1].text == s.text:
			c = silent // a poll, repeating itself
		}
		if outranks(c, s, found) {
			found = failure{place: s.first.place, class: c, text: s.text, loud: s.loud, evidence: s.evidence}
		}
	}
	return found
}

func (s statement) endsAWait() bool { return !s.evidence && waited().MatchString(s.text) }

// outranks prefers a real failure to a symptom, and a symptom to idle words.
func outranks(c class, s statement, found failure) bool {
	switch {
	case c == silent:
		return false
	case c >= crash || found.class >= crash:
		return c >= found.class
	case c == unexplained && found.class == symptom:
		return s.first.role == joblog.Complaint && !found.loud || s.loud && found.evidence
	}
	return s.loud || !found.loud || c == symptom && found.class == unexplained && s.evidence
}

func (j *job) testFailed(test *joblog.Test) {
	const maxTestFailures, maxStatements, maxStudied = 16, 60, 2000
	current := j.steps.current
	if current.gravest() == wrong {
		return
	}
	lines := j.memory.recall(func(r *remembered) bool { return r.test == test })
	// After so many failures, only one that may be a wrong value is worth the time.
	if j.failedTests++; j.failedTests > maxStudied && !slices.ContainsFunc(lines, func(r *remembered) bool {
		return containsAny(r.String(), "want", "xpected", "ssert", "equal", "mismatch", "Error: ", "panic", "PANIC")
	}) {
		return
	}
	all := statements(lines)
	if len(all) > maxStatements {
		all = slices.Concat(slices.DeleteFunc(all[:len(all)-maxStatements:len(all)-maxStatements], func(s statement) bool { return !s.loud }), all[len(all)-maxStatements:])
	}
	found := diagnose(all)
	if found.class == silent || found.class == unexplained && test.Parent {
		return
	}
	if current.testFailures = append(current.testFailures, found); len(current.testFailures) > maxTestFailures {
		// Those that were starved themselves are the first to go.
		weight := func(f failure) class {
			if f.class == unexplained && j.ledger.hasOpen(f.test) {
				return silent
			}
			return f.class
		}
		slices.SortStableFunc(current.testFailures, func(a, b failure) int { return int(weight(b) - weight(a)) })
		current.testFailures = current.testFailures[:maxTestFailures]
	}
}

// judgeStep studies the step's last words and last errors, outside the tests that ended.
func (j *job) judgeStep() {
	const lastWords, lastErrors = 4, 24
	current := j.steps.current
	if current.own.certain || current.lastLine == 0 {
		return
	}
	all := statements(j.memory.recall(func(r *remembered) bool {
		return r.step == current && (r.test == nil || r.test.Outcome == joblog.Unfinished && !r.test.Parent)
	}))
	// A script's last words count only if it, and not a test, is what failed.
	quiet := lastWords
	if len(current.testFailures) > 0 || !current.erred && current.script {
		quiet = 0
	}
	var kept []statement
	for i, s := range slices.Backward(all) {
		if (s.loud || s.evidence || i >= len(all)-quiet) && len(kept) < lastErrors {
			kept = append(kept, s)
		}
	}
	slices.Reverse(kept)
	current.own = diagnose(kept)
	own := &current.own
	if !current.erred || own.class == silent || own.class >= crash || own.evidence || j.ledger.hasOpenIn(current) {
		return
	}
	if building().MatchString(current.commands) && !onCluster().MatchString(current.commands) || own.class == unexplained && isRefusal(own.text) {
		own.class = crash
	}
}

// isRefusal reports whether a script's last error is a definite one, and has nothing to do with work that waits.
func isRefusal(text string) bool {
	return refused().MatchString(text) && !aboutState().MatchString(text) && !aboutStarting().MatchString(text) && !speaksOfGPUs(text)
}
