package fromlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/verdict/fromlog/joblog"
	"github.com/gpurerun/gpu-rerun/internal/signature"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

const (
	maxFindings   = 1024
	maxQuotations = 5
	maxQueued     = 4
	maxCrashing   = 16
)

// ending is a set of events that end a wait.
type ending uint8

const (
	endsPlacement ending = 1 << iota
	endsAdmission
	endsCreation
	endsAllocation
	endsProgress
	endsAll = endsPlacement | endsAdmission | endsCreation | endsAllocation | endsProgress

	// endsWithItsSubject is for a user's pattern, which may be about a pod or about the program that prints it.
	endsWithItsSubject signature.Ending = "subject"
)

func endingOf(match signature.Match) ending {
	switch match.Ends {
	case signature.EndsOnPlacement:
		return endsPlacement
	case signature.EndsOnAdmission:
		return endsAdmission
	case signature.EndsOnCreation:
		return endsCreation
	case signature.EndsOnAllocation:
		return endsAllocation
	case signature.EndsOnProgress:
		return endsProgress
	case endsWithItsSubject:
		return endsPlacement | endsAdmission | endsProgress
	}
	return 0
}

// sighting is a finding, which has a Match, or a placement, which has none.
type sighting struct {
	signature.Match
	place
	text    string
	subject subject
	when    moment
	stamp   string
	// ends is what ends a finding, or what a placement ends.
	ends ending
	// event is set on a past event, which may stand in any order, and listed on anything from kubectl's output.
	event, listed bool
	// shared is set in a listing of all namespaces, and inObject in a YAML or JSON object.
	shared, inObject bool

	// passing is set on a finding whose program meant to try again, and final on one that it gave as its error.
	passing, final bool
	// deleted is set once the finding's pod was deleted, so that its replacement's placement clears it.
	deleted bool
	// unnumbered is set on a Slurm finding whose line gives no job id.
	unnumbered bool
	// why says why a finding no longer counts.
	why string

	// alias is the stand-in name under which a placed pod's other events were filed.
	alias string
	// whole is set on a placement of all of an object's pods, and hearsay on a program's own words.
	whole, hearsay    bool
	running, crashing bool
}

func (s *sighting) evidenceAt(at place) verdict.Evidence {
	return verdict.Evidence{Text: s.text, Subject: s.subject.String(), Line: at.line, Step: at.step.title, Signature: s.ID}
}

func (s *sighting) evidence() verdict.Evidence { return s.evidenceAt(s.place) }

// isGroup is true of a finding about something that has pods, or about nothing known.
func (s *sighting) isGroup() bool {
	return s.deleted || s.subject.name == "" || s.subject.anonymous() || s.ends&(endsAdmission|endsCreation|endsProgress) != 0 || s.subject.kind != kindPod && s.subject.kind != "" && s.subject.kind != kindSlurmJob
}

// ledger keeps the findings that nothing has cleared yet.
type ledger struct {
	open   []*sighting
	byName map[string][]*sighting
	groups []*sighting
	queued []*sighting // Slurm jobs, the latest few
	last   *sighting

	placed   recentMap[*sighting]
	crashing []*sighting
	// lastPlacement is the line of the last placement that was not read from a dump.
	lastPlacement int

	aside      []verdict.Evidence
	asideCount int
	// worth ranks a finding by what is known so far, for when some must go.
	worth func(*sighting) int
}

func (l *ledger) watching(line int) bool {
	return len(l.queued) > 0 || l.last != nil && line-l.last.line <= 20
}

// knowsPlaced reports whether one more sight of a placed pod would change nothing.
func (l *ledger) knowsPlaced(name []byte, at place) bool {
	known := l.placed.young[string(name)]
	return known != nil && known.ends == endsAll && (known.test == nil || known.test == at.test) && known.running && (l.last == nil || l.last.line < known.line)
}

func (l *ledger) hasOpenIn(s *step) bool {
	return slices.ContainsFunc(l.open, func(f *sighting) bool { return f.step == s && f.why == "" })
}

func (l *ledger) hasOpen(test *joblog.Test) bool {
	return slices.ContainsFunc(l.open, func(f *sighting) bool { return f.test == test && f.why == "" })
}

// setAside keeps the first few and the last one.
func (l *ledger) setAside(evidence verdict.Evidence, why string) {
	evidence.Why = why
	if slices.ContainsFunc(l.aside, func(e verdict.Evidence) bool { return e.Text == evidence.Text && e.Why == why }) {
		return
	}
	l.asideCount++
	l.aside = append(l.aside[:min(len(l.aside), maxQuotations-1)], evidence)
}

func (l *ledger) add(s *sighting) {
	s.subject = subject{clipName(s.subject.kind), clipName(s.subject.namespace), clipName(s.subject.name)}
	if s.ID == "" {
		l.place(s)
		return
	}
	l.last = s
	if placed, found := l.placed.get(s.subject.name); found && clears(placed, s) {
		l.clear(s, placed)
		return
	}
	if placed, found := l.placed.get(s.subject.owner()); found && placed.whole && placed.subject.kind != kindPod && clears(placed, s) {
		l.clear(s, placed)
		return
	}
	same := l.byName[s.subject.name]
	if i := slices.IndexFunc(same, func(f *sighting) bool {
		return f.why == "" && f.Match == s.Match && f.subject == s.subject && f.step == s.step && f.test == s.test
	}); i >= 0 {
		if !isOlder(s, same[i]) {
			*same[i] = *s
		}
		l.last = same[i]
		return
	}
	if len(l.open) >= maxFindings {
		l.compact()
	}
	l.index(s)
}

func clipName(name string) string {
	return strings.Clone(verdict.Clip(name[:min(len(name), 512)], 253))
}

func (l *ledger) index(f *sighting) {
	if l.byName == nil {
		l.byName = map[string][]*sighting{}
	}
	l.open, l.byName[f.subject.name] = append(l.open, f), append(l.byName[f.subject.name], f)
	if f.ends != 0 && f.isGroup() {
		l.groups = append(l.groups, f)
	}
	if f.ends == endsAllocation {
		l.queued = append(l.queued[max(len(l.queued)-maxQueued+1, 0):], f)
	}
}

// compact halves the findings. It keeps the weightiest, and of equals the earliest and the latest.
func (l *ledger) compact() {
	kept := slices.DeleteFunc(l.open, func(f *sighting) bool { return f.why != "" })
	if len(kept) > maxFindings/2 {
		rank := make(map[*sighting]int, len(kept))
		for i, f := range kept {
			rank[f] = l.worth(f)*maxFindings - min(i, len(kept)-i)
		}
		slices.SortFunc(kept, func(a, b *sighting) int { return cmp.Compare(rank[b], rank[a]) })
		kept = kept[:maxFindings/2]
		slices.SortFunc(kept, func(a, b *sighting) int { return cmp.Compare(a.line, b.line) })
	}
	l.open, l.byName, l.groups, l.queued = nil, nil, nil, nil
	for _, f := range kept {
		l.index(f)
	}
}

func isOlder(a, b *sighting) bool {
	if a.when.comparable(b.when) && a.when != b.when {
		return a.when.seconds < b.when.seconds
	}
	return a.line < b.line
}

func (l *ledger) place(p *sighting) {
	if !p.listed && !p.event && p.ends&endsPlacement != 0 && !p.hearsay {
		l.lastPlacement = p.line
	}
	if p.crashing {
		l.crashing = append(l.crashing[max(len(l.crashing)-maxCrashing+1, 0):], p)
	}
	for _, name := range []string{p.subject.name, p.alias} {
		if name == "" {
			continue
		}
		for _, f := range l.byName[name] {
			if f.why == "" && clears(p, f) {
				l.clear(f, p)
			}
		}
		// A pod's later events say no more than its binding did, and an old namesake's binding says less.
		if known, found := l.placed.get(name); !found || !isOlder(p, known) && p.ends&known.ends == known.ends && (p.when.known || !known.when.known) {
			l.placed.put(name, p)
		}
	}
	cleared := false
	for _, f := range l.groups {
		if f.why == "" && (clearsNameless(p, f) || isPartOf(p, f) && clears(p, f)) {
			l.clear(f, p)
		}
		cleared = cleared || f.why != ""
	}
	if cleared {
		l.groups = slices.DeleteFunc(l.groups, func(f *sighting) bool { return f.why != "" })
	}
	if p.whole && p.subject.kind != kindPod && p.subject.name != "" {
		l.clearPodsOf(p)
	}
}

func (l *ledger) clearPodsOf(p *sighting) {
	owner := p.subject.owner()
	for _, f := range l.open {
		if f.why == "" && strings.Contains(f.subject.name, owner) && f.subject.owner() == owner && clears(p, f) &&
			(strings.HasPrefix(f.subject.name, p.subject.name+"-") || f.ends == endsAdmission || p.ends == endsAdmission) {
			l.clear(f, p)
		}
	}
}

// isPartOf reports whether the placed pod belongs to the workload or pod group of the finding: these start whole or not at all.
func isPartOf(p, f *sighting) bool {
	if f.subject.name == "" || p.subject.name == "" || f.subject.name == p.subject.name || p.ends&endsPlacement == 0 {
		return false
	}
	if f.deleted {
		return !p.listed && p.subject.owner() == f.subject.owner()
	}
	if f.ends != endsAdmission && f.subject.kind != "podgroup" {
		return false
	}
	return strings.HasPrefix(p.subject.name+"-", strings.TrimPrefix(f.subject.owner(), "pg-")+"-")
}

// clears reports whether a placement of the finding's own subject came after it.
func clears(p, f *sighting) bool {
	switch {
	case f.Reason == cause.RealFailure:
		return p.running && p.line > f.line && strings.Contains(f.ID, "image")
	case p.ends&f.ends == 0:
		return false
	case p.subject.namespace != "" && f.subject.namespace != "" && p.subject.namespace != f.subject.namespace:
		return false
	case p.test != f.test && p.test != nil && f.test != nil && !strings.HasPrefix(p.test.Name, f.test.Name+"/"):
		return false // tests reuse names
	case p.when.comparable(f.when) && p.when != f.when:
		return p.when.seconds > f.when.seconds
	case p.line >= f.line:
		return true
	}
	// Events come in any order, and a pod is bound once. A watch, whose ages are all 0s, is in order.
	watched := f.when.known && f.when.seconds == 0
	return f.event && !watched && f.ends != endsCreation && (p.test == nil || p.test == f.test || p.step != f.step && p.test.Outcome != joblog.Passed)
}

// clearsNameless reports whether a placement ends a finding that names nothing: it must follow it in the same program's output.
func clearsNameless(p, f *sighting) bool {
	switch {
	case f.subject.name != "" && !f.subject.anonymous() || p.ends&f.ends == 0 || p.line <= f.line || p.step != f.step:
		return false
	case f.subject.anonymous():
		return !p.listed && !p.event && p.whole
	case p.test != f.test && f.test != nil, p.listed && !f.listed:
		return false
	case f.final && !f.passing:
		return f.ends == endsCreation && !p.hearsay || f.ends == endsProgress && !f.Weak || f.System == "Slurm"
	}
	return !f.listed || !p.hearsay && !p.listed
}

// workBegan clears what a program was waiting for before it could start its tests or its training.
func (l *ledger) workBegan(at place) {
	if len(l.open) == 0 {
		return
	}
	began := func(f *sighting) {
		f.why = fmt.Sprintf("the work started after it (line %d)", at.line)
		l.setAside(f.evidence(), f.why)
	}
	for _, f := range l.groups {
		if f.why == "" && (f.test == nil || f.test == at.test) && f.ends&endsProgress != 0 && f.subject.name == "" {
			began(f)
		}
	}
	// With several Slurm jobs waiting, the output could be any one's.
	if l.queued = slices.DeleteFunc(l.queued, func(f *sighting) bool { return f.why != "" }); len(l.queued) == 0 {
		return
	}
	if first := l.queued[0]; first.step == at.step && first.test == nil && !slices.ContainsFunc(l.queued, func(f *sighting) bool { return f.subject != first.subject }) {
		for _, f := range l.queued {
			began(f)
		}
	}
}

// noteDeleted marks the findings about an object, and about its pods.
func (l *ledger) noteDeleted(name string) {
	for _, f := range l.open {
		if f.why == "" && !f.deleted && f.ends == endsPlacement && strings.HasPrefix(f.subject.name, name) && (f.subject.name == name || f.subject.owner() == name) {
			f.deleted, l.groups = true, append(l.groups, f)
		}
	}
}

func (l *ledger) clear(f, p *sighting) {
	f.why = "placed"
	if f.ends == endsProgress {
		f.why = "the work went on"
	}
	if l.asideCount < 1000 {
		f.why += delay(f, p) + fmt.Sprintf(" (line %d)", p.line)
		l.setAside(f.evidence(), f.why)
	}
}

// secondsBetween gives the time between two lines of the log, or 0 if they have no timestamps.
func secondsBetween(a, b *sighting) int64 {
	from, fromErr := time.Parse(time.RFC3339, a.stamp)
	to, toErr := time.Parse(time.RFC3339, b.stamp)
	if fromErr != nil || toErr != nil {
		return 0
	}
	return int64(to.Sub(from).Seconds())
}

func delay(f, p *sighting) string {
	var seconds int64
	if p.when.comparable(f.when) {
		seconds = p.when.seconds - f.when.seconds
	} else if !f.listed && !p.listed {
		seconds = secondsBetween(f, p)
	}
	switch {
	case seconds <= 0:
		return " later"
	case seconds < 120:
		return fmt.Sprintf(" %d s later", seconds)
	}
	return fmt.Sprintf(" %d min later", seconds/60)
}
