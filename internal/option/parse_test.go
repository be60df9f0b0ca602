package option_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/host"
	"github.com/gpurerun/gpu-rerun/internal/option"
	"github.com/gpurerun/gpu-rerun/internal/policy"
	"github.com/gpurerun/gpu-rerun/internal/rerun"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

func inActions(name string) string {
	return map[string]string{"GH_TOKEN": "from-environment", "GITHUB_REPOSITORY": "acme/serving", "GITHUB_EVENT_PATH": "event.json"}[name]
}

func parse(t *testing.T, command option.Command, raw option.Raw) *option.Values {
	t.Helper()
	values, problems := option.Parse(command, raw, inActions)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return values
}

func TestDefaultsOfRerun(t *testing.T) {
	want := &option.Values{
		Output: option.FormatText, Rules: verdict.Rules{RerunOn: []cause.Cause{cause.Saturation}}, Token: "from-environment", Repository: "acme/serving",
		Budget: policy.Rules{MaxAttempts: 2, MaxTotalTime: 6 * time.Hour, Events: []string{"pull_request", "push", "schedule", "workflow_dispatch"}},
		Writes: rerun.Writes{Check: true}, MaxReruns: 5,
	}
	// The runner passes an empty string for an input that is not set.
	got := parse(t, option.Rerun, option.Raw{"max-attempts": {""}, "events": {"\n \n"}, "gpus": {"an input of another mode"}})
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(option.Moment{}, host.Threshold{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestListsAsFlagsAndAsInputs(t *testing.T) {
	got := parse(t, option.Rerun, option.Raw{
		"ignore-jobs":    {"gate (a, b)\r\n\r\n  all * green  ", "third"},
		"rerun-on":       {"saturation, gpu-memory\ninfrastructure"},
		"rerun-patterns": {"a{1,2}b\n\n"},
	})
	if diff := cmp.Diff([]string{"gate (a, b)", "all * green", "third"}, got.Budget.IgnoreJobs); diff != "" {
		t.Errorf("ignore-jobs (-want +got):\n%s", diff)
	}
	if len(got.RerunOn) != 3 || len(got.RerunPatterns) != 1 || !got.RerunPatterns[0].MatchString("aab") {
		t.Errorf("rerun-on = %v, rerun-patterns = %v", got.RerunOn, got.RerunPatterns)
	}
}

func TestRunURL(t *testing.T) {
	for url, attempt := range map[string]int{
		"https://github.com/o/r.go/actions/runs/44635926113":                  0,
		"https://ghes.example/o/r.go/actions/runs/44635926113/job/7?pr=3":     0,
		"https://github.com/o/r.go/actions/runs/44635926113/attempts/3#top":   3,
		"https://api.github.com/repos/o/r.go/actions/runs/44635926113/jobs/7": 0,
	} {
		got := parse(t, option.Rerun, option.Raw{"run-id": {url}})
		if got.Repository != "o/r.go" || got.Target.Run != 44635926113 || got.Target.Attempt != attempt {
			t.Errorf("%s gave %s, run %d, attempt %d", url, got.Repository, got.Target.Run, got.Target.Attempt)
		}
	}
}

func TestTolerations(t *testing.T) {
	want := []corev1.Toleration{
		{Key: "nvidia.com/gpu", Operator: corev1.TolerationOpExists},
		{Key: "team", Operator: corev1.TolerationOpEqual, Value: "ci", Effect: corev1.TaintEffectNoExecute},
		{Key: "spot", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
	}
	got := parse(t, option.Wait, option.Raw{"tolerations": {"nvidia.com/gpu\nteam=ci:NoExecute", "spot:NoSchedule"}})
	if diff := cmp.Diff(want, got.Cluster.Need.Tolerations); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSince(t *testing.T) {
	now := time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Time{
		"90m":                       now.Add(-90 * time.Minute),
		"1d12h":                     now.Add(-36 * time.Hour),
		"0":                         {},
		"2026-03-01":                time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC),
		"2026-03-01T10:00:00+02:00": time.Date(2026, 3, 1, 8, 0, 0, 0, time.UTC),
	} {
		if got := parse(t, option.Diagnose, option.Raw{"since": {text}}).Since; !got.IsSet() || !got.Time(now).Equal(want) {
			t.Errorf("%s gave %v, want %v", text, got.Time(now), want)
		}
	}
}

func TestWrongValues(t *testing.T) {
	for _, c := range []struct{ name, value, advice string }{
		{"output", "yaml", "text, markdown or json"},
		{"max-attempts", "0", "from 1 to 51"},
		{"max-attempts", "2.5", "whole number"},
		{"max-total-time", "0", "above zero"},
		{"delay", "30", "with a unit"},
		{"delay", "-5m", "with a unit"},
		{"dry-run", "yes", "true or false"},
		{"rerun-on", "timeout", "never rerun"},
		{"rerun-on", "flaky", "saturation, gpu-memory or infrastructure"},
		{"rerun-patterns", `é(a)[(]\((b`, "position 10"},
		{"rerun-patterns", `(a))`, "position 4"},
		{"rerun-patterns", `no gpu(?!s)`, "position 7"},
		{"rerun-patterns", "busy|", "matches every line"},
		{"rerun-patterns", `[ERROR] ?|busy`, "matches a lone 'E'"},
		{"rerun-patterns", `no gpu| |busy`, "matches a lone ' '"},
		{"rerun-patterns", `[a-z]`, "matches a lone 'a'"},
		{"never-rerun-patterns", `['a', 'b'`, "one value a line"},
		{"never-rerun-patterns", `[[0-9]+ lost, corrupt]`, "one value a line"},
		{"requests", "memory=1e-999999999", "exponent"},
		{"events", "pull-request", "pull_request"},
		{"run-id", "latest", "its URL"},
		{"repository", "acme/..", "owner/name"},
		{"dispatch", "../x.yml", ".github/workflows"},
		{"since", "01/02/2026", "2026-01-31"},
		{"sha", "abc1234", "40"},
		{"namespace", "CI", "lower-case"},
		{"selector", "a in (", "app=e2e"},
		{"requests", "mem=4Gi", "cpu, memory"},
		{"requests", "memory=4GB", "memory=32Gi"},
		{"tolerations", "a=b:Never", "NoSchedule"},
	} {
		specs := option.All()
		spec := specs[slices.IndexFunc(specs, func(s option.Spec) bool { return s.Name == c.name })]
		_, problems := option.Parse(spec.Commands[0], option.Raw{c.name: {c.value}}, inActions)
		quoted := strings.ReplaceAll(c.value, `\`, `\\`)
		if len(problems) != 1 || !strings.HasPrefix(problems[0], c.name+`: "`+quoted+`"`) || !strings.Contains(problems[0], c.advice) {
			t.Errorf("%s=%s gave %q, want one problem with the name, the value and %q", c.name, c.value, problems, c.advice)
		}
	}
}

func TestPatternLimits(t *testing.T) {
	for value, want := range map[string]string{
		strings.Repeat("busy\n", 10*option.MaxPatterns): "limit of 100 patterns",
		strings.Repeat("a", option.MaxPatternBytes+1):   "limit of 1000 bytes",
	} {
		if _, problems := option.Parse(option.Diagnose, option.Raw{"rerun-patterns": {value}}, inActions); len(problems) != 1 || !strings.Contains(problems[0], want) {
			t.Errorf("got %q, want only %q", problems, want)
		}
	}
}

func TestATokenIsNeverQuoted(t *testing.T) {
	_, problems := option.Parse(option.Rerun, option.Raw{"github-token": {"Bearer hunter2hunter2"}}, inActions)
	if len(problems) != 1 || strings.Contains(problems.Error(), "hunter2") {
		t.Errorf("got %q, want one problem without the token", problems)
	}
}

func TestListsAsPeopleTypeThem(t *testing.T) {
	want := []string{"no cards left", `\d+ busy`}
	for _, text := range []string{
		`["no cards left", "\\d+ busy"]`,
		`["no cards left","\d+ busy",]`,
		"[\r\n  \"no cards left\",\r\n  \"\\\\d+ busy\"\r\n]\r\n",
		`['no cards left', '\d+ busy']`,
		`[no cards left, \d+ busy]`,
		`"no cards left", "\d+ busy"`,
		"- no cards left # from the launcher\n- \\d+ busy",
		"  - 'no cards left'\n  - \"\\\\d+ busy\" # ours",
		`["no cards left", "\d+ busy"] # ours`,
		"\"no cards left\" # ours\n- \\d+ busy #theirs",
		"“no cards left”\n'\\d+ busy'",
	} {
		got := parse(t, option.Rerun, option.Raw{"rerun-patterns": {text}, "never-rerun-patterns": {text}, "ignore-jobs": {text}, "workflows": {text}})
		for _, list := range []any{got.RerunPatterns, got.NeverPatterns, got.Budget.IgnoreJobs, got.Workflows} {
			if fmt.Sprintf("%q", list) != fmt.Sprintf("%q", want) {
				t.Errorf("%s gave %q", text, list)
			}
		}
	}
	if got := parse(t, option.Rerun, option.Raw{"rerun-patterns": {`["busy [0-9]+"]`}}).RerunPatterns; fmt.Sprint(got) != "[busy [0-9]+]" {
		t.Errorf("an item with brackets gave %q", got)
	}
	got := parse(t, option.Rerun, option.Raw{"events": {"[push, schedule]"}, "rerun-on": {"[]"}})
	if !slices.Equal(got.Budget.Events, []string{"push", "schedule"}) || !slices.Equal(got.RerunOn, []cause.Cause{cause.Saturation}) {
		t.Errorf("events = %q, rerun-on = %q", got.Budget.Events, got.RerunOn)
	}
}

func TestMangledListsAreRefused(t *testing.T) {
	for _, text := range []string{`[\"bad sum\"]`, `[checksum [a-z]+]`, `- 'bad sum`, `["bad sum", "lost"`} {
		if _, problems := option.Parse(option.Diagnose, option.Raw{"never-rerun-patterns": {text}}, inActions); !strings.Contains(problems.Error(), "one value a line") {
			t.Errorf("%s gave %q", text, problems)
		}
	}
}

func TestPatternsThatOnlyLookLikeLists(t *testing.T) {
	for _, text := range []string{
		`[0-9]+ busy`, `[Nn]o cards, [0-9]`, `["']busy["']`, `"reason": "Unschedulable"`, `--- FAIL: TestData`, `[✗✘]`, `\[ERROR\]`, `\"busy\"`, `#12 ERROR`, `[[:alpha:]] busy [0-9]`,
	} {
		if got := parse(t, option.Explain, option.Raw{"log": {"-"}, "rerun-patterns": {text}}).RerunPatterns; len(got) != 1 || got[0].String() != text {
			t.Errorf("%s gave %q", text, got)
		}
	}
}

func TestAnAcceleratorAmongTheRequests(t *testing.T) {
	for _, raw := range []option.Raw{
		{"requests": {"nvidia.com/gpu=64"}},
		{"requests": {"cpu=4,example.com/fpga=2"}, "resource": {"example.com/fpga"}},
	} {
		if _, problems := option.Parse(option.Wait, raw, inActions); len(problems) != 1 || !strings.Contains(problems[0], "but gpus is 1") {
			t.Errorf("%v gave %q", raw, problems)
		}
	}
	if need := parse(t, option.Wait, option.Raw{"requests": {"amd.com/gpu=2"}, "gpus": {"2"}}).Cluster.Need; !slices.Equal(need.Resources, []string{"amd.com/gpu"}) {
		t.Errorf("the need is for %q", need.Resources)
	}
}
