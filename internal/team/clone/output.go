package clone

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"teamctl/internal/sys/whole"
	"teamctl/internal/team/state"
)

// What a check prints may hold any secret of this machine, so it stays in the
// clone. The follow-up that it is about has only its name.

func outputPath(s Session, name string) string {
	return filepath.Join(s.StateDir(), "merge", "output", filepath.Base(name))
}

// KeepOutput stores the output of a check, and returns its name.
func KeepOutput(s Session, output string) (name string, err error) {
	name = rand.Text()
	path := outputPath(s, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	return name, whole.File{Data: []byte(output), Perm: 0o600}.Replace(path)
}

// WithOutput fills in the output that a follow-up is about, if this clone has it.
func WithOutput(s Session, task *state.Task) *state.Task {
	if task == nil || task.OutputName == "" {
		return task
	}
	output, _ := os.ReadFile(outputPath(s, task.OutputName)) // another clone has none
	filled := *task
	filled.Output = string(output)
	return &filled
}
