package fromlog

import (
	"github.com/gpurerun/gpu-rerun/internal/verdict/fromlog/joblog"
	"github.com/gpurerun/gpu-rerun/internal/signature"
)

const (
	batchBytes  = 64 << 10
	batchEvents = 4096
	batches     = 8
)

type eventKind uint8

const (
	lineEvent eventKind = iota
	echoEvent
	stepEvent
	jobEvent
)

// event is one call to a joblog.Handler. Its text, time and test's name lie one after another in the batch.
// It is kept small, since each one crosses from one core's cache to the other's.
type event struct {
	number, indent                   int32
	textEnd, timeEnd, testEnd        int32
	cues                             cue
	kind                             eventKind
	isError, continued, more, inJSON bool
}

type batch struct {
	events []event
	bytes  []byte
}

// relay lets one core clean and scan the lines while another judges them, in their order.
type relay struct {
	vocabulary  *vocabulary
	hits        []signature.Hit
	filling     batch
	full, empty chan batch
	done        chan struct{}
}

// newRelay starts the judging side, which runs until close.
func newRelay(to *run) *relay {
	r := &relay{vocabulary: to.vocabulary, full: make(chan batch, batches), empty: make(chan batch, batches), done: make(chan struct{})}
	for range batches - 1 {
		r.empty <- batch{}
	}
	go func() {
		defer close(r.done)
		for b := range r.full {
			b.replay(to)
			b.events, b.bytes = b.events[:0], b.bytes[:0]
			r.empty <- b
		}
	}()
	return r
}

// close returns once all that was read has been judged.
func (r *relay) close() {
	r.full <- r.filling
	close(r.full)
	<-r.done
}

func (r *relay) Job(name string)   { r.add(jobEvent, []byte(name), nil, nil) }
func (r *relay) Step(title []byte) { r.add(stepEvent, title, nil, nil) }
func (r *relay) Echo(text []byte)  { r.add(echoEvent, text, nil, nil) }

func (r *relay) Line(line *joblog.Line) {
	e := r.add(lineEvent, line.Text, line.Time, line.Test)
	e.isError, e.continued, e.more, e.inJSON = line.Error, line.Continued, line.More, line.FromJSON
	e.number, e.indent, e.cues = int32(line.Number), int32(line.Indent), r.vocabulary.always
	r.hits = r.vocabulary.scanner.Scan(line.Body(), r.hits[:0])
	for _, hit := range r.hits {
		e.cues |= r.vocabulary.cues[hit.Literal]
	}
}

func (r *relay) add(kind eventKind, text, stamp, test []byte) *event {
	if len(r.filling.bytes) >= batchBytes || len(r.filling.events) >= batchEvents {
		r.full <- r.filling
		r.filling = <-r.empty
	}
	b := &r.filling
	b.events = append(b.events, event{})
	e := &b.events[len(b.events)-1]
	e.kind = kind
	e.textEnd = int32(len(b.bytes) + len(text))
	e.timeEnd = e.textEnd + int32(len(stamp))
	e.testEnd = e.timeEnd + int32(len(test))
	b.bytes = append(append(append(b.bytes, text...), stamp...), test...)
	return e
}

func (b *batch) replay(to *run) {
	var line joblog.Line
	var start int32
	events, all := b.events, b.bytes
	for i := range events {
		e := &events[i]
		text := all[start:e.textEnd:e.textEnd]
		start = e.testEnd
		switch e.kind {
		case lineEvent:
			line.Text, line.Time, line.Test = text, all[e.textEnd:e.timeEnd], all[e.timeEnd:e.testEnd]
			line.Error, line.Continued, line.More, line.FromJSON = e.isError, e.continued, e.more, e.inJSON
			line.Number, line.Indent = int(e.number), int(e.indent)
			to.take(&line, e.cues)
		case echoEvent:
			to.echo(text)
		case stepEvent:
			to.openStep(text)
		case jobEvent:
			to.openJob(string(text))
		}
	}
}
