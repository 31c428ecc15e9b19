package state

import (
	"iter"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/git"
)

// Snapshot is the files of the team's branch at one commit.
type Snapshot interface {
	Read(path string) ([]byte, error)
	List(dir string) ([]string, error)
	History() iter.Seq2[gitbus.Commit, error]
}

// Changes is a Snapshot that one operation is turning into the next.
type Changes interface {
	Write(path string, data []byte) error
	Remove(path string) error
	Move(from, to string) error
	Pin(commit git.Hash)
	Unpin(commit git.Hash)
	Describe(author, subject string, trailers ...gitbus.Trailer)
}

// Surroundings is all that the rules may ask of the world outside a snapshot.
type Surroundings interface {
	Now() time.Time
	// NoteOnce tells the user something that every read would say again.
	NoteOnce(topic, format string, args ...any)
	// IgnoresCase reports whether the disk takes two spellings for one file.
	IgnoresCase() bool
	// HasRemote reports whether the team is shared with other clones.
	HasRemote() bool
	// Strict reports whether a malformed record is refused, and gets no stand-in.
	Strict() bool
	// Compare merges two commits in memory, unless the first has the second already.
	Compare(mine, theirs git.Hash) (conflicts []string, apart bool, err error)
	// At returns an earlier snapshot.
	At(commit git.Hash) (Snapshot, error)
}
