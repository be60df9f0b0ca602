package runner

import (
	"os"
	"path/filepath"
	"time"
)

// clockSkew allows for a runner whose clock is ahead of the API server's.
const clockSkew = 30 * time.Second

// JobStart tells when the job began, or gives the zero time. No variable holds
// it. But the runner makes the event file's folder for the job's first step, and
// only rewrites the file for each later one, which leaves the folder's time alone.
func (r *Runner) JobStart() time.Time {
	eventPath := r.getenv("GITHUB_EVENT_PATH")
	folderPath := filepath.Dir(eventPath)
	if !r.Active() || filepath.Base(folderPath) != "_github_workflow" && folderPath != "/github/workflow" {
		return time.Time{}
	}
	folder, folderErr := os.Stat(folderPath)
	event, eventErr := os.Stat(eventPath)
	// A folder as new as the file may have been made for this very step.
	if folderErr != nil || eventErr != nil || event.ModTime().Sub(folder.ModTime()) < time.Second {
		return time.Time{}
	}
	return folder.ModTime().Add(-clockSkew)
}
