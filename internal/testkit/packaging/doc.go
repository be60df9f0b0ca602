// Package packaging holds only tests. They keep the action files, the reusable
// workflow, the callers and the manual in step with the table of options, and
// with the build tag lint they run actionlint and zizmor on all of those.
package packaging
