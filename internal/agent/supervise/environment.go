package supervise

import (
	"errors"
	"os"
	"slices"
	"strings"
)

// A tmux window gets the environment of its server, which may be days old and
// lack the user's API keys. A command line would show those to every user of
// the machine, so they travel in a private file that lasts until it is read.

func saveEnvironment(env []string) (path string, err error) {
	file, err := os.CreateTemp("", "teamctl-env-")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(strings.Join(env, "\x00"))
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
	}
	return file.Name(), err
}

// Inherit gives a supervisor in a tmux window the environment of the command
// that started it, except for what describes the terminal.
func Inherit(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_ = os.Remove(path) // its writer may have been killed
	ofTerminal := func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE", "COLUMNS", "LINES"}, name)
	}
	env := slices.Concat(
		slices.DeleteFunc(strings.Split(string(data), "\x00"), ofTerminal),
		slices.DeleteFunc(os.Environ(), func(entry string) bool { return !ofTerminal(entry) }),
	)
	os.Clearenv()
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); name != "" {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return err
}
