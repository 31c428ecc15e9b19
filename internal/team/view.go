package team

import (
	"bytes"
	"context"
	"errors"
	"io/fs"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
)

// view is the team at one commit, with what has been parsed of it so far. It
// belongs to one goroutine.
type view struct {
	around   Surroundings
	snap     Snapshot
	charter  *Charter
	unknown  map[string]unknownFields
	held     map[MemberName]*holding
	foldCase *bool
	standIns map[string]recordVersions // the malformed records that were read
}

// parsedCharter spares each view of an unchanged team.toml the parsing.
type parsedCharter struct {
	source  []byte
	charter *Charter
}

// emptyView reads a snapshot that may hold no team.
func (s *Session) emptyView(snap *gitbus.Snapshot) *view {
	return newView(snap, surroundings{s})
}

// surroundings is what a session tells the rules of the world.
type surroundings struct{ *Session }

func (s surroundings) IgnoresCase() bool { return s.here.IgnoreCase() }
func (s surroundings) Strict() bool      { return s.opts.Offline }

func (s surroundings) HasRemote() bool {
	_, linked := s.Link()
	return linked
}

func (s surroundings) At(commit git.Hash) (Snapshot, error) {
	return s.bus.At(context.Background(), commit)
}

// ViewAt reads the team as an earlier commit left it.
func (s *Session) ViewAt(ctx context.Context, commit git.Hash) (*view, error) {
	snap, err := s.bus.At(ctx, commit)
	if err != nil {
		return nil, err
	}
	return s.viewOf(snap)
}

// viewOf reads the team in a snapshot, live or deleted.
func (s *Session) viewOf(snap *gitbus.Snapshot) (*view, error) {
	data, err := snap.Read(charterPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fail.NoTeam.Errorf("this repository has no team named %s", s.team).
			Hintf("start it with `teamctl init %s`; `git branch --list 'teamctl/*'` lists the teams", s.team)
	}
	if err != nil && !errors.Is(err, gitbus.ErrTooLarge) {
		return nil, err
	}
	v := s.emptyView(snap)
	if parsed := s.charter.Load(); parsed != nil && bytes.Equal(parsed.source, data) {
		v.charter = parsed.charter
		return v, nil
	}
	if sound, err := v.readCharter(data); err != nil {
		return nil, err
	} else if sound {
		s.charter.Store(&parsedCharter{source: data, charter: v.charter})
	}
	return v, nil
}

// live refuses a view in which the session's team has been deleted.
func (s *Session) live(v *view, err error) (*view, error) {
	if err != nil {
		return nil, err
	}
	if !v.charter.Deleted() && v.charter.ID == s.id {
		return v, nil
	}
	deleted := fail.TeamDeleted.Errorf("team %s was deleted", s.team)
	if s.seat != nil {
		return nil, deleted.Hintf("run `teamctl delete` to clean up this clone; it keeps all work")
	}
	return nil, deleted.Hintf("read its history with `teamctl log`, or start a team with `teamctl init TEAM`")
}

// readLocalAny reads what this clone knows of the team, live or deleted.
func (s *Session) readLocalAny(ctx context.Context) (*view, error) {
	snap, err := s.bus.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return s.viewOf(snap)
}

// readLocal reads a live team without waiting for the network.
func (s *Session) readLocal(ctx context.Context) (*view, error) { return s.live(s.readLocalAny(ctx)) }

// readAny reads the team, live or deleted: fresh, or with a note on how stale.
func (s *Session) readAny(ctx context.Context) (*view, error) {
	s.refresh(ctx)
	return s.readLocalAny(ctx)
}

// read is readAny for a team that must be live.
func (s *Session) read(ctx context.Context) (*view, error) { return s.live(s.readAny(ctx)) }

// readAsActor is read for the checks before an operation that changes the team.
func (s *Session) readAsActor(ctx context.Context) (*view, *Member, error) {
	v, err := s.read(ctx)
	if err != nil {
		return nil, nil, err
	}
	me, err := s.actor(v)
	return v, me, err
}

// tolerate reports a malformed record and says whether err was one.
func (v *view) tolerate(err error) bool {
	if !fail.DamagedRecord.Is(err) {
		return false
	}
	v.around.NoteOnce(err.Error(), "%v; run `teamctl doctor`", err)
	return true
}
