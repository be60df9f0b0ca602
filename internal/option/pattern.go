package option

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

var errTooManyPatterns = fmt.Errorf("is past the limit of %d patterns; join some with |", MaxPatterns)

// addRerunPattern refuses a pattern so wide that it would rerun real bugs.
func addRerunPattern(v *Values, text string) error {
	if err := appendPattern(&v.RerunPatterns, text); err != nil {
		return err
	}
	for _, lone := range " abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" {
		if v.RerunPatterns[len(v.RerunPatterns)-1].MatchString(string(lone)) {
			return fmt.Errorf(`(pattern %d) matches a lone %q, so it would rerun real bugs; spell out the message, and write \[ for a bracket`, len(v.RerunPatterns), lone)
		}
	}
	return nil
}

func appendPattern(into *[]*regexp.Regexp, text string) error {
	if len(*into) == MaxPatterns {
		return errTooManyPatterns
	}
	if len(text) > MaxPatternBytes {
		return fmt.Errorf("is longer than the limit of %d bytes; split it into several patterns", MaxPatternBytes)
	}
	pattern, err := regexp.Compile(text)
	// A wrong one keeps its place, so that later ones are numbered as the user sees them.
	*into = append(*into, pattern)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return fmt.Errorf("(pattern %d) is not a regular expression: %s at position %d; the syntax is RE2's, and \\ makes a special character plain",
			len(*into), fault.Code, faultPosition(text, fault))
	}
	if err == nil && pattern.MatchString("") && pattern.MatchString("\x00") {
		return fmt.Errorf("(pattern %d) matches every line; look for a stray |, ? or *", len(*into))
	}
	return err
}

// faultPosition counts characters from 1. For brackets the parser blames the whole expression.
func faultPosition(text string, fault *syntax.Error) int {
	offset := max(strings.Index(text, fault.Expr), 0)
	switch fault.Code {
	case syntax.ErrMissingParen, syntax.ErrUnexpectedParen:
		offset = unmatchedParen(text)
	case syntax.ErrTrailingBackslash:
		offset = len(text) - 1
	default:
	}
	return len([]rune(text[:offset])) + 1
}

var parenOrPlain = regexp.MustCompile(`\\.|\[(?:\\.|[^\]])+\]|[()]`)

func unmatchedParen(text string) int {
	open := []int{0}
	for _, at := range parenOrPlain.FindAllStringIndex(text, -1) {
		switch {
		case text[at[0]] == '(':
			open = append(open, at[0])
		case text[at[0]] == ')' && len(open) == 1:
			return at[0]
		case text[at[0]] == ')':
			open = open[:len(open)-1]
		}
	}
	return open[len(open)-1]
}
