package team

import (
	"context"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
)

// EventScratch is a write to a scratch note.
const EventScratch Event = "scratch"

// Limits on scratch notes. A note is small enough to be shown whole, so whoever
// has read a version has seen all of it.
const (
	MaxScratchBytes      = 64 << 10
	maxScratchNotes      = 500
	maxScratchNameLength = 100
)

// ScratchName names a scratch note, such as api/users.md.
type ScratchName string

// ScratchVersion counts the writes to a note. Zero is a note that does not exist.
type ScratchVersion int

// ScratchNote is text on the bus that every member may read and write.
type ScratchNote struct {
	Version ScratchVersion `toml:"version"`
	By      MemberName     `toml:"by"`
	At      time.Time      `toml:"at"`
	Body    string         `toml:"body"`
}

func (n *ScratchNote) validate() error {
	return fail.First(want(n.Version > 0, "version"), want(validName(n.By), "by"), want(len(n.Body) <= MaxScratchBytes, "body"))
}

// ParseScratchName checks a note's name. It forgives letter case and slashes around it.
func ParseScratchName(text string) (ScratchName, error) {
	name := strings.ToLower(strings.Trim(text, " /"))
	if len(name) > maxScratchNameLength || !every(strings.Split(name, "/"), func(part string) bool {
		return part != "" && part[0] != '.' && strings.Trim(part, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
	}) {
		return "", fail.BadName.Errorf("%q cannot be a scratch note's name", safetext.Excerpt(text, 60)).
			Hintf("use up to %d of a-z, 0-9, -, _, . and /, with no part starting with a dot", maxScratchNameLength)
	}
	return ScratchName(name), nil
}

// Notes stand in one folder, with + for a slash, so that a and a/b can both be notes.
const scratchDir = "scratch"

func (n ScratchName) path() string {
	return scratchDir + "/" + strings.ReplaceAll(string(n), "/", "+") + ".toml"
}

// ScratchNames lists the team's notes.
func (s *Session) ScratchNames(ctx context.Context) ([]ScratchName, error) {
	v, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	files, err := v.snap.List(scratchDir)
	var names []ScratchName
	for _, file := range files {
		if name, err := ParseScratchName(strings.ReplaceAll(strings.TrimSuffix(file, ".toml"), "+", "/")); err == nil {
			names = append(names, name)
		}
	}
	return names, err
}

// ReadScratch returns a note, which has version zero if nobody has written it.
func (s *Session) ReadScratch(ctx context.Context, name ScratchName) (*ScratchNote, error) {
	v, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	return loadOrZero[ScratchNote](v, name.path())
}

// WriteScratch replaces a note, provided that seen is still its version, and
// returns the new one.
func (s *Session) WriteScratch(ctx context.Context, name ScratchName, body string, seen ScratchVersion) (ScratchVersion, error) {
	if len(body) > MaxScratchBytes {
		return 0, fail.TooLarge.Errorf("the note is larger than the limit of %d KiB", MaxScratchBytes>>10).Hintf("split it into several notes")
	}
	if err := checkText("note", body); err != nil {
		return 0, err
	}
	return seen + 1, s.decide(ctx, func(t *txn) error {
		note, err := loadOrZero[ScratchNote](t.view, name.path())
		if err != nil {
			return err
		}
		if note.Version != seen {
			return fail.StaleNote.Errorf("scratch:%s is at version %d, written by %s, which you have not seen", name, note.Version, note.By).
				Hintf("read it, then write it again with their text kept")
		}
		notes, err := t.snap.List(scratchDir)
		if err != nil {
			return err
		}
		if seen == 0 && len(notes) >= maxScratchNotes {
			return fail.TooMany.Errorf("the team has %d scratch notes, which is the limit", len(notes)).Hintf("write to one that exists")
		}
		put(t, name.path(), &ScratchNote{Version: seen + 1, By: t.me.Name, At: t.now, Body: body})
		t.describe(EventScratch, "write scratch:%s, version %d", name, seen+1)
		return nil
	})
}
