package joblog

import "bytes"

const maxFoldedBytes = 16 << 10

// folder joins a message that YAML, or Python's pprint, folded over several lines.
type folder struct {
	handler   Handler
	open      bool
	keyColumn int
	pending   Line
}

func (f *folder) take(line *Line) {
	line.Indent = indentOf(line.Text)
	column := line.Indent
	// pytest puts an E before each line of an exception's text.
	if column == 0 && hasPrefix(line.Text, "E  ") {
		column = 1 + indentOf(line.Text[1:])
	}
	rest := line.Text[column:]
	if f.open {
		if column > f.keyColumn && !line.Error && len(f.pending.Text)+len(rest) < maxFoldedBytes && bytes.Equal(line.Test, f.pending.Test) {
			f.pending.Text = joinFolded(f.pending.Text, rest)
			return
		}
		f.flush()
	}
	if hasPrefix(rest, "- ") {
		column, rest = column+2, rest[2:]
	}
	if len(rest) == 0 || !opensMessage(rest) || len(rest) >= maxFoldedBytes {
		f.handler.Line(line)
		return
	}
	text, stamp, test := f.pending.Text[:0], f.pending.Time[:0], f.pending.Test[:0]
	text = append(text, line.Text...)
	stamp = append(stamp, line.Time...)
	test = append(test, line.Test...)
	f.pending = *line
	f.pending.Text, f.pending.Time, f.pending.Test = text, stamp, test
	f.open, f.keyColumn = true, column
}

func (f *folder) flush() {
	if f.open {
		f.open = false
		f.handler.Line(&f.pending)
	}
}

func opensMessage(text []byte) bool {
	switch text[0] {
	case 'm':
		return hasPrefix(text, "message:") || hasPrefix(text, "msg:")
	case 'M':
		return hasPrefix(text, "Message:")
	case 'n':
		return hasPrefix(text, "note:")
	case 'e':
		return hasPrefix(text, "error: '") || hasPrefix(text, "error: >")
	case 'r':
		return hasPrefix(text, "reason: '")
	case 's':
		return hasPrefix(text, "stderr: ")
	case '\'':
		return hasPrefix(text, "'message': ")
	}
	return false
}

func joinFolded(text, next []byte) []byte {
	last := text[len(text)-1]
	switch {
	case len(next) == 0:
		return text
	case last == '\\': // a double-quoted scalar
		return append(text[:len(text)-1], bytes.TrimPrefix(next, []byte(`\`))...)
	case (last == '\'' || last == '"') && hasSuffix(text[:len(text)-1], " ") && (next[0] == '\'' || next[0] == '"'): // adjacent Python strings
		return append(text[:len(text)-1], next[1:]...)
	}
	return append(append(text, ' '), next...)
}
