package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"

	"github.com/gpurerun/gpu-rerun/internal/joblog"
	"github.com/gpurerun/gpu-rerun/internal/kube/live"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/report"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

func runExplain(ctx context.Context, in *invocation) error {
	// Little of a log stays in memory, so the default would collect garbage every few megabytes.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	log := in.Stdin
	if in.options.Log != "-" {
		file, err := openLog(in.options.Log)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		log = file
	}

	options := joblog.Options{Namespaces: in.options.Namespaces, RerunPatterns: in.options.RerunPatterns, NeverPatterns: in.options.NeverPatterns, RerunOn: in.options.RerunOn}
	var inventory *pool.Inventory
	if in.clusterGiven() {
		cluster, err := live.Load(ctx, in.clusterSource(), in.clusterScope())
		if err != nil {
			return err
		}
		var shown verdict.Verdict
		shown, inventory = in.judgeCluster(cluster)
		options.Pool = func(jobPod string) *verdict.Verdict {
			if jobPod == "" {
				return &shown
			}
			return in.judgeJobPod(cluster, jobPod)
		}
	}
	job, err := joblog.JudgeFile(log, options)
	if err != nil {
		return fmt.Errorf("the log %q: %w", in.options.Log, err)
	}
	if inventory == nil {
		inventory = job.Records.Inventory
	}
	j := in.judgement(job.Verdict, inventory)
	return in.publishJudgement(j, report.LogVerdict(job.Verdict, j.Decision == decideRerun, inventory))
}

func openLog(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("the log %q is a folder; give one job's log, or the run's zip as it was downloaded", path)
	}
	file, err := os.Open(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("the log %q cannot be opened: %w; check the path, or give - to read standard input", path, failure.Err)
	}
	return file, err
}
