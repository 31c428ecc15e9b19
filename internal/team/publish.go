package team

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// A team with a remote sends it every commit that is pinned, with all its history.
// Two things stand in the way of that: commits on the base that the user has not
// pushed, and the user's pre-push hook, which may be a scanner for secrets.

// Patience with the remote. A pre-push hook may be silent for long.
const (
	FetchPatience = 30 * time.Second
	PushPatience  = 15 * time.Minute
)

// screened is the key under which a session notes that a commit has passed.
type screened git.Hash

// NeedsScreening reports whether Screen could refuse the commits. It never waits for the network.
func (s *Session) NeedsScreening(ctx context.Context, v *state.View, commits ...git.Hash) bool {
	link, linked := s.Link()
	passed := func(commit git.Hash) bool {
		_, noted := s.noted.Load(screened(commit))
		return noted
	}
	if !linked || state.Every(commits, passed) {
		return false
	}
	if hooked, err := worktree.HasPrePushHook(ctx, s.here); hooked || err != nil {
		return true
	}
	unpushed, err := s.unpushedIn(ctx, v, link.Name, commits)
	return len(unpushed) > 0 || err != nil
}

// Screen refuses commits that may not go to the team's remote, if it has one. Where
// that is for the lead to change, the caller waits on the lead.
func (s *Session) Screen(ctx context.Context, commits ...git.Hash) error {
	v, err := s.ReadLocal(ctx)
	link, linked := s.Link()
	if err != nil || !linked {
		return err
	}
	err = s.RequirePushed(ctx, v, link.Name, commits...)
	if fail.Unpushed.Is(err) && !v.Charter.Commands(v.Charter.Members[s.me]) {
		return s.awaitPush(ctx, commits[0], fail.Explain(err))
	}
	if err == nil {
		err = s.AskPrePushHook(ctx, link.Name, commits...)
	}
	if err != nil {
		return err
	}
	for _, commit := range commits {
		s.noted.Store(screened(commit), true)
	}
	return nil
}

// AskPrePushHook runs the user's pre-push hook on commits that are to be pinned on a
// remote, unless they add only merges to what that has.
func (s *Session) AskPrePushHook(ctx context.Context, remote string, commits ...git.Hash) error {
	if hooked, err := worktree.HasPrePushHook(ctx, s.here); !hooked {
		return err
	}
	known, err := s.knownTo(ctx, remote)
	if err != nil {
		return err
	}
	news, err := s.here.Repo().CommitsOfAll(ctx, commits, slices.Collect(maps.Values(known)))
	if err != nil || !slices.ContainsFunc(news, func(c git.Authored) bool { return len(c.Parents) < 2 }) {
		return err
	}
	refs := map[git.Ref]git.Hash{}
	for _, commit := range commits {
		refs[s.team.Pins()+"/"+git.Ref(commit)] = commit
	}
	err = s.here.Repo().Remote(remote, PushPatience).Attended(s.opts.Attended()).Rehearse(ctx, refs)
	failure, failed := errors.AsType[*git.TransportError](err)
	switch {
	case !failed:
		return err
	case failure.SignIn:
		return fmt.Errorf("%w: %w", gitbus.ErrSignIn, failure)
	case failure.Mishap != git.Refused:
		return fmt.Errorf("%w: %w", gitbus.ErrUnreachable, failure)
	}
	return fail.HookRefused.Errorf("the repository's pre-push hook refuses these commits, so they stay in this clone\n%s",
		strings.TrimSuffix(safetext.Frame("git push", failure.Words), "\n")).
		Hintf("nothing was changed; mend what it names, in every commit if it is a secret, and run this again")
}

// knownTo lists the refs whose commits a remote has, as far as this clone knows.
func (s *Session) knownTo(ctx context.Context, remote string) (map[git.Ref]git.Hash, error) {
	patterns := []git.Ref{git.Ref("refs/remotes/" + remote)}
	if link, linked := s.Link(); linked && link.Name == remote {
		patterns = append(patterns, s.team.Pins())
	}
	return s.here.Repo().Refs(ctx, patterns...)
}

type baseAdmitted struct{}

// WithBaseAdmitted is for a landing that has seen to the user's commits on the base,
// and goes on to add the team's, which nobody has pushed either.
func WithBaseAdmitted(ctx context.Context) context.Context {
	return context.WithValue(ctx, baseAdmitted{}, true)
}

// RequirePushed refuses to send a remote commits that would take along the user's
// own unpushed ones on the base. It has nothing to say of a remote without the base.
func (s *Session) RequirePushed(ctx context.Context, v *state.View, remote string, commits ...git.Hash) error {
	unpushed, err := s.unpushedIn(ctx, v, remote, commits)
	if len(unpushed) > 0 {
		s.FetchBase(ctx, v.Charter.Base, remote) // they may have been pushed from elsewhere
		unpushed, err = s.unpushedIn(ctx, v, remote, commits)
	}
	if len(unpushed) == 0 {
		return err
	}
	return RefuseUnpushed(v.Charter.Base, remote, unpushed)
}

// RefuseUnpushed names the user's commits that would be published.
func RefuseUnpushed(base git.Branch, remote string, unpushed []git.Authored) *fail.Error {
	var names []string
	for _, c := range unpushed {
		names = append(names, fmt.Sprintf("%s (%s)", c.Commit.Short(), safetext.Excerpt(c.Subject, 60)))
	}
	return fail.Unpushed.Errorf("this would publish %s on %s that %s lacks: %s",
		words.Count(len(unpushed), "commit"), base, remote, words.Some(names)).Hintf("%s, then run this again", howToPublish(base, remote))
}

func howToPublish(base git.Branch, remote string) string {
	return words.Sprintf("push with `git push %s %s`, or let teamctl publish such commits with `teamctl config set publish.unpushed true`",
		remote, base)
}

// FetchBase updates this clone's copy of a remote's base. Without an answer the old copy serves.
func (s *Session) FetchBase(ctx context.Context, base git.Branch, remote string) {
	repo := s.here.Repo().WithoutHooks()
	_ = repo.Remote(remote, FetchPatience).Attended(s.opts.Attended()).FetchBranch(ctx, repo.NamesakeOn(ctx, base, remote))
}

// unpushedIn lists the user's unpushed commits on the base that are in the history of these.
func (s *Session) unpushedIn(ctx context.Context, v *state.View, remote string, commits []git.Hash) ([]git.Authored, error) {
	local, err := s.Local()
	if err != nil || local.Publish.Unpushed || ctx.Value(baseAdmitted{}) != nil {
		return nil, err
	}
	known, err := s.knownTo(ctx, remote)
	if err != nil {
		return nil, err
	}
	repo := s.here.Repo()
	unpushed, err := repo.Unpushed(ctx, v.Charter.Base, remote, known)
	if err != nil || len(unpushed) == 0 {
		return nil, err
	}
	carried, err := repo.Beyond(ctx, commits, string(repo.NamesakeOn(ctx, v.Charter.Base, remote).Copy))
	unpushed = slices.DeleteFunc(unpushed, func(c git.Authored) bool { return !carried.Has(c.Commit) })
	if err != nil || len(unpushed) == 0 {
		return nil, err
	}
	return withoutTeamsWork(v, carried, unpushed)
}

// withoutTeamsWork drops the commits that members have made, or that landing has made of those.
func withoutTeamsWork(v *state.View, history git.Graph, commits []git.Authored) ([]git.Authored, error) {
	all, err := state.Handovers.All(v)
	teams := git.Graph{}
	for _, h := range all {
		own := history.From(h.Commit)
		beneath := history.From(h.From...)
		if h.Landing != nil {
			maps.Copy(own, history.From(h.Landing.Commit))
			maps.Copy(beneath, history.From(h.Landing.Onto))
		}
		maps.DeleteFunc(own, func(commit git.Hash, _ []git.Hash) bool { return beneath.Has(commit) })
		maps.Copy(teams, own)
	}
	return slices.DeleteFunc(commits, func(c git.Authored) bool { return teams.Has(c.Commit) }), err
}
