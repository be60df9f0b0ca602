package verdict

// The product marks all that it prints, so that it never takes its own words for evidence.
const (
	// LinePrefix opens each progress line, warning and error.
	LinePrefix = "gpu-rerun: "
	// ReportBegin and ReportEnd stand in the first and last line of a text or Markdown report.
	ReportBegin = "[gpu-rerun report]"
	ReportEnd   = "[end of gpu-rerun report]"
	// Tool is the value of "tool", the first field of every JSON report.
	Tool = "gpu-rerun"
	// RecordMark opens a record.
	RecordMark = "gpu-rerun-record "
)
