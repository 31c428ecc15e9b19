package state

import (
	"github.com/BurntSushi/toml"

	"teamctl/internal/fail"
)

// The versions of the branch's layout. A binary reads every one up to its own.
const (
	firstFormat = 1
	// Format is the one that this binary writes.
	Format = 3
)

// MoveTo brings a charter into a later format. The other records need no
// migration, since each format has only added fields and files.
func (c *Charter) MoveTo(format int) {
	if format > c.Format {
		c.HadTaskBranches = c.MayHaveTaskBranches()
		c.Format = format
	}
}

// MayHaveTaskBranches is false if the policy has never been to make them. Format 2
// does not record that, and format 1 has none.
func (c *Charter) MayHaveTaskBranches() bool { return c.HadTaskBranches || c.Format == 2 }

// moveToFormat makes an operation that writes anything move the team to Format,
// so that no earlier binary rewrites a record without the fields that it does not know.
func (t *Txn) moveToFormat() {
	if t.Charter != nil && t.Charter.Format < Format {
		t.EditCharter(func(*Charter) {})
	}
}

// NewerFormat explains a team.toml that failed to load because it is from a
// later version, whose other fields may have changed shape.
func NewerFormat(data []byte) error {
	var header struct{ Format int }
	if toml.Unmarshal(data, &header) != nil || header.Format <= Format {
		return nil //nolint:nilerr // the caller reports why it did not load
	}
	return fail.NewerFormat.Errorf("this team is stored in format %d and this binary knows format %d: upgrade teamctl", header.Format, Format).
		Hintf("upgrade teamctl, then run the command again")
}
