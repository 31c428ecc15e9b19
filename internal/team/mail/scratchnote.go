package mail

import (
	"context"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
)

// ScratchNames lists the team's notes.
func ScratchNames(ctx context.Context, s Session) ([]state.ScratchName, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	files, err := v.Snap.List(state.ScratchDir)
	var names []state.ScratchName
	for _, file := range files {
		if name, err := state.ParseScratchName(strings.ReplaceAll(strings.TrimSuffix(file, ".toml"), "+", "/")); err == nil {
			names = append(names, name)
		}
	}
	return names, err
}

// ReadScratch returns a note, which has version zero if nobody has written it.
func ReadScratch(ctx context.Context, s Session, name state.ScratchName) (*state.ScratchNote, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	return state.LoadOrZero[state.ScratchNote](v, name.Path())
}

// WriteScratch replaces a note, provided that seen is still its version, and
// returns the new one.
func WriteScratch(
	ctx context.Context, s Session, name state.ScratchName, body string, seen state.ScratchVersion,
) (state.ScratchVersion, error) {
	if len(body) > state.MaxScratchBytes {
		return 0, fail.TooLarge.Errorf("the note is larger than the limit of %d KiB", state.MaxScratchBytes>>10).
			Hintf("split it into several notes")
	}
	if err := state.CheckText("note", body); err != nil {
		return 0, err
	}
	return seen + 1, s.Decide(ctx, func(t *state.Txn) error {
		note, err := state.LoadOrZero[state.ScratchNote](t.View, name.Path())
		if err != nil {
			return err
		}
		if note.Version != seen {
			return fail.StaleNote.Errorf("scratch:%s is at version %d, written by %s, which you have not seen", name, note.Version, note.By).
				Hintf("read it, then write it again with their text kept")
		}
		notes, err := t.Snap.List(state.ScratchDir)
		if err != nil {
			return err
		}
		if seen == 0 && len(notes) >= state.MaxScratchNotes {
			return fail.TooMany.Errorf("the team has %d scratch notes, which is the limit", len(notes)).Hintf("write to one that exists")
		}
		state.Put(t, name.Path(), &state.ScratchNote{Version: seen + 1, By: t.Me.Name, At: t.Now, Body: body})
		t.Describe(state.EventScratch, "write scratch:%s, version %d", name, seen+1)
		return nil
	})
}
