//go:build bench

package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
)

// BenchmarkQueuedSnapshot times diagnose on 5,000 full nodes with 1,000 waiting Workloads
// that each need one rack, beside a tenth of both. The target is 12 times.
func BenchmarkQueuedSnapshot(b *testing.B) {
	files := []string{queuedSnapshot(b, 500), queuedSnapshot(b, 5000)}
	runs := make([][]footprint, len(files))
	for b.Loop() {
		for range 7 {
			for i, file := range files {
				used, printed := footprintOf(b, nil, lab.Binary(b), "diagnose", "--namespace", "ci", "--snapshot", file)
				if runs[i] = append(runs[i], used); !strings.Contains(printed, "saturation") {
					b.Fatal(printed)
				}
			}
		}
	}
	tenth, whole := typicalFootprint(runs[0]), typicalFootprint(runs[1])
	reportFootprint(b, whole)
	b.ReportMetric(tenth.Wall.Seconds(), "tenth-s")
	b.ReportMetric(whole.Wall.Seconds()/tenth.Wall.Seconds(), "x-tenth")
}

func queuedSnapshot(b *testing.B, nodes int) string {
	b.Helper()
	const (
		nodesPerRack, nodesPerWorkload = 20, 5

		queues = `{"kind":"ResourceFlavor","apiVersion":"kueue.x-k8s.io/v1beta2","metadata":{"name":"gpus"},"spec":{"topologyName":"hall"}}
			{"kind":"Topology","apiVersion":"kueue.x-k8s.io/v1beta2","metadata":{"name":"hall"},"spec":{"levels":[{"nodeLabel":"rack"},{"nodeLabel":"kubernetes.io/hostname"}]}}`
		fullNode = `{"kind":"Node","apiVersion":"v1","metadata":{"name":"node-%[1]d","labels":{"kubernetes.io/hostname":"node-%[1]d","rack":"%[2]d"}},
			"status":{"allocatable":{"cpu":"64","pods":"110","nvidia.com/gpu":"8"},"conditions":[{"type":"Ready","status":"True"}]}}
			{"kind":"Pod","apiVersion":"v1","metadata":{"name":"train-%[1]d","namespace":"team-%[2]d"},
			"spec":{"nodeName":"node-%[1]d","containers":[{"resources":{"limits":{"nvidia.com/gpu":"8"}}}]},"status":{"phase":"Running"}}`
		workload = `{"kind":"Workload","apiVersion":"kueue.x-k8s.io/v1beta2","metadata":{"name":"job-%d","namespace":"ci"},
			"spec":{"podSets":[{"name":"workers","count":%d,"topologyRequest":{"required":"rack"},
			"template":{"spec":{"containers":[{"resources":{"limits":{"nvidia.com/gpu":"8","cpu":"%dm"}}}]}}}]},
			"status":{"conditions":[{"type":"QuotaReserved","status":"False","reason":"Pending",
			"message":"couldn't assign flavors to pod set workers: insufficient unused quota for nvidia.com/gpu in flavor gpus, 8 more needed"}]}}`
	)
	var dump strings.Builder
	dump.WriteString(queues)
	for i := range nodes {
		fmt.Fprintf(&dump, fullNode, i, i/nodesPerRack)
	}
	for i := range nodes / nodesPerWorkload {
		fmt.Fprintf(&dump, workload, i, 1+i%8, 1000+i)
	}
	return lab.WriteFile(b, filepath.Join(b.TempDir(), "cluster.json"), dump.String())
}
