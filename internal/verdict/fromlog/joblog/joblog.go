// Package joblog reads a CI log as a stream of jobs, steps, tests and clean
// lines, in one pass and in memory that does not grow with the log.
package joblog

import (
	"bytes"
	"io"
)

// Handler receives a log. No slice that it is given outlives the call.
type Handler interface {
	// Job opens a job, in a file that holds several.
	Job(name string)
	// Step opens a step. The job log has no step names, so the title is mostly the first line of its script.
	Step(title []byte)
	// Echo is a line of the runner's header for a step: its script, inputs or environment.
	Echo(text []byte)
	// Line is a line of output.
	Line(line *Line)
}

// Line is a line of output, less its timestamp, colours and runner marker.
type Line struct {
	Text []byte
	// Indent is the length of Text's leading white space.
	Indent int
	// Number counts from 1. Lines folded by YAML are joined under the first one's number.
	Number int
	// Time is the timestamp that opened the line, if any.
	Time []byte
	// Error is set if the runner marked the line as one.
	Error bool
	// Continued and More are set on the overlapping pieces of a line too long to hold.
	Continued, More bool
	// FromJSON is set if the line came out of go test -json, which names its Test.
	FromJSON bool
	Test     []byte
}

// Body is the text without its indentation.
func (l *Line) Body() []byte { return l.Text[l.Indent:] }

// Read streams one plain-text log, or the output of `gh run view --log`, to handler.
func Read(log io.Reader, handler Handler) error {
	text, err := asText(log)
	if err != nil {
		return err
	}
	r := reader{handler: handler}
	r.folder.handler = handler
	if err := split(text, r.piece); err != nil {
		return err
	}
	r.endStep()
	return nil
}

type reader struct {
	handler Handler
	line    Line
	view    viewPrefix
	header  header
	events  testEvents
	folder  folder
	// redrawn is set on a line with carriage returns in it.
	redrawn bool
}

func (r *reader) piece(p piece) {
	text := bytes.TrimSuffix(p.text, []byte("\r"))
	for r.redrawn = false; ; {
		// Each redrawing of a line is read: the one that mattered may have been drawn over.
		end := bytes.IndexByte(text, '\r')
		if end < 0 {
			break
		}
		r.redrawn = true
		r.segment(text[:end], p.number, p.continued, false)
		text, p.continued = text[end+1:], false
	}
	r.segment(text, p.number, p.continued, p.more)
}

func (r *reader) segment(text []byte, number int, continued, more bool) {
	if len(text) == 0 {
		return
	}
	line := &r.line
	line.Number, line.Continued, line.More = number, continued, more
	line.Error, line.FromJSON, line.Time = false, false, nil
	if !continued {
		text = r.cutViewPrefix(trimDebris(text))
		line.Time, text = cutTime(text)
	}
	scriptColour := false
	if at := bytes.IndexByte(text, escape); at >= 0 {
		scriptColour = hasPrefix(text, "\x1b[36;1m")
		text = stripColours(text, at)
	}
	if !continued {
		// A program's own timestamp can follow the runner's.
		stamp, rest := cutTime(trimDebris(text))
		if text = rest; stamp != nil {
			line.Time = stamp
		}
	}
	if line.Text = trimEnd(text); len(line.Text) == 0 || r.redrawn && isProgress(line.Text) {
		return
	}
	if r.header.state != outsideHeader && r.inHeader(line, scriptColour) {
		return
	}
	r.output(line)
}

func (r *reader) output(line *Line) {
	switch first := line.Text[0]; {
	case line.Continued:
	case first == '#' && hasPrefix(line.Text, "##["):
		if !r.marker(line) {
			return
		}
	case first == '{' && !line.More && r.events.unwrap(line, &r.folder):
		return
	case first == 'P' && string(line.Text) == "Post job cleanup.":
		r.openStep(line.Text)
		return
	}
	r.folder.take(line)
}

// marker handles one of the runner's ##[name] markers, and reports whether the rest of the line is output.
func (r *reader) marker(line *Line) bool {
	name, rest, _ := bytes.Cut(line.Text[len("##["):], []byte("]"))
	switch string(name) {
	case "group":
		if title, found := bytes.CutPrefix(rest, []byte("Run ")); found {
			r.header.open(title)
		}
		return false
	case "command":
		r.folder.flush()
		r.handler.Echo(rest)
		return false
	case "error":
		line.Error = true
	case "warning", "notice":
	default:
		return false
	}
	line.Text = rest
	return len(rest) > 0
}

func (r *reader) openStep(title []byte) {
	r.events.flush(&r.folder)
	r.folder.flush()
	r.handler.Step(title)
}

func (r *reader) endStep() {
	r.releaseGroup()
	r.events.flush(&r.folder)
	r.folder.flush()
}

// viewPrefix is the "job<tab>step<tab>" that gh puts before each line.
type viewPrefix struct {
	decided, present bool
	job, whole       []byte
	restored         []byte
}

func (r *reader) cutViewPrefix(text []byte) []byte {
	view := &r.view
	if view.decided && !view.present {
		return text
	}
	if !view.present || !bytes.HasPrefix(text, view.whole) {
		job, rest, _ := bytes.Cut(text, []byte("\t"))
		step, rest, found := bytes.Cut(rest, []byte("\t"))
		stamp, _ := cutTime(trimDebris(rest))
		known := view.present && bytes.Equal(job, view.job) || string(step) == "UNKNOWN STEP" || hasPrefix(rest, "##[") || string(step) == "Set up job"
		view.decided = true
		if own, _ := cutTime(text); !found || own != nil || stamp == nil && !known {
			return text
		}
		r.endStep()
		if !view.present || !bytes.Equal(job, view.job) {
			r.handler.Job(string(job[:min(len(job), maxTitleBytes)]))
		}
		r.handler.Step(step)
		view.present, view.job = true, append(view.job[:0], job...)
		view.whole = append(view.whole[:0], text[:len(text)-len(rest)]...)
	}
	text = trimDebris(text[len(view.whole):])
	// gh shows the escape character as ^[.
	if !contains(text, "^[") {
		return text
	}
	view.restored = view.restored[:0]
	for part := range bytes.SplitSeq(text, []byte("^[")) {
		view.restored = append(append(view.restored, part...), escape)
	}
	return view.restored[:len(view.restored)-1]
}
