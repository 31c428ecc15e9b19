package team

import (
	"context"
	"errors"
	"io/fs"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// EmptyView reads a snapshot that may hold no team.
func (s *Session) EmptyView(snap *gitbus.Snapshot) *state.View {
	return state.NewView(snap, surroundings{s})
}

// surroundings is what a session tells the rules of the world.
type surroundings struct{ *Session }

func (s surroundings) IgnoresCase() bool { return s.here.IgnoreCase() }

func (s surroundings) Strict() bool { return s.opts.Offline }

func (s surroundings) HasRemote() bool {
	_, linked := s.Link()
	return linked
}

func (s surroundings) At(commit git.Hash) (state.Snapshot, error) {
	return s.bus.At(context.Background(), commit)
}

func (s surroundings) Compare(mine, theirs git.Hash) (conflicts []string, apart bool, err error) {
	ctx, repo := context.Background(), s.here.Repo()
	if within, err := repo.IsAncestor(ctx, theirs, mine); within || err != nil {
		return nil, false, err
	}
	merged, err := repo.MergeTree(ctx, mine, theirs)
	return merged.Conflicts, true, err
}

// ViewAt reads the team as an earlier commit left it.
func (s *Session) ViewAt(ctx context.Context, commit git.Hash) (*state.View, error) {
	snap, err := s.bus.At(ctx, commit)
	if err != nil {
		return nil, err
	}
	return s.ViewOf(snap)
}

// ViewOf reads the team in a snapshot, live or deleted.
func (s *Session) ViewOf(snap *gitbus.Snapshot) (*state.View, error) {
	data, err := snap.Read(state.CharterPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fail.NoTeam.Errorf("this repository has no team named %s", s.team).
			Hintf("start it with `teamctl init %s`; `git branch --list 'teamctl/*'` lists the teams", s.team)
	}
	if err != nil && !errors.Is(err, gitbus.ErrTooLarge) {
		return nil, err
	}
	v := s.EmptyView(snap)
	v.Charter = s.notary.Charters.Sound(data)
	if v.Charter == nil {
		if err := v.ReadCharter(data); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// Live refuses a view in which the session's team has been deleted.
func (s *Session) Live(v *state.View, err error) (*state.View, error) {
	if err != nil {
		return nil, err
	}
	if !v.Charter.Deleted() && v.Charter.ID == s.id {
		return v, nil
	}
	return nil, s.deleted()
}

// ReadLocalAny reads what this clone knows of the team, live or deleted.
func (s *Session) ReadLocalAny(ctx context.Context) (*state.View, error) {
	snap, err := s.bus.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return s.ViewOf(snap)
}

// ReadLocal is Read without waiting for the network.
func (s *Session) ReadLocal(ctx context.Context) (*state.View, error) {
	return s.readable(s.ReadLocalAny(ctx))
}

// ReadAny reads the team, live or deleted: fresh, or with a note on how stale.
func (s *Session) ReadAny(ctx context.Context) (*state.View, error) {
	s.refresh(ctx)
	return s.ReadLocalAny(ctx)
}

// Read is ReadAny that refuses a deleted team to its members, who must clean up.
func (s *Session) Read(ctx context.Context) (*state.View, error) { return s.readable(s.ReadAny(ctx)) }

// ReadAsActor is read for the checks before an operation that changes the team.
func (s *Session) ReadAsActor(ctx context.Context) (*state.View, *state.Member, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, nil, err
	}
	me, err := s.Actor(v)
	return v, me, err
}
