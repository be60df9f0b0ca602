package verdict

import (
	"fmt"
	"regexp"

	"github.com/gpurerun/gpu-rerun/internal/cause"
)

// WithPatterns applies the user's own rules to the messages that a cluster's verdict quotes.
// A rerun pattern settles only what the cluster left open, since the cluster wins where it has an answer.
func (v Verdict) WithPatterns(rerun, never []*regexp.Regexp) Verdict {
	if pattern := v.quotes(never); pattern != nil {
		v.Cause, v.Reason = cause.Other, cause.NeverPattern
		v.Message = fmt.Sprintf("A message about the job's work matches %q of never-rerun-patterns.", pattern)
	} else if pattern := v.quotes(rerun); pattern != nil && v.Cause == cause.Other {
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
