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
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// proposer gathers work on branches, and keeps a pull request open for each.
// Nothing is stored about them: the host knows them by their branch.
type proposer struct {
	*merger       // on the base, which it never moves
	host    *host // nil without gh
	perTask bool
	behind  map[git.Branch]*gh.PullRequest // merged, by a commit that this clone's base lacks
}

// propose is Run for pull requests. Trouble with one does not stop the others.
func (m *merger) propose(ctx context.Context) (*Report, error) {
	p := &proposer{merger: m, behind: map[git.Branch]*gh.PullRequest{}}
	m.Branch, m.vouch = m.v.Charter.Base, p.merged
	before, err := m.v.Landed()
	if err != nil {
		return nil, err
	}
	var trouble error
	if gh.Installed() {
		// The host is asked before the base is fetched, which then has what it calls merged.
		p.host = m.newHost()
		trouble = p.host.refresh(ctx, p.ourBranches(before))
	}
	batches, err := m.plan(ctx)
	if err != nil {
		return nil, err
	}
	mark, err := p.gatherings(ctx)
	if err != nil {
		return nil, err
	}
	offers, err := p.divide(ctx, mark, batches)
	if err != nil {
		return nil, err
	}
	for _, o := range offers {
		trouble = cmp.Or(trouble, p.offer(ctx, o.branch, o.batches))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	m.NoGH = p.host == nil
	if m.NoGH && !m.opts.watching {
		m.s.Notef("%s", withoutGH)
	}
	return m.Report, cmp.Or(trouble, p.clearAway(ctx, before, mark))
}

// offering is the work of one pull request.
type offering struct {
	branch  git.Branch
	batches []*batch
}

// divide gives each task a pull request where each has a branch, and else all of them one.
func (p *proposer) divide(ctx context.Context, mark *state.Landed, batches []*batch) (offers []offering, err error) {
	// A pull request that has been begun for all the work stays the only one.
	begun := slices.ContainsFunc(p.ourBranches(mark), p.isCommon)
	p.perTask = p.opts.Into == "" && !p.opts.ForPlan && !begun && p.v.Charter.BranchesPerTask()
	var together []*batch
	for _, b := range batches {
		own, err := p.branchOf(ctx, mark, b)
		if err != nil {
			return nil, err
		}
		// So does one that has been begun for a task.
		if p.perTask || p.opts.Into == "" && gatheringOf(mark, own, b.own[0]) != nil {
			offers = append(offers, offering{own, []*batch{b}})
		} else {
			together = append(together, b)
		}
	}
	if len(together) == 0 {
		return offers, nil
	}
	common, err := p.commonBranch(ctx, mark)
	return append(offers, offering{common, together}), err
}

const withoutGH = "gh is not installed, so no pull request was opened or read; " +
	"install it from https://cli.github.com, or open one by hand with the description"

func stemOf(team state.Name) string { return "review/" + string(team) }

func (p *proposer) stem() string { return stemOf(p.s.Team()) }

// ours reports whether this kind of merge gathers on a branch.
func (p *proposer) ours(branch git.Branch) bool {
	if p.opts.Into != "" {
		return branch == p.opts.Into
	}
	return strings.HasPrefix(string(branch)+"-", p.stem()+"-")
}

// ourBranches lists those of them on which work waits.
func (p *proposer) ourBranches(mark *state.Landed) (names []git.Branch) {
	if mark.Stack != nil && p.ours(mark.Stack.Branch) {
		names = append(names, mark.Stack.Branch)
	}
	for _, g := range mark.Gathered {
		if p.ours(g.Branch) && !slices.Contains(names, g.Branch) {
			names = append(names, g.Branch)
		}
	}
	return names
}

func (p *proposer) isCommon(branch git.Branch) bool { return p.opts.GathersAllOn(p.s.Team(), branch) }

// GathersAllOn reports whether a branch is one on which these options may gather all of a team's work.
func (opts Options) GathersAllOn(team state.Name, branch git.Branch) bool {
	if opts.Into != "" {
		return branch == opts.Into
	}
	number, named := strings.CutPrefix(string(branch)+"-", stemOf(team)+"-")
	return opts.PR && named && strings.Trim(number, "-0123456789") == ""
}

// branchOf names a batch's own branch. An earlier team of the same name may have left one for its task of that number.
func (p *proposer) branchOf(ctx context.Context, mark *state.Landed, b *batch) (git.Branch, error) {
	ending := fmt.Sprint("-task-", b.Task)
	if b.Task == 0 {
		ending = fmt.Sprintf("-%s-%d", b.own[0].Member, b.own[0].ID)
	}
	usual, apart := git.Branch(p.stem()+ending), git.Branch(fmt.Sprintf("%s%s-%.4s", p.stem(), ending, p.v.Charter.ID))
	switch {
	case mark.Gathers(apart):
		return apart, nil
	case mark.Gathers(usual) || !p.perTask:
		return usual, nil
	}
	tips, err := p.s.Here().Repo().BranchAndUpstream(ctx, usual)
	if len(tips) > 0 {
		return apart, err
	}
	return usual, err
}

// commonBranch goes on with the branch on which work waits, or else starts a
// new one, so that a pull request shows no commits of an earlier one.
func (p *proposer) commonBranch(ctx context.Context, mark *state.Landed) (git.Branch, error) {
	if p.opts.Into != "" {
		return p.opts.Into, nil
	}
	waiting := p.ourBranches(mark)
	if at := slices.IndexFunc(waiting, p.isCommon); at >= 0 {
		return waiting[at], nil
	}
	branch := git.Branch(p.stem())
	for n := 2; ; n++ {
		if tips, err := p.s.Here().Repo().BranchAndUpstream(ctx, branch); err != nil || len(tips) == 0 {
			return branch, err
		}
		branch = git.Branch(p.stem() + "-" + strconv.Itoa(n))
	}
}

func (p *proposer) gatherings(ctx context.Context) (*state.Landed, error) {
	v, err := p.s.ReadLocal(ctx)
	if err != nil {
		return nil, err
	}
	return v.Landed()
}

// merged vouches for the gathered commits that a merged pull request had, so
// that they count as landed however its squash was edited.
func (p *proposer) merged(ctx context.Context) (vouched []git.Hash, err error) {
	mark, err := p.v.Landed()
	if err != nil || p.host == nil {
		return nil, err
	}
	for _, g := range mark.Gathered {
		for _, pr := range p.host.merged(g.Branch) {
			switch had, err := p.host.had(ctx, pr, g.Commit); {
			case err != nil:
				return nil, err
			case had && reaches(ctx, p.host.repo, pr.MergeCommit.Hash, git.Ref(p.base)):
				vouched = append(vouched, g.Commit)
			case had:
				p.behind[g.Branch] = pr
			}
		}
	}
	return vouched, nil
}

func (p *proposer) lacksMerge(branch git.Branch, pr *gh.PullRequest) error {
	base := p.v.Charter.Base
	refusal := fail.BaseBehind.Errorf("the pull request of %s is merged, but %s here lacks that merge", branch, base)
	if pr.FromFork { // the base may follow the fork, which gets nothing by itself
		return refusal.Hintf("with %s checked out, run `git pull --no-rebase --ff --no-edit %s %[1]s`, then run this again",
			base, pr.Repository())
	}
	return refusal.Hintf("with %s checked out, run `git pull --no-rebase --ff --no-edit`, then run this again", base)
}

// offer brings one branch and its pull request up to date with the batches.
func (p *proposer) offer(ctx context.Context, branch git.Branch, batches []*batch) error {
	if merged := p.behind[branch]; merged != nil {
		return p.lacksMerge(branch, merged)
	}
	var pr *gh.PullRequest
	var unanswered error
	if p.host != nil {
		pr, unanswered = p.host.current(ctx, branch)
	}
	m, err := p.onBranch(branch)
	if err != nil {
		return err
	}
	defer p.absorb(m)
	if err := p.gather(ctx, m, batches, pr); err != nil {
		return err
	}
	v, err := p.s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	mark, err := v.Landed()
	if err != nil {
		return err
	}
	batches = slices.DeleteFunc(slices.Clone(batches), func(b *batch) bool { return gatheringOf(mark, branch, b.own[0]) == nil })
	if len(batches) == 0 {
		return nil
	}
	account, err := p.accountOf(ctx, v, m, batches)
	if err != nil {
		return err
	}
	m.Description = account.standalone()
	if pr == nil || pr.Head != m.After && !p.host.isQueued(pr) {
		if err := m.push(ctx); err != nil {
			return err
		}
	}
	if p.host == nil || unanswered != nil {
		return unanswered
	}
	pr, did, err := p.publish(ctx, m, batches, account, pr)
	if err != nil {
		return err
	}
	p.report(m, pr, did, batches)
	if did == PullRequestClosed {
		return nil
	}
	m.Description = "" // the pull request has it
	if did != PullRequestUnchanged {
		defer p.host.forget(branch)
	}
	return p.passOnFeedback(ctx, m, batches, pr, did)
}

// report says what has become of the pull request of m's branch.
func (p *proposer) report(m *merger, pr *gh.PullRequest, did PullRequestFate, batches []*batch) {
	proposal := &PullRequest{Number: pr.Number, URL: pr.URL, Branch: m.Branch, Tasks: tasksIn(batches), Outcome: did}
	p.PullRequests = append(p.PullRequests, proposal)
	if did != PullRequestUnchanged {
		p.opts.tell(Event{Kind: EventPullRequest, Branch: m.Branch, Commit: m.After, PullRequest: proposal, Message: proposal.String()})
	}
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
	queued := pr != nil && p.host.isQueued(pr)
	current := pr == nil || pr.State != gh.Open || !pr.Conflicts()
	for _, b := range batches {
		b.bring(m.has)
		held, err := m.hold(holds, b)
		if err != nil {
			return err
		}
		g := gatheringOf(mark, m.Branch, b.last())
		if queued && !held && g == nil {
			b.Outcome = FateHeld
			b.Reason = fmt.Sprintf("pull request %d is in GitHub's merge queue, and takes no commits meanwhile", pr.Number)
		}
		// Once a part has been squashed, only a merge takes it out of the diff.
		current = current && (held || g != nil && state.Every(g.Handovers, func(id state.HandoverID) bool {
			h, _ := state.Handovers.Get(holds.v, id)
			return h != nil && h.LandedIn == ""
		}))
	}
	if m.Before, err = m.s.Here().Repo().Resolve(ctx, string(m.Branch.Ref())); err != nil {
		return err
	}
	m.After = m.Before
	if queued || current && m.Before != "" {
		for _, b := range batches {
			b.Outcome, m.Work = cmp.Or(b.Outcome, FateGathered), append(m.Work, b.Landing)
		}
		return nil
	}
	if err := branches.FetchUpstreams(ctx, m.s, m.Branch); err != nil {
		return err
	}
	if m.v.Charter.Linear() && !p.isCommon(m.Branch) {
		m.footing = footingOf(mark, batches[0])
	}
	if err := m.openBranch(ctx); err != nil {
		return err
	}
	return m.land(ctx, batches)
}

// footingOf lists the gatherings that hold only work which a batch was built on.
func footingOf(mark *state.Landed, b *batch) []state.Gathering {
	beneath := idsOf(slices.DeleteFunc(slices.Clone(b.adds), b.owns))
	return slices.DeleteFunc(slices.Clone(mark.Gathered), func(g state.Gathering) bool {
		return !state.Every(g.Handovers, func(id state.HandoverID) bool { return slices.Contains(beneath, id) })
	})
}

// accountOf describes the pull request of m's branch.
func (p *proposer) accountOf(ctx context.Context, v *state.View, m *merger, batches []*batch) (account, error) {
	if p.opts.ForPlan && p.isCommon(m.Branch) {
		return m.describePlan(ctx, v)
	}
	return m.describe(v, batches)
}

func gatheringOf(mark *state.Landed, branch git.Branch, h *state.Handover) *state.Gathering {
	hasIt := func(g state.Gathering) bool { return g.Branch == branch && slices.Contains(g.Handovers, h.ID) }
	if at := slices.IndexFunc(mark.Gathered, hasIt); at >= 0 {
		return &mark.Gathered[at]
	}
	return nil
}

// onBranch returns a merger for a branch that starts from the base.
func (p *proposer) onBranch(branch git.Branch) (m *merger, err error) {
	m = &merger{
		Report: &Report{Branch: branch}, s: p.s, opts: p.opts, lock: p.lock, v: p.v, backlog: p.backlog, checker: p.checker,
		base: p.base, mark: p.mark, in: maps.Clone(p.in), failed: p.failed,
	}
	m.judge, m.stacks = m.newJudge(), p.stacks && p.isCommon(branch)
	m.merges, err = branches.MergeOptions(p.s, p.v, p.s.Me(), branch)
	return m, err
}

// absorb adds one branch's report to the whole.
func (p *proposer) absorb(m *merger) {
	p.Work = append(p.Work, m.Work...)
	p.Flaky = append(p.Flaky, m.Flaky...)
	p.Checks += m.Checks
	p.Broken = cmp.Or(p.Broken, m.Broken)
	if !p.perTask {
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
	for _, branch := range p.ourBranches(before) {
		if p.opts.Into != "" || slices.Contains(p.ourBranches(now), branch) {
			continue
		}
		if tip, err := repo.Resolve(ctx, string(branch.Ref())); err != nil {
			return err
		} else if reaches(ctx, repo, tip, git.Ref(cmp.Or(p.mark, p.base))) {
			_ = repo.DeleteBranches(ctx, []git.Branch{branch}) // one that someone has checked out stays
		}
	}
	v, err := p.s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	defer branches.Tidy(ctx, p.s)
	return branches.CloseParkings(ctx, p.s, v, p.base)
}
