package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestScoreCountsWastedAndMissedReruns(t *testing.T) {
	folder := t.TempDir()
	const shortage = "0/1 nodes are available: 1 Insufficient nvidia.com/gpu.\n"
	for name, text := range map[string]string{
		"cases.tsv": "file\tdecision\tcause\na\trerun\tsaturation\nb\tfail\tother\nc\trerun\tsaturation\n",
		"a":         shortage,
		"b":         "+ echo " + shortage,
		"c":         "words that nobody knows\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	if err := run(folder, &out); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(out.String()), " ")
	if want := "gpu-rerun 2 0 1 a plain pattern list 1 1 1 always rerun 2 1 0"; !strings.HasSuffix(got, want) || !strings.HasPrefix(got, "c: other") {
		t.Errorf("got %q, want the miss named and then %q", got, want)
	}
}
