package joblog

import "bytes"

const (
	maxTitleBytes = 512
	maxHeldBytes  = 256 << 10
	maxHeldLines  = 1000
)

type headerState int

const (
	outsideHeader headerState = iota
	// inRunGroup: a group named "Run ..." is open. A program can open one too, and then it holds real output.
	inRunGroup
	insideHeader
)

// header tells the runner's echo of a step from a group that a program opened.
type header struct {
	state     headerState
	title     []byte
	held      []Line
	heldBytes int
}

func (h *header) open(title []byte) {
	h.state, h.title = inRunGroup, append(h.title[:0], title[:min(len(title), maxTitleBytes)]...)
}

// inHeader reports whether it took the line.
func (r *reader) inHeader(line *Line, scriptColour bool) bool {
	h, text := &r.header, line.Text
	marker := !scriptColour && (hasPrefix(text, "##[endgroup]") || hasPrefix(text, "##[group]") || hasPrefix(text, "##[error]"))
	if h.state == inRunGroup && h.provesHeader(text, scriptColour) {
		r.openStep(h.title)
		r.handler.Echo(h.title)
		for _, held := range h.held {
			r.handler.Echo(held.Text)
		}
		h.state, h.held, h.heldBytes = insideHeader, nil, 0
	}
	switch {
	case marker || h.heldBytes > maxHeldBytes || len(h.held) > maxHeldLines:
		r.releaseGroup()
		return false
	case h.state == insideHeader:
		r.handler.Echo(text)
	default:
		held := *line
		held.Text, held.Time = bytes.Clone(text), bytes.Clone(line.Time)
		h.held, h.heldBytes = append(h.held, held), h.heldBytes+len(text)
	}
	return true
}

func (h *header) provesHeader(text []byte, scriptColour bool) bool {
	if hasPrefix(text, "shell: ") {
		return true
	}
	if len(h.held) > 0 {
		return false
	}
	return scriptColour || string(text) == "with:" || string(text) == "env:" || hasPrefix(text, "##[endgroup]") ||
		bytes.Equal(text[:min(len(text), maxTitleBytes)], h.title)
}

// releaseGroup closes any header, and passes on as output what never proved to be one.
func (r *reader) releaseGroup() {
	held := r.header.held
	r.header.state, r.header.held, r.header.heldBytes = outsideHeader, nil, 0
	for i := range held {
		r.output(&held[i])
	}
}
