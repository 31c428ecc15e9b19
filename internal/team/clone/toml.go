package clone

import (
	"github.com/BurntSushi/toml"

	"teamctl/internal/sys/plain"
	"teamctl/internal/team/state"
)

// readTOML reads one of the clone's files, which are encoded as records are.
func readTOML[T any](path string, value *T) (toml.MetaData, error) {
	data, err := plain.ReadFile(path)
	if err != nil {
		return toml.MetaData{}, err
	}
	return state.ParseTOML(data, value)
}
