// Package signature knows what schedulers, queues, clouds and drivers print,
// and whether waiting helps. The messages are data, in catalogue.yaml.
package signature

import (
	"bytes"
	_ "embed" // the catalogue
	"fmt"
	"regexp"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/gpurerun/gpu-rerun/internal/cause"
)

// Match is what one message means.
type Match struct {
	ID, System string
	// Cause is Other for a message that is recognised and is no reason to rerun.
	Cause       cause.Cause
	Reason      cause.Reason
	Explanation string
	// Accelerator is set if the message itself is about an accelerator. A shortage of CPU or memory has it unset.
	Accelerator bool
	// Unnamed is set if the message does not say which resource it is about.
	Unnamed bool
	// Weak is set if any other message about the same work says more.
	Weak bool
	// Ends says what puts an end to the condition.
	Ends Ending
}

// Ending is the event after which a message no longer holds.
type Ending string

// The endings. A message with none holds for good, as a kubelet's refusal does.
const (
	EndsOnPlacement  Ending = "placement"  // the pod is bound to a node
	EndsOnAdmission  Ending = "admission"  // the queue admits the workload
	EndsOnCreation   Ending = "creation"   // the API server accepts the object
	EndsOnAllocation Ending = "allocation" // the Slurm job starts
	EndsOnProgress   Ending = "progress"   // the program that was waiting goes on
)

// Resource says how an entry tells whether it is about an accelerator.
type Resource string

// The ways to tell. With none, the message names no resource.
const (
	ResourceAccelerator Resource = "accelerator" // it always is
	ResourceNamed       Resource = "named"       // the pattern's first group, if it matched, names the resource
)

// Entry is one signature. catalogue.yaml explains the fields.
type Entry struct {
	ID          string       `yaml:"id"`
	System      string       `yaml:"system"`
	Cause       cause.Cause  `yaml:"cause"`
	Reason      cause.Reason `yaml:"reason"`
	Explanation string       `yaml:"explanation"`
	Literals    []string     `yaml:"literals"`
	Pattern     string       `yaml:"pattern"`
	Unless      string       `yaml:"unless"`
	Reader      string       `yaml:"reader"`
	Resource    Resource     `yaml:"resource"`
	Ends        Ending       `yaml:"ends"`
	Weak        bool         `yaml:"weak"`
	Matches     string       `yaml:"matches"`
	Misses      string       `yaml:"misses"`
}

//go:embed catalogue.yaml
var catalogueText []byte

type catalogue struct {
	entries  []Entry
	patterns []func() *regexp.Regexp
	unless   []func() *regexp.Regexp
	literals []string
	entryOf  []int // by literal
	scanner  *Scanner
}

// loaded panics only on a malformed embedded file, which no test run survives.
var loaded = sync.OnceValue(func() *catalogue {
	c, err := parseCatalogue(catalogueText)
	if err != nil {
		panic(err)
	}
	return c
})

func parseCatalogue(text []byte) (*catalogue, error) {
	c := &catalogue{}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&c.entries); err != nil {
		return nil, fmt.Errorf("catalogue.yaml: %w", err)
	}
	for i, entry := range c.entries {
		if entry.Reader != "" && readers[entry.Reader] == nil {
			return nil, fmt.Errorf("catalogue.yaml: %s names the unknown reader %q", entry.ID, entry.Reader)
		}
		c.patterns, c.unless = append(c.patterns, Lazy(entry.Pattern)), append(c.unless, Lazy(entry.Unless))
		for _, literal := range entry.Literals {
			c.literals, c.entryOf = append(c.literals, literal), append(c.entryOf, i)
		}
	}
	var err error
	c.scanner, err = NewScanner(c.literals)
	return c, err
}

// Lazy compiles a constant expression at its first use, so that commands that read no messages do not pay for it.
func Lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Entries lists the catalogue, in the order in which it is tried.
func Entries() []Entry { return slices.Clone(loaded().entries) }

// Literals lists texts of which every message that Classify knows holds at least one.
func Literals() []string { return slices.Clone(loaded().literals) }

// Classify reads one message, such as an event's or a condition's. The first entry that matches decides.
func Classify(message string) (Match, bool) {
	c := loaded()
	var candidates []int
	for _, hit := range c.scanner.Scan([]byte(message), nil) {
		candidates = append(candidates, c.entryOf[hit.Literal])
	}
	slices.Sort(candidates)
	for _, i := range slices.Compact(candidates) {
		if match, ok := c.try(i, message); ok {
			return match, true
		}
	}
	return Match{}, false
}

func (c *catalogue) try(i int, message string) (Match, bool) {
	entry := &c.entries[i]
	var groups []string
	if entry.Pattern != "" {
		if groups = c.patterns[i]().FindStringSubmatch(message); groups == nil {
			return Match{}, false
		}
	}
	if entry.Unless != "" && c.unless[i]().MatchString(message) {
		return Match{}, false
	}
	match := Match{
		ID: entry.ID, System: entry.System, Cause: entry.Cause, Reason: entry.Reason, Explanation: entry.Explanation,
		Accelerator: entry.Resource == ResourceAccelerator, Unnamed: entry.Resource != ResourceAccelerator,
		Weak: entry.Weak, Ends: entry.Ends,
	}
	if entry.Resource == ResourceNamed && groups[1] != "" {
		match.name(groups[1])
	}
	if entry.Reader != "" && !readers[entry.Reader](message, groups, &match) {
		return Match{}, false
	}
	return match, true
}

// name notes which resources the message is about.
func (m *Match) name(resources string) {
	m.Accelerator, m.Unnamed = NamesAccelerator(resources), false
}
