package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/gpurerun/gpu-rerun/internal/option"
	"github.com/gpurerun/gpu-rerun/internal/pool"
	"github.com/gpurerun/gpu-rerun/internal/report"
	"github.com/gpurerun/gpu-rerun/internal/runner"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// invocation is one run of one command: its options, and the ways in which it can speak.
type invocation struct {
	Process
	options *option.Values
	// args is the command that watch runs.
	args []string
	// asAction is set when the options came from inputs, not flags.
	asAction bool
	runner   *runner.Runner
	masker   runner.Masker

	parsed       bool
	unknownFlags option.Problems
	// speaking keeps lines from different goroutines whole.
	speaking sync.Mutex
}

func newInvocation(process Process) *invocation {
	// The runner reads commands from both streams, and standard output may have to hold JSON alone.
	return &invocation{Process: process, runner: runner.New(process.Getenv, process.Stderr)}
}

// progress prints one line on standard error.
func (in *invocation) progress(format string, args ...any) {
	in.say("", report.OneLine(fmt.Sprintf(format, args...)), nil)
}

// warn tells of something that went wrong without stopping the command.
func (in *invocation) warn(text string) { in.say("warning: ", text, in.runner.Warn) }

func (in *invocation) fail(text string) { in.say("error: ", text, in.runner.Fail) }

// say marks every line as ours, and makes an annotation of it in Actions.
func (in *invocation) say(level, text string, annotate func(string)) {
	in.speaking.Lock()
	defer in.speaking.Unlock()
	text = strings.ReplaceAll(strings.TrimSpace(report.Lines(in.masker.Hide(text))), "\n", "\n"+verdict.LinePrefix)
	if annotate != nil && in.runner.Active() {
		annotate(verdict.LinePrefix + text)
		return
	}
	_, _ = io.WriteString(in.Stderr, verdict.LinePrefix+level+text+"\n") // there is nowhere left to report to
}

// output is one of the action's outputs.
type output struct{ name, value string }

// result is what a command found, in each of its forms.
type result struct {
	doc *report.Doc
	// json is a struct.
	json    any
	outputs []output
}

// publish prints the result, and writes the outputs and the job summary where there are files for them.
// A file that cannot be written is a warning, since the result itself has been given.
func (in *invocation) publish(r result) error {
	text, err := in.format(r)
	if err != nil {
		return err
	}
	in.speaking.Lock()
	_, err = io.WriteString(in.Stdout, in.masker.Hide(text))
	in.speaking.Unlock()

	// A later step may well echo an output, so none may open with a workflow command.
	for _, o := range r.outputs {
		if err := in.runner.SetOutput(o.name, report.Lines(report.OneLine(in.masker.Hide(o.value)))); err != nil {
			in.warn(err.Error())
			break
		}
	}
	if in.Getenv("GITHUB_STEP_SUMMARY") != "" {
		if summary := r.doc.Markdown(in.runner.SummaryRoom()); summary == "" {
			in.warn("this step's summary is already at GitHub's limit of 1 MiB, so the report is only in the log")
		} else if err := in.runner.AddSummary(in.masker.Hide(summary)); err != nil {
			in.warn(err.Error())
		}
	}
	return err
}

// format marks a report that may end up in a log, so that it is never read back as evidence.
func (in *invocation) format(r result) (string, error) {
	switch in.options.Output {
	case option.FormatJSON:
		return report.JSON(r.json)
	case option.FormatMarkdown:
		const roomForMarks = 100
		first, rest, _ := strings.Cut(r.doc.Markdown(runner.MaxSummaryBytes-roomForMarks), "\n")
		return fmt.Sprintf("%s <!-- %s -->\n%s<!-- %s -->\n", first, verdict.ReportBegin, rest, verdict.ReportEnd), nil
	default:
		text := r.doc.Terminal(in.screen())
		if _, interactive := terminalWidth(in.Stdout); interactive && in.Getenv("CI") == "" {
			return text, nil
		}
		return verdict.ReportBegin + "\n" + text + verdict.ReportEnd + "\n", nil
	}
}

func (in *invocation) screen() report.Screen {
	width, interactive := terminalWidth(in.Stdout)
	if columns, err := strconv.Atoi(in.Getenv("COLUMNS")); err == nil && columns > 0 {
		width = columns
	}
	return report.Screen{Width: width, Colour: interactive && in.Getenv("NO_COLOR") == "" && in.Getenv("TERM") != "dumb"}
}

func terminalWidth(stream io.Writer) (width int, interactive bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return max(width, 0), err == nil
}

// leaveRecord prints the line that rerun reads. Outside Actions nothing would read it.
func (in *invocation) leaveRecord(v verdict.Verdict, inventory *pool.Inventory) {
	if !in.runner.Active() && in.runner.Attempt().Run == 0 {
		return
	}
	line := verdict.Record{
		Attempt: in.runner.Attempt(), InnerAttempts: in.options.InnerAttempts, SingleAttempt: in.options.SingleAttempt,
		PR: in.options.PR, SHA: in.options.SHA, Verdict: &v, Inventory: inventory,
	}.Line()
	// JSON and Markdown are likely to be piped elsewhere, and the record must reach the log.
	stream := in.Stderr
	if in.options.Output == option.FormatText {
		stream = in.Stdout
	}
	in.speaking.Lock()
	defer in.speaking.Unlock()
	// The first line break ends any line that a test left open.
	_, _ = io.WriteString(stream, "\n"+in.masker.Hide(line)+"\n") // publish reports a broken stream
}
