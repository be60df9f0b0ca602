package lines

import (
	"strings"
	"unicode/utf8"
)

const (
	digits = "0123456789"
)

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func clip(text string, limit int) string { return text[:min(len(text), limit)] }

func indentOf(text string) int {
	indent := 0
	for indent < len(text) && (text[indent] == ' ' || text[indent] == '\t') {
		indent++
	}
	return indent
}

// trimDebris drops byte order marks, NULs and invalid bytes from the start of text.
func trimDebris(text string) string {
	if text != "" && text[0]-1 < utf8.RuneSelf-1 {
		return text
	}
	return strings.TrimLeftFunc(text, func(r rune) bool { return r == 0 || r == '\uFEFF' || r == utf8.RuneError })
}

// trimEnd drops spaces and invalid bytes from the end of text.
func trimEnd(text string) string {
	for text != "" && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	if text == "" || text[len(text)-1] < utf8.RuneSelf {
		return text
	}
	return strings.TrimRightFunc(text, func(r rune) bool { return r <= ' ' || r == utf8.RuneError })
}

// isProgress tells a bar, which would only come between lines that belong together, from a message drawn after one.
func isProgress(text string) bool {
	const mostLetters, longestLabel = 16, 120
	percent := strings.LastIndexByte(text, '%')
	if percent < 1 || !isDigit(text[percent-1]) || strings.HasSuffix(text, "%]") {
		return false
	}
	letters := 0
	for i := percent; i < len(text); i++ {
		if isLetter(text[i]) {
			letters++
		}
	}
	return letters < mostLetters && percent < longestLabel
}

// cutTime splits off a leading RFC 3339 time or time of day, bare or in brackets.
func cutTime(text string) (stamp, rest string) {
	const runnerStamp = len("2026-01-16T14:37:44.0150569Z")
	if len(text) > runnerStamp && text[runnerStamp-1] == 'Z' && text[runnerStamp] == ' ' && text[10] == 'T' && text[4] == '-' {
		return text[:runnerStamp], text[runnerStamp+1:]
	}
	bare := strings.TrimPrefix(text, "[")
	if len(bare) < 8 || !isDigit(bare[0]) {
		return "", text
	}
	end := 8
	switch {
	case len(bare) >= 19 && (bare[4] == '-' || bare[4] == '/') && (bare[10] == 'T' || bare[10] == ' ') && bare[13] == ':' && bare[16] == ':':
		end = 19
	case bare[2] != ':' || bare[5] != ':':
		return "", text
	}
	end = len(bare) - len(strings.TrimLeft(bare[end:], digits+".,:+-Z"))
	stamp, rest = bare[:end], strings.TrimPrefix(bare[end:], "]")
	switch {
	case rest == "":
		return stamp, rest
	case end == 8 && strings.HasPrefix(rest, "  "): // Jenkins
		return stamp, rest[2:]
	case rest[0] == ' ' || rest[0] == '\t':
		return stamp, rest[1:]
	}
	return "", text
}

var escapes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\n", `\t`, "\t", `\"`, `"`, `\'`, `'`, `\/`, `/`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&", `\u0027`, "'")

// Unescape undoes the backslash escapes that JSON, Go and Python put into a message.
func Unescape(text string) string { return escapes.Replace(text) }
