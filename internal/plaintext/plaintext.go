// Package plaintext takes out of outside text what would act on a terminal or reorder a line.
package plaintext

import (
	"fmt"
	"strings"
	"unicode"
)

// Escape opens a terminal's control sequence.
const Escape = 0x1b

func isHidden(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\uFEFF'
}

// OneLine makes spaces of line breaks, and drops control sequences, control characters and bidi marks.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case isHidden(r):
			return -1
		}
		return r
	}, strings.ToValidUTF8(StripEscapes(text), "\uFFFD"))
}

// EscapeJSON spells out what encoding/json leaves as it is and a log must not hold: control characters,
// bidi marks, and the "##[command]" that the runner obeys anywhere in a line.
func EscapeJSON(encoded string) string {
	var out strings.Builder
	for _, r := range encoded {
		if r >= ' ' && isHidden(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return strings.ReplaceAll(out.String(), "##[", `##\u005b`)
}

// StripEscapes removes terminal control sequences.
func StripEscapes(text string) string {
	at := strings.IndexByte(text, Escape)
	if at < 0 {
		return text
	}
	var plain strings.Builder
	plain.Grow(len(text))
	for ; at >= 0; at = strings.IndexByte(text, Escape) {
		plain.WriteString(text[:at])
		text = text[at+sequenceLength(text[at:]):]
	}
	plain.WriteString(text)
	return plain.String()
}

func sequenceLength(text string) int {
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
	case ']', '_': // a title, a link or Buildkite's time, up to a bell or the next escape
		if end := strings.IndexAny(text[2:], "\a\x1b"); end >= 0 && text[2+end] == '\a' {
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
