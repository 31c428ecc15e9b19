package merge

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"teamctl/internal/gh"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
)

// publish opens or updates the pull request. One that someone has closed stays
// so until its branch gains work.
func (p *proposer) publish(ctx context.Context, m *merger, batches []*batch, a account, pr *gh.PullRequest) (
	*gh.PullRequest, PullRequestFate, error,
) {
	if pr != nil && pr.State == gh.Closed && p.hasAll(ctx, pr, m.Branch) {
		return pr, PullRequestClosed, nil
	}
	if pr == nil || pr.State != gh.Open {
		pr, err := p.create(ctx, m.Branch, batches, a)
		return pr, PullRequestOpened, err
	}
	did := PullRequestUnchanged
	if m.After != m.Before {
		did = PullRequestUpdated
	}
	body := a.update(pr.Body)
	if body == pr.Body {
		return pr, did, nil
	}
	if err := p.host.Describe(ctx, pr.Number, body); err != nil {
		p.s.Notef("the description of %s is out of date: %v", pr.URL, err)
		return pr, did, ctx.Err()
	}
	return pr, PullRequestUpdated, nil
}

// hasAll reports whether a pull request has the work that was gathered last on its branch.
func (p *proposer) hasAll(ctx context.Context, pr *gh.PullRequest, branch git.Branch) bool {
	mark, err := p.gatherings(ctx)
	if err != nil {
		return true // nothing new is known
	}
	return state.Every(mark.Gathered, func(g state.Gathering) bool {
		return g.Branch != branch || reaches(ctx, p.host.repo, g.Commit, git.Ref(pr.Head))
	})
}

func (p *proposer) create(ctx context.Context, branch git.Branch, batches []*batch, a account) (*gh.PullRequest, error) {
	repo := p.host.repo
	title := batches[0].Subject
	switch {
	case a.title != "":
		// Where pull requests are squashed, the title becomes a subject.
		convention, err := p.readConvention(ctx)
		if err != nil {
			return nil, err
		}
		title = convention.subject(a.title, nil)
	case len(batches) > 1:
		title = fmt.Sprintf("Work of team %s", p.s.Team())
	}
	pushed, err := repo.Tracking(ctx, branch)
	if err != nil {
		return nil, err
	}
	pushedTo, remotes, err := repo.Addresses(ctx, pushed.Remote)
	if err != nil {
		return nil, err
	}
	const longestTitle = 200
	title = safetext.ForCommit(safetext.Excerpt(title, longestTitle))
	pr, err := p.host.Create(ctx, gh.Head(branch, pushedTo, remotes), p.v.Charter.Base, title, a.fill(templateIn(ctx, repo, p.base)))
	if err != nil {
		return nil, hostFailure(err)
	}
	return pr, nil
}

// templateIn finds the template for pull requests where GitHub looks for it, or
// returns "". Of a folder of templates it takes the only one, or the one named default.
func templateIn(ctx context.Context, repo git.Repo, commit git.Hash) string {
	stem := func(name string) string { return strings.ToLower(strings.TrimSuffix(name, path.Ext(name))) }
	var inFolder string
	for _, folder := range []string{".github", "", "docs"} {
		names, _ := repo.Entries(ctx, commit, folder) // the folder may not exist
		for _, name := range names {
			if stem(name) != "pull_request_template" {
				continue
			}
			file := path.Join(folder, name)
			if text, err := repo.Version(ctx, commit, file, false); err == nil {
				return string(text)
			}
			choices, _ := repo.Entries(ctx, commit, file)
			at := slices.IndexFunc(choices, func(choice string) bool { return len(choices) == 1 || stem(choice) == "default" })
			if at >= 0 {
				text, _ := repo.Version(ctx, commit, path.Join(file, choices[at]), false)
				inFolder = cmp.Or(inFolder, string(text))
			}
		}
	}
	return inFolder
}
