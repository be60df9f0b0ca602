package github

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
)

// Supersedes reports whether r is a later run of other's workflow, event, head repository and branch.
func (r Run) Supersedes(other Run) bool {
	return r.follows(other) && r.Event == other.Event && r.HeadRepository == other.HeadRepository && r.Branch == other.Branch
}

func (r Run) follows(other Run) bool {
	return r.Workflow == other.Workflow && r.ID != other.ID && CompareAge(r, other) > 0
}

var wholeNumber = regexp.MustCompile(`\b\d+\b`)

// SupersedesOn reports whether r is a later, unskipped run for pull, which other tested.
// Comment-triggered runs all have the default branch and no pull request, so only their titles tell them apart.
func (r Run) SupersedesOn(pull Pull, other Run) bool {
	namesPull := func(run Run) bool {
		return slices.Contains(wholeNumber.FindAllString(run.Title, -1), strconv.Itoa(pull.Number))
	}
	hasRunName := other.Title == other.Name && other.Title != pull.Title
	switch {
	case !r.follows(other) || r.Conclusion == Skipped:
		return false
	case other.Event == "pull_request_target" && other.SHA == pull.SHA && r.Event == other.Event:
		return r.Supersedes(other) // GitHub has given these the pull request's own branch
	case r.Event != other.Event:
		return r.SHA == pull.SHA && r.Event != "push"
	case r.Title != "" && (r.Title == other.Title || r.Title == pull.Title):
		return true
	case other.Title != pull.Title && namesPull(other) && wholeNumber.MatchString(r.Title):
		return namesPull(r)
	default:
		// A run-name without the number could be any pull request's, so whatever could be cancelled counts.
		return hasRunName && !r.Completed
	}
}

// NewerRun finds a run of the same workflow that supersedes run. Its id is 0 if there is none.
func (c *Client) NewerRun(ctx context.Context, run Run, supersedes func(Run) bool) (int64, error) {
	var newer int64
	reached := false
	// A filtered list comes from a search index, which can be stale.
	err := c.eachRunPage(ctx, run.Workflow, url.Values{}, func(page []Run) bool {
		if i := slices.IndexFunc(page, supersedes); i >= 0 {
			newer = page[i].ID
			return true
		}
		reached = reached || slices.ContainsFunc(page, func(listed Run) bool { return listed.ID == run.ID })
		last := page[len(page)-1]
		return last.Created.Before(run.Created) || reached && CompareAge(last, run) <= 0
	})
	if err == nil && newer == 0 && !reached {
		err = fmt.Errorf("GitHub's list of the workflow's runs lacks run %d itself, so it may lack newer ones too. Try again later", run.ID)
	}
	return newer, err
}
