package fromlog

import (
	"bytes"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/signature"
)

// readPlacement reads a message that says that some work got its turn. It starts at that offset of text.
func (j *job) readPlacement(s *seen, text string, at int) {
	lead, message := text[:at], text[at:]
	opens := func(prefix string) bool {
		return len(message) >= len(prefix) && strings.EqualFold(message[:len(prefix)], prefix)
	}
	placed := &sighting{ends: endsAll}
	switch {
	case opens("submitted batch job"):
		j.identity.addSlurmJob(slurmJobIn(text))
		placed.ends = endsProgress
	case opens("has been allocated"), opens("granted job"):
		placed.subject = subject{kind: kindSlurmJob, name: slurmJobIn(text)}
	case opens(" condition met"):
		placed.subject, placed.whole, placed.running = slashedSubject(lead), true, true
	case opens("successfully rolled out"):
		_, quoted, _ := strings.Cut(lead, `"`)
		name, _, _ := strings.Cut(quoted, `"`)
		placed.subject, placed.whole, placed.running = subject{kind: "deployment", name: name}, true, true
	default:
		j.identify(s, lead, text, placed)
		switch {
		case opens("successfully assigned"):
			placed.assign(message[len("successfully assigned"):])
		case opens("created pod"):
			placed.ends = endsCreation
		case opens("back-off"):
			placed.crashing = true
		case opens("started container"):
			placed.running = true
		case opens("quota reserved"), opens("admitted by"), opens("workload is"), opens("pod group"):
			placed.ends, placed.whole = endsAdmission, true
		case opens("successfully bound"):
		case !placed.event || placed.subject.name == "":
			return // a kubelet speaks only of pods on its node, but other programs pull images too
		}
	}
	j.sight(s, placed)
}

// assign takes the pod's name from the scheduler's own words, which outrank the guess from the line.
func (p *sighting) assign(rest string) {
	name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(rest), "pod "), " ")
	if p.subject.anonymous() {
		p.alias = p.subject.name
	}
	if namespace, pod, both := strings.Cut(strings.Trim(name, `"`), "/"); both {
		p.subject = subject{kindPod, namespace, pod}
	} else {
		p.subject = subject{kindPod, p.subject.namespace, namespace}
	}
}

// readChange reads kubectl's "kind/name created" and the like, after which an earlier placement says nothing of that name.
func (j *job) readChange(s *seen) {
	object, verb, _ := bytes.Cut(head(s.body, 400), []byte(" "))
	if hasSuffix(verb, `" deleted`) && verb[0] == '"' {
		j.ledger.noteDeleted(strings.Trim(strings.TrimSuffix(string(verb), " deleted"), `"`))
		return
	}
	if bytes.IndexByte(object, '/') < 0 {
		return
	}
	kind, name, _ := strings.Cut(string(object), "/")
	switch string(verb) {
	case "created":
		j.readCreated(s, kind, name)
	case "scaled", "configured", "patched", "restarted", "replaced", "image updated":
		j.ledger.placed.drop(name)
	}
}

func (j *job) readCreated(s *seen, kind, name string) {
	if kind == "namespace" {
		j.identity.addNamespace(name)
		return
	}
	j.identity.mention(name)
	j.identity.created = true
	j.sight(s, &sighting{subject: subject{name: name}, ends: endsCreation})
	j.ledger.placed.drop(name)
}

// readGoodNews reads a program's own words for "it is running now".
func (j *job) readGoodNews(s *seen) {
	text := strings.ToLower(string(head(s.body, 400)))
	if hasWord(text, "not", "no", "never", "waiting", "wait", "until", "want", "expected", "timed", "failed", "false", "pending", "if", "whether", "0", "only", "error", "unable", "ensure", "checking") ||
		containsAny(text, "n't", "podphase") {
		return
	}
	for word := range words(text) {
		if len(j.ledger.byName[word]) > 0 {
			j.sight(s, &sighting{subject: subject{name: word}, ends: endsAll, running: true})
		}
	}
	if s.key == nil || s.column == 0 || s.test != nil {
		j.sight(s, &sighting{ends: endsAll, hearsay: true})
	}
}

// showsWork is what a program prints once it has its GPUs.
var showsWork = signature.Lazy(`(?i)\b(?:epoch|iter(?:ation)?)[ :=]+\d|\bstep[ :=]+\d{3}|\bloss\b|\d ?(?:it|tokens|samples)/s|\b(?:got|picked|selected|claimed|leased|found|running on) (?:a |[1-9]\d* )?(?:free )?(?:gpu|card)|\b(?:picked|selected|chose|using) node\b`)

// followUp reads the lines after a finding that hold no cue of their own.
func (j *job) followUp(s *seen) {
	const retryLines, machineLines = 2, 20
	if last := j.ledger.last; last != nil && s.line > last.line && last.step == s.step {
		if s.line-last.line <= retryLines && !last.passing {
			last.passing = meansToGoOn(strings.ToLower(string(head(s.body, 200))))
		}
		if last.why == "" && wentOn(last, head(s.body, 200)) {
			j.ledger.workBegan(s.place)
		}
		if last.why == "" && mayHaveStarted(last.subject, head(s.body, 200)) {
			j.readGoodNews(s)
		}
		if isPassLine(s.body) && s.test == nil {
			j.casePassed(s)
		}
		if s.line-last.line <= machineLines && last.System == "clouds" && last.Unnamed && !s.step.gpuMachine {
			s.step.gpuMachine = signature.NamesAcceleratorMachine(string(head(s.body, 400)))
		}
	}
	for _, queued := range j.ledger.queued {
		if s.line > queued.line && queued.why == "" && slurmStarted(s.body, queued) {
			j.sight(s, &sighting{subject: queued.subject, ends: endsAllocation | endsProgress})
		}
	}
}

// mayHaveStarted finds the good news that is too short to be a cue.
func mayHaveStarted(waiting subject, line []byte) bool {
	return hasSuffix(line, " Running") ||
		waiting.name != "" && contains(line, waiting.name+" ") && containsAny(strings.ToLower(string(line)), waiting.name+" ready", waiting.name+" running", waiting.name+" started", waiting.name+" scheduled")
}

// wentOn reports whether a line shows that the program got past what it last complained of.
func wentOn(last *sighting, line []byte) bool {
	if last.Reason == cause.ControllerLost && (contains(line, "RUNNING") || contains(line, "COMPLETED")) {
		return true
	}
	remarked := last.passing || last.ends == endsAllocation || last.ends == endsProgress && last.Weak && !last.final
	return remarked && showsWork().Match(line)
}

func isPassLine(body []byte) bool {
	return hasPrefix(body, "PASS:") || hasPrefix(body, "PASS ") || hasPrefix(body, "[PASS]") || hasPrefix(body, "PASSED:") || hasPrefix(body, "✓ ") || hasSuffix(body, "... ok")
}

// casePassed sets aside what a script printed in a case that it then passed, with no error in between.
func (j *job) casePassed(s *seen) {
	from := 0
	for n := 0; j.memory.recent.back(n) != nil; n++ {
		earlier := j.memory.recent.back(n)
		if from = earlier.line; earlier.step != s.step || isPassLine(earlier.text[:earlier.length]) {
			break
		}
		if earlier.loud {
			return
		}
	}
	for _, f := range j.ledger.open {
		if f.why == "" && f.step == s.step && f.test == nil && f.line >= from {
			f.why = "it is the output of a case that passed"
			j.ledger.setAside(f.evidence(), f.why)
		}
	}
}

// slurmStarted reads squeue, sacct, scontrol or a script's words for a state past the queue.
func slurmStarted(body []byte, queued *sighting) bool {
	id := queued.subject.name
	if id == "" || !contains(body, id) {
		return queued.unnumbered && (contains(body, "RUNNING") || contains(body, "COMPLETED")) && slurmJobIn(string(head(body, 400))) == ""
	}
	text := string(head(body, 400))
	if hasWord(text, "PD", "PENDING", "pending", "never", "not", "queued", "waiting", "Waiting", "CANCELLED") {
		return false
	}
	return hasWord(text, id) && (hasWord(text, "R", "CG", "CD", "RUNNING", "COMPLETING", "COMPLETED", "FAILED", "TIMEOUT", "running", "started", "finished", "completed") ||
		containsAny(text, "OUT_OF_ME", "StepId="))
}
