package teamfile

import (
	"embed"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/words"
)

// Each preset is a team file whose first line, a comment, says what it is for.
//
//go:embed presets/*.toml
var presets embed.FS

// Preset is a ready set of roles.
type Preset struct {
	Name    string `json:"name"`
	Purpose string `json:"purpose"`
	Source  string `json:"source"` // its team file
}

// Presets lists the presets by name.
func Presets() []Preset {
	entries, _ := presets.ReadDir("presets") // embedded files cannot fail to be read
	list := make([]Preset, len(entries))
	for i, entry := range entries {
		source, _ := presets.ReadFile("presets/" + entry.Name())
		purpose, _, _ := strings.Cut(strings.TrimPrefix(string(source), "# "), "\n")
		list[i] = Preset{strings.TrimSuffix(entry.Name(), ".toml"), purpose, string(source)}
	}
	return list
}

// FindPreset returns the preset of this name.
func FindPreset(name string) (Preset, error) {
	var names []string
	for _, p := range Presets() {
		if strings.EqualFold(p.Name, strings.TrimSpace(name)) {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Preset{}, fail.UnknownPreset.Errorf("there is no preset %.60q", name).Hintf("the presets are: %s", words.Join(names))
}

// Read returns the preset's team.
func (p Preset) Read(patterns Patterns) (*File, error) {
	r := &reader{patterns: patterns}
	r.readTOML(p.Name, p.Source)
	return r.finish(p.Name)
}
