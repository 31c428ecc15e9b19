package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Workplace is where an agent works, and where else its CLI looks for settings.
type Workplace struct {
	Root      string // its checkout
	Main      string // the repository's main checkout
	CommonDir string // the shared git directory
	Home      string // the user's home folder
}

// Reach is what a CLI's settings say about whether its agent can use teamctl.
type Reach struct {
	Shell    *Setting // what keeps a teamctl command from running or writing; nil if nothing does
	Server   bool     // teamctl's MCP server is registered and allowed, which gets round Shell
	NoServer *Setting // what would block that server
	Path     *Setting // the PATH that the settings give the agent's shell
}

// sampleCommand stands for all that an agent runs, to try the rules of its settings on.
const sampleCommand = "teamctl send NAME TEXT"

// Setting is one thing that a settings file says.
type Setting struct{ File, Text string }

// Reach reads a CLI's settings for a workplace. A checkout without that CLI's
// folder shows no sign of using it, and gives the zero Reach; so does a file
// that the CLI itself could not read.
func (a Agent) Reach(w Workplace) Reach {
	if !present(w.Root, "."+string(a.Name)) {
		return Reach{}
	}
	return a.kind().Reach(w)
}

func readJSON[T any](file string) (settings T) {
	data, err := os.ReadFile(filepath.Clean(file))
	if err == nil {
		data, err = hujson.Standardize([]byte(strings.TrimPrefix(string(data), "\ufeff")))
	}
	if err == nil {
		_ = json.Unmarshal(data, &settings) // the fields that have the expected types are still filled
	}
	return settings
}

// servers is the part of a JSON file that registers MCP servers.
type servers struct{ MCPServers map[string]json.RawMessage }

// Obstacle is what would keep a CLI from working unattended, and the step by
// which its user removes it.
type Obstacle struct {
	What, Step string
	Stops      bool // the CLI exits at once, and does not just work less well
}

// SignIn returns an Obstacle if neither the environment nor the CLI's own files show a way to sign in.
func (a Agent) SignIn(home string) *Obstacle { return a.kind().SignIn(home) }

// Distrust returns an Obstacle if a headless CLI would not trust a workplace, which need not exist yet.
func (a Agent) Distrust(w Workplace) *Obstacle { return a.kind().Distrust(w) }

func signedOut(name Name, step string) *Obstacle {
	return &Obstacle{What: string(name) + " seems to be signed out", Step: step, Stops: true}
}

func anySet(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return os.Getenv(name) != "" })
}

func present(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}
