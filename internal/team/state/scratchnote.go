package state

import (
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
)

// Limits on scratch notes. A note is small enough to be shown whole, so whoever
// has read a version has seen all of it.
const (
	MaxScratchBytes      = 64 << 10
	MaxScratchNotes      = 500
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

// Validate checks a record as it is read or written.
func (n *ScratchNote) Validate() error {
	return fail.First(Want(n.Version > 0, "version"), Want(ValidName(n.By), "by"), Want(len(n.Body) <= MaxScratchBytes, "body"))
}

// ParseScratchName checks a note's name. It forgives letter case and slashes around it.
func ParseScratchName(text string) (ScratchName, error) {
	name := strings.ToLower(strings.Trim(text, " /"))
	if len(name) > maxScratchNameLength || !Every(strings.Split(name, "/"), func(part string) bool {
		return part != "" && part[0] != '.' && strings.Trim(part, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
	}) {
		return "", fail.BadName.Errorf("%q cannot be a scratch note's name", safetext.Excerpt(text, 60)).
			Hintf("use up to %d of a-z, 0-9, -, _, . and /, with no part starting with a dot", maxScratchNameLength)
	}
	return ScratchName(name), nil
}

// ScratchDir is the one folder of the notes, with + for a slash, so that a and a/b can both be notes.
const ScratchDir = "scratch"

// Path is the note's file on the team's branch.
func (n ScratchName) Path() string {
	return ScratchDir + "/" + strings.ReplaceAll(string(n), "/", "+") + ".toml"
}
