package clone

import (
	"os"

	"github.com/BurntSushi/toml"

	"teamctl/internal/team/state"
)

// readTOML reads one of the clone's files, which are encoded as records are.
func readTOML[T any](path string, value *T) (toml.MetaData, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return toml.MetaData{}, err
	}
	return state.ParseTOML(data, value)
}
