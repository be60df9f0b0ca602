// Package pool is what every place with GPUs offers, in plain values. It does no I/O.
package pool

import (
	"regexp"
	"strings"
)

// cardWords are what vendors and schedulers call an accelerator.
const cardWords = `[pv]?gpu|[tnxhi]pu|mlu|dcu|gcu|gaudi|goya|greco|neuron(?:core|device)?|ascend`

// modelWords are the names of cards, as in a100, l40s, gb200 and mi300x.
const modelWords = `[abhv][1-8]00|g[bh][23]00|a(?:10g?|[1-4]0)|h20|l4(?:0s?)?|t4|mi[1-4]\d\d[ax]?|rtx\w*|tesla`

var (
	// Vendors also advertise memory, cores and network cards, so a domain alone says nothing.
	cardResource = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`[\w.-]+/(?i:` + cardWords + `)(?:\d+[A-Z]?)?(?:\.shared|-number)?`,
		`alpha\.kubernetes\.io/nvidia-gpu`,
		`nvidia\.com/mig-.+`,
		`nvidia\.com/(?i:[abhlptv]\d{1,3}|(?:g[abhpv]|tu|ad)\d{3}|rtx|tesla).*`, // renamed after the card's model
		`amd\.com/[a-z]px_nps\d`,
		`gpu\.intel\.com/(?:i915|xe)`,
		`cloud-tpus\.google\.com/.+`,
	}, "|") + `)$`)
	partResource = regexp.MustCompile(`^[\w.-]+/(?i:` + cardWords + `)[.-]?(?:mem(?:ory)?|cores?|count)(?:-\w+)?$`)
	cardWord     = regexp.MustCompile(`^(?:(?:` + cardWords + `|accelerator)s?\d*|mig|gres|` + modelWords + `)$`)
)

// IsAccelerator reports whether a Kubernetes resource counts cards, or slices of cards, of any vendor.
func IsAccelerator(resource string) bool {
	return strings.Contains(resource, "/") && cardResource.MatchString(resource)
}

// IsPartOfAccelerator reports whether a resource is a card's memory or cores, which a sharing scheduler hands out.
func IsPartOfAccelerator(resource string) bool { return partResource.MatchString(resource) }

// NamesAccelerator reports whether free text holds an accelerator's resource, a word for one, or a card's model.
func NamesAccelerator(text string) bool {
	for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("./-_", r) }) {
		token = strings.TrimPrefix(strings.TrimPrefix(strings.Trim(token, "."), "requests."), "limits.")
		if domain, _, found := strings.Cut(token, "/"); found && strings.Contains(domain, ".") && domain[0] != '.' {
			if IsAccelerator(token) || IsPartOfAccelerator(token) {
				return true
			}
			continue
		}
		for word := range strings.FieldsFuncSeq(strings.ToLower(token), func(r rune) bool { return !isAlphanumeric(r) }) {
			if cardWord.MatchString(word) {
				return true
			}
		}
	}
	return false
}

func isAlphanumeric(r rune) bool { return '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z' }
