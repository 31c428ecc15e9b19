package guard

import (
	"context"
	"errors"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/filequeue"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// Guard judges what git is about to do in one checkout, for one team. It never
// waits for the network.
type Guard struct {
	s  Session
	v  *state.View
	me *state.Member
}

// forEachTeam calls check for each team that has a member in the checkout, so a
// checkout of no team is left alone. A team that cannot be read stops a
// teammate, but never the repository's owner.
func forEachTeam(ctx context.Context, opts team.Options, check func(*Guard) error) error {
	opts.Offline = true
	teams, err := team.Seated(opts.Dir)
	for _, name := range teams {
		err = fail.First(err, guardTeam(ctx, opts, name, len(teams) > 1, check))
	}
	return err
}

func guardTeam(ctx context.Context, opts team.Options, name state.Name, several bool, check func(*Guard) error) error {
	// In the founder's checkout a name given for one team means nothing to the others.
	if several && opts.Team != "" && state.FoldName(opts.Team) != string(name) {
		opts.As, opts.Agent = "", ""
	}
	opts.Team = string(name)
	g, err := openGuard(ctx, opts)
	if several && fail.UnknownMember.Is(err) {
		opts.As, opts.Agent = "", ""
		g, err = openGuard(ctx, opts)
	}
	if err == nil {
		defer g.s.Close()
		if err = check(g); err == nil || fail.Explain(err).Class == fail.Refused {
			return err
		}
	}
	cause := fail.Explain(err)
	switch {
	case cause.Code == fail.TeamDeleted.Code || ownersCheckout(opts, name):
		if opts.Notify != nil {
			opts.Notify("nothing was checked for team " + string(name) + ": " + cause.Message + "; " + cause.Hint)
		}
		return nil
	case cause.Class == fail.Refused || errors.Is(err, context.Canceled):
		return err
	}
	return fail.GuardFailed.Errorf("the guard cannot check this against team %s, so it refuses: %s", name, cause.Message).
		Hintf("your changes are kept; %s. The lead can run `teamctl doctor --fix`", cause.Hint)
}

func openGuard(ctx context.Context, opts team.Options) (*Guard, error) {
	s, err := team.Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	g := &Guard{s: s}
	if g.v, err = s.ReadLocal(ctx); err == nil {
		g.me, err = s.Self(g.v)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return g, nil
}

// ownersCheckout reports whether the founder is acting, without reading the bus.
func ownersCheckout(opts team.Options, name state.Name) bool {
	here, err := git.Discover(opts.Dir)
	if err != nil || opts.As != "" || opts.Agent != "" {
		return false
	}
	seat, _ := clone.ReadSeat(here, name)
	return seat != nil && seat.Home
}

// Commit refuses a commit that changes files which the member may not change.
func (g *Guard) Commit(ctx context.Context) error {
	if g.isUserBesideRun() {
		return nil
	}
	paths, err := aboutToCommit(ctx, g.s, g.v, g.me)
	if err == nil && !g.s.Seat().Home {
		err = fail.First(branches.RequireUnmarked(ctx, g.s.Here(), git.InIndex), g.requireNoSetup(ctx, paths), g.requireNoCopies(ctx, paths))
	}
	if err != nil {
		return err
	}
	verdicts, err := g.v.Judge(g.me, paths)
	if err == nil && slices.ContainsFunc(verdicts, state.Verdict.Refused) && !g.s.Seat().Home {
		verdicts, err = g.withoutUndoing(ctx, verdicts)
	}
	if err != nil {
		return err
	}
	if err = queue.Refusal(g.v, g.me, verdicts); err == nil {
		return filequeue.RequireCurrent(ctx, g.s, g.v, g.me, paths)
	}
	g.report(ctx, err)
	if fail.NotOwner.Is(err) {
		var refused []string
		for _, d := range verdicts {
			if d.Refused() {
				refused = append(refused, d.Path)
			}
		}
		fail.Explain(err).Hint += "\n" + howToUnstage(refused) + "; your edits stay"
	}
	return err
}

// isUserBesideRun reports whether the user is committing in their own checkout
// while the run command leads the team. They never agreed to its division of files.
func (g *Guard) isUserBesideRun() bool {
	if !g.me.Founder || g.s.Options().Agent != "" {
		return false
	}
	addedByRun := g.v.Charter.Names(func(m *state.Member) bool { return m.ByRun })
	return len(addedByRun) > 0 || clone.LedByRun(g.s, g.v.Charter)
}

// requireNoSetup refuses what set-up left among the member's own changes, where
// `git add -A` puts it. A commit of nothing else may be meant, and done asks why.
func (g *Guard) requireNoSetup(ctx context.Context, staged []string) error {
	left := worktree.LeftBySetup(ctx, g.s.Here(), staged)
	if len(left) == 0 || len(left) == len(staged) {
		return nil
	}
	return fail.SetupStaged.Errorf("the commit has what this worktree's set-up left, which is not your work: %s", words.Some(left)).
		Hintf("%s, and commit without -a; only if the task asks for one of them, commit that on its own", howToUnstage(left))
}

// aboutToCommit lists the staged paths that count as m's own changes. The
// lead's pulls and merges bring in other people's, and so count for nothing.
func aboutToCommit(ctx context.Context, s Session, v *state.View, m *state.Member) ([]string, error) {
	if v.Charter.Commands(m) {
		operation, err := s.Here().Operation(ctx)
		if err != nil || operation == "merge" || operation == "rebase" || s.Here().Squashing() {
			return nil, err
		}
	}
	return worktree.StagedChanges(ctx, s.Here())
}

// withoutUndoing drops the files that are staged as they were before HEAD. Git
// does not tell this hook of --amend, by which a member takes a forbidden change
// back out; if it is no amend, the branch update is refused instead.
func (g *Guard) withoutUndoing(ctx context.Context, verdicts []state.Verdict) ([]state.Verdict, error) {
	repo := g.s.Here().Repo()
	parent, err := repo.Resolve(ctx, "HEAD^")
	if err != nil || parent == "" {
		return verdicts, err
	}
	amended, err := repo.Staged(ctx, parent)
	slices.Sort(amended)
	return slices.DeleteFunc(verdicts, func(d state.Verdict) bool {
		_, differs := slices.BinarySearch(amended, d.Path)
		return !differs
	}), err
}

// report tells the lead of a reach for what is not the member's, once however
// often it is tried. Slips that concern the member alone are not worth a message.
func (g *Guard) report(ctx context.Context, refusal error) {
	if refusal == nil || !slices.Contains([]fail.Code{fail.NotOwner.Code, fail.PlanRequired.Code,
		fail.ProtectedBranch.Code, fail.RemoteDelete.Code}, fail.Explain(refusal).Code) {
		return
	}
	held, err := g.v.Holding(g.me.Name)
	if err == nil {
		report := state.Message{Kind: state.KindViolation, Task: held.Task, Body: "The guard refused a change of mine: " + refusal.Error()}
		err = g.s.TellLeadOnce(ctx, g.v, report, report.Body)
	}
	if err != nil {
		g.s.Notef("the lead could not be told: %v", err)
	}
}

// howToUnstage says how to take these files, and no others, out of a commit.
func howToUnstage(paths []string) string {
	const most = 100 // the next refusal names the rest
	return words.Sprintf("to commit the rest, first run `git restore --staged -- %s`", git.Pathspecs(paths[:min(len(paths), most)]))
}
