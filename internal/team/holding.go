package team

import (
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/ownership"
)

// grant is patterns that a member holds, less what it has given away since.
type grant struct {
	Patterns ownership.Set   `toml:"patterns"`
	Except   []ownership.Set `toml:"except,omitempty"`
}

func (g grant) valid() bool {
	return g.Patterns.Validate() == nil && every(g.Except, func(s ownership.Set) bool { return s.Validate() == nil })
}

func (g grant) String() string {
	text := g.Patterns.String()
	for _, except := range g.Except {
		text += " (but not " + except.String() + ")"
	}
	return text
}

func regionOf(grants []grant) ownership.Region {
	regions := make([]ownership.Region, len(grants))
	for i, g := range grants {
		regions[i] = ownership.Of(g.Patterns)
		for _, except := range g.Except {
			regions[i] = regions[i].Minus(ownership.Of(except))
		}
	}
	return ownership.Union(regions...)
}

func describeGrants(grants []grant) string {
	texts := make([]string, len(grants))
	for i, g := range grants {
		texts[i] = g.String()
	}
	return strings.Join(texts, "; ")
}

// holding is what a member has in its hands now. Standing patterns are in the
// charter instead, since they last for life.
type holding struct {
	Task   TaskID          `toml:"task,omitzero"`
	Handed git.Hash        `toml:"handed,omitempty"` // its latest handover
	Grants []grant         `toml:"grants,omitempty"`
	Wants  []ownership.Set `toml:"wants,omitempty"` // files that it has asked the lead for
	Left   *leftover       `toml:"left,omitempty"`

	// The last task that it completed and its last handover, for its shutdown report.
	Completed TaskID     `toml:"completed,omitzero"`
	Latest    HandoverID `toml:"latest,omitzero"`
}

func (h *holding) validate() error {
	return fail.First(
		want(h.Task >= 0, "task"),
		want(h.Handed == "" || h.Handed.Valid(), "handed"),
		want(h.Left == nil || strings.HasPrefix(string(h.Left.Ref), "refs/teamctl-saved/") && h.Left.Ref.Valid(), "left"),
		want(every(h.Wants, func(s ownership.Set) bool { return s.Validate() == nil }), "wants"),
		want(every(h.Grants, grant.valid), "a pattern"),
	)
}

func holdingPath(name MemberName) string { return "holdings/" + string(name) + ".toml" }

func (v *view) holding(name MemberName) (*holding, error) {
	if held := v.held[name]; held != nil {
		return held, nil
	}
	held, err := loadOrZero[holding](v, holdingPath(name))
	if err == nil {
		v.held[name] = held
	}
	return held, err
}

func (t *txn) editHolding(name MemberName, edit func(*holding)) {
	held, err := t.holding(name)
	if err != nil {
		t.fail(err)
		return
	}
	edit(held)
	put(t, holdingPath(name), held)
}

// grantsOf lists all that a member holds, standing patterns first.
func (v *view) grantsOf(m *Member) ([]grant, error) {
	held, err := v.holding(m.Name)
	if err != nil || m.Stopped {
		return nil, err
	}
	if len(m.Owns) == 0 {
		return slices.Concat(m.Absorbed, held.Grants), nil
	}
	return append([]grant{{Patterns: m.Owns}}, held.Grants...), nil
}

// exclusive is the part of a region that m would hold alone: not the shared
// files, not other members' standing patterns, and not what the lead has absorbed.
func (v *view) exclusive(m *Member, r ownership.Region) ownership.Region {
	var outside []ownership.Region
	if shared := v.charter.Policy.Shared; len(shared) > 0 {
		outside = append(outside, ownership.Of(shared))
	}
	for _, other := range v.charter.Members {
		if other.Name != m.Name && active(other) && len(other.Owns) > 0 {
			outside = append(outside, ownership.Of(other.Owns))
		}
		if other.Name != m.Name && active(other) && len(other.Absorbed) > 0 && len(m.Owns) == 0 {
			outside = append(outside, regionOf(other.Absorbed))
		}
	}
	if len(outside) > 0 {
		r = r.Minus(ownership.Union(outside...))
	}
	return v.fold(r)
}

// region is the files that a member holds.
func (v *view) region(m *Member) (ownership.Region, error) {
	grants, err := v.grantsOf(m)
	if len(grants) == 0 {
		return ownership.Region{}, err
	}
	return v.exclusive(m, regionOf(grants)), err
}

// holder is a member with the files it holds.
type holder struct {
	*Member
	task   TaskID
	region ownership.Region
}

// holders lists the members, other than except, who hold any files.
func (v *view) holders(except MemberName) ([]holder, error) {
	var holders []holder
	for _, m := range v.charter.Roster() {
		if m.Name == except {
			continue
		}
		grants, err := v.grantsOf(m)
		if err != nil {
			return nil, err
		}
		if len(grants) > 0 {
			holders = append(holders, holder{Member: m, task: v.held[m.Name].Task, region: v.exclusive(m, regionOf(grants))})
		}
	}
	return holders, nil
}

// clash is a path that two members would both hold.
type clash struct {
	holder
	path string
}

// firstClash finds a holder of any part of a region, or returns nil.
func firstClash(holders []holder, wanted ownership.Region) (*clash, error) {
	for _, h := range holders {
		path, found, err := overlap(wanted, h.region)
		if err != nil {
			return nil, err
		}
		if found {
			return &clash{holder: h, path: path}, nil
		}
	}
	return nil, nil
}

// withhold takes files out of the grants of every member but one. That includes
// grants which only name them while another member's standing or absorbed
// patterns outrank them, and which would take effect once those have gone.
func (t *txn) withhold(set ownership.Set, except MemberName) error {
	without := func(grants []grant) (kept []grant, changed bool) {
		for _, g := range grants {
			if _, touched, err := overlap(t.fold(regionOf([]grant{g})), ownership.Of(set)); touched || err != nil {
				g.Except, changed = append(slices.Clip(g.Except), set), true
			}
			if _, left, err := example(t.fold(regionOf([]grant{g}))); left || err != nil {
				kept = append(kept, g)
			}
		}
		return kept, changed
	}
	for _, m := range t.charter.Roster() {
		if m.Name == except {
			continue
		}
		held, err := t.holding(m.Name)
		if err != nil {
			return err
		}
		if kept, changed := without(held.Grants); changed {
			t.editHolding(m.Name, func(held *holding) { held.Grants = kept })
		}
		if kept, changed := without(m.Absorbed); changed {
			t.editCharter(func(c *Charter) { c.Members[m.Name].Absorbed = kept })
		}
	}
	return nil
}
