package team

import (
	"context"
	"errors"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
)

// A push runs the user's pre-push hooks, which may be silent for long.
const (
	fetchPatience = 30 * time.Second
	pushPatience  = 15 * time.Minute
)

// Pushed is a branch that the remote now has, after a pull.
type Pushed struct {
	*Pulled
	To string `json:"to"` // such as origin/team/crew/alice
}

// Push pulls, and then pushes the caller's branch, never by force.
func (s *Session) Push(ctx context.Context) (*Pushed, error) {
	v, me, err := s.readAsActor(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := s.remoteFor(ctx, v); err != nil {
		return nil, err
	}
	// Someone may push between the pull and the push.
	for tries := 3; ; tries-- {
		pulled, err := s.pull(ctx, "", func(err error) error { return err })
		if err == nil && me.Branch != "" {
			err = s.auditBranch(ctx, me)
		}
		if err != nil {
			return nil, err
		}
		upstream, err := s.pushBranch(ctx, v, pulled.Branch, me.Branch == "")
		if !fail.BranchBehind.Is(err) || tries == 0 {
			return &Pushed{Pulled: pulled, To: upstream.String()}, err
		}
	}
}

func (s *Session) auditBranch(ctx context.Context, m *Member) error {
	v, err := s.readLocal(ctx)
	if err != nil {
		return err
	}
	w, err := s.committedWorkOf(ctx, v, m)
	if err != nil {
		return err
	}
	return v.audit(m, w)
}

// remoteFor chooses the remote for a branch that follows none: the team's, the
// base's, origin, or the only one.
func (s *Session) remoteFor(ctx context.Context, v *view) (string, error) {
	if state, linked := s.Link(); linked {
		return state.Name, nil
	}
	base, err := s.here.Repo().Tracking(ctx, v.charter.Base)
	if err != nil || base.Remote != "" {
		return base.Remote, err
	}
	switch names, err := s.here.Repo().RemoteNames(ctx); {
	case err != nil:
		return "", err
	case len(names) == 1:
		return names[0], nil
	case slices.Contains(names, "origin"):
		return "origin", nil
	}
	return "", fail.NoRemote.Errorf("there is no remote to push to").Hintf("add one with `git remote add origin URL`; teammates in this clone need no push, only `teamctl pull --from NAME`")
}

// pushBranch pushes a branch to its upstream, or else under its own name, which
// it then follows. A branch that was cut from a protected one may follow that,
// and is never pushed there.
func (s *Session) pushBranch(ctx context.Context, v *view, branch git.Branch, byLead bool) (git.Tracked, error) {
	repo := s.here.Repo()
	followed, err := repo.Tracking(ctx, branch)
	if err != nil {
		return git.Tracked{}, err
	}
	upstream := followed
	if followed.Remote == "" || followed.Branch != branch && v.charter.protects(followed.Branch) {
		remote, err := s.remoteFor(ctx, v)
		if err != nil {
			return git.Tracked{}, err
		}
		upstream = git.OnRemote(remote, branch)
	}
	if !byLead && v.charter.protects(upstream.Branch) {
		return upstream, fail.ProtectedBranch.Errorf("a teammate cannot push %s, which is protected", upstream.Branch).Hintf("run `teamctl done`; the lead lands the work")
	}
	failure := explainTransport(repo.Remote(upstream.Remote, pushPatience).PushBranch(ctx, branch, upstream.Branch), upstream)
	// Following a branch that is ahead lets the next pull bring it in.
	if upstream != followed && (failure == nil || fail.BranchBehind.Is(failure)) {
		unlock, err := lockSeats(ctx, s.here)
		if err != nil {
			return upstream, err
		}
		defer unlock()
		failure = fail.First(repo.Track(ctx, branch, upstream), failure)
	}
	return upstream, failure
}

// fetchUpstreams updates this clone's copies of what the branches follow.
func (s *Session) fetchUpstreams(ctx context.Context, branches ...git.Branch) error {
	for _, branch := range slices.Compact(branches) {
		upstream, err := s.here.Repo().Tracking(ctx, branch)
		if err == nil && upstream.Remote != "" {
			err = s.fetchBranch(ctx, upstream)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fetchBranch takes a branch that the remote lacks, as after a merged pull
// request, for one with nothing new.
func (s *Session) fetchBranch(ctx context.Context, t git.Tracked) error {
	remote := s.here.Repo().WithoutHooks().Remote(t.Remote, fetchPatience)
	err := remote.FetchBranch(ctx, t)
	if _, local := errors.AsType[*git.Error](err); local {
		err = remote.FetchBranch(ctx, t) // another worktree's fetch held the same ref
	}
	if failure, ok := errors.AsType[*git.TransportError](err); ok && failure.Setback == git.NoSuchRef {
		return nil
	}
	return explainTransport(err, t)
}

func explainTransport(err error, t git.Tracked) error {
	failure, ok := errors.AsType[*git.TransportError](err)
	switch {
	case !ok:
		return err
	case failure.Setback == git.Stale:
		return fail.BranchBehind.Errorf("%s has commits that this branch lacks", t).Hintf("run the command again, which brings them in first")
	case failure.Setback == git.Refused:
		return fail.RemoteRejected.Errorf("%s was refused: %v", t, failure).Hintf("your commits are safe here; mend the cause and run the command again")
	}
	return fail.RemoteUnreachable.Errorf("%s cannot be reached: %v", t.Remote, failure).Hintf("your commits are safe here; run the command again when the remote answers")
}
