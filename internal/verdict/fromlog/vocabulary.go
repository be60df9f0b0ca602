package fromlog

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/gpurerun/gpu-rerun/internal/signature"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// cue is a set of reasons to look more closely at a line. Most lines have none.
type cue uint16

const (
	cueSignature cue = 1 << iota
	cueOwnOutput
	cuePlacement
	cueGoodNews
	cueNamespace
	cueComplaint
	cueBroken
	cueContext
	cueRerunPattern
	cueNeverPattern
)

var cueLiterals = map[cue][]string{
	cueOwnOutput: {verdict.Tool},
	cuePlacement: {
		"successfully assigned", "successfully bound", "bound successfully", "successfully binding", " condition met", "successfully rolled out", "quota reserved in", "admitted by clusterqueue", "workload is admitted",
		"pod group is ready", "has been allocated resources", "granted job allocation", "submitted batch job", "created pod: ", "back-off restarting failed", "started container",
		"created container", "pulling image", "pulled image", "already present on machine", "mountvolume.", "ness probe failed", "startup probe failed", "create pod sandbox",
	},
	cueGoodNews: {
		"is running", "now running", "are running", "=running", "  running", `"running"`, "is admitted", "admitted=true", "workload admitted", ": running", "> running", "is ready", "are ready", "became ready", "scheduled on", "scheduled to", "was scheduled",
		"pod started", "job started", "has started", "acquired", "launched", "startup complete", "got gpu", "using gpu", "reserved gpu", "was admitted", "created [http", "creation complete", "succeeded on",
	},
	cueNamespace: {"ing namespace", "ed namespace", "test namespace"},
	cueComplaint: {"expected", "mismatch", ", want ", "timed out", "deadline exceeded", "error trace:", "assertion", "segmentation fault", "command not found", "cuda error", "unrecognized arg", "segfault", "' panicked at"},
	cueBroken:    {"[build failed]", "[setup failed]", "undefined reference to", "warning: data race", "nvcc fatal"},
	cueContext:   {"server version", "started a local ray instance", "no resources found", "gpus in use", "gpus used", "gpus allocated", "allocated=", "allocated: "},
}

// vocabulary finds, in one pass over a line, all that could matter in it.
type vocabulary struct {
	scanner *signature.Scanner
	cues    []cue // by literal
	// always is set for the users' patterns that have no literal to look for.
	always cue
}

var plainVocabulary = sync.OnceValue(func() *vocabulary { return buildVocabulary(Options{}) })

func newVocabulary(options Options) *vocabulary {
	if len(options.RerunPatterns)+len(options.NeverPatterns) == 0 {
		return plainVocabulary()
	}
	return buildVocabulary(options)
}

func buildVocabulary(options Options) *vocabulary {
	v := &vocabulary{}
	var literals []string
	add := func(c cue, more []string) {
		literals, v.cues = append(literals, more...), append(v.cues, slices.Repeat([]cue{c}, len(more))...)
	}
	add(cueSignature, signature.Literals())
	for c, more := range cueLiterals {
		add(c, more)
	}
	for c, patterns := range map[cue][]*regexp.Regexp{cueRerunPattern: options.RerunPatterns, cueNeverPattern: options.NeverPatterns} {
		for _, pattern := range patterns {
			var required []string
			if parsed, err := syntax.Parse(pattern.String(), syntax.Perl); err == nil {
				required = requiredLiterals(parsed)
			}
			if len(literals)+len(required) > signature.MaxLiterals {
				required = nil
			}
			if add(c, required); required == nil {
				v.always |= c
			}
		}
	}
	var err error
	if v.scanner, err = signature.NewScanner(literals); err != nil {
		panic(err) // only a constant above can be at fault
	}
	return v
}

// requiredLiterals lists texts of which every match holds one, or nil if there are none that a Scanner can find.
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
		if len(longest) >= signature.MinLiteral {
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
