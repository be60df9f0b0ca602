package lines

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// transcript writes down what a Handler is given.
type transcript []string

func (t *transcript) Job(name string)      { *t = append(*t, "job "+name) }
func (t *transcript) Step(title, _ string) { *t = append(*t, "step "+title) }
func (t *transcript) Echo(text string)     { *t = append(*t, "echo "+text) }
func (t *transcript) Line(line *Line) {
	*t = append(*t, fmt.Sprintf("%d %s%s", line.Number, strings.Repeat(" ", line.Indent), line.Text))
}

func TestRead(t *testing.T) {
	const stamp = "2026-01-16T14:37:44.0150569Z "
	for name, c := range map[string]struct {
		log  string
		want transcript
	}{
		"stamps, marks and colours":     {"\uFEFF" + stamp + "\x1b[1ma\x1b[0m\r\n\n" + stamp + "##[error]\x1b]8;;x\x1b\\b\n##[debug]c", transcript{"1 a", "3 b"}},
		"a script's header":             {"##[group]Run a\n\x1b[36;1ma\x1b[0m\n##[endgroup]\nb", transcript{"step a", "echo a", "echo a", "4 b"}},
		"a header without colours":      {"##[group]Run a\nb\nshell: sh\n##[endgroup]", transcript{"step a", "echo a", "echo b", "echo shell: sh"}},
		"a program's group":             {"##[group]Run a\nb\n##[endgroup]\nc", transcript{"2 b", "4 c"}},
		"a message after a bar":         {"1%\r99%\ra\rb", transcript{"1 a", "1 b"}},
		"folded YAML":                   {"- message: a\n    b\n  reason: c", transcript{"1 - message: a b", "3   reason: c"}},
		"folded by pprint":              {"'message': 'a '\n           'b',", transcript{"1 'message': 'a b',"}},
		"a prompt above gh's output":    {"$ gh run view --log\na\ts\t" + stamp + "x", transcript{"1 $ gh run view --log", "job a", "step s", "2 x"}},
		"prefixes, one behind another":  {stamp + "web-1  | [rank0]: (Worker pid=7)   a", transcript{"1   a"}},
		"GitLab's streams and sections": {stamp + "00O section_start:1:step\r\x1b[0Ka\n" + stamp + "01E+b", transcript{"1 a", "2 b"}},
		"CTest's number":                {"12: [ RUN      ] A.b", transcript{"1 [ RUN      ] A.b"}},
		"what only looks like a prefix": {"[INFO] a\n#9 [build 4/5] RUN b\nc.js  |  100 | 100\nstdout | d", transcript{"1 [INFO] a", "2 #9 [build 4/5] RUN b", "3 c.js  |  100 | 100", "4 stdout | d"}},
		"UTF-16 that opens with a tick": {"\xff\xfe\x13\x27a\x00", transcript{"1 ✓a"}},
		"gh run view":                   {"a\ts\t" + stamp + "^[[1mx\nb\ts\t" + stamp + "y", transcript{"job a", "step s", "1 x", "job b", "step s", "2 y"}},
		"go test -json, cut in two": {
			`{"Action":"output","Test":"T","Output":"a \u003e"}` + "\n" + `{"Action":"output","Test":"T","Output":" \"b\"\n"}` + "\n" + `{"Action":"fail","Test":"T"}`,
			transcript{`2 a > "b"`, "3 --- FAIL: T"},
		},
	} {
		var got transcript
		if err := Read(strings.NewReader(c.log), &got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
