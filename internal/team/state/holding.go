package state

import (
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/ownership"
)

// Grant is patterns that a member holds, less what it has given away since.
type Grant struct {
	Patterns ownership.Set   `toml:"patterns"`
	Except   []ownership.Set `toml:"except,omitempty"`
}

// Valid reports whether a stored grant's patterns can be read.
func (g Grant) Valid() bool {
	return g.Patterns.Validate() == nil && Every(g.Except, func(s ownership.Set) bool { return s.Validate() == nil })
}

// String reads as "src/** except src/gen/**, src/a.go".
func (g Grant) String() string {
	var included, excepted []string
	for _, p := range g.Patterns {
		if body, excludes := strings.CutPrefix(string(p), "!"); excludes {
			excepted = append(excepted, body)
		} else {
			included = append(included, body)
		}
	}
	for _, except := range g.Except {
		text := Grant{Patterns: except}.String()
		// A pattern that has been given away whole need not be named at all.
		if rest := slices.DeleteFunc(slices.Clone(included),
			func(p string) bool { return slices.Contains(except, ownership.Pattern(p)) }); text != except.String() {
			text = "(" + text + ")"
		} else if len(rest) > 0 && len(included)-len(rest) == len(except) {
			included = rest
			continue
		}
		excepted = append(excepted, text)
	}
	if len(excepted) == 0 {
		return strings.Join(included, ", ")
	}
	return strings.Join(included, ", ") + " except " + strings.Join(excepted, ", ")
}

// RegionOf is the files that any of the grants cover.
func RegionOf(grants []Grant) ownership.Region {
	regions := make([]ownership.Region, len(grants))
	for i, g := range grants {
		regions[i] = ownership.Of(g.Patterns)
		for _, except := range g.Except {
			regions[i] = regions[i].Minus(ownership.Of(except))
		}
	}
	return ownership.Union(regions...)
}

// DescribeGrants puts grants into words. Those with exceptions come last, where
// no other can be read as one more exception.
func DescribeGrants(grants []Grant) string {
	var plain, excepting []string
	for _, g := range grants {
		if text := g.String(); strings.Contains(text, " except ") {
			excepting = append(excepting, text)
		} else {
			plain = append(plain, text)
		}
	}
	return strings.Join(append(plain, excepting...), "; ")
}

// Holding is what a member has in its hands now. Standing patterns are in the
// charter instead, since they last for life.
type Holding struct {
	Task   TaskID          `toml:"task,omitzero"`
	Handed git.Hash        `toml:"handed,omitempty"` // its latest handover
	Grants []Grant         `toml:"grants,omitempty"`
	Wants  []ownership.Set `toml:"wants,omitempty"` // files that it has asked the lead for
	Left   *Leftover       `toml:"left,omitempty"`

	// Inherited is the files that it got from the queue, whose last holders' work its branch may lack.
	Inherited []Grant `toml:"inherited,omitempty"`

	// The last task that it completed and its last handover, for its shutdown report.
	Completed TaskID     `toml:"completed,omitzero"`
	Latest    HandoverID `toml:"latest,omitzero"`
}

// Validate checks a record as it is read or written.
func (h *Holding) Validate() error {
	return fail.First(
		Want(h.Task >= 0, "task"),
		Want(h.Handed == "" || h.Handed.Valid(), "handed"),
		Want(h.Left == nil || strings.HasPrefix(string(h.Left.Ref), "refs/teamctl-saved/") && h.Left.Ref.Valid(), "left"),
		Want(Every(h.Wants, func(s ownership.Set) bool { return s.Validate() == nil }), "wants"),
		Want(Every(h.Grants, Grant.Valid) && Every(h.Inherited, Grant.Valid), "a pattern"),
	)
}

func holdingPath(name MemberName) string { return "holdings/" + string(name) + ".toml" }

// Holding returns what a member has in its hands. Change it through EditHolding.
func (v *View) Holding(name MemberName) (*Holding, error) {
	if held := v.Held[name]; held != nil {
		return held, nil
	}
	held, err := LoadOrZero[Holding](v, holdingPath(name))
	if err == nil {
		v.Held[name] = held
	}
	return held, err
}

// EditHolding changes what a member has in its hands.
func (t *Txn) EditHolding(name MemberName, edit func(*Holding)) {
	held, err := t.Holding(name)
	if err != nil {
		t.Fail(err)
		return
	}
	edit(held)
	Put(t, holdingPath(name), held)
}

// GrantsOf lists all that a member holds, standing patterns first.
func (v *View) GrantsOf(m *Member) ([]Grant, error) {
	held, err := v.Holding(m.Name)
	if err != nil || m.Stopped {
		return nil, err
	}
	if len(m.Owns) == 0 {
		return slices.Concat(m.Absorbed, held.Grants), nil
	}
	return append([]Grant{{Patterns: m.Owns}}, held.Grants...), nil
}

// Exclusive is the part of a region that m would hold alone: not the shared
// files, not other members' standing patterns, and not what the lead has absorbed.
func (v *View) Exclusive(m *Member, r ownership.Region) ownership.Region {
	var outside []ownership.Region
	if shared := v.Charter.Policy.Shared; len(shared) > 0 {
		outside = append(outside, ownership.Of(shared))
	}
	for _, other := range v.Charter.Members {
		if other.Name != m.Name && IsActive(other) && len(other.Owns) > 0 {
			outside = append(outside, ownership.Of(other.Owns))
		}
		if other.Name != m.Name && IsActive(other) && len(other.Absorbed) > 0 && len(m.Owns) == 0 {
			outside = append(outside, RegionOf(other.Absorbed))
		}
	}
	if len(outside) > 0 {
		r = r.Minus(ownership.Union(outside...))
	}
	return v.Fold(r)
}

// Region is the files that a member holds.
func (v *View) Region(m *Member) (ownership.Region, error) {
	grants, err := v.GrantsOf(m)
	if len(grants) == 0 {
		return ownership.Region{}, err
	}
	return v.Exclusive(m, RegionOf(grants)), err
}

// Holder is a member with the files it holds.
type Holder struct {
	*Member
	Task   TaskID
	Region ownership.Region
}

// Holders lists the members, other than except, who hold any files.
func (v *View) Holders(except MemberName) ([]Holder, error) {
	var holders []Holder
	for _, m := range v.Charter.Roster() {
		if m.Name == except {
			continue
		}
		grants, err := v.GrantsOf(m)
		if err != nil {
			return nil, err
		}
		if len(grants) > 0 {
			holders = append(holders, Holder{Member: m, Task: v.Held[m.Name].Task, Region: v.Exclusive(m, RegionOf(grants))})
		}
	}
	return holders, nil
}

// Clash is a path that two members would both hold.
type Clash struct {
	Holder
	Path string
}

// FirstClash finds a holder of any part of a region, or returns nil.
func FirstClash(holders []Holder, wanted ownership.Region) (*Clash, error) {
	for _, h := range holders {
		path, found, err := Overlap(wanted, h.Region)
		if err != nil {
			return nil, err
		}
		if found {
			return &Clash{Holder: h, Path: path}, nil
		}
	}
	return nil, nil
}

// Withhold takes files out of the grants of every member but one. That includes
// grants which only name them while another member's standing or absorbed
// patterns outrank them, and which would take effect once those have gone.
func (t *Txn) Withhold(set ownership.Set, except MemberName) error {
	without := func(grants []Grant) (kept []Grant, changed bool) {
		for _, g := range grants {
			if _, touched, err := Overlap(t.Fold(RegionOf([]Grant{g})), ownership.Of(set)); touched || err != nil {
				g.Except, changed = append(slices.Clip(g.Except), set), true
			}
			if _, left, err := Example(t.Fold(RegionOf([]Grant{g}))); left || err != nil {
				kept = append(kept, g)
			}
		}
		return kept, changed
	}
	for _, m := range t.Charter.Roster() {
		if m.Name == except {
			continue
		}
		held, err := t.Holding(m.Name)
		if err != nil {
			return err
		}
		if kept, changed := without(held.Grants); changed {
			t.EditHolding(m.Name, func(held *Holding) { held.Grants = kept })
		}
		if kept, changed := without(m.Absorbed); changed {
			t.EditCharter(func(c *Charter) { c.Members[m.Name].Absorbed = kept })
		}
	}
	return nil
}
