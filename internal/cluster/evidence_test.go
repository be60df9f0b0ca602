package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// story feeds a store by hand, on its own clock. Pods whose names begin with "t" are other tenants'.
type story struct {
	store
	now time.Time
}

func newStory() *story {
	return &story{store{objects: map[objectID]object{}, evidence: &evidence{namespaces: []string{"ci"}, owns: everyPod}}, time.Unix(1e9, 0)}
}

func (s *story) put(o object) { s.set(o.id(), o, s.now) }

// play takes steps: "name@node" is a pod, with "!" if it runs; "~name" terminates it; "-name" deletes it; "5s" passes.
func (s *story) play(steps string) {
	for step := range strings.FieldsSeq(steps) {
		if pause, err := time.ParseDuration(step); err == nil {
			s.now = s.now.Add(pause)
			continue
		}
		name, node, _ := strings.Cut(strings.Trim(step, "-~!"), "@")
		pod := &Pod{Namespace: "others", Name: name, Node: node, Phase: corev1.PodPending}
		if name[0] != 't' {
			owner := Ref{UID: strings.TrimRight(name, "0123456789")}
			pod.Namespace, pod.Detail = "ci", &PodDetail{UID: name, Owners: []Ref{owner}}
		}
		if strings.HasSuffix(step, "!") {
			pod.Phase = corev1.PodRunning
		}
		switch step[0] {
		case '-':
			s.set(pod.id(), nil, s.now)
		case '~':
			*pod = *s.objects[pod.id()].(*Pod)
			pod.Terminating = true
			s.put(pod)
		default:
			s.put(pod)
		}
	}
}

func (s *story) states() []*State {
	var states []*State
	for _, view := range s.evidence.views(s.objects, s.now, false) {
		states = append(states, assemble(view))
	}
	return states
}

func TestACleanUpIsRewound(t *testing.T) {
	for name, test := range map[string]struct {
		steps string
		views []string
	}{
		"nothing deleted":                  {"t@n b", []string{"b@ t@n"}},
		"the tenant leaves afterwards":     {"t@n b -b -t", []string{"", "b@ t@n"}},
		"its own holder goes first":        {"a@n b -a -b", []string{"a@n†", "a@n b@"}},
		"the holder takes long to go":      {"a@n b ~a 30s -a -b", []string{"a@n†", "a@n b@"}},
		"the holder went long before":      {"a@n t@n b -a 1m -b", []string{"a@n† t@n", "a@n† b@ t@n"}},
		"the clean-up lets it bind":        {"a@n b -a b@n 1s -b", []string{"a@n†", "a@n b@"}},
		"it binds and runs":                {"a@n b -a b@n b@n! -b", []string{"a@n† b@n†"}},
		"it binds and stays a while":       {"a@n b -a b@n 5s -b", []string{"a@n† b@n†"}},
		"a tenant makes room":              {"t@n b -t b@n -b", []string{"b@n†"}},
		"one is given up, one placed":      {"t@n a b -a -t b@n", []string{"b@n", "a@ b@n† t@n"}},
		"a later try is placed":            {"t@n a -a -t b@n", []string{"b@n", "b@n† t@n"}},
		"one of two tries again":           {"t@n a b -a -b -t c@n", []string{"c@n", "b@ c@n† t@n"}},
		"new work ends the clean-up":       {"a@n -a t@n b -b", []string{"a@n† t@n", "a@n† b@ t@n"}},
		"a replacement does not":           {"a1@n b -a1 a2 -b -a2", []string{"a1@n†", "a1@n b@"}},
		"a replacement that waits alone":   {"a1@n -a1 t@n a2 -a2", []string{"a1@n† t@n", "a1@n† a2@ t@n"}},
		"two tests, each with its cluster": {"t1@n a -a -t1 1m t2@n b -b -t2", []string{"", "b@ t2@n", "a@ t1@n"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory()
			s.play(test.steps)
			var got []string
			for _, state := range s.states() {
				got = append(got, podsIn(state))
			}
			if !slices.Equal(got, test.views) {
				t.Errorf("views = %q, want %q", got, test.views)
			}
		})
	}
}

func TestEventsOutliveTheirNamespaceAndStayWithTheirWork(t *testing.T) {
	s := newStory()
	s.play("a@n b")
	for _, reason := range []string{"FailedScheduling", "Scheduled"} {
		event := &Event{Namespace: "ci", Name: reason, Reason: reason, Object: Ref{"Pod", "b", "b"}}
		s.put(event)
		s.set(event.id(), nil, s.now)
	}
	s.play("-a b@n -b")
	states := s.states()
	if end, before := states[0].Events, states[1].Events; len(end) != 0 || len(before) != 1 || before[0].Reason != "FailedScheduling" {
		t.Errorf("events at the end = %v, before the clean-up = %v", end, before)
	}
}

func TestNodesDeletedWithTheClusterStillCount(t *testing.T) {
	s, node := newStory(), &Node{Name: "n"}
	s.put(node)
	s.play("t@n b")
	s.set(node.id(), nil, s.now)
	s.play("-t")
	if states := s.states(); len(states) != 2 || podsIn(states[0]) != "" || podsIn(states[1]) != "b@ t@n" || len(states[1].Nodes) != 1 {
		t.Errorf("states = %+v", states)
	}
}

func TestAWorkloadIsJudgedWithTheQueueThatWentBeforeIt(t *testing.T) {
	s, queue := newStory(), &LocalQueue{Namespace: "ci", Name: "q"}
	workload := func(message string) *Workload {
		return &Workload{Namespace: "ci", Name: "w", UID: "w", Conditions: []metav1.Condition{{Type: "QuotaReserved", Status: "False", Message: message}}}
	}
	s.put(queue)
	s.put(workload("quota is in use"))
	s.set(queue.id(), nil, s.now)
	s.put(workload("no such queue"))
	s.set(workload("").id(), nil, s.now)
	if got := s.states()[1].Queues; len(got.LocalQueues) != 1 || got.Workloads[0].Conditions[0].Message != "quota is in use" {
		t.Errorf("queues = %+v", got)
	}
}

func TestEvidenceStaysBoundedUnderChurn(t *testing.T) {
	s := newStory()
	for i := range 20_000 {
		s.play(fmt.Sprintf("t%d@n a%[1]d@n b%[1]d -b%[1]d -a%[1]d -t%[1]d 1s", i))
		s.put(&Event{Namespace: "ci", Name: fmt.Sprint(i), Last: s.now})
	}
	held := len(s.objects) + len(s.evidence.gone)
	for _, scene := range s.evidence.scenes {
		held += len(scene.before) + len(scene.abandoned) + len(scene.placed)
	}
	if held > 2*(maxEvents+maxGone) {
		t.Errorf("%d objects are held", held)
	}
	if events := s.states()[0].Events; events[len(events)-1].Name != "19999" {
		t.Errorf("the newest event is %v", events[len(events)-1])
	}
}
