package state

import (
	"cmp"
	"slices"
)

// Label is one key and its value.
type Label struct{ Key, Value string }

// Labels is sorted by key. It takes far less memory than a map, and satisfies labels.Labels.
type Labels []Label

// LabelsOf sorts a map into Labels.
func LabelsOf(set map[string]string) Labels {
	sorted := make(Labels, 0, len(set))
	for key, value := range set {
		sorted = append(sorted, Label{key, value})
	}
	slices.SortFunc(sorted, func(a, b Label) int { return cmp.Compare(a.Key, b.Key) })
	return sorted
}

// Lookup returns the value of key, and whether it is set.
func (l Labels) Lookup(key string) (string, bool) {
	for _, label := range l {
		if label.Key == key {
			return label.Value, true
		}
	}
	return "", false
}

// Has reports whether key is set.
func (l Labels) Has(key string) bool {
	_, ok := l.Lookup(key)
	return ok
}

// Get returns the value of key, or "".
func (l Labels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}

// Map returns the labels as a new map.
func (l Labels) Map() map[string]string {
	set := make(map[string]string, len(l))
	for _, label := range l {
		set[label.Key] = label.Value
	}
	return set
}
