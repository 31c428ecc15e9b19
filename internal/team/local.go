package team

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"teamctl/internal/fail"
	"teamctl/internal/fault"
	"teamctl/internal/git"
	"teamctl/internal/settings"
)

// Local is one clone's configuration. Every command that teamctl runs for the
// user comes from here, never from the bus.
type Local struct {
	Worktree LocalWorktree         `toml:"worktree,omitempty"`
	Merge    LocalMerge            `toml:"merge,omitempty"`
	Spawn    LocalSpawn            `toml:"spawn,omitempty"`
	Echo     LocalEcho             `toml:"echo,omitempty"`
	Notify   LocalNotify           `toml:"notify,omitempty"`
	Agents   map[string]LocalAgent `toml:"agents,omitempty"`
}

// LocalWorktree says how teammates' worktrees are made.
type LocalWorktree struct {
	Dir   string   `toml:"dir,omitempty" help:"the folder for new worktrees, in place of ../REPO.TEAM beside the repository"`
	Copy  []string `toml:"copy,omitempty" help:"untracked files to copy into each new worktree, such as .env"`
	Setup string   `toml:"setup,omitempty" help:"the shell command that prepares each new worktree"`
}

// LocalMerge says how work is brought together.
type LocalMerge struct {
	Check      string `toml:"check,omitempty" help:"the shell command that must pass before work lands"`
	Regenerate string `toml:"regenerate,omitempty" help:"the shell command that rebuilds shared files after they conflict"`
}

// localDir holds all that teamctl keeps in a clone outside the bus.
func localDir(c git.Checkout) string { return filepath.Join(c.CommonDir, "teamctl") }

func localPath(c git.Checkout) string { return filepath.Join(localDir(c), "config.toml") }

// stateDir holds one team's local state.
func stateDir(c git.Checkout, team Name) string {
	return filepath.Join(localDir(c), "teams", string(team))
}

// loadLocal returns the configuration in effect.
func loadLocal(c git.Checkout) (Local, error) {
	local, err := storedLocal(c)
	if err == nil {
		err = settings.Fill(&local)
	}
	return local, err
}

// storedLocal returns only what the file sets.
func storedLocal(c git.Checkout) (Local, error) {
	var local Local
	meta, err := readTOML(localPath(c), &local)
	if errors.Is(err, fs.ErrNotExist) {
		return local, nil
	}
	if unknown := meta.Undecoded(); err == nil && len(unknown) > 0 {
		err = errors.New("unknown key " + unknown[0].String())
	}
	if err != nil {
		return local, fail.BadConfig.Errorf("%s: %v", localPath(c), err).Hintf("correct the file; docs/configuration.md lists the keys")
	}
	return local, nil
}

// Local reads the clone's configuration.
func (s *Session) Local() (Local, error) { return loadLocal(s.here) }

// StateDir is the folder for this team's local state. Front ends keep theirs in
// folders of their own below it. It may not exist yet.
func (s *Session) StateDir() string { return stateDir(s.here, s.team) }

// WriteFile replaces a file of local state in one step, flushed, making its
// folder if need be.
func WriteFile(path string, data []byte) error {
	if err := fail.First(fault.Step("write "+path), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".new-"+randomID(8)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// cloneID returns this clone's name, making one if it has none. The caller
// holds the seat lock.
func cloneID(c git.Checkout) (CloneID, error) {
	path := filepath.Join(localDir(c), "clone")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data = []byte(randomID(12))
		err = WriteFile(path, data)
	}
	return CloneID(data), err
}
