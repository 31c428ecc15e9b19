package team

import (
	"context"
	"errors"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/worktree"
)

// Guard judges what git is about to do in one checkout, for one team. It never
// waits for the network.
type Guard struct {
	s  *Session
	v  *view
	me *Member
}

// RunGuard calls check for each team that has a member in the checkout, so a
// checkout of no team is left alone. A team that cannot be read stops a
// teammate, but never the repository's owner.
func RunGuard(ctx context.Context, opts Options, check func(*Guard) error) error {
	opts.Offline = true
	teams, err := Seated(opts.Dir)
	for _, name := range teams {
		err = fail.First(err, guardTeam(ctx, opts, name, len(teams) > 1, check))
	}
	return err
}

func guardTeam(ctx context.Context, opts Options, name Name, several bool, check func(*Guard) error) error {
	// In the founder's checkout a name given for one team means nothing to the others.
	if several && opts.Team != "" && foldName(opts.Team) != string(name) {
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
		g.s.upgradeGuard(ctx)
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

func openGuard(ctx context.Context, opts Options) (*Guard, error) {
	s, err := Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	g := &Guard{s: s}
	if g.v, err = s.readLocal(ctx); err == nil {
		g.me, err = s.self(g.v)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return g, nil
}

// ownersCheckout reports whether the founder is acting, without reading the bus.
func ownersCheckout(opts Options, name Name) bool {
	here, err := git.Discover(opts.Dir)
	if err != nil || opts.As != "" || opts.Agent != "" {
		return false
	}
	seat, _ := readSeat(here, name)
	return seat != nil && seat.Home
}

// Commit refuses a commit that changes files which the member may not change.
func (g *Guard) Commit(ctx context.Context) error {
	paths, err := g.s.aboutToCommit(ctx, g.v, g.me)
	if err != nil {
		return err
	}
	verdicts, err := g.v.judge(g.me, paths)
	if err == nil && slices.ContainsFunc(verdicts, Verdict.refused) && !g.s.seat.Home {
		verdicts, err = g.withoutUndoing(ctx, verdicts)
	}
	if err != nil {
		return err
	}
	err = g.v.refusal(g.me, verdicts)
	if g.report(ctx, err); fail.NotOwner.Is(err) {
		fail.Explain(err).Hint += "\n" + howToUnstage(verdicts)
	}
	return err
}

func (d Verdict) refused() bool { return !d.Allowed }

// aboutToCommit lists the staged paths that count as m's own changes. The
// lead's pulls and merges bring in other people's, and so count for nothing.
func (s *Session) aboutToCommit(ctx context.Context, v *view, m *Member) ([]string, error) {
	if v.charter.commands(m) {
		operation, err := s.here.Operation(ctx)
		if err != nil || operation == "merge" || operation == "rebase" || s.here.Squashing() {
			return nil, err
		}
	}
	return worktree.StagedChanges(ctx, s.here)
}

// withoutUndoing drops the files that are staged as they were before HEAD. Git
// does not tell this hook of --amend, by which a member takes a forbidden change
// back out; if it is no amend, the branch update is refused instead.
func (g *Guard) withoutUndoing(ctx context.Context, verdicts []Verdict) ([]Verdict, error) {
	repo := g.s.here.Repo()
	parent, err := repo.Resolve(ctx, "HEAD^")
	if err != nil || parent == "" {
		return verdicts, err
	}
	amended, err := repo.Staged(ctx, parent)
	slices.Sort(amended)
	return slices.DeleteFunc(verdicts, func(d Verdict) bool {
		_, differs := slices.BinarySearch(amended, d.Path)
		return !differs
	}), err
}

// report tells the lead of a reach for what is not the member's, once however
// often it is tried. Slips that concern the member alone are not worth a message.
func (g *Guard) report(ctx context.Context, refusal error) {
	if refusal == nil || !slices.Contains([]fail.Code{fail.NotOwner.Code, fail.PlanRequired.Code, fail.ProtectedBranch.Code, fail.RemoteDelete.Code}, fail.Explain(refusal).Code) {
		return
	}
	held, err := g.v.holding(g.me.Name)
	if err == nil {
		report := Message{Kind: KindViolation, Task: held.Task, Body: "The guard refused a change of mine: " + refusal.Error()}
		err = g.s.tellLeadOnce(ctx, g.v, report, report.Body)
	}
	if err != nil {
		g.s.notef("the lead could not be told: %v", err)
	}
}
