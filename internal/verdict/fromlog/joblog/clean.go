package joblog

import (
	"bytes"
	"unicode/utf8"
)

const escape = 0x1b

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func hasSuffix(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && string(text[len(text)-len(suffix):]) == suffix
}

func contains(text []byte, part string) bool { return bytes.Contains(text, []byte(part)) }

func isDigit(c byte) bool { return c-'0' <= 9 }

func indentOf(text []byte) int {
	indent := 0
	for indent < len(text) && (text[indent] == ' ' || text[indent] == '\t') {
		indent++
	}
	return indent
}

// trimDebris drops byte order marks, NULs and invalid bytes from the start of text.
func trimDebris(text []byte) []byte {
	for len(text) > 0 && (text[0] >= utf8.RuneSelf || text[0] == 0) {
		r, size := utf8.DecodeRune(text)
		if r != 0 && r != '\uFEFF' && r != utf8.RuneError {
			break
		}
		text = text[size:]
	}
	return text
}

// trimEnd drops spaces and invalid bytes from the end of text.
func trimEnd(text []byte) []byte {
	for len(text) > 0 {
		last, size := text[len(text)-1], 1
		if last >= utf8.RuneSelf {
			var r rune
			if r, size = utf8.DecodeLastRune(text); r != utf8.RuneError {
				break
			}
		} else if last > ' ' {
			break
		}
		text = text[:len(text)-size]
	}
	return text
}

// isProgress tells a bar, which would only come between lines that belong together, from a message drawn after one.
func isProgress(text []byte) bool {
	const mostLetters, longestLabel = 16, 120
	percent := bytes.LastIndexByte(text, '%')
	if percent < 1 || !isDigit(text[percent-1]) || hasSuffix(text, "%]") {
		return false
	}
	letters := 0
	for _, c := range text[percent:] {
		if (c|0x20)-'a' < 26 {
			letters++
		}
	}
	return letters < mostLetters && percent < longestLabel
}

// cutTime splits off a leading RFC 3339 time or time of day, bare or in brackets.
func cutTime(text []byte) (stamp, rest []byte) {
	const runnerStamp = len("2026-01-16T14:37:44.0150569Z")
	if len(text) > runnerStamp && text[runnerStamp-1] == 'Z' && text[runnerStamp] == ' ' && text[10] == 'T' && text[4] == '-' {
		return text[:runnerStamp], text[runnerStamp+1:]
	}
	bare := text
	if len(bare) > 0 && bare[0] == '[' {
		bare = bare[1:]
	}
	if len(bare) < 8 || !isDigit(bare[0]) {
		return nil, text
	}
	end := 8
	switch {
	case len(bare) >= 19 && bare[4] == '-' && (bare[10] == 'T' || bare[10] == ' ') && bare[13] == ':' && bare[16] == ':':
		end = 19
	case bare[2] != ':' || bare[5] != ':':
		return nil, text
	}
	for end < len(bare) && (isDigit(bare[end]) || bytes.IndexByte([]byte(".,:+-Z"), bare[end]) >= 0) {
		end++
	}
	stamp, rest = bare[:end], bytes.TrimPrefix(bare[end:], []byte("]"))
	switch {
	case len(rest) == 0:
		return stamp, rest
	case end == 8 && hasPrefix(rest, "  "): // Jenkins
		return stamp, rest[2:]
	case rest[0] == ' ' || rest[0] == '\t':
		return stamp, rest[1:]
	}
	return nil, text
}

// stripColours removes terminal control sequences, in place. The first one starts at from.
func stripColours(text []byte, from int) []byte {
	kept := from
	for rest := text[from:]; len(rest) > 0; {
		rest = rest[sequenceLength(rest):]
		plain := bytes.IndexByte(rest, escape)
		if plain < 0 {
			plain = len(rest)
		}
		kept += copy(text[kept:], rest[:plain])
		rest = rest[plain:]
	}
	return text[:kept]
}

func sequenceLength(text []byte) int {
	if len(text) < 3 {
		return len(text)
	}
	switch text[1] {
	case '[':
		end := 2
		for end < len(text) && text[end] >= ' ' && text[end] < '@' {
			end++
		}
		return min(end+1, len(text))
	case ']': // a title or a link, up to a bell or the next escape
		if end := bytes.IndexAny(text[2:], "\a\x1b"); end >= 0 && text[2+end] == '\a' {
			return end + 3
		} else if end >= 0 {
			return end + 2
		}
	case '(':
		return 3
	case '\\':
		return 2
	}
	return 1
}

// Unescape appends text to out with JSON's, Go's and Python's backslash escapes undone.
func Unescape(out, text []byte) []byte {
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 || at == len(text)-1 {
			return append(out, text...)
		}
		out, text = append(out, text[:at]...), text[at+1:]
		used := 1
		switch c := text[0]; c {
		case 'n', 'r':
			out = append(out, '\n')
		case 't':
			out = append(out, '\t')
		case '"', '\'', '\\', '/':
			out = append(out, c)
		default:
			if r, ok := hexRune(text); ok {
				out, used = utf8.AppendRune(out, r), 5
			} else {
				out = append(out, '\\', c)
			}
		}
		text = text[used:]
	}
}

func hexRune(text []byte) (rune, bool) {
	if len(text) < 5 || text[0] != 'u' {
		return 0, false
	}
	var r rune
	for _, c := range text[1:5] {
		digit := bytes.IndexByte([]byte("0123456789abcdef"), c|0x20)
		if digit < 0 {
			return 0, false
		}
		r = r<<4 | rune(digit)
	}
	return r, true
}
