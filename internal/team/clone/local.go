package clone

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"teamctl/internal/agentspec"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/sys/fault"
	"teamctl/internal/sys/plain"
	"teamctl/internal/sys/whole"
	"teamctl/internal/team/settings"
	"teamctl/internal/team/state"
	"teamctl/internal/usage"
)

// Local is one clone's configuration. Every command that teamctl runs for the
// user comes from here, never from the bus.
type Local struct {
	Worktree LocalWorktree                 `toml:"worktree,omitempty"`
	Merge    LocalMerge                    `toml:"merge,omitempty"`
	Done     LocalDone                     `toml:"done,omitempty"`
	Publish  LocalPublish                  `toml:"publish,omitempty"`
	Spawn    LocalSpawn                    `toml:"spawn,omitempty"`
	Sandbox  agentspec.Sandbox             `toml:"sandbox,omitempty"`
	Echo     LocalEcho                     `toml:"echo,omitempty"`
	Notify   LocalNotify                   `toml:"notify,omitempty"`
	Budget   usage.Budgets                 `toml:"budget,omitempty"`
	Prices   usage.Prices                  `toml:"prices,omitempty"`
	Agents   map[string]agentspec.Settings `toml:"agents,omitempty"`
}

// LocalWorktree says how teammates' worktrees are made.
type LocalWorktree struct {
	Dir   string   `toml:"dir,omitempty" help:"the folder for new worktrees, in place of ../REPO.TEAM beside the repository"`
	Copy  []string `toml:"copy,omitempty" help:"untracked files to copy into each new worktree, such as .env"`
	Setup string   `toml:"setup,omitempty" help:"the shell command that prepares each new worktree"`
}

// LocalMerge says how work is brought together.
type LocalMerge struct {
	Check      string        `toml:"check,omitempty" help:"the shell command that must pass before work lands"`
	Timeout    time.Duration `toml:"timeout,omitzero" help:"how long one run of merge.check or done.check may take (default: 1h, but no limit for a merge without --watch)"`
	MaxChecks  int           `toml:"max_checks,omitzero" help:"how many checks may run at once (default: 2, or one for 4 processors)"`
	Regenerate string        `toml:"regenerate,omitempty" help:"the shell command that rebuilds shared files after they conflict"`
}

// LocalDone says what a member's work must pass before it is handed over.
type LocalDone struct {
	Check string `toml:"check,omitempty" help:"the shell command that must pass on a member's committed work before done completes its task"`
}

// LocalPublish says what may go to a remote with the team's work.
type LocalPublish struct {
	Unpushed bool `toml:"unpushed,omitempty" help:"let handovers and pull requests take along your own unpushed commits on the base"`
}

// Dir is the folder of the clone's settings and of every team's local state.
func Dir(c git.Checkout) string { return localDir(c) }

// localDir holds all that teamctl keeps in a clone outside the bus.
func localDir(c git.Checkout) string { return filepath.Join(c.CommonDir, "teamctl") }

// LocalPath is the file that holds the clone's Local.
func LocalPath(c git.Checkout) string { return filepath.Join(localDir(c), "config.toml") }

// StateDir holds one team's local state.
func StateDir(c git.Checkout, team state.Name) string {
	return filepath.Join(localDir(c), "teams", string(team))
}

// LoadLocal returns the configuration in effect.
func LoadLocal(c git.Checkout) (Local, error) {
	local, err := StoredLocal(c)
	if err == nil {
		err = settings.Fill(&local)
	}
	return local, err
}

// StoredLocal returns only what the file sets.
func StoredLocal(c git.Checkout) (Local, error) {
	var local Local
	meta, err := readTOML(LocalPath(c), &local)
	if errors.Is(err, fs.ErrNotExist) {
		return local, nil
	}
	if unknown := meta.Undecoded(); err == nil && len(unknown) > 0 {
		err = errors.New("unknown key " + unknown[0].String())
	}
	if err != nil {
		return local, fail.BadConfig.Errorf("%s: %v", LocalPath(c), err).Hintf("correct the file; docs/settings.md lists the keys")
	}
	return local, nil
}

// WriteFile replaces a file of local state in one step, flushed, making its
// folder if need be. The file keeps the permissions that the user has given it.
func WriteFile(path string, data []byte) error {
	old, _ := os.Stat(path) // a new file gets the usual ones
	return writeLike(path, data, old)
}

func writeLike(path string, data []byte, like fs.FileInfo) error {
	if err := fail.First(fault.Step("write "+path), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	return whole.File{Data: data, Flush: true, Like: like}.Replace(path)
}

// ID returns this clone's name, making one if it has none. The caller
// holds the seat lock.
func ID(c git.Checkout) (state.CloneID, error) {
	path := filepath.Join(localDir(c), "clone")
	data, err := plain.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data = []byte(state.RandomID(12))
		err = WriteFile(path, data)
	}
	return state.CloneID(data), err
}

// LocalNotify says how a person is told of what cannot wait for them to look.
type LocalNotify struct {
	Command string `toml:"command,omitempty" help:"the shell command that gets one JSON event on standard input whenever a person is needed or would want to know"`
}

// LocalEcho says what may be done for workers that have no tools.
type LocalEcho struct {
	Agent       string        `toml:"agent,omitempty"        help:"the agent that echo run drives when none is named (default claude)" default:"claude"`
	Allow       []string      `toml:"allow,omitempty"        help:"the first words of each command that a worker may run without approval"`
	AllowSearch bool          `toml:"allow_search,omitempty" help:"let workers search the web without approval"`
	Search      string        `toml:"search,omitempty"       help:"the shell command that searches the web for $TEAMCTL_QUERY and prints the results"`
	Timeout     time.Duration `toml:"timeout,omitzero"       help:"how long a worker's command or search may run (default 2m)" default:"2m"`
	MaxOutput   int           `toml:"max_output,omitzero"    help:"how many bytes of a command's output a worker is shown (default 30000)" default:"30000"`
	TurnTimeout time.Duration `toml:"turn_timeout,omitzero"  help:"how long echo run waits for one reply of an agent (default 10m)" default:"10m"`
}

// WriteSettings is WriteFile for settings, whose commands may hold a token. A new
// file is as private as the clone's other settings, or else as git's own.
func WriteSettings(c git.Checkout, path string, data []byte) error {
	for _, model := range []string{path, LocalPath(c), filepath.Join(c.CommonDir, "config")} {
		if like, err := os.Stat(model); err == nil {
			return writeLike(path, data, like)
		}
	}
	return WriteFile(path, data)
}
