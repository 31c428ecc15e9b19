package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// CharterPath is the file that holds the Charter.
const CharterPath = "team.toml"

// Charter is team.toml: who is on the team, and under what rules.
type Charter struct {
	Format    int                    `toml:"format"`
	ID        ID                     `toml:"id"`
	Name      Name                   `toml:"name"`
	Lead      MemberName             `toml:"lead"`
	Base      git.Branch             `toml:"base"`
	CreatedAt time.Time              `toml:"created_at"`
	DeletedAt time.Time              `toml:"deleted_at,omitempty"`
	Target    *Target                `toml:"target,omitempty"`
	Policy    Policy                 `toml:"policy"`
	Members   map[MemberName]*Member `toml:"members"`
	Keys      []*Key                 `toml:"keys,omitempty"` // of a signed team

	// HadTaskBranches spares a team that has never made such branches the search for them.
	HadTaskBranches bool `toml:"had_task_branches,omitempty"`
}

// Member is one entry of the roster. It holds no path: those stay in the clone.
type Member struct {
	Name     MemberName    `toml:"-"`
	Order    int           `toml:"order"`
	Type     MemberType    `toml:"type"`
	Clone    CloneID       `toml:"clone"`
	Branch   git.Branch    `toml:"branch,omitempty"`   // empty for a member who works in the founder's checkout
	Home     git.Branch    `toml:"home,omitempty"`     // its own branch, while Branch is that of a task
	Start    git.Hash      `toml:"start,omitempty"`    // the branch's tip when the member joined
	Owns     ownership.Set `toml:"owns,omitempty"`     // standing patterns
	Absorbed []Grant       `toml:"absorbed,omitempty"` // files that it keeps as the lead
	ReadOnly bool          `toml:"read_only,omitempty"`
	ByRun    bool          `toml:"by_run,omitempty"`  // a run has added it for one of its agents, so it is never a person
	Founder  bool          `toml:"founder,omitempty"` // ran init, and so owns the repository's checkout
	Stopped  bool          `toml:"stopped,omitempty"` // has shut down
	Removed  bool          `toml:"removed,omitempty"` // has also left the roster; the name stays taken, since records use it
}

// Validate checks a record as it is read or written.
func (c *Charter) Validate() error {
	for name, m := range c.Members {
		if err := fail.First(
			Want(ValidName(name), "a member's name"),
			Want(ValidName(m.Type), "a member's type"),
			Want(m.Branch == "" || m.Branch.Valid(), "a member's branch"),
			Want(m.Home == "" || m.Home.Valid() && m.TaskOn(m.Branch) != 0, "a member's home"),
			Want(m.Start == "" || m.Start.Valid(), "a member's start"),
			m.Owns.Validate(),
			Want(Every(m.Absorbed, Grant.Valid), "an absorbed pattern"),
		); err != nil {
			return err
		}
		m.Name = name
	}
	return fail.First(
		Want(firstFormat <= c.Format && c.Format <= Format, "format"),
		Want(ValidName(c.ID), "id"),
		Want(ValidName(c.Name), "name"),
		Want(c.Members[c.Lead] != nil, "lead"),
		Want(c.Base.Valid(), "base"),
		Want(len(c.Members) <= MaxMembers, "the number of members"),
		Want(Every(c.Keys, (*Key).valid), "a key"),
		c.Target.Validate(),
		c.Policy.Validate(),
	)
}

// PutCharter writes team.toml.
func (t *Txn) PutCharter(c *Charter) {
	c.MoveTo(Format)
	c.HadTaskBranches = c.HadTaskBranches || c.BranchesPerTask()
	Put(t, CharterPath, c)
	t.Charter, t.foldCase = c, nil
}

// Deleted reports whether the team has been deleted. Its records stay readable.
func (c *Charter) Deleted() bool { return !c.DeletedAt.IsZero() }

// Roster lists the members in the order they joined.
func (c *Charter) Roster() []*Member {
	roster := slices.SortedFunc(maps.Values(c.Members), func(a, b *Member) int {
		return cmp.Or(cmp.Compare(a.Order, b.Order), cmp.Compare(a.Name, b.Name))
	})
	return slices.DeleteFunc(roster, func(m *Member) bool { return m.Removed })
}

// Names lists the members that keep accepts, in roster order.
func (c *Charter) Names(keep func(*Member) bool) []MemberName {
	var names []MemberName
	for _, m := range c.Roster() {
		if keep(m) {
			names = append(names, m.Name)
		}
	}
	return names
}

// IsActive reports whether a member has not shut down.
func IsActive(m *Member) bool { return !m.Stopped }

// Commands reports whether m has the run of whatever no teammate holds.
func (c *Charter) Commands(m *Member) bool { return m.Name == c.Lead || m.Founder }

// Find returns the member of exactly this name. Anything else is refused, with
// the name that was probably meant.
func (c *Charter) Find(text string) (*Member, error) {
	name := FoldName(text)
	if m := c.Members[MemberName(name)]; m != nil {
		return m, nil
	}
	err := fail.UnknownMember.Errorf("team %s has no member named %q", c.Name, safetext.Excerpt(text, 60))
	everyone := words.Join(c.Names(IsActive))
	if name == "all" || name == "*" || name == "everyone" {
		return nil, err.Hintf("name the members (%s), or run `teamctl broadcast --because blocker|shared-change TEXT`", everyone)
	}
	if near := c.near(name); len(near) > 0 {
		return nil, err.Hintf("did you mean %s? Names are exact. The members are: %s", strings.Join(near, " or "), everyone)
	}
	return nil, err.Hintf("the members are: %s", everyone)
}

// FindActive is Find for someone who must still be able to act.
func (c *Charter) FindActive(text string) (*Member, error) {
	m, err := c.Find(text)
	if err == nil && m.Stopped {
		return nil, fail.MemberStopped.Errorf("%s has shut down", m.Name).
			Hintf("still active: %s. The lead can fill its place with `teamctl add NAME`", words.Join(c.Names(IsActive)))
	}
	return m, err
}

func (c *Charter) near(name string) []string {
	name, _, _ = strings.Cut(name, "@") // an agent ID is NAME@TEAM
	switch {
	case name == "" || len(name) > 2*MaxNameLength:
		return nil
	case c.Members[MemberName(name)] != nil:
		return []string{name}
	case name == "lead" || name == "leader" || name == "team-lead":
		return []string{string(c.Lead)}
	}
	var near []string
	for _, m := range c.Roster() {
		known := string(m.Name)
		if strings.HasPrefix(known, name) || strings.HasPrefix(name, known) || string(m.Type) == name ||
			levenshtein.ComputeDistance(name, known) <= min(2, len(known)/2) {
			near = append(near, known)
		}
	}
	return near
}

// Target is the work that a team was started to review, fixed at that moment.
type Target struct {
	Range string   `toml:"range"` // as it was typed
	Base  git.Hash `toml:"base"`
	Head  git.Hash `toml:"head"`
}

// Validate checks a record as it is read or written.
func (t *Target) Validate() error {
	return Want(t == nil || t.Base.Valid() && t.Head.Valid(), "target")
}

// String is empty for a team without a target.
func (t *Target) String() string {
	if t == nil {
		return ""
	}
	return fmt.Sprintf("%s (%s..%s)", safetext.Excerpt(t.Range, 100), t.Base.Short(), t.Head.Short())
}
