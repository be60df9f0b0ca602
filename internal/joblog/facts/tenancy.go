package facts

import (
	"slices"
	"strings"
	"unicode"

	"github.com/gpurerun/gpu-rerun/internal/signature"
)

const maxNames = 2048

// tenancy tells the job's own work from other tenants'.
type tenancy struct {
	namespaces map[string]bool
	// given is set if the user named the namespaces.
	given bool
	// mentioned are the words of the job's commands that name no namespace, and of the objects that they made.
	mentioned map[string]bool
}

func newTenancy(namespaces []string) tenancy {
	t := tenancy{namespaces: map[string]bool{}, mentioned: map[string]bool{}}
	for _, name := range namespaces {
		t.addNamespace(name)
	}
	t.given = len(namespaces) > 0
	return t
}

func remember(names map[string]bool, name string) {
	if !names[name] && len(names) < maxNames && len(name) < 254 {
		names[strings.Clone(name)] = true
	}
}

func (t *tenancy) addNamespace(name string) {
	if !t.given {
		remember(t.namespaces, name)
	}
}

var namespaceOption = signature.Lazy(`(?:\b(?:kubectl|helm|oc)\b.*? -n|--namespace|create (?:namespace|ns)|^[\w-]*(?i:namespace|\bns|_ns):)[ =]?["']?([a-z0-9][a-z0-9-]*)(?:$|["' ])`)

func namesNamespace(command string) []string {
	mayName := func(part string) bool { return strings.Contains(command, part) }
	if !slices.ContainsFunc([]string{"kubectl", "helm", "oc ", "amespace", "NAMESPACE", "NS:"}, mayName) {
		return nil
	}
	return namespaceOption().FindStringSubmatch(command)
}

func (t *tenancy) readCommand(step *Step, command string) {
	if found := namesNamespace(command); found != nil {
		t.addNamespace(found[1])
		step.namesNamespace = true
	} else if strings.Contains(command, "kubectl") || strings.Contains(command, "helm") {
		t.addWords(command)
	}
}

// mention notes the names in what a step printed of its own work, unless its namespace is known anyway.
func (t *tenancy) mention(step *Step, text string) {
	if !step.namesNamespace {
		t.addWords(text)
	}
}

func (t *tenancy) addWords(text string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '-' && !unicode.IsLower(r) && !unicode.IsDigit(r) }) {
		remember(t.mentioned, word)
	}
}

func (t *tenancy) isForeign(w *Wait) bool {
	s := w.Subject
	switch {
	case s.Namespace == "" || t.namespaces[s.Namespace]:
		return false
	case t.given:
		return true
	case len(t.namespaces) == 0 && !w.everyNamespace:
		return false
	}
	return !t.mentioned[s.Name] && !t.mentioned[s.stem()] && !t.mentioned[s.Namespace]
}
