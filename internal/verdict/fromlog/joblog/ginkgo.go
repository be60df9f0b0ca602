package joblog

import "bytes"

const (
	ginkgoRule   = "------------------------------"
	ginkgoBullet = "•"
)

type ginkgoState struct {
	running bool
	// naming is set where a spec's name stands: after a rule or an outcome.
	naming bool
	// complaining is set within a failure's message, and summarizing within the closing list of names.
	complaining, summarizing bool
}

// placeGinkgo takes every line from the start of a suite to its last line.
func (t *Tests) placeGinkgo(body []byte) (Placed, bool) {
	g := &t.ginkgo
	if !g.running {
		if !opensGinkgo(body) {
			return Placed{}, false
		}
		if t.current != nil {
			t.current.Parent = true
		}
		t.Started++
		t.nextSpec()
	}
	// Another test runner's line may have ended the spec.
	if t.current == nil && !g.summarizing {
		t.nextSpec()
	}
	switch {
	case hasPrefix(body, "Ran ") && contains(body, " Spec"), hasPrefix(body, "FAIL! --"), hasPrefix(body, "SUCCESS! --"):
		t.enter(nil)
		*g = ginkgoState{}
	case g.summarizing:
	case hasPrefix(body, "Summarizing "):
		t.enter(nil)
		g.summarizing = true
	case string(body) == ginkgoRule:
		t.nextSpec()
		g.naming = true
	case t.specOutcome(body):
	default:
		return t.placeInSpec(body), true
	}
	return Placed{Role: Frame}, true
}

func opensGinkgo(body []byte) bool {
	switch body[0] {
	case 'R':
		return hasPrefix(body, "Running Suite: ")
	case 'W':
		return hasPrefix(body, "Will run ") && hasSuffix(body, " specs")
	case 'S':
		return hasPrefix(body, "STEP: ")
	case '[':
		return hasPrefix(body, "[FAILED] Timed out") || hasPrefix(body, "[FAILED] Expected") || hasPrefix(body, "[FAILED] Unexpected") || hasPrefix(body, "[PANICKED] ")
	}
	return hasPrefix(body, ginkgoBullet+" [") || hasPrefix(body, ginkgoBullet+" Failure")
}

func (t *Tests) nextSpec() {
	t.enter(&Test{Seconds: -1})
	t.ginkgo = ginkgoState{running: true}
}

// specOutcome reads a line that says how a spec, or a suite's set-up, ended.
func (t *Tests) specOutcome(body []byte) bool {
	bullet := hasPrefix(body, ginkgoBullet)
	suiteNode := body[0] == '[' && contains(body[:min(len(body), 30)], "Suite] ")
	switch {
	case !bullet && !suiteNode && !hasPrefix(body, "S [SKIPPED]") && !hasPrefix(body, "P [PENDING]") && !hasPrefix(body, "↺ [FLAKEY"):
		return false
	case contains(body, "[FAILED]") || contains(body, "[PANICKED]") || contains(body, "[TIMEDOUT]") || contains(body, "[INTERRUPTED]") ||
		contains(body, " Failure") || contains(body, " Panic"):
		t.failSpec()
		t.current.Seconds = seconds(body[bytes.LastIndexByte(body, '[')+1:])
	case bullet && len(bytes.Trim(body, ginkgoBullet+"SP")) == 0:
		t.passSpec()
		t.nextSpec()
		return true
	case suiteNode && (!contains(body, "PASSED") || contains(body, "AfterSuite]")), bullet && !contains(body, " ["):
		// An AfterSuite that passes may have printed the dump that explains a failure.
		return false
	default:
		t.passSpec()
	}
	t.ginkgo.naming, t.ginkgo.complaining = true, false
	return true
}

func (t *Tests) passSpec() {
	// Without a rule between them, the spec that passed is the next one. A flaky spec did fail first.
	if t.current.Outcome == Failed && t.current.Seconds >= 0 {
		t.nextSpec()
	}
	t.current.Outcome, t.unreported = Passed, nil
}

func (t *Tests) failSpec() {
	if t.current.Outcome == Passed {
		t.nextSpec()
	}
	t.current.Outcome, t.unreported = Failed, t.current
}

func (t *Tests) placeInSpec(body []byte) Placed {
	g := &t.ginkgo
	naming := g.naming
	g.naming = false
	role := Output
	switch {
	case hasPrefix(body, "[FAILED] in ["), hasPrefix(body, "In [") && contains(body, "] at: "):
		role, g.complaining = Frame, false
	case hasPrefix(body, "[FAILED] ") || hasPrefix(body, "[PANICKED] ") || hasPrefix(body, "[TIMEDOUT] "):
		t.failSpec()
		role, g.complaining = Complaint, true
	case hasPrefix(body, "STEP: "):
		// A step's text says what the spec means to do, unless it quotes a node tally.
		if g.complaining = false; !contains(body, " nodes are ") {
			role = Frame
		} else if t.current.Outcome == Passed {
			t.nextSpec()
		}
	case g.complaining:
		role = Elaboration
	case contains(body, "[It] ") || hasSuffix(body, "[It]") || naming && !contains(body, ": "):
		if role = Frame; t.current.Name == "" {
			t.current.Name = string(body[:min(len(body), maxNameBytes)])
		}
	case t.current.Outcome == Failed && (hasPrefix(body, "Expected") || hasPrefix(body, "Timed out after") || hasPrefix(body, "Unexpected error")): // Ginkgo 1
		role, g.complaining = Complaint, true
	}
	return Placed{Test: t.current, Role: role}
}
