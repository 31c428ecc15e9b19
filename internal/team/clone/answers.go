package clone

import (
	"errors"
	"io/fs"
	"path/filepath"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// Answers are what the user has agreed to for earlier runs, and need not type
// again. They are apart from the settings, which also bind teams led by hand, and yield to them.
type Answers struct {
	Check   string   `toml:"check,omitempty"`
	Setup   *string  `toml:"setup,omitempty"`   // empty if the user wants none
	Allowed []string `toml:"allowed,omitempty"` // the agents that get --allow
}

func answersPath(c git.Checkout) string { return filepath.Join(localDir(c), "answers.toml") }

// LoadAnswers returns none before the first run.
func LoadAnswers(c git.Checkout) (Answers, error) {
	var a Answers
	if _, err := readTOML(answersPath(c), &a); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return a, fail.BadConfig.Errorf("%s: %v", answersPath(c), err).Hintf("correct or remove the file")
	}
	return a, nil
}

// SaveAnswers replaces them.
func SaveAnswers(c git.Checkout, a Answers) error {
	data, err := state.Encode(&a)
	if err != nil {
		return err
	}
	return WriteSettings(c, answersPath(c), data)
}
