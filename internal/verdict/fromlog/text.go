package fromlog

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func hasSuffix(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && string(text[len(text)-len(suffix):]) == suffix
}

func contains(text []byte, part string) bool { return bytes.Contains(text, []byte(part)) }

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isNumber(text string) bool {
	return text != "" && strings.TrimLeft(text, "0123456789") == ""
}

func isNameByte(c byte) bool { return (c|0x20)-'a' < 26 || isDigit(c) || c == '-' }

// words yields the runs of letters, digits and hyphens: the shape of a Kubernetes name.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for end := 0; end <= len(text); end++ {
			if end < len(text) && isNameByte(text[end]) {
				continue
			}
			if end > start && !yield(text[start:end]) {
				return
			}
			start = end + 1
		}
	}
}

func hasWord(text string, wanted ...string) bool {
	for word := range words(text) {
		if slices.Contains(wanted, word) {
			return true
		}
	}
	return false
}

func head(text []byte, limit int) []byte { return text[:min(len(text), limit)] }

// recentMap keeps the latest few thousand entries, in two generations.
type recentMap[V any] struct{ young, old map[string]V }

func (m *recentMap[V]) put(key string, value V) {
	const generation = 4096
	if m.young == nil || len(m.young) >= generation {
		m.young, m.old = map[string]V{}, m.young
	}
	m.young[strings.Clone(key)] = value
}

func (m *recentMap[V]) get(key string) (V, bool) {
	value, found := m.young[key]
	if !found {
		value, found = m.old[key]
	}
	return value, found
}

func (m *recentMap[V]) drop(key string) {
	delete(m.young, key)
	delete(m.old, key)
}
