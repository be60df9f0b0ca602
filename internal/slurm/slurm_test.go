package slurm

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/testkit/lab"
)

func inBothVersions(t *testing.T, test func(t *testing.T, recorded map[string]string)) {
	t.Helper()
	for _, version := range []string{"22.05.8", "25.11.7"} {
		recorded := map[string]string{}
		for _, file := range lab.Must(txtar.ParseFile("testdata/" + version + ".txtar")).Files {
			recorded[file.Name] = string(file.Data)
		}
		t.Run(version, func(t *testing.T) { test(t, recorded) })
	}
}

// columnsOf picks columns by their titles, as asking for only those would.
func columnsOf(table string, titles ...string) (rows [][]string) {
	head, body, _ := strings.Cut(table, "\n")
	all := strings.Split(head, "|")
	for _, row := range rowsOf(body, len(all)) {
		var picked []string
		for _, title := range titles {
			picked = append(picked, row[slices.Index(all, title)])
		}
		rows = append(rows, picked)
	}
	return rows
}

func nodesIn(t *testing.T, text string) (lines []string) {
	t.Helper()
	for _, row := range lab.Must(parseNodes(text)).Rows {
		used := "?"
		if row.Used != nil {
			used = fmt.Sprint(*row.Used)
		}
		lines = append(lines, fmt.Sprintf("%s %s %s/%d %t %s", row.Name, row.Resource, used, row.Allocatable, row.Schedulable, row.State))
	}
	return lines
}

func TestRecordedNodes(t *testing.T) {
	inBothVersions(t, func(t *testing.T, recorded map[string]string) {
		for name, want := range map[string][]string{
			"busy sinfo":  {"gpu1 gpu:a100 3/4 true ", "gpu2 gpu:a100 3/4 true ", "gpu3 gpu:h100 1/2 true "},
			"ended sinfo": {"gpu1 gpu:a100 0/4 false drained", "gpu2 gpu:a100 0/4 false down, not responding", "gpu3 gpu:h100 0/2 true "},
		} {
			var text strings.Builder
			for _, row := range columnsOf(recorded[name], "NODELIST", "STATECOMPLETE", "GRES", "GRES_USED") {
				text.WriteString(strings.Repeat(strings.Join(row, "|")+"\n", 2))
			}
			if diff := cmp.Diff(want, nodesIn(t, text.String())); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		}
	})
}

func TestOtherFormsOfGres(t *testing.T) {
	got := nodesIn(t, `a|mixed+planned|gpu:a100:2(S:0,1),gpu:1g.5gb:7(S:0),mps:400|gpu:a100:1(IDX:0),gpu:1g.5gb:3(IDX:2,4-5),mps:0
b|idle+cloud+powered_down|gpu:4|gpu:(null):2(IDX:0-1)
c|allocated|gpu:v100:8|gpu:8
d|idle|gpu:t4:1|N/A
e|idle|(null)|gpu:0
`)
	want := []string{"a gpu:1g.5gb 3/7 true ", "a gpu:a100 1/2 true ", "b gpu 2/4 true powered down", "c gpu:v100 8/8 true ", "d gpu:t4 ?/1 true "}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRecordedJobs(t *testing.T) {
	inBothVersions(t, func(t *testing.T, recorded map[string]string) {
		for name, want := range map[string]map[string]string{
			"busy squeue": {
				"qos-job-limit": "unsatisfiable/over-limit 4 GPUs", "qos-group-never": "unsatisfiable/over-limit 4 GPUs", "qos-group-busy": "saturation/quota 1 GPU",
				"part-time": "unsatisfiable/over-limit 1 GPU", "part-nodes": "unsatisfiable/over-limit 2 GPUs", "part-down": "infrastructure/cordoned",
				"busy-first": "saturation/full 4 GPUs", "busy-second": "saturation/queued 4 GPUs", "real-failure": "other/no-evidence, exit 1",
			},
			"ended squeue": {
				"walltime": "timeout/time-limit, exit 1", "preempted": "infrastructure/preempted, exit 1", "nodefail": "infrastructure/node-lost, exit 1",
				"nodefail-requeue": "infrastructure/node-lost", "all-down": "infrastructure/node-lost", "deadline": "saturation/queued 4 GPUs",
				"busy-first": "other/no-evidence, exit 1", "bully": "other/no-evidence",
			},
		} {
			got := map[string]string{}
			for _, row := range columnsOf(recorded[name], "NAME", "JOBID", "USER", "PARTITION", "QOS", "STATE", "TRES_ALLOC", "TRES_PER_NODE", "TRES_PER_JOB",
				"NODELIST", "START_TIME", "RESTART_COUNT", "REASON") {
				f := follower{job: jobOf(row[1:])}
				if f.hasRun = f.job.nodes != ""; sharedLimit.MatchString(f.job.reason) && f.job.state.waits() {
					f.limit = f.job.exceeds(recorded["immediate scontrol"])
				}
				if v, _, code := f.conclude(&pool.Inventory{Rows: []pool.Row{{}}}); want[row[0]] != "" {
					got[row[0]] = strings.TrimSuffix(strings.Replace(fmt.Sprintf("%s/%s %v, exit %d", v.Cause, v.Reason, v.Need, code), " <nil>", "", 1), ", exit 0")
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		}
	})
}

func TestOnlyOneBatchJobIsAccepted(t *testing.T) {
	for line, want := range map[string]string{
		"sbatch --gpus 2 test.sh --wait -a 3": "", "/opt/slurm/bin/sbatch --wait-all-nodes=1 test.sh": "", "sbatch -A lab test.sh": "",
		"srun --gpus 1 true": "must submit one job", "sbatch -p gpu --array=1-3 test.sh": "array", "sbatch -a1-3 test.sh": "array", "sbatch -W test.sh": "--wait",
	} {
		for _, err := range []error{CheckCommand(strings.Fields(line), ""), CheckCommand(nil, "# sbatch --wait\nmake\n"+line)} {
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", line, err, want)
			}
		}
	}
}
