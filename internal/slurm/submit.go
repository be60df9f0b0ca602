package slurm

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gpurerun/gpu-rerun/internal/child"
)

var (
	sbatchLine = regexp.MustCompile(`(?m)^[^#\n]*\bsbatch\b.*`)
	unfollowed = regexp.MustCompile(`\bsbatch (?:-\S+ (?:[^- ]\S* )?)*(--array|-a|--wait|-W)(?:[ =\d]|$)`)
	// submitted is sbatch's answer, plain or with --parsable.
	submitted = regexp.MustCompile(`(?m)^Submitted batch job (\d+)(?: on cluster (\S+))?\s*$`)
	parsable  = regexp.MustCompile(`(?m)^(\d+)(?:;(\S+))?\s*$`)
)

// CheckCommand says why the words of a command, or a script, cannot be followed.
func CheckCommand(args []string, script string) error {
	line := sbatchLine.FindString(strings.ReplaceAll(script, "\\\n", " "))
	if isSbatchAt(args) >= 0 {
		line = strings.Join(args[isSbatchAt(args):], " ")
	}
	switch option := append(unfollowed.FindStringSubmatch(strings.Join(strings.Fields(line), " ")), "", "")[1]; {
	case line == "":
		return errors.New("the command must submit one job with sbatch, as in: sbatch --gpus 2 test.sh. After srun, a job whose node died can look like one that passed")
	case option == "--array" || option == "-a":
		return errors.New("a job array cannot be followed; " + insteadOfAnArray)
	case option != "":
		return errors.New("leave out sbatch's --wait, since run follows the job itself")
	case script != "" && slices.Contains(strings.Fields(line[:strings.LastIndex(line, "sbatch")]), "ssh"):
		return errors.New("a script cannot reach Slurm over ssh; use mode: install, and then run: exec gpu-rerun run --backend slurm -- ssh HOST sbatch FILE")
	}
	return nil
}

const insteadOfAnArray = "submit one job for each step, for example from a matrix"

func isSbatchAt(args []string) int {
	return slices.IndexFunc(args, func(arg string) bool { return filepath.Base(arg) == "sbatch" && !strings.Contains(arg, " ") })
}

func clientFor(args []string) client {
	at := isSbatchAt(args)
	if at < 0 {
		return client{}
	}
	return client{prefix: args[:at], dir: strings.TrimSuffix(args[at], "sbatch")}
}

// submission is what became of the user's command.
type submission struct {
	ids      []string
	cluster  string
	output   string
	exitCode int
}

// lastWords keeps the end of what two streams say.
type lastWords struct {
	sync.Mutex
	text []byte
}

func (w *lastWords) Write(p []byte) (int, error) {
	const most = 1 << 20
	w.Lock()
	defer w.Unlock()
	if w.text = append(w.text, p...); len(w.text) > 2*most {
		w.text = slices.Clone(w.text[len(w.text)-most:])
	}
	return len(p), nil
}

// submit runs the command as it is, and reads the job's number from what it prints.
func submit(ctx context.Context, command child.Command) (submission, error) {
	var stdout, stderr lastWords
	command.Stdout, command.Stderr = io.MultiWriter(&stdout, command.Stdout), io.MultiWriter(&stderr, command.Stderr)
	code, err := command.Run(ctx)
	s := submission{output: string(stdout.text) + string(stderr.text), exitCode: code}
	found := submitted.FindAllSubmatch(stdout.text, -1)
	// A bare number could be anything, so it counts only as the last word of a command that asked for it.
	if numbers := parsable.FindAllSubmatch(stdout.text, -1); found == nil && numbers != nil && code == 0 && (isSbatchAt(command.Args) >= 0 || strings.Contains(strings.Join(command.Args, " "), "--parsable")) {
		found = numbers[len(numbers)-1:]
	}
	for _, job := range found {
		s.ids, s.cluster = append(s.ids, string(job[1])), string(job[2])
	}
	return s, err
}
