package state

import "slices"

// BriefsPath is where the briefs are stored.
const BriefsPath = "briefs.toml"

// A Brief is the text around the tasks of an imported plan.
type Brief struct {
	Plan    string `toml:"plan"  json:"-"` // the digest that its import is stored under
	Name    string `toml:"name"  json:"name"`
	Text    string `toml:"text"  json:"text"`
	Purpose string `toml:"purpose,omitempty" json:"purpose,omitempty"` // a few sentences that are fit to publish
	First   TaskID `toml:"first" json:"-"`                             // its tasks lie between these two
	Last    TaskID `toml:"last"  json:"-"`
}

// Briefs are the briefs of the plans in hand, the latest first.
type Briefs struct {
	Briefs []Brief `toml:"brief"`
}

// Validate checks the record.
func (b *Briefs) Validate() error {
	return Want(Every(b.Briefs, func(brief Brief) bool { return len(brief.Text) <= MaxBodyBytes }), "text")
}

// Briefs returns the latest brief, and those of earlier plans that may still have open tasks.
func (v *View) Briefs() ([]Brief, error) {
	stored, err := LoadOrZero[Briefs](v, BriefsPath)
	if err != nil {
		return nil, err
	}
	if len(stored.Briefs) < 2 {
		return OrEmpty(stored.Briefs), nil
	}
	open, err := Tasks.OpenNumbers(v)
	earlier := slices.DeleteFunc(stored.Briefs[1:], func(b Brief) bool {
		at, _ := slices.BinarySearch(open, b.First)
		return at == len(open) || open[at] > b.Last
	})
	return stored.Briefs[:1+len(earlier)], err
}
