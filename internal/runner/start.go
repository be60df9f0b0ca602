package runner

import (
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// clockSkew allows for a runner whose clock is ahead of the API server's.
const clockSkew = 30 * time.Second

var commandFile = regexp.MustCompile(`^[a-z_]+_([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)

// JobStart tells when the job began, or gives the zero time. No variable holds
// it. But the runner makes a set of command files for each step, in a folder
// that it empties between jobs, so the oldest dates the first step.
func (r *Runner) JobStart() time.Time {
	folder, name := filepath.Split(r.getenv("GITHUB_OUTPUT"))
	thisStep := commandFile.FindStringSubmatch(name)
	if !r.Active() || thisStep == nil {
		return time.Time{}
	}
	entries, _ := os.ReadDir(folder) // with no entries, the start is not known
	var oldest time.Time
	for _, entry := range entries {
		step := commandFile.FindStringSubmatch(entry.Name())
		// This step's own files say nothing of the steps before it.
		if step == nil || step[1] == thisStep[1] {
			continue
		}
		if file, err := entry.Info(); err == nil && (oldest.IsZero() || file.ModTime().Before(oldest)) {
			oldest = file.ModTime()
		}
	}
	if oldest.IsZero() {
		return oldest
	}
	return oldest.Add(-clockSkew)
}
