package runner

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// Event is the part of the triggering event that says what to judge.
type Event struct {
	// Ended is the run that a workflow_run event tells of.
	Ended         verdict.Attempt
	DefaultBranch string
}

// Event is empty outside Actions.
func (r *Runner) Event() (Event, error) {
	path := r.getenv("GITHUB_EVENT_PATH")
	if path == "" {
		return Event{}, nil
	}
	var event struct {
		Run struct {
			ID      int64 `json:"id"`
			Attempt int   `json:"run_attempt"`
		} `json:"workflow_run"`
		Repository struct {
			DefaultBranch string `json:"default_branch"`
		} `json:"repository"`
	}
	payload, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(payload, &event)
	}
	if err != nil {
		return Event{}, fmt.Errorf("the event in GITHUB_EVENT_PATH is unreadable (%w)", err)
	}
	return Event{verdict.Attempt{Run: event.Run.ID, Number: event.Run.Attempt}, event.Repository.DefaultBranch}, nil
}
