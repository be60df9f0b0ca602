package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"time"

	gogithub "github.com/google/go-github/v60/github"
)

// Conclusion is how a run or a job ended. It is empty until then.
type Conclusion string

// The conclusions that matter here.
const (
	Success   Conclusion = "success"
	Failure   Conclusion = "failure"
	Cancelled Conclusion = "cancelled"
	TimedOut  Conclusion = "timed_out"
	Skipped   Conclusion = "skipped"
	Neutral   Conclusion = "neutral"
)

// Failed reports whether "re-run failed jobs" would restart it.
func (c Conclusion) Failed() bool { return c == Failure || c == Cancelled || c == TimedOut }

// Run is one attempt of a workflow run.
type Run struct {
	ID      int64
	Attempt int
	// Workflow is the workflow's id or else its file, as the API's paths take it.
	Workflow         string
	Name, Event, URL string
	Completed        bool
	Conclusion       Conclusion
	Branch, SHA      string
	// HeadRepository is owner/name, and differs from the run's repository for a fork.
	HeadRepository string
	// Pulls are the open pull requests of the branch. There are none for a fork.
	Pulls []int
	// Created is when the first attempt began, and Started when this one did.
	Created, Started, Updated time.Time
}

// Supersedes reports whether r is a later run of other's workflow, event, head repository and branch.
func (r Run) Supersedes(other Run) bool {
	same := r.Workflow == other.Workflow && r.Event == other.Event && r.HeadRepository == other.HeadRepository && r.Branch == other.Branch
	return same && r.ID != other.ID && CompareAge(r, other) > 0
}

// CompareAge orders runs from the oldest to the newest.
func CompareAge(a, b Run) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) }

// wireRun adds what go-github lacks.
type wireRun struct {
	gogithub.WorkflowRun
	Path string `json:"path"`
}

func (w *wireRun) run() Run {
	run := Run{
		ID: w.GetID(), Attempt: max(w.GetRunAttempt(), 1), Name: w.GetName(), Event: w.GetEvent(), URL: w.GetHTMLURL(),
		Completed: w.GetStatus() == "completed", Conclusion: Conclusion(w.GetConclusion()),
		Branch: w.GetHeadBranch(), SHA: w.GetHeadSHA(), HeadRepository: w.GetHeadRepository().GetFullName(),
		Created: w.GetCreatedAt().Time, Started: w.GetRunStartedAt().Time, Updated: w.GetUpdatedAt().Time,
	}
	if w.GetWorkflowID() != 0 {
		run.Workflow = strconv.FormatInt(w.GetWorkflowID(), 10)
	} else if w.Path != "" {
		run.Workflow = path.Base(w.Path)
	}
	for _, pull := range w.PullRequests {
		run.Pulls = append(run.Pulls, pull.GetNumber())
	}
	return run
}

// errNotGitHub keeps an empty or foreign answer from passing for "nothing there".
var errNotGitHub = errors.New("the answer is not what GitHub's API sends")

func (c *Client) get(ctx context.Context, relative string, into any) (*gogithub.Response, error) {
	request, err := c.api().NewRequest(http.MethodGet, "repos/"+c.Repository+"/"+relative, nil)
	if err != nil {
		return nil, err
	}
	return c.api().Do(ctx, request, into)
}

// Run reads a run's newest attempt.
func (c *Client) Run(ctx context.Context, id int64) (Run, error) {
	return c.readRun(ctx, fmt.Sprintf("read run %d", id), fmt.Sprintf("actions/runs/%d", id))
}

// Attempt reads one attempt of a run.
func (c *Client) Attempt(ctx context.Context, id int64, attempt int) (Run, error) {
	run, err := c.readRun(ctx, fmt.Sprintf("read attempt %d of run %d", attempt, id), fmt.Sprintf("actions/runs/%d/attempts/%d", id, attempt))
	run.Attempt = attempt
	return run, err
}

func (c *Client) readRun(ctx context.Context, what, relative string) (Run, error) {
	var run Run
	err := c.call(ctx, operation{what: what, permission: readActions}, func(ctx context.Context) (*gogithub.Response, error) {
		var wire wireRun
		response, err := c.get(ctx, relative, &wire)
		if run = wire.run(); err == nil && run.ID == 0 {
			err = errNotGitHub
		}
		return response, err
	})
	return run, err
}

// eachRunPage lists a workflow's runs, the newest first, until visit has seen enough.
func (c *Client) eachRunPage(ctx context.Context, workflow string, query url.Values, visit func([]Run) (enough bool)) error {
	relative := "actions/runs?"
	if workflow != "" {
		relative = "actions/workflows/" + url.PathEscape(workflow) + "/runs?"
	}
	op := operation{what: "list the runs of workflow " + workflow, permission: readActions}
	return c.pages(ctx, op, func(ctx context.Context, page gogithub.ListOptions) (*gogithub.Response, bool, error) {
		query.Set("page", strconv.Itoa(page.Page))
		query.Set("per_page", strconv.Itoa(page.PerPage))
		var wire struct {
			Total *int      `json:"total_count"`
			Runs  []wireRun `json:"workflow_runs"`
		}
		response, err := c.get(ctx, relative+query.Encode(), &wire)
		if err == nil && wire.Total == nil && wire.Runs == nil {
			err = errNotGitHub
		}
		if err != nil {
			return response, false, err
		}
		runs := make([]Run, len(wire.Runs))
		for i := range runs {
			runs[i] = wire.Runs[i].run()
		}
		return response, len(runs) == 0 || visit(runs), nil
	})
}

// NewerRun finds a run that supersedes run. Its id is 0 if there is none.
func (c *Client) NewerRun(ctx context.Context, run Run) (int64, error) {
	var newer int64
	err := c.eachRunPage(ctx, run.Workflow, url.Values{"branch": {run.Branch}, "event": {run.Event}}, func(page []Run) bool {
		for _, other := range page {
			if other.Supersedes(run) {
				newer = other.ID
				return true
			}
		}
		return CompareAge(page[len(page)-1], run) <= 0
	})
	return newer, err
}

// RunsSince lists the runs of a workflow (a file name or an id) that were created since then.
func (c *Client) RunsSince(ctx context.Context, workflow string, since time.Time) ([]Run, error) {
	// GitHub ends a filtered list here, so a longer one is read in windows.
	const maxFilteredRuns = 1000
	var runs []Run
	seen := map[int64]bool{}
	if since.Unix() < 0 {
		since = time.Unix(0, 0) // GitHub's search knows no earlier date
	}
	from := since.UTC().Format(time.RFC3339)
	for window := ">=" + from; ; {
		listed, before := 0, len(runs)
		err := c.eachRunPage(ctx, workflow, url.Values{"created": {window}}, func(page []Run) bool {
			listed += len(page)
			for _, run := range page {
				if !seen[run.ID] && !run.Created.Before(since) {
					seen[run.ID], runs = true, append(runs, run)
				}
			}
			return page[len(page)-1].Created.Before(since)
		})
		if err != nil || listed != maxFilteredRuns || len(runs) == before {
			return runs, err
		}
		window = from + ".." + runs[len(runs)-1].Created.UTC().Format(time.RFC3339)
	}
}

// Rerun asks, once, for a rerun of one job, or with job 0 of all the run's
// failed jobs. It is not retried: after an Unclear error it may have worked.
func (c *Client) Rerun(ctx context.Context, run, job int64) error {
	op := operation{what: fmt.Sprintf("rerun run %d", run), permission: writeActions}
	return c.once(ctx, op, func(ctx context.Context) (*gogithub.Response, error) {
		if job != 0 {
			return c.api().Actions.RerunJobByID(ctx, c.owner, c.name, job)
		}
		return c.api().Actions.RerunFailedJobsByID(ctx, c.owner, c.name, run)
	})
}

// DefaultBranch reads the name of the repository's default branch.
func (c *Client) DefaultBranch(ctx context.Context) (string, error) {
	var branch string
	op := operation{what: "read the repository's default branch", permission: readContents}
	err := c.call(ctx, op, func(ctx context.Context) (*gogithub.Response, error) {
		repository, response, err := c.api().Repositories.Get(ctx, c.owner, c.name)
		branch = repository.GetDefaultBranch()
		return response, err
	})
	return branch, err
}

// Dispatch starts a workflow with the inputs run-id and run-attempt. Repeating it is harmless, as an attempt is rerun only once.
func (c *Client) Dispatch(ctx context.Context, workflow, branch string, run int64, attempt int) error {
	event := gogithub.CreateWorkflowDispatchEventRequest{
		Ref: branch, Inputs: map[string]any{"run-id": strconv.FormatInt(run, 10), "run-attempt": strconv.Itoa(attempt)},
	}
	op := operation{what: "dispatch " + workflow, permission: writeActions}
	return c.call(ctx, op, func(ctx context.Context) (*gogithub.Response, error) {
		return c.api().Actions.CreateWorkflowDispatchEventByFileName(ctx, c.owner, c.name, url.PathEscape(workflow), event)
	})
}

// WorkflowsNamed lists the ids of the workflows that have this `name:`, which need not be unique.
func (c *Client) WorkflowsNamed(ctx context.Context, name string) ([]string, error) {
	var ids []string
	op := operation{what: "list the repository's workflows", permission: readActions}
	err := c.pages(ctx, op, func(ctx context.Context, page gogithub.ListOptions) (*gogithub.Response, bool, error) {
		listed, response, err := c.api().Actions.ListWorkflows(ctx, c.owner, c.name, &page)
		if err != nil || listed == nil {
			return response, true, err
		}
		for _, workflow := range listed.Workflows {
			if workflow.GetName() == name {
				ids = append(ids, strconv.FormatInt(workflow.GetID(), 10))
			}
		}
		return response, false, nil
	})
	return ids, err
}
