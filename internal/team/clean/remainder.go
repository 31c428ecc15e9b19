package clean

import (
	"os"
	"path/filepath"

	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// remainder is the branches and folders that were kept for their work. Their teams
// are gone, so only this tells the next cleaning that they are teamctl's, and which
// of the commits beneath that work have landed.
type remainder struct {
	Branches  map[git.Branch]state.Name `toml:"branches,omitempty"`
	Folders   map[string]state.Name     `toml:"folders,omitempty"`
	Handovers []*state.Handover         `toml:"handovers,omitempty"`
}

func (r *remainder) addBranch(branch git.Branch, team state.Name) {
	if r.Branches == nil {
		r.Branches = map[git.Branch]state.Name{}
	}
	r.Branches[branch] = team
}

func (r *remainder) addFolder(path string, team state.Name) {
	if r.Folders == nil {
		r.Folders = map[string]state.Name{}
	}
	r.Folders[path] = team
}

func remainderPath(here git.Checkout) string { return filepath.Join(clone.Dir(here), "kept.toml") }

// readRemainder takes a file that cannot be read for none: what it names then stays.
func readRemainder(here git.Checkout) (r remainder) {
	data, _ := os.ReadFile(remainderPath(here))
	if _, err := state.ParseTOML(data, &r); err != nil {
		return remainder{}
	}
	return r
}

func (c *cleaner) saveRemainder() error {
	for branch, name := range c.earlier.Branches {
		if c.Only != "" && name != c.Only {
			c.remains.addBranch(branch, name)
		}
	}
	for path, name := range c.earlier.Folders {
		if c.Only != "" && name != c.Only {
			c.remains.addFolder(path, name)
		}
	}
	c.remains.Handovers = c.work.beneathKept()
	if c.Only != "" {
		c.remains.Handovers = append(c.remains.Handovers, c.earlier.Handovers...)
	}
	if len(c.remains.Branches)+len(c.remains.Folders)+len(c.remains.Handovers) == 0 {
		return os.RemoveAll(remainderPath(c.here))
	}
	data, err := state.Encode(&c.remains)
	if err != nil {
		return err
	}
	return clone.WriteFile(remainderPath(c.here), data)
}
