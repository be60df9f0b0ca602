package fromlog

import (
	"bytes"

	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// ownOutput follows what gpu-rerun itself printed, which quotes evidence and must not become it.
type ownOutput struct {
	inReport, inLongLine bool
	// jsonIndent is that of an indented JSON report's fields, or 0 outside one.
	jsonIndent int
}

func (o *ownOutput) active() bool { return o.inReport || o.inLongLine || o.jsonIndent > 0 }

func (j *job) isOwnOutput(s *seen) bool {
	o := &j.own
	own := j.startsOwnOutput(s) || o.inLongLine && s.Continued
	switch {
	case o.inReport:
		own, o.inReport = true, !contains(s.body, verdict.ReportEnd)
	case o.jsonIndent > 0 && s.Indent >= o.jsonIndent:
		own = true
	default:
		o.jsonIndent = 0
	}
	o.inLongLine = own && s.More
	return own
}

func (j *job) startsOwnOutput(s *seen) bool {
	const toolField = `"tool": "` + verdict.Tool + `"`
	switch {
	case s.cues&cueOwnOutput == 0:
		return false
	case hasPrefix(s.body, verdict.RecordMark) && !s.Continued:
		j.addRecord(s)
	case contains(s.body, verdict.ReportBegin):
		j.own.inReport = true
	case hasPrefix(s.body, toolField):
		j.own.jsonIndent = max(s.Indent, 1)
	case contains(s.body, `{"tool":"`+verdict.Tool+`"`), contains(s.body, "{"+toolField), contains(s.body, `{\"tool\":\"`+verdict.Tool):
	default:
		return follows(s.body, verdict.LinePrefix) || follows(s.body, verdict.RecordMark)
	}
	return true
}

// follows reports whether mark opens text, or comes after a prefix such as "::warning::" or a test runner's.
func follows(text []byte, mark string) bool {
	const longestPrefix = 120
	at := bytes.Index(head(text, longestPrefix+len(mark)), []byte(mark))
	return at == 0 || at > 0 && bytes.IndexByte([]byte(` :]"`), text[at-1]) >= 0
}

func (j *job) addRecord(s *seen) {
	before := j.records
	j.records.Add(string(head(s.body, verdict.MaxRecordBytes+1)), j.options.Attempt)
	if j.records.Count > before.Count {
		j.earlier, j.earlierAt = before.Verdict, j.recorded
		j.recorded = s.place
	}
}
