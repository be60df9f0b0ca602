package fromlog

import (
	"slices"
	"strings"
)

const maxIdentityWords = 8192

// identity is what the job's commands and output tell of which work is its own.
type identity struct {
	// namespaces are those that it worked in, and words all that its commands said or created.
	namespaces, words map[string]bool
	// created is set if the log shows objects being created, so that an unseen one may be another's.
	created      bool
	slurmJobs    recentMap[bool]
	lastSlurmJob string
}

func addWord(set *map[string]bool, word string) {
	if *set == nil {
		*set = map[string]bool{}
	}
	if len(*set) < maxIdentityWords && len(word) <= 253 && !(*set)[word] {
		(*set)[strings.Clone(word)] = true
	}
}

func (id *identity) mention(word string) { addWord(&id.words, word) }

func (id *identity) addNamespace(name string) {
	if name = strings.Trim(name, `"'.,:;)`); isName(name) && !isSystemNamespace(name) {
		addWord(&id.namespaces, name)
	}
}

// isSystemNamespace is true of those that jobs look into, or install to, without working there.
func isSystemNamespace(name string) bool {
	return strings.HasSuffix(name, "-system") || strings.HasSuffix(name, "-operator") || name == "monitoring" || name == "cert-manager"
}

func (id *identity) addSlurmJob(number string) {
	if number != "" {
		id.slurmJobs.put(number, true)
		id.lastSlurmJob = strings.Clone(number)
	}
}

func (id *identity) readCommand(command string, in *step) {
	for word := range words(command) {
		id.mention(word)
	}
	kubernetes := containsAny(command, "kubectl", "helm", "oc ")
	previous := ""
	for field := range strings.FieldsSeq(command) {
		name, value, assigned := strings.Cut(field, "=")
		switch {
		case kubernetes && (field == "-A" || field == "--all-namespaces"):
			in.allNamespaces = true
		case assigned && isNamespaceSetting(name):
			field = value
			fallthrough
		case isNamespaceSetting(previous) || kubernetes && previous == "-n":
			id.addNamespace(field)
			in.namesNamespace = in.namesNamespace || isName(field) && !isSystemNamespace(field)
		}
		previous = field
	}
}

func isNamespaceSetting(name string) bool {
	name = strings.TrimSuffix(name, ":")
	return name == "NS" || name == "namespace" || name == "ns" || strings.HasSuffix(name, "-namespace") || strings.HasSuffix(name, "NAMESPACE") || strings.HasSuffix(name, "_NS")
}

// readOutput reads "creating namespace a" and the like.
func (id *identity) readOutput(s *seen) {
	if _, rest, found := strings.Cut(string(head(s.body, 400)), " namespace"); found {
		if fields := strings.Fields(strings.TrimLeft(rest, ":=")); len(fields) > 0 && strings.ContainsAny(fields[0], `-"0123456789`) {
			id.addNamespace(fields[0])
		}
	}
}

// names reports whether text names the subject, or the object that made it.
func names(text string, s subject) bool {
	owner := s.owner()
	for word := range words(text) {
		if word == s.name || word == owner || looksLikeName(word) && strings.HasPrefix(s.name, word+"-") {
			return true
		}
	}
	return false
}

// knows reports whether the job's commands, or its failure, name the subject.
func (j *job) knows(s subject) bool {
	if j.identity.words[s.owner()] {
		return true
	}
	for name := s.name; name != ""; name = name[:max(strings.LastIndexByte(name, '-'), 0)] {
		if j.identity.words[name] {
			return true
		}
	}
	return names(j.failureText(), s)
}

func (j *job) failureText() string {
	var text strings.Builder
	if first := j.steps.first(); first != nil {
		for _, f := range first.failures() {
			if !f.evidence {
				text.WriteString(f.text + "\n")
			}
		}
	}
	return text.String()
}

// foreign says why a finding is about another tenant's work, if it is.
func (j *job) foreign(f *sighting) string {
	id, namespace := &j.identity, f.subject.namespace
	if f.subject.kind == kindSlurmJob {
		if _, own := id.slurmJobs.get(f.subject.name); !own && f.subject.name != "" && id.lastSlurmJob != "" && f.ends == endsAllocation && !hasWord(j.failureText(), f.subject.name) {
			return "it is not a Slurm job that this job submitted"
		}
		return ""
	}
	another := "it is in namespace " + namespace + ", which is not this job's"
	switch {
	case namespace == "":
		return ""
	case len(j.options.Namespaces) > 0:
		if slices.Contains(j.options.Namespaces, namespace) {
			return ""
		}
		return another
	case id.namespaces[namespace] || id.words[namespace] || hasWord(j.failureText(), namespace):
		return ""
	}
	first := j.steps.first()
	switch worksElsewhere := first != nil && first.namesNamespace || f.step.namesNamespace && !f.listed; {
	case worksElsewhere && (f.shared || f.event || f.listed):
		return another
	case j.knows(f.subject):
		return ""
	case !f.shared:
		if f.listed && f.step != first && len(id.namespaces) > 0 {
			return another
		}
	case len(id.namespaces) > 0 || id.created || !j.failedWaiting() || j.awaited().name != "":
		return another
	}
	return ""
}

// failedWaiting reports whether the job's first failure is what starved work would cause.
func (j *job) failedWaiting() bool {
	first := j.steps.first()
	return first != nil && (slices.ContainsFunc(first.failures(), func(f failure) bool { return f.class == symptom && !f.evidence }) || j.ranOutOfTime(first))
}

// awaited is the object that the job's first failure says it waited for.
func (j *job) awaited() subject {
	if named := subjectIn(j.failureText()); named.kind != "" {
		return named
	}
	return subject{}
}
