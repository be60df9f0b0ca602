package pool

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Run names a workflow run that takes turns with others. It is zero outside Actions.
type Run struct {
	Repository string `json:"repository,omitempty"`
	ID         int64  `json:"id,omitempty"`
}

var repositoryName = regexp.MustCompile(`^[\w-]{1,100}/\.*[\w-][\w.-]{0,100}$`)

// URL is empty if there is no run to link to. Another job wrote the name, so only this one says which server is meant.
func (r Run) URL(server string) string {
	if server == "" || r.ID <= 0 || !repositoryName.MatchString(r.Repository) {
		return ""
	}
	return fmt.Sprintf("%s/%s/actions/runs/%d", strings.TrimSuffix(server, "/"), r.Repository, r.ID)
}

// Turn is one run in a queue.
type Turn struct {
	Run     Run       `json:"run"`
	URL     string    `json:"url,omitempty"`
	Need    Size      `json:"need"`
	Arrived time.Time `json:"arrived"`
	// Given names its nodes or cards, and is empty while it waits.
	Given []string `json:"given"`
}

// PlaceAmong says where a run stands behind others, with links to the nearest.
func PlaceAmong(ahead []Turn) string {
	const mostLinks = 5
	var links []string
	waiting := 0
	for _, turn := range slices.Backward(ahead) {
		if len(turn.Given) == 0 {
			waiting++
		}
		if turn.URL != "" && len(links) < mostLinks && !slices.Contains(links, turn.URL) {
			links = append(links, turn.URL)
		}
	}
	text := fmt.Sprintf("Place %d in the queue, with %s under way.", waiting+1, Count(len(ahead)-waiting, "run"))
	if links != nil {
		text += " Ahead: " + strings.Join(links, " ")
	}
	return text
}
