package option

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"unicode"
)

// An action's input is always a string, so a list in JSON or YAML arrives here as text.
const (
	quotedItem = `"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|“[^”]*”|‘[^’]*’`
	flowItem   = quotedItem + `|[^\s"'\[\]{},](?:[^\[\]{},\n]*[^\s\[\]{},])?`
)

var (
	oneFlowItem = regexp.MustCompile(flowItem)
	flowList    = regexp.MustCompile(`^\[\s*(?:(?:` + flowItem + `)\s*(?:,\s*(?:` + flowItem + `)\s*)*,?\s*)?\]$`)
	quotedItems = regexp.MustCompile(`^(?:` + quotedItem + `)\s*(?:,\s*(?:` + quotedItem + `)\s*)*,?$`)
	// brokenList opens as a list does, or has brackets around several items.
	brokenList = regexp.MustCompile(`^\[\s*(?:(?:` + quotedItem + `)\s*(?:,|$)|(?:[^\[\]]|\[[^\[\]]*\])*,(?:[^\[\]]|\[[^\[\]]*\])*\]$|$)`)
	// characterClass is a pattern such as [0-9] or [✗✘], in which no word is spelt.
	characterClass = regexp.MustCompile(`^\[(?:[^\pL"',\[\]]|\pL-\pL|\\\pL)+\]$`)
	dashedItem     = regexp.MustCompile(`^-\s+(` + quotedItem + `|.*?)(?:\s+#.*)?$`)
	// commented is a list or a quoted item with a YAML comment after it.
	commented = regexp.MustCompile(`^(` + quotedItem + `|\[\s*(?:(?:` + flowItem + `)\s*,?\s*)+\])\s+#.*$`)
	// mangledList has escaped quotes or bare brackets in its items, or is a dashed item whose quote never ends.
	mangledList = regexp.MustCompile(`^\[\s*\\".*\\"\s*\]$|^\[[^\[\]"']*\pL\pL[^\[\]"']*\[[^:].*\]$|^-\s+(?:'[^']*|"[^"]*)$`)

	errBrokenList = errors.New("is not a whole JSON or YAML list; write one value a line, with no brackets, dashes or quotes, or repeat the flag")
)

// listItems reads values that stand one a line, or in a JSON or YAML list.
func listItems(text string) ([]string, error) {
	lines := []string{strings.TrimSpace(text)}
	if !flowList.MatchString(lines[0]) {
		lines = strings.Split(text, "\n")
	}
	var items []string
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if mangledList.MatchString(line) {
			return nil, errBrokenList
		}
		for _, wrapped := range []*regexp.Regexp{dashedItem, commented} {
			if item := wrapped.FindStringSubmatch(line); item != nil {
				line = item[1]
			}
		}
		switch {
		case quotedItems.MatchString(line), flowList.MatchString(line) && !characterClass.MatchString(line):
			for _, item := range oneFlowItem.FindAllString(line, -1) {
				items = append(items, unquote(item))
			}
		case brokenList.MatchString(line):
			return nil, errBrokenList
		default:
			items = append(items, line)
		}
	}
	return items, nil
}

func unquote(item string) string {
	if !quotedItems.MatchString(item) {
		return item
	}
	// People also quote "\d+" and "\bword" without doubling the backslash.
	var decoded string
	if json.Unmarshal([]byte(item), &decoded) == nil && !strings.ContainsFunc(decoded, unicode.IsControl) {
		return decoded
	}
	runes := []rune(item)
	inner := string(runes[1 : len(runes)-1])
	if runes[0] == '\'' {
		return strings.ReplaceAll(inner, "''", "'")
	}
	return inner
}
