package verdict

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/gpurerun/gpu-rerun/internal/cause"
)

// Rules are the user's own.
type Rules struct {
	RerunOn                      []cause.Cause
	RerunPatterns, NeverPatterns []*regexp.Regexp
}

// CallsForRerun reports what a verdict alone asks for, whatever the budget.
func (r Rules) CallsForRerun(v Verdict) bool { return slices.Contains(r.RerunOn, v.Cause) }

// Apply applies the patterns to the messages that a pool's verdict quotes.
// A rerun pattern settles only what the cluster left open, since the cluster wins where it has an answer.
func (r Rules) Apply(v Verdict) Verdict {
	if pattern := v.quotes(r.NeverPatterns); pattern != nil {
		v.Cause, v.Reason = cause.Other, cause.NeverPattern
		v.Message = fmt.Sprintf("A message about the job's work matches %q of never-rerun-patterns.", pattern)
	} else if pattern := v.quotes(r.RerunPatterns); pattern != nil && v.Cause == cause.Other {
		v.Cause, v.Reason = cause.Saturation, cause.RerunPattern
		v.Message = fmt.Sprintf("A message about the job's waiting work matches %q of rerun-patterns.", pattern)
	}
	return v
}

func (v Verdict) quotes(patterns []*regexp.Regexp) *regexp.Regexp {
	for _, pattern := range patterns {
		for _, evidence := range v.Evidence {
			if pattern.MatchString(evidence.Text) {
				return pattern
			}
		}
	}
	return nil
}
