package github

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	gogithub "github.com/google/go-github/v60/github"
)

// wireRepository stands in for go-github's Repository, which cannot decode a multi-select custom property.
type wireRepository struct {
	ID            int64  `json:"id"`
	URL           string `json:"url"`
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
}

// isOtherThan goes by what both have, since a run's pull requests give only a repository's id and address.
func (w wireRepository) isOtherThan(own wireRepository) bool {
	if w.ID != 0 && own.ID != 0 {
		return w.ID != own.ID
	}
	return w.URL != "" && own.FullName != "" && !strings.HasSuffix(strings.ToLower(w.URL), "/"+strings.ToLower(own.FullName))
}

type wireBranch struct {
	Ref        string         `json:"ref"`
	SHA        string         `json:"sha"`
	Repository wireRepository `json:"repo"`
}

type wirePull struct {
	Number int        `json:"number"`
	State  string     `json:"state"`
	Title  string     `json:"title"`
	Head   wireBranch `json:"head"`
	Base   wireBranch `json:"base"`
}

func (w wirePull) pull() Pull {
	return Pull{Number: w.Number, Open: w.State == "open", SHA: w.Head.SHA, Title: w.Title}
}

func (w wirePull) isFrom(branch string) bool { return cmp.Or(w.Head.Ref, branch) == branch }

type wireRun struct {
	gogithub.WorkflowRun
	Path           string         `json:"path"`
	Repository     wireRepository `json:"repository"`
	HeadRepository wireRepository `json:"head_repository"`
	PullRequests   []wirePull     `json:"pull_requests"`
}

func (w *wireRun) run() Run {
	run := Run{
		ID: w.GetID(), Attempt: max(w.GetRunAttempt(), 1), Name: w.GetName(), Title: w.GetDisplayTitle(), File: w.Path,
		Event: w.GetEvent(), URL: w.GetHTMLURL(), Completed: w.GetStatus() == "completed", Conclusion: Conclusion(w.GetConclusion()),
		Branch: w.GetHeadBranch(), SHA: w.GetHeadSHA(), Repository: w.Repository.FullName, HeadRepository: w.HeadRepository.FullName,
		Created: w.GetCreatedAt().Time, Started: w.GetRunStartedAt().Time, Updated: w.GetUpdatedAt().Time,
	}
	if w.GetWorkflowID() != 0 {
		run.Workflow = strconv.FormatInt(w.GetWorkflowID(), 10)
	} else if w.Path != "" {
		run.Workflow = path.Base(w.Path)
	}
	// GitHub lists whatever shares the commit or the branch, such as a fork's pull request that syncs from it.
	for _, pull := range w.PullRequests {
		if pull.isFrom(run.Branch) && !pull.Base.Repository.isOtherThan(w.Repository) {
			run.Pulls = append(run.Pulls, pull.Number)
		}
	}
	return run
}
