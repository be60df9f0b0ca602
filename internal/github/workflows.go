package github

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"strconv"

	gogithub "github.com/google/go-github/v60/github"
)

// DefaultBranch reads the name of the repository's default branch.
func (c *Client) DefaultBranch(ctx context.Context) (string, error) {
	var branch string
	op := operation{what: "read the repository's default branch", permission: readContents}
	err := c.call(ctx, op, func(ctx context.Context) (*gogithub.Response, error) {
		var repository wireRepository
		response, err := c.get(ctx, "", &repository)
		branch = repository.DefaultBranch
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

// WorkflowName is the `name:` of a run's workflow. If that cannot be read, it is the file's name.
func (c *Client) WorkflowName(ctx context.Context, run Run) string {
	// With run-name, GitHub gives the title as the name too.
	if run.Name != run.Title {
		return run.Name
	}
	if name, known := c.workflowNames.Load(run.Workflow); known {
		return fmt.Sprint(name)
	}
	var workflow gogithub.Workflow
	err := c.call(ctx, operation{what: "read the workflow's name", permission: readActions}, func(ctx context.Context) (*gogithub.Response, error) {
		return c.get(ctx, "actions/workflows/"+url.PathEscape(run.Workflow), &workflow)
	})
	name := workflow.GetName()
	if err != nil || name == "" {
		_, name = path.Split(run.File)
	}
	c.workflowNames.Store(run.Workflow, name)
	return name
}
