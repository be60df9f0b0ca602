package signature

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// RequiredLiterals lists texts of which every match of a user's pattern holds one, or nil if a Scanner could find none.
func RequiredLiterals(pattern *regexp.Regexp) []string {
	parsed, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil {
		return nil
	}
	return requiredLiterals(parsed)
}

func requiredLiterals(pattern *syntax.Regexp) []string {
	switch pattern.Op {
	case syntax.OpLiteral:
		var longest string
		// What JSON escapes, or what folds beyond ASCII, may not stand in the line as written.
		for part := range strings.FieldsFuncSeq(string(pattern.Rune), func(r rune) bool { return r >= utf8.RuneSelf || r < ' ' || strings.ContainsRune(`"\<>&`, r) }) {
			if len(part) > len(longest) {
				longest = part
			}
		}
		if len(longest) >= MinLiteral {
			return []string{strings.ToLower(longest)}
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		var best []string
		for _, part := range pattern.Sub {
			if required := requiredLiterals(part); required != nil && (best == nil || len(required[0]) > len(best[0])) {
				best = required
			}
		}
		return best
	case syntax.OpAlternate:
		var all []string
		for _, choice := range pattern.Sub {
			required := requiredLiterals(choice)
			if required == nil {
				return nil
			}
			all = append(all, required...)
		}
		return all
	default:
	}
	return nil
}
