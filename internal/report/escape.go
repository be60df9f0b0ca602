package report

import (
	"regexp"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/plaintext"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

var (
	// The runner obeys "::" at the start of a line, after any kind of space.
	leadingCommand = regexp.MustCompile(`(?m)^([\s\p{Z}]*):(:)`)

	// ownMarks defuses the runner's older commands, which work anywhere in a line, and our own marks.
	ownMarks = strings.NewReplacer(
		"##[", "## [",
		verdict.RecordMark, "gpu-rerun record ",
		verdict.ReportBegin, "(gpu-rerun report)",
		verdict.ReportEnd, "(end of gpu-rerun report)",
	)
)

// OneLine makes outside text safe to print within a line.
func OneLine(text string) string { return ownMarks.Replace(plaintext.OneLine(text)) }

// Lines is OneLine for text whose line breaks matter.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(OneLine(line), " ")
	}
	return withoutCommands(strings.Join(lines, "\n"))
}

func withoutCommands(text string) string {
	if !strings.Contains(text, "::") {
		return text
	}
	return leadingCommand.ReplaceAllString(text, "$1: $2")
}

// invisible breaks up what GitHub links after rendering, where a backslash has no effect.
const invisible = "\u200b"

var (
	markup = strings.NewReplacer(
		`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
		"<", "&lt;", ">", "&gt;", "&", "&amp;",
	)
	// An underscore inside a word has no meaning, and reads better bare.
	underscores  = regexp.MustCompile(`[\pL\pN]?_+[\pL\pN]?`)
	linkOrEmoji  = regexp.MustCompile(`(?i)(www)(\.)|(#|\bGH-)(\d)|(:)(//|[a-z+][a-z0-9_+-]*:\B)`)
	blockOpening = regexp.MustCompile(`^([#+=/:-])|^(\d+)([.)](?: |$))`)
	slashCommand = regexp.MustCompile(`(?m)^( *)/`)
	plainName    = regexp.MustCompile("^[^`|<>@\\\\]+$")
	safeAddress  = regexp.MustCompile(`^https?://[\w.:-]+(?:/[\w./%?=&#+~-]*)?$`)
)

// escape makes outside text stay text in Markdown, with no link, mention or reference.
func escape(text string) string {
	text = markup.Replace(OneLine(text))
	if strings.Contains(text, "_") {
		text = underscores.ReplaceAllStringFunc(text, func(run string) string {
			if run[0] != '_' && run[len(run)-1] != '_' {
				return run
			}
			return strings.ReplaceAll(run, "_", `\_`)
		})
	}
	return unlink(text)
}

func unlink(text string) string {
	return linkOrEmoji.ReplaceAllString(strings.ReplaceAll(text, "@", "@"+invisible), "$1$3$5"+invisible+"$2$4$6")
}

// escapeOpening keeps the start of a line from opening a heading, a list or a bot's slash command.
func escapeOpening(line string) string {
	return blockOpening.ReplaceAllString(strings.TrimSpace(line), `$2\$1$3`)
}
