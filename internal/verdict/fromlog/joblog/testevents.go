package joblog

import "bytes"

// testEvents turns the events of go test -json back into lines.
type testEvents struct {
	// partial holds output that has not ended in a newline: test2json cuts long lines.
	partial Line
	// concluded is the test whose "--- FAIL" or "--- PASS" line came last.
	concluded []byte
	whole     Line
}

// unwrap reports whether the line was a test event, and passes on its output.
func (e *testEvents) unwrap(line *Line, next *folder) bool {
	if !hasPrefix(line.Text, `{"Time":`) && !hasPrefix(line.Text, `{"Action":`) && !hasPrefix(line.Text, `{"ImportPath":`) {
		return false
	}
	action := stringField(line.Text, `"Action":`)
	if action == nil {
		return false
	}
	test := stringField(line.Text, `"Test":`)
	if !bytes.Equal(test, e.partial.Test) || len(e.partial.Text) > maxFoldedBytes {
		e.flush(next)
	}
	out := &e.partial
	out.Number, out.FromJSON, out.Test = line.Number, true, append(out.Test[:0], test...)
	switch string(action) {
	case "output", "build-output":
		out.Text = Unescape(out.Text, stringField(line.Text, `"Output":`))
		if hasSuffix(out.Text, "\n") {
			e.flush(next)
		}
	case "pass", "fail", "skip":
		// A filter may have dropped the line that says so.
		if e.flush(next); len(test) > 0 && !bytes.Equal(test, e.concluded) {
			out.Text = append(append(append(append(out.Text, "--- "...), bytes.ToUpper(action)...), ": "...), test...)
			e.flush(next)
		}
	}
	return true
}

func (e *testEvents) flush(next *folder) {
	for text := range bytes.SplitSeq(e.partial.Text, []byte("\n")) {
		if at := bytes.IndexByte(text, escape); at >= 0 {
			text = stripColours(text, at)
		}
		line := e.partial
		if line.Text = trimEnd(text); len(line.Text) == 0 {
			continue
		}
		if hasPrefix(text[indentOf(text):], "--- ") {
			e.concluded = append(e.concluded[:0], line.Test...)
		}
		e.whole = line
		next.take(&e.whole)
	}
	e.partial.Text = e.partial.Text[:0]
}

// stringField gives a JSON string field's value, still escaped, or nil.
func stringField(object []byte, key string) []byte {
	// The search is faster for a first byte that is rare.
	at := bytes.Index(object, []byte(key[1:]))
	if at < 0 {
		return nil
	}
	value := object[at+len(key)-1:]
	if value = value[indentOf(value):]; !hasPrefix(value, `"`) {
		return nil
	}
	value = value[1:]
	for end := 0; ; end++ {
		quote := bytes.IndexByte(value[end:], '"')
		if quote < 0 {
			return value
		}
		end += quote
		if backslashes := end - len(bytes.TrimRight(value[:end], `\`)); backslashes%2 == 0 {
			return value[:end]
		}
	}
}
