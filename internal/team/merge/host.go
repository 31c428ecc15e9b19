package merge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/gh"
	"teamctl/internal/git"
)

// host is GitHub as one merge sees it. A watch keeps the listings from merge to
// merge, so that while nothing happens each asks only one question.
type host struct {
	gh.Client
	repo     git.Repo
	base     git.Branch
	listings map[git.Branch]*listing
	statuses map[int]*gh.Status // of the open pull requests, if the host gives them
}

// listing is what the host has said of one branch.
type listing struct {
	all     []*gh.PullRequest // newest first
	digest  string            // of the open one's status, from before the rest was read
	details *gh.Details       // of the open one, once they were needed
}

func (l *listing) open() *gh.PullRequest {
	if at := slices.IndexFunc(l.all, func(pr *gh.PullRequest) bool { return pr.State == gh.Open }); at >= 0 {
		return l.all[at]
	}
	return nil
}

func (m *merger) newHost() *host {
	repo := m.s.Here().Repo()
	h := &host{Client: gh.Client{Dir: repo.Dir()}, repo: repo, base: m.v.Charter.Base, listings: m.opts.listings}
	if h.listings == nil {
		h.listings = map[git.Branch]*listing{}
	}
	return h
}

// TryHost finds out, before there is any work, whether gh could open pull requests for a base.
func TryHost(ctx context.Context, here git.Checkout, base git.Branch) error {
	if !gh.Installed() {
		return fail.HostFailed.Errorf("gh is not installed, so no pull request can be opened").
			Hintf("install it from https://cli.github.com and run `gh auth login`, or pass --into BRANCH --push in place of --pr")
	}
	if err := (gh.Client{Dir: here.Repo().Dir()}).Try(ctx); err != nil {
		return fail.First(ctx.Err(), fail.HostFailed.Errorf("%v", err).
			Hintf("see `gh auth status`; for a host other than GitHub, pass --into BRANCH --push in place of --pr"))
	}
	if remote := lackingRemote(ctx, here.Repo(), base); remote != "" {
		return fail.HostFailed.Errorf("no remote has the branch %s, so no pull request can go into it", base).
			Hintf("push it with `git push -u %s %s`, or switch to the branch that the work is for", remote, base)
	}
	return ctx.Err()
}

// lackingRemote names a remote that is known to lack a branch, unless any has it.
func lackingRemote(ctx context.Context, repo git.Repo, branch git.Branch) (lacking string) {
	const patience = 30 * time.Second
	remotes, _ := repo.RemoteNames(ctx) // what cannot be told is left to the landing
	for _, remote := range remotes {
		if known, _ := repo.Resolve(ctx, string(git.OnRemote(remote, branch).Copy)); known != "" {
			return ""
		}
	}
	for _, remote := range remotes {
		err := repo.WithoutHooks().Remote(remote, patience).FetchBranch(ctx, git.OnRemote(remote, branch))
		if failure, ok := errors.AsType[*git.TransportError](err); !ok || failure.Mishap != git.NoSuchRef {
			return ""
		}
		lacking = cmp.Or(lacking, remote)
	}
	return lacking
}

func hostFailure(err error) error {
	return fail.HostFailed.Errorf("%v", err).Hintf("the work is safe on its branch; see `gh auth status`, then run this again")
}

// refresh brings the listings of these branches up to date, and drops all others.
func (h *host) refresh(ctx context.Context, names []git.Branch) error {
	kept := map[git.Branch]*listing{}
	for _, name := range names {
		if l := h.listings[name]; l != nil && l.open() != nil {
			kept[name] = l
		}
	}
	clear(h.listings)
	var open []*gh.PullRequest
	for _, name := range names {
		l := kept[name]
		if l == nil {
			var err error
			if l, err = h.list(ctx, name); err != nil {
				return err
			}
		}
		if l.open() != nil {
			open = append(open, l.open())
		}
	}
	h.statuses, _ = h.Poll(ctx, open) // an older host lacks some fields, and is then asked about each
	for name, l := range kept {
		digest := ""
		if status := h.statuses[l.open().Number]; status != nil {
			digest = status.Digest
		}
		if digest == "" || digest != l.digest {
			var err error
			if l, err = h.list(ctx, name); err != nil {
				return err
			}
		}
		l.digest, h.listings[name] = digest, l
	}
	return nil
}

// list asks about a branch. A pull request from a fork counts only if this clone
// has its commits, as when the team itself works on a fork.
func (h *host) list(ctx context.Context, branch git.Branch) (*listing, error) {
	all, err := h.From(ctx, branch, h.base)
	if err != nil {
		return nil, hostFailure(err)
	}
	all = slices.DeleteFunc(all, func(pr *gh.PullRequest) bool { return pr.FromFork && !reaches(ctx, h.repo, pr.Head, branch.Ref()) })
	h.listings[branch] = &listing{all: all}
	return h.listings[branch], nil
}

// forget is for a branch whose pull request this merge has changed.
func (h *host) forget(branch git.Branch) { delete(h.listings, branch) }

// current returns a branch's open pull request, or else its newest, or nil.
func (h *host) current(ctx context.Context, branch git.Branch) (_ *gh.PullRequest, err error) {
	l := h.listings[branch]
	if l == nil {
		if l, err = h.list(ctx, branch); err != nil {
			return nil, err
		}
	}
	if l.open() != nil || len(l.all) == 0 {
		return l.open(), nil
	}
	return l.all[0], nil
}

// merged lists a branch's merged pull requests, as far as they are known.
func (h *host) merged(branch git.Branch) []*gh.PullRequest {
	l := h.listings[branch]
	if l == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.all), func(pr *gh.PullRequest) bool { return pr.State != gh.Merged })
}

// details returns the checks and reviews of the pull request that current has returned.
func (h *host) details(ctx context.Context, branch git.Branch, pr *gh.PullRequest) (gh.Details, error) {
	l := h.listings[branch]
	if l.details == nil {
		details, err := h.Verdicts(ctx, pr.Number)
		if err != nil {
			return details, err
		}
		l.details = &details
	}
	return *l.details, nil
}

// isQueued reports whether a pull request is in GitHub's merge queue, which refuses pushes to its branch.
func (h *host) isQueued(pr *gh.PullRequest) bool {
	status := h.statuses[pr.Number]
	return pr.State == gh.Open && status != nil && status.InQueue
}

// had reports whether a commit was in a pull request.
func (h *host) had(ctx context.Context, pr *gh.PullRequest, commit git.Hash) (bool, error) {
	if reaches(ctx, h.repo, pr.Head, git.Ref(pr.Head)) {
		return reaches(ctx, h.repo, commit, git.Ref(pr.Head)), nil
	}
	// A reviewer has added commits, and the branch may be gone.
	commits, err := h.Commits(ctx, pr.Number)
	if err != nil {
		return false, hostFailure(err)
	}
	return slices.Contains(commits, gh.Commit{Hash: commit}), nil
}

// reaches reports whether a commit, which the host may have named, is known to be part of rev.
func reaches(ctx context.Context, repo git.Repo, commit git.Hash, rev git.Ref) bool {
	if !commit.Valid() {
		return false
	}
	beyond, err := repo.Beyond(ctx, []git.Hash{commit}, string(rev))
	return err == nil && len(beyond) == 0 // an error is a commit that this clone lacks
}
