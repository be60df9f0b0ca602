// Command screenshot renders the checks of six typical runs as GitHub would, light and dark.
// All go to -all for a look; the README's picture also goes to -out. It is not shipped.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gpurerun/gpu-rerun/internal/testkit/githubtest"
	"github.com/gpurerun/gpu-rerun/internal/testkit/rehearsal"
)

const readmeCase = "nuisance"

type example struct{ name, cluster, testOutput string }

func main() {
	out := flag.String("out", "docs/images", "folder for the README's picture")
	all := flag.String("all", "dist/screenshots", "folder for every picture")
	css := flag.String("css", "", "folder of the npm package github-markdown-css")
	flag.Parse()
	if err := drawAll(context.Background(), *css, *all, *out); err != nil {
		fmt.Fprintln(os.Stderr, "screenshot:", err)
		os.Exit(1)
	}
}

func drawAll(ctx context.Context, css, all, out string) error {
	scratch, err := os.MkdirTemp("", "screenshot")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	for _, e := range []example{
		{readmeCase, rehearsal.BusyMorning, rehearsal.BareTimeout},
		{"rack", "clusters/topology.json", rehearsal.BareTimeout},
		{"kueue", "clusters/kueue-ray-workers-busy.json", rehearsal.BareTimeout},
		{"never-fits", "clusters/too-large-busy.json", rehearsal.BareTimeout},
		{"real-failure", "clusters/soft-taint.json", rehearsal.WrongValue},
		{"5000-nodes", "", rehearsal.BareTimeout},
	} {
		markdown, err := e.check(ctx, scratch)
		if err != nil {
			return err
		}
		for _, theme := range []string{"light", "dark"} {
			picture, err := draw(ctx, markdown, filepath.Join(css, "github-markdown-"+theme+".css"), scratch)
			if err == nil {
				err = save(filepath.Join(all, e.name+"-"+theme+".png"), picture)
			}
			if err == nil && e.name == readmeCase {
				err = save(filepath.Join(out, "check-"+theme+".png"), picture)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// check is the summary of the check that rerun posts for the example.
func (e example) check(ctx context.Context, scratch string) (string, error) {
	const run = 4711
	snapshot, err := e.snapshot(scratch)
	if err != nil {
		return "", err
	}
	job, err := rehearsal.FailedJob(ctx, run, 1, e.testOutput, snapshot)
	if err != nil {
		return "", err
	}
	hub := githubtest.New()
	defer hub.Close()
	hub.AddRun(githubtest.Run{ID: run, PR: 7, Jobs: []githubtest.Job{job}})
	if _, err := rehearsal.Rerun(ctx, hub, run); err != nil {
		return "", err
	}
	if len(hub.Checks()) == 0 {
		return "", fmt.Errorf("%s: no check was posted", e.name)
	}
	return hub.Checks()[0].Summary, nil
}

// snapshot is the recorded cluster, or else 5,000 nodes of which none has 4 GPUs free.
func (e example) snapshot(scratch string) (string, error) {
	if e.cluster != "" {
		return rehearsal.Snapshot(e.cluster)
	}
	const (
		node = `{"kind":"Node","apiVersion":"v1","metadata":{"name":"gpu-%04d","labels":{"topology.kubernetes.io/zone":"zone-%d","nvidia.com/gpu.product":"NVIDIA-H100"}},
			"status":{"allocatable":{"pods":"110","nvidia.com/gpu":"8"},"conditions":[{"type":"Ready","status":"True"}]}}`
		tenant = `{"kind":"Pod","apiVersion":"v1","metadata":{"name":"train-%04[1]d","namespace":"research"},
			"spec":{"nodeName":"gpu-%04[1]d","containers":[{"resources":{"limits":{"nvidia.com/gpu":"%d"}}}]},"status":{"phase":"Running"}}`
		waiting = `{"kind":"Pod","apiVersion":"v1","metadata":{"name":"server","namespace":"ci"},"spec":{"containers":[{"resources":{"limits":{"nvidia.com/gpu":"4"}}}]},
			"status":{"phase":"Pending","conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable","message":"0/5000 nodes are available: 5000 Insufficient nvidia.com/gpu."}]}}`
	)
	dump := bytes.NewBufferString(waiting)
	for i := range 5000 {
		used := 8
		if i%97 == 0 {
			used = 5 + i%3
		}
		fmt.Fprintf(dump, node, i, i%3+1)
		fmt.Fprintf(dump, tenant, i, used)
	}
	path := filepath.Join(scratch, "large.json")
	return path, save(path, dump.Bytes())
}

func save(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}
