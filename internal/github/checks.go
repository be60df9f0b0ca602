package github

import (
	"context"
	"regexp"
	"slices"

	gogithub "github.com/google/go-github/v60/github"
)

// MaxTextBytes is what a Check's Summary or a comment's body may hold: GitHub's 65,535, less room for our marker.
const MaxTextBytes = 65_000

// Check is a completed, neutral check. GitHub does not let us change one later.
type Check struct {
	Name, SHA string
	// Key identifies what it says, for CheckKeys. It has no white space.
	Key            string
	Title, Summary string
}

// The key goes in the summary as well as in external_id, which a list may leave out.
var keyInSummary = regexp.MustCompile(`<!-- check (\S+) -->\s*$`)

// CreateCheck adds a check to a commit.
func (c *Client) CreateCheck(ctx context.Context, check Check) error {
	options := gogithub.CreateCheckRunOptions{
		Name: check.Name, HeadSHA: check.SHA, ExternalID: &check.Key, Status: new("completed"), Conclusion: new(string(Neutral)),
		Output: &gogithub.CheckRunOutput{Title: &check.Title, Summary: new(check.Summary + "\n<!-- check " + check.Key + " -->\n")},
	}
	op := operation{what: "add the check to the commit", permission: writeChecks}
	var err error
	return c.retry(ctx, func() error {
		if KindOf(err) == Unclear {
			// If the list fails too, a second check is better than none.
			if keys, _ := c.CheckKeys(ctx, check.SHA, check.Name); slices.Contains(keys, check.Key) {
				return nil
			}
		}
		err = c.once(ctx, op, func(ctx context.Context) (*gogithub.Response, error) {
			_, response, err := c.api().Checks.CreateCheckRun(ctx, c.owner, c.name, options)
			return response, err
		})
		return err
	})
}

// CheckKeys lists the keys of a commit's checks of one name.
func (c *Client) CheckKeys(ctx context.Context, sha, name string) ([]string, error) {
	var keys []string
	op := operation{what: "list the commit's checks", permission: readChecks}
	err := c.pages(ctx, op, func(ctx context.Context, page gogithub.ListOptions) (*gogithub.Response, bool, error) {
		options := &gogithub.ListCheckRunsOptions{CheckName: &name, Filter: new("all"), ListOptions: page}
		listed, response, err := c.api().Checks.ListCheckRunsForRef(ctx, c.owner, c.name, sha, options)
		if err != nil || listed == nil {
			return response, true, err
		}
		for _, check := range listed.CheckRuns {
			key := check.GetExternalID()
			if found := keyInSummary.FindStringSubmatch(check.GetOutput().GetSummary()); found != nil {
				key = found[1]
			}
			if check.GetName() == name && key != "" {
				keys = append(keys, key)
			}
		}
		return response, false, nil
	})
	return keys, err
}
