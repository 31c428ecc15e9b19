package branches

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// Pushed is a branch that the remote now has, after a pull.
type Pushed struct {
	*Pulled
	To string `json:"to"` // such as origin/team/crew/alice
}

// Push pulls, and then pushes the caller's branch, by force only over commits that
// have landed as a squash.
func Push(ctx context.Context, s Session) (*Pushed, error) {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := remoteFor(ctx, s, v); err != nil {
		return nil, err
	}
	// Someone may push between the pull and the push.
	for tries := 3; ; tries-- {
		pulled, err := pull(ctx, s, "", true)
		if err == nil && me.Branch != "" {
			err = auditBranch(ctx, s, me)
		}
		if err != nil {
			return nil, err
		}
		upstream, err := PushBranch(ctx, s, v, pulled.Branch, me.Branch == "")
		if err == nil && v.Charter.Signed() && me.Branch != "" {
			err = vouch(ctx, s)
		}
		if !fail.BranchBehind.Is(err) || tries == 0 {
			return &Pushed{Pulled: pulled, To: upstream.String()}, err
		}
	}
}

func auditBranch(ctx context.Context, s Session, m *state.Member) error {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	w, err := committedWorkOf(ctx, s, v, m)
	if err != nil {
		return err
	}
	return Audit(v, m, w)
}

// remoteFor chooses the remote for a branch that follows none: the team's, the
// base's, origin, or the only one.
func remoteFor(ctx context.Context, s Session, v *state.View) (string, error) {
	if state, linked := s.Link(); linked {
		return state.Name, nil
	}
	base, err := s.Here().Repo().Tracking(ctx, v.Charter.Base)
	if err != nil || base.Remote != "" {
		return base.Remote, err
	}
	switch names, err := s.Here().Repo().RemoteNames(ctx); {
	case err != nil:
		return "", err
	case len(names) == 1:
		return names[0], nil
	case slices.Contains(names, "origin"):
		return "origin", nil
	}
	return "", fail.NoRemote.Errorf("there is no remote to push to").
		Hintf("add one with `git remote add origin URL`; teammates in this clone need no push, only `teamctl pull --from NAME`")
}

// pushRemoteFor is remoteFor for a user who may work on a fork. The base then
// follows the original, named upstream, to which only its maintainers can push.
func pushRemoteFor(ctx context.Context, s Session, v *state.View) (string, error) {
	repo := s.Here().Repo()
	if link, linked := s.Link(); linked {
		return link.Name, nil
	}
	if chosen, err := repo.PushRemote(ctx, v.Charter.Base); chosen != "" || err != nil {
		return chosen, err
	}
	remote, err := remoteFor(ctx, s, v)
	if remote != "upstream" {
		return remote, err
	}
	names, err := repo.RemoteNames(ctx)
	if slices.Contains(names, "origin") {
		return "origin", err
	}
	return remote, err
}

// PushBranch pushes a branch to its upstream, or else under its own name, which
// it then follows. A branch that was cut from a protected one may follow that,
// and is never pushed there.
func PushBranch(ctx context.Context, s Session, v *state.View, branch git.Branch, byLead bool) (git.Tracked, error) {
	repo := s.Here().Repo()
	followed, err := repo.Tracking(ctx, branch)
	if err != nil {
		return git.Tracked{}, err
	}
	upstream := followed
	if followed.Remote == "" || followed.Branch != branch && v.Charter.Protects(followed.Branch) {
		remote, err := pushRemoteFor(ctx, s, v)
		if err != nil {
			return git.Tracked{}, err
		}
		upstream = git.OnRemote(remote, branch)
	}
	if !byLead && v.Charter.Protects(upstream.Branch) {
		return upstream, fail.ProtectedBranch.Errorf("a teammate cannot push %s, which is protected", upstream.Branch).
			Hintf("run `teamctl done`; the lead lands the work")
	}
	// The lead who pushes its own branch asks for all that is on it.
	if owner := v.Charter.OnBranch(branch); owner != nil {
		if err := s.RequirePushed(ctx, v, upstream.Remote, git.Hash(branch.Ref())); err != nil {
			return upstream, err
		}
	}
	remote := repo.Remote(upstream.Remote, team.PushPatience).Attended(s.Options().Attended())
	failure := explainTransport(remote.PushBranch(ctx, branch, upstream.Branch), upstream)
	if fail.BranchBehind.Is(failure) && !v.Charter.Protects(upstream.Branch) {
		// The branch has started afresh since all that the remote has of it was squashed.
		if old, _ := repo.Resolve(ctx, string(upstream.Copy)); Superseded(ctx, s, old) {
			failure = explainTransport(remote.ReplaceBranch(ctx, branch, upstream.Branch, old), upstream)
		}
	}
	// Following a branch that is ahead lets the next pull bring it in.
	if upstream != followed && (failure == nil || fail.BranchBehind.Is(failure)) {
		unlock, err := clone.LockSeats(ctx, s.Here())
		if err != nil {
			return upstream, err
		}
		defer unlock()
		failure = fail.First(repo.Track(ctx, branch, upstream), failure)
	}
	return upstream, failure
}

// PushCommit moves a remote branch to a commit that no branch here has yet.
func PushCommit(ctx context.Context, s Session, upstream git.Tracked, commit git.Hash) error {
	remote := s.Here().Repo().Remote(upstream.Remote, team.PushPatience).Attended(s.Options().Attended())
	return explainTransport(remote.PushCommit(ctx, commit, upstream.Branch), upstream)
}

// FetchUpstreams updates this clone's copies of what the branches follow.
func FetchUpstreams(ctx context.Context, s Session, branches ...git.Branch) error {
	for _, branch := range slices.Compact(branches) {
		upstream, err := s.Here().Repo().Tracking(ctx, branch)
		if err == nil && upstream.Remote != "" {
			err = FetchBranch(ctx, s, upstream)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// FetchBranch takes a branch that the remote lacks, as after a merged pull
// request, for one with nothing new.
func FetchBranch(ctx context.Context, s Session, t git.Tracked) error {
	remote := s.Here().Repo().WithoutHooks().Remote(t.Remote, team.FetchPatience).Attended(s.Options().Attended())
	err := remote.FetchBranch(ctx, t)
	if _, local := errors.AsType[*git.Error](err); local {
		err = remote.FetchBranch(ctx, t) // another worktree's fetch held the same ref
	}
	if failure, ok := errors.AsType[*git.TransportError](err); ok && failure.Mishap == git.NoSuchRef {
		return nil
	}
	return explainTransport(err, t)
}

func explainTransport(err error, t git.Tracked) error {
	failure, ok := errors.AsType[*git.TransportError](err)
	switch {
	case !ok:
		return err
	case failure.Mishap == git.Stale:
		return fail.BranchBehind.Errorf("%s has commits that this branch lacks", t).Hintf("run the command again, which brings them in first")
	case failure.SignIn:
		return fail.Explain(fmt.Errorf("%w: %w", gitbus.ErrSignIn, failure))
	case failure.Mishap == git.Refused:
		return fail.RemoteRejected.Errorf("%s was refused: %v", t, failure).
			Hintf("your commits are safe here; mend the cause and run the command again")
	}
	return fail.RemoteUnreachable.Errorf("%s cannot be reached: %v", t.Remote, failure).
		Hintf("your commits are safe here; run the command again when the remote answers")
}

// AdmitBase refuses a landing that would publish the user's unpushed commits on the
// base unasked: under a gathered branch that is pushed, or through the team's
// remote. It returns the context for the landing.
func AdmitBase(ctx context.Context, s Session, v *state.View, gathers, pushes bool) (context.Context, error) {
	link, linked := s.Link()
	remote := link.Name
	switch {
	case gathers && pushes:
		remote, _ = baseOnRemote(ctx, s, v)
	case !linked || pushes:
		return team.WithBaseAdmitted(ctx), nil
	}
	open, err := state.Handovers.OpenNumbers(v)
	if err != nil || len(open) == 0 || remote == "" {
		return ctx, err
	}
	return team.WithBaseAdmitted(ctx), s.RequirePushed(ctx, v, remote, git.Hash(v.Charter.Base.Ref()))
}

// RequireBasePushed is AdmitBase for pull requests of a team that is yet to be made.
func RequireBasePushed(ctx context.Context, here git.Checkout, local clone.Local, base git.Branch) error {
	repo := here.Repo()
	followed, err := repo.Tracking(ctx, base)
	if err != nil || local.Publish.Unpushed {
		return err
	}
	remote := cmp.Or(followed.Remote, team.UsualRemoteOf(ctx, repo))
	list := func() ([]git.Authored, error) {
		known, err := repo.Refs(ctx, git.Ref("refs/remotes/"+remote))
		if err != nil {
			return nil, err
		}
		return repo.Unpushed(ctx, base, remote, known)
	}
	unpushed, err := list()
	if len(unpushed) > 0 {
		// They may have been pushed from elsewhere. Without an answer the old copy serves.
		_ = repo.WithoutHooks().Remote(remote, team.FetchPatience).FetchBranch(ctx, repo.NamesakeOn(ctx, base, remote))
		unpushed, err = list()
	}
	if len(unpushed) == 0 {
		return err
	}
	return team.RefuseUnpushed(base, remote, unpushed)
}
