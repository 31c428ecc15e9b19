package state

import (
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
)

type parkingID int

// Parking is published commits whose task has ended without them. They cannot
// be rewritten, since other branches may have them, so a commit that takes them
// back goes wherever they go. It is open until the base has them all.
type Parking struct {
	ID      parkingID  `toml:"id"`
	Task    TaskID     `toml:"task"`
	Commits []git.Hash `toml:"commits"`
	Undo    git.Hash   `toml:"undo,omitempty"` // empty if others have built on them, so that they stay
}

// Parkings is the table of parked commits.
var Parkings = table[parkingID, Parking, *Parking]{Dir: "parked"}

func (p *Parking) number() parkingID { return p.ID }

// Validate checks a record as it is read or written.
func (p *Parking) Validate() error {
	return fail.First(Want(p.ID > 0, "id"), Want(Every(p.Commits, git.Hash.Valid), "commits"), Want(p.Undo == "" || p.Undo.Valid(), "undo"))
}

// All lists the parked commits and what takes them back.
func (p *Parking) All() []git.Hash { return NonEmpty(append(slices.Clone(p.Commits), p.Undo)...) }

// Park records parked commits, and keeps them alive.
func (t *Txn) Park(p Parking) {
	p.ID = Parkings.Next(t)
	Parkings.Put(t, &p)
	for _, commit := range p.All() {
		t.Tx.Pin(commit)
	}
}

// Leftover is a task that left a member's hands while its commits stayed on the
// branch: it was cancelled, or taken away from another clone.
type Leftover struct {
	Task  TaskID  `toml:"task"`
	Clone CloneID `toml:"clone"`
	Ref   git.Ref `toml:"ref"` // where they are kept
}
