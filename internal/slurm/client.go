package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gpurerun/gpu-rerun/internal/child"
)

// askLimit is above Slurm's own MessageTimeout, so that its words are heard first.
const askLimit = 20 * time.Second

// client runs Slurm's commands in the way that the user runs sbatch.
type client struct {
	// prefix is what stood before sbatch, such as ssh and a host, and dir is where sbatch was.
	prefix []string
	dir    string
	// cluster is set if the job went to another than the default one.
	cluster string
}

func (c client) ask(ctx context.Context, program string, args ...string) (string, error) {
	if c.cluster != "" {
		args = append([]string{"--clusters=" + c.cluster}, args...)
	}
	out, err := c.run(ctx, append([]string{c.dir + program}, args...)...)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%s is not on PATH; use a runner that has Slurm's commands, such as a login node", program)
	case err != nil:
		return "", fmt.Errorf("%s failed: %w", program, err)
	}
	return string(out), nil
}

func (c client) run(ctx context.Context, words ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, askLimit, fmt.Errorf("it gave no answer within %s", askLimit))
	defer cancel()
	// ssh hands its words to a shell.
	if slices.ContainsFunc(c.prefix, func(word string) bool { return filepath.Base(word) == "ssh" }) {
		for i, word := range words {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	// A user's own defaults for these would hide the job, or change the layout.
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc([]string{"SQUEUE_", "SINFO_", "SCANCEL_", "SACCT_", "SLURM_TIME_FORMAT="}, func(p string) bool { return strings.HasPrefix(variable, p) })
	})
	return child.Ask(ctx, env, slices.Concat(c.prefix, words)...)
}

// format asks for columns of any width, with bars between them.
func format(columns ...string) string { return "--Format=" + strings.Join(columns, ":|,") + ":" }

// rowsOf keeps the lines that have all the columns, and so drops banners. The last column may hold bars.
func rowsOf(text string, columns int) (rows [][]string) {
	for line := range strings.Lines(text) {
		if row := strings.SplitN(line, "|", columns); len(row) == columns {
			for i := range row {
				row[i] = strings.TrimSpace(row[i])
			}
			rows = append(rows, row)
		}
	}
	return rows
}
