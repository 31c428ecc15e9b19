package merge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/gh"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// proposer gathers work on branches, and keeps a pull request open for each.
// Nothing is stored about them: the host knows them by their branch.
type proposer struct {
	*merger // on the base, which it never moves
	into    git.Branch
	host    *gh.Client // nil without gh
	known   map[git.Branch][]*gh.PullRequest
	behind  map[git.Branch]bool // merged, by a commit that this clone's base lacks
}

// propose is Run for pull requests. Trouble with one does not stop the others.
func (m *merger) propose(ctx context.Context) (*Report, error) {
	p := &proposer{merger: m, into: m.opts.Into, known: map[git.Branch][]*gh.PullRequest{}, behind: map[git.Branch]bool{}}
	m.Branch, m.vouch = m.v.Charter.Base, p.merged
	if gh.Installed() {
		p.host = &gh.Client{Dir: m.s.Here().Repo().Dir()}
	}
	// The host is asked before the base is fetched, which then has what it calls merged.
	before, err := m.v.Landed()
	if err != nil {
		return nil, err
	}
	var trouble error
	for _, g := range before.Gathered {
		if p.ours(g.Branch) && trouble == nil {
			_, trouble = p.pullRequests(ctx, g.Branch)
		}
	}
	batches, err := m.plan(ctx)
	if err != nil {
		return nil, err
	}
	mark, err := p.gatherings(ctx)
	if err != nil {
		return nil, err
	}
	groups := slices.Chunk(batches, 1)
	if !p.perTask() {
		if p.into, err = p.commonBranch(ctx, mark); err != nil {
			return nil, err
		}
		groups = slices.Chunk(batches, max(1, len(batches)))
	}
	for group := range groups {
		trouble = cmp.Or(trouble, p.offer(ctx, cmp.Or(p.into, p.branchOf(group[0])), group))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	if m.NoGH = p.host == nil; m.NoGH && !m.opts.watching {
		m.s.Notef("%s", withoutGH)
	}
	return m.Report, cmp.Or(trouble, p.clearAway(ctx, before, mark))
}

const withoutGH = "gh is not installed, so no pull request was opened or read; install it from https://cli.github.com, or open one by hand with the description"

func (p *proposer) perTask() bool { return p.opts.Into == "" && p.v.Charter.BranchesPerTask() }

func (p *proposer) stem() string { return "review/" + string(p.s.Team()) }

// ours reports whether this kind of run gathers on a branch.
func (p *proposer) ours(branch git.Branch) bool {
	if p.opts.Into != "" {
		return branch == p.opts.Into
	}
	return strings.HasPrefix(string(branch)+"-", p.stem()+"-")
}

func (p *proposer) branchOf(b *batch) git.Branch {
	if b.Task == 0 {
		return git.Branch(fmt.Sprintf("%s-%s-%d", p.stem(), b.own[0].Member, b.own[0].ID))
	}
	return git.Branch(fmt.Sprintf("%s-task-%d", p.stem(), b.Task))
}

// commonBranch goes on with the branch on which work waits, or else starts a
// new one, so that a pull request shows no commits of an earlier one.
func (p *proposer) commonBranch(ctx context.Context, mark *state.Landed) (git.Branch, error) {
	if at := slices.IndexFunc(mark.Gathered, func(g state.Gathering) bool { return p.ours(g.Branch) }); at >= 0 {
		return mark.Gathered[at].Branch, nil
	}
	if p.opts.Into != "" {
		return p.opts.Into, nil
	}
	for n, branch := 2, git.Branch(p.stem()); ; n, branch = n+1, git.Branch(p.stem()+"-"+strconv.Itoa(n)) {
		if tips, err := p.s.Here().Repo().BranchAndUpstream(ctx, branch); err != nil || len(tips) == 0 {
			return branch, err
		}
	}
}

func (p *proposer) gatherings(ctx context.Context) (*state.Landed, error) {
	v, err := p.s.ReadLocal(ctx)
	if err != nil {
		return nil, err
	}
	return v.Landed()
}

// pullRequests asks the host once about a branch. One from a fork counts only if
// this clone has its commits, as when the team itself works on a fork.
func (p *proposer) pullRequests(ctx context.Context, branch git.Branch) ([]*gh.PullRequest, error) {
	if list, asked := p.known[branch]; asked || p.host == nil {
		return list, nil
	}
	list, err := p.host.From(ctx, branch, p.v.Charter.Base)
	if err != nil {
		return nil, hostFailure(err)
	}
	p.known[branch] = slices.DeleteFunc(list, func(pr *gh.PullRequest) bool { return pr.FromFork && !p.reaches(ctx, pr.Head, branch.Ref()) })
	return p.known[branch], nil
}

func hostFailure(err error) error {
	return fail.HostFailed.Errorf("%v", err).Hintf("the work is safe on its branch; see `gh auth status`, then run this again")
}

// reaches reports whether a commit that the host has named is known to be part of rev.
func (p *proposer) reaches(ctx context.Context, commit git.Hash, rev git.Ref) bool {
	if !commit.Valid() {
		return false
	}
	beyond, err := p.s.Here().Repo().Beyond(ctx, []git.Hash{commit}, string(rev))
	return err == nil && len(beyond) == 0 // an error is a commit that this clone lacks
}

// merged vouches for the gathered commits that a merged pull request had, so
// that they count as landed however its squash was edited.
func (p *proposer) merged(ctx context.Context) (vouched []git.Hash, err error) {
	mark, err := p.v.Landed()
	if err != nil {
		return nil, err
	}
	for _, g := range mark.Gathered {
		for _, pr := range p.known[g.Branch] {
			if pr.State != gh.Merged {
				continue
			}
			if had, err := p.had(ctx, pr, g.Commit); err != nil {
				return nil, err
			} else if had && p.reaches(ctx, pr.MergeCommit.Hash, git.Ref(p.base)) {
				vouched = append(vouched, g.Commit)
			} else if had {
				p.behind[g.Branch] = true
			}
		}
	}
	return vouched, nil
}

func (p *proposer) had(ctx context.Context, pr *gh.PullRequest, commit git.Hash) (bool, error) {
	if p.reaches(ctx, pr.Head, git.Ref(pr.Head)) {
		return p.reaches(ctx, commit, git.Ref(pr.Head)), nil
	}
	// A reviewer has added commits, and the branch may be gone.
	commits, err := p.host.Commits(ctx, pr.Number)
	if err != nil {
		return false, hostFailure(err)
	}
	return slices.Contains(commits, gh.Commit{Hash: commit}), nil
}

// offer brings one branch and its pull request up to date with the batches.
func (p *proposer) offer(ctx context.Context, branch git.Branch, batches []*batch) error {
	if p.behind[branch] {
		return fail.BaseBehind.Errorf("the pull request of %s is merged, but %s here lacks that merge", branch, p.v.Charter.Base).
			Hintf("with %s checked out, run `git pull --no-rebase --ff --no-edit`, then run this again", p.v.Charter.Base)
	}
	list, unanswered := p.pullRequests(ctx, branch)
	var pr *gh.PullRequest
	if len(list) > 0 {
		pr = list[max(0, slices.IndexFunc(list, func(pr *gh.PullRequest) bool { return pr.State == gh.Open }))]
	}
	m, err := p.onBranch(branch)
	if err != nil {
		return err
	}
	defer p.absorb(m)
	if err := p.gather(ctx, m, batches, pr); err != nil {
		return err
	}
	mark, err := p.gatherings(ctx)
	if err != nil {
		return err
	}
	batches = slices.DeleteFunc(slices.Clone(batches), func(b *batch) bool { return gatheringOf(mark, branch, b.own[0]) == nil })
	if len(batches) == 0 {
		return nil
	}
	if m.Description, err = m.describe(batches); err != nil {
		return err
	}
	if pr == nil || pr.Head != m.After {
		if err := m.push(ctx); err != nil {
			return err
		}
	}
	if p.host == nil || unanswered != nil {
		return unanswered
	}
	pr, did, err := p.publish(ctx, m, batches, pr)
	if err != nil {
		return err
	}
	if did != PullRequestClosed {
		m.Description = "" // the pull request has it
	}
	proposal := &PullRequest{Number: pr.Number, URL: pr.URL, Branch: branch, Tasks: tasksIn(batches), Outcome: did}
	if p.PullRequests = append(p.PullRequests, proposal); did != PullRequestUnchanged {
		p.opts.tell(Event{Kind: EventPullRequest, Branch: branch, Commit: m.After, PullRequest: proposal, Message: proposal.String()})
	}
	if did == PullRequestClosed {
		return nil
	}
	return p.passOnFeedback(ctx, m, batches, pr, did)
}

// gather puts on m's branch what it lacks. With nothing new it leaves the branch
// alone however the base has moved, since a push restarts CI and may void approvals.
func (p *proposer) gather(ctx context.Context, m *merger, batches []*batch, pr *gh.PullRequest) (err error) {
	holds, err := m.holds(ctx)
	if err != nil {
		return err
	}
	mark, err := holds.v.Landed()
	if err != nil {
		return err
	}
	current := pr == nil || pr.State != gh.Open || !pr.Conflicts()
	for _, b := range batches {
		b.bring(m.has)
		held, err := m.hold(holds, b)
		if err != nil {
			return err
		}
		g := gatheringOf(mark, m.Branch, b.own[len(b.own)-1])
		// Once a part has been squashed, only a merge takes it out of the diff.
		current = current && (held || g != nil && state.Every(g.Handovers, func(id state.HandoverID) bool {
			h, _ := state.Handovers.Get(holds.v, id)
			return h != nil && h.LandedIn == ""
		}))
	}
	if m.Before, err = m.s.Here().Repo().Resolve(ctx, string(m.Branch.Ref())); err != nil {
		return err
	}
	if m.After = m.Before; current && m.Before != "" {
		for _, b := range batches {
			b.Outcome, m.Work = cmp.Or(b.Outcome, FateGathered), append(m.Work, b.Landing)
		}
		return nil
	}
	if err := branches.FetchUpstreams(ctx, m.s, m.Branch); err != nil {
		return err
	}
	if err := m.openBranch(ctx); err != nil {
		return err
	}
	return m.land(ctx, batches)
}

func gatheringOf(mark *state.Landed, branch git.Branch, h *state.Handover) *state.Gathering {
	if at := slices.IndexFunc(mark.Gathered, func(g state.Gathering) bool { return g.Branch == branch && slices.Contains(g.Handovers, h.ID) }); at >= 0 {
		return &mark.Gathered[at]
	}
	return nil
}

// publish opens or updates the pull request. One that someone has closed stays
// so until its branch gains work.
func (p *proposer) publish(ctx context.Context, m *merger, batches []*batch, pr *gh.PullRequest) (_ *gh.PullRequest, did PullRequestFate, err error) {
	switch {
	case pr != nil && pr.State == gh.Closed && p.reaches(ctx, newest(batches).Commit, git.Ref(pr.Head)):
		return pr, PullRequestClosed, nil
	case pr == nil || pr.State != gh.Open:
		title := batches[0].Subject
		if len(batches) > 1 {
			title = fmt.Sprintf("Work of team %s", p.s.Team())
		}
		if pr, err = p.host.Create(ctx, m.Branch, p.v.Charter.Base, safetext.Excerpt(title, 200), clip(m.Description, mostInBody)); err != nil {
			return nil, "", hostFailure(err)
		}
		return pr, PullRequestOpened, nil
	}
	if did = PullRequestUnchanged; m.After != m.Before {
		did = PullRequestUpdated
	}
	// Someone's edits to the description stay for as long as it names all the work.
	body := clip(m.Description, mostInBody)
	for line := range strings.Lines(body) {
		if strings.HasPrefix(line, "## ") && !strings.Contains(pr.Body, strings.TrimSpace(line)) {
			if err := p.host.Describe(ctx, pr.Number, body); err != nil {
				p.s.Notef("the description of %s is out of date: %v", pr.URL, err)
				break
			}
			return pr, PullRequestUpdated, nil
		}
	}
	return pr, did, nil
}

func newest(batches []*batch) (latest *state.Handover) {
	for _, b := range batches {
		if h := b.own[len(b.own)-1]; latest == nil || h.ID > latest.ID {
			latest = h
		}
	}
	return latest
}

// mostInBody keeps a description within GitHub's 65,536 characters.
const mostInBody = 65000

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "\n(cut short)\n"
}

// onBranch returns a merger for a branch that starts from the base.
func (p *proposer) onBranch(branch git.Branch) (m *merger, err error) {
	m = &merger{
		Report: &Report{Branch: branch}, s: p.s, opts: p.opts, lock: p.lock, v: p.v, backlog: p.backlog, checker: p.checker,
		base: p.base, mark: p.mark, in: maps.Clone(p.in), failed: p.failed,
	}
	m.judge = m.newJudge()
	m.merges, err = branches.MergeOptions(p.s, p.v, p.s.Me(), branch)
	return m, err
}

// absorb adds one branch's report to the whole.
func (p *proposer) absorb(m *merger) {
	p.Work, p.Flaky, p.Checks = append(p.Work, m.Work...), append(p.Flaky, m.Flaky...), p.Checks+m.Checks
	if p.Broken = cmp.Or(p.Broken, m.Broken); !p.perTask() {
		p.Branch, p.Before, p.After, p.Pushed = m.Branch, m.Before, m.After, m.Pushed
	} else if m.Description != "" {
		m.Description = words.Sprintf("<!-- the branch %s -->\n%s\n", m.Branch, m.Description)
	}
	p.Description += m.Description
}

// clearAway deletes the branches that it named itself, once the base has all
// that was on them.
func (p *proposer) clearAway(ctx context.Context, before, now *state.Landed) error {
	repo := p.s.Here().Repo()
	for _, g := range before.Gathered {
		if p.opts.Into != "" || !p.ours(g.Branch) || slices.ContainsFunc(now.Gathered, func(o state.Gathering) bool { return o.Branch == g.Branch }) {
			continue
		}
		if tip, err := repo.Resolve(ctx, string(g.Branch.Ref())); err != nil {
			return err
		} else if p.reaches(ctx, tip, git.Ref(cmp.Or(p.mark, p.base))) {
			_ = repo.DeleteBranches(ctx, []git.Branch{g.Branch}) // one that someone has checked out stays
		}
	}
	v, err := p.s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	defer branches.Tidy(ctx, p.s)
	return branches.CloseParkings(ctx, p.s, v, p.base)
}
