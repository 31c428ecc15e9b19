package clone

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/settings"
	"teamctl/internal/team/state"
)

// Overrides are local settings that hold for one team only, by key. They come
// from run, and end with the team.
type Overrides map[string]string

// Over returns local with the overrides in place.
func (o Overrides) Over(local Local) (Local, error) {
	for _, key := range slices.Sorted(maps.Keys(o)) {
		if err := settings.Set(&local, key, []string{o[key]}); err != nil {
			return local, state.BadSetting(key, err)
		}
	}
	return local, nil
}

func overridesPath(c git.Checkout, team state.Name) string {
	return filepath.Join(StateDir(c, team), "settings.toml")
}

// endedOverridesPath is in a folder, which moves with the team to its lasting name.
func endedOverridesPath(c git.Checkout, team state.Name) string {
	return filepath.Join(StateDir(c, team), "ended", "settings.toml")
}

// OverridesOf reads a team's overrides. Most teams have none.
func OverridesOf(c git.Checkout, team state.Name) (Overrides, error) {
	return readOverrides(overridesPath(c, team))
}

// EndedOverrides reads those that a finished team had, by which its work was checked.
func EndedOverrides(c git.Checkout, team state.Name) (Overrides, error) {
	return readOverrides(endedOverridesPath(c, team))
}

func readOverrides(path string) (Overrides, error) {
	o := Overrides{}
	if _, err := readTOML(path, &o); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fail.BadConfig.Errorf("%s: %v", path, err).Hintf("correct or remove the file")
	}
	return o, nil
}

// EndOverrides takes a team's overrides out of effect, and keeps them for EndedOverrides.
func EndOverrides(c git.Checkout, team state.Name) error {
	data, err := os.ReadFile(overridesPath(c, team))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := WriteFile(endedOverridesPath(c, team), data); err != nil {
		return err
	}
	return SaveOverrides(c, team, nil)
}

// SaveOverrides replaces a team's overrides.
func SaveOverrides(c git.Checkout, team state.Name, o Overrides) error {
	if len(o) == 0 {
		return os.RemoveAll(overridesPath(c, team))
	}
	data, err := state.Encode(&o)
	if err != nil {
		return err
	}
	return WriteSettings(c, overridesPath(c, team), data)
}

// DropOverride lets the clone's own value of a key apply to every team.
func DropOverride(c git.Checkout, key string) error {
	teams, _ := os.ReadDir(StateDir(c, "")) // there is none before the first team
	for _, entry := range teams {
		team := state.Name(entry.Name())
		o, _ := OverridesOf(c, team) // whoever uses that team is told of the fault
		if _, has := o[key]; has {
			delete(o, key)
			if err := SaveOverrides(c, team, o); err != nil {
				return err
			}
		}
	}
	return nil
}

// LocalOf returns the configuration in effect for a team.
func LocalOf(c git.Checkout, team state.Name) (Local, error) {
	local, err := LoadLocal(c)
	if err != nil {
		return local, err
	}
	o, err := OverridesOf(c, team)
	if err != nil {
		return local, err
	}
	return o.Over(local)
}
