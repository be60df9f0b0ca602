package signature

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpurerun/gpu-rerun/internal/cause"
)

var update = flag.Bool("update", false, "rewrite docs/signatures.md")

func TestEveryEntryIsCompleteAndDecidesItsExamples(t *testing.T) {
	seen := map[string]bool{}
	for _, entry := range Entries() {
		t.Run(entry.ID, func(t *testing.T) {
			if seen[entry.ID] {
				t.Error("the id is used twice")
			}
			seen[entry.ID] = true
			if entry.System == "" || !entry.Cause.Valid() || entry.Reason == "" || !strings.HasSuffix(entry.Explanation, ".") || entry.Misses == "" {
				t.Errorf("a field is missing or invalid: %+v", entry)
			}
			if !slices.Contains([]Ending{"", EndsOnPlacement, EndsOnAdmission, EndsOnCreation, EndsOnAllocation, EndsOnProgress}, entry.Ends) {
				t.Errorf("ends: %q is unknown", entry.Ends)
			}
			if !slices.Contains([]Resource{"", ResourceAccelerator, ResourceNamed}, entry.Resource) {
				t.Errorf("resource: %q is unknown", entry.Resource)
			}
			if match, _ := Classify(entry.Matches); match.ID != entry.ID {
				t.Errorf("its matching example is decided by %q", match.ID)
			}
			if match, _ := Classify(entry.Misses); match.ID == entry.ID {
				t.Error("it matches its non-matching example")
			}
		})
	}
}

func TestClassifyReadsTheWholeMessage(t *testing.T) {
	const tooLarge = "0/3 nodes are available: 3 Insufficient nvidia.com/gpu. preemption: 0/3 nodes are available: "
	for _, c := range []struct {
		message     string
		cause       cause.Cause
		accelerator bool
	}{
		{tooLarge + "3 Preemption is not helpful for scheduling.", cause.Unsatisfiable, true},
		{tooLarge + "3 Preemption is not helpful for scheduling..", cause.Saturation, true},
		{tooLarge + "2 Preemption is not helpful for scheduling, 1 No pre", cause.Saturation, true},
		{tooLarge + "3 Insufficient nvidia.com/gpu.", cause.Saturation, true},
		{"0/2 nodes are available: 2 Insufficient google.com/tpu.", cause.Saturation, true},
		{"0/2 nodes are available: 2 Insufficient aws.amazon.com/neuroncore.", cause.Saturation, true},
		{"0/2 nodes are available: 2 Insufficient gpu.intel.com/i915.", cause.Saturation, true},
		{"No nodes are available that match all of the predicates: Insufficient alpha.kubernetes.io/nvidia-gpu (3).", cause.Saturation, true},
		{"0/2 nodes are available: 2 Insufficient nvidia.com/rdma_shared_device_a.", cause.Saturation, false},
		{"0/4 nodes are available: 2 Insufficient cpu, 2 node(s) had untolerated taint {nvidia.com/gpu: present}.", cause.Saturation, false},
		{"exceeded quota: gpu-quota, requested: limits.memory=64Gi, used: limits.memory=90Gi, limited: limits.memory=0.1Ti", cause.Saturation, false},
		{"exceeded quota: q, requested: cpu=500m,requests.amd.com/gpu=1, used: cpu=2,requests.amd.com/gpu=2, limited: cpu=2,requests.amd.com/gpu=2", cause.Saturation, true},
		{"exceeded quota: q, requested: cpu=9,requests.amd.com/gpu=1, used: cpu=2,requests.amd.com/gpu=2, limited: cpu=8,requests.amd.com/gpu=2", cause.Unsatisfiable, true},
		{"exceeded quota: q, requested: cpu=1e999999999, used: cpu=2, limited: cpu=8", cause.Saturation, false},
		{"couldn't assign flavors to pod set a: insufficient unused quota for nvidia.com/gpu in flavor x, 1 more needed; couldn't assign flavors to pod set b: resource cpu unavailable in ClusterQueue", cause.Unsatisfiable, false},
		{"couldn't assign flavors to pod set a: insufficient unused quota for cpu in flavor gpu-a100, 1 more needed", cause.Saturation, false},
		{`topology "t" doesn't allow to fit any of 2 pod(s). Total nodes: 4; excluded: resource "cpu": 4`, cause.Saturation, false},
		{"2 node(s) didn't have enough resources: CPU cores. \n1 node(s) didn't have enough resources: GPUs.", cause.Saturation, true},
		{"2 node(s) didn't have enough resources: memory.", cause.Saturation, false},
		{"queue resource quota insufficient: insufficient cpu, insufficient nvidia.com/gpu", cause.Saturation, true},
		{"resource in cluster is overused: overused memory", cause.Saturation, false},
		{"Request 'a' does not fit in queue 'root.gpu' (requested map[nvidia.com/gpu:1 vcore:8000], available map[nvidia.com/gpu:4 vcore:100])", cause.Saturation, false},
		{"InsufficientInstanceCapacity: We currently do not have sufficient m5.large capacity", cause.Saturation, false},
		{"Allocate failed due to rpc error: code = Unknown desc = GPU is lost, which is unexpected", cause.Infrastructure, true},
	} {
		if match, _ := Classify(c.message); match.Cause != c.cause || match.Accelerator != c.accelerator {
			t.Errorf("%s\ngot %+v, want %s with Accelerator=%t", c.message, match, c.cause, c.accelerator)
		}
	}
}

func TestScannerFindsWhatAPlainSearchFinds(t *testing.T) {
	literals := Literals()
	scanner, err := NewScanner(literals)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.OneOf(rapid.SampledFrom(literals), rapid.StringMatching(`[ -~]{0,9}`))
		text := strings.Join(rapid.SliceOfN(piece, 0, 5).Draw(t, "pieces"), "")
		found := map[int]bool{}
		for _, hit := range scanner.Scan([]byte(strings.ToUpper(text)), nil) {
			found[hit.Literal] = true
		}
		for i, literal := range literals {
			if want := strings.Contains(strings.ToLower(text), literal); found[i] != want {
				t.Fatalf("%q in %q: found is %t", literal, text, found[i])
			}
		}
	})
}

func TestScannerRefusesLiteralsThatItWouldMiss(t *testing.T) {
	for _, literal := range []string{"short", "Upper case"} {
		if _, err := NewScanner([]string{literal}); err == nil {
			t.Errorf("%q was accepted", literal)
		}
	}
}

const pageOpening = `# Signatures

The messages that gpu-rerun knows, in the order in which it tries them. [Reading logs](logs.md) says when a match counts.
From a log alone, a shortage counts only if it is of an accelerator.

This page is generated from [catalogue.yaml](../internal/signature/catalogue.yaml). To add a signature, add an entry there and run
` + "`go test ./internal/signature -update`" + `.

| Id | System | Cause | Reason | Meaning | Example |
|---|---|---|---|---|---|
`

func TestSignaturesPageIsCurrent(t *testing.T) {
	const path = "../../docs/signatures.md"
	var page strings.Builder
	page.WriteString(pageOpening)
	for _, e := range Entries() {
		fmt.Fprintf(&page, "| `%s` | %s | `%s` | `%s` | %s | `%s` |\n",
			e.ID, e.System, e.Cause, e.Reason, e.Explanation, strings.ReplaceAll(strings.TrimSpace(e.Matches), "|", `\|`))
	}
	if *update {
		if err := os.WriteFile(path, []byte(page.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if stored, err := os.ReadFile(path); err != nil || string(stored) != page.String() {
		t.Errorf("docs/signatures.md is stale (%v); run: go test ./internal/signature -update", err)
	}
}
