// Package cli drives agent CLIs. The interface CLI holds all that differs between
// them: how a turn is started, what its output means, what its hooks are told and
// where its settings live. Each kind has a file, and nothing else tests a CLI's
// name. The package knows nothing of teams, mail or ownership.
package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"teamctl/internal/agentspec"
)

// Name names an agent CLI: a built-in one, or one from local configuration.
type Name = agentspec.Name

// CLI is one kind of agent. A new one embeds Base, writes Traits, Command and Run,
// and calls Register.
type CLI interface {
	Traits() Traits
	// Command says how the process of a turn is started.
	Command(Agent, Turn) Command
	// Run runs a turn with no terminal. Most CLIs leave that to Follow.
	Run(context.Context, Agent, Turn) (Answer, error)
	// Confine says what a Teammate's turn may do. Command sees to it.
	Confine(Agent, Turn) Confinement
	// Reader returns what makes sense of the output of one turn.
	Reader() Reader
	// Steps reads a record of its output or transcript. One that it does not know has none.
	Steps(record gjson.Result) []Step

	// Transcripts returns what finds the files of a conversation, or nil.
	Transcripts(home, session string) Finder
	// Entry reads one record of those files.
	Entry(record gjson.Result) Entry

	// Reach reads from its settings whether an agent can use teamctl.
	Reach(Workplace) Reach
	// SignIn returns an Obstacle if nothing shows a way to sign in. It cannot tell a key that has expired.
	SignIn(home string) *Obstacle
	// Distrust returns an Obstacle if it would not trust a workplace, which need not exist yet.
	Distrust(Workplace) *Obstacle
}

// Traits are the plain facts about a CLI.
type Traits struct {
	Name Name // of a built-in one, and of its program

	Terminal  bool // it can converse in one
	Resumes   bool // it keeps its context from turn to turn
	Toolless  bool // it can be run with NoTools
	Server    bool // it gets teamctl's MCP tools
	GivesCost bool // headless, it reports money and obeys Turn.MaxCostUSD
	// TypedResume says that a prompt must be typed into a terminal that resumes a conversation.
	TypedResume bool
	// TakesSchema reports whether its own option holds an answer to a schema. It may be nil.
	TakesSchema func(schema []byte) bool
	// CutOffShell names variables, of which one is set in its shell when that is confined or lacks git's credentials.
	CutOffShell []string
	// AllowsTool is its option that lets it use a tool unasked, if it has one.
	AllowsTool string

	Hooks Hooks
	Files []File // what setup writes for it
	// Instructions are patterns of the files in a checkout in which its user tells it how to work.
	Instructions []string

	Trust       string // what only the user can approve before it uses Files
	Permissions string // what its own settings must allow, where teamctl grants nothing
}

// Base is a CLI that keeps no transcript and has no settings to read.
type Base struct{}

// Traits has none.
func (Base) Traits() Traits { return Traits{} }

// Command is empty.
func (Base) Command(Agent, Turn) Command { return Command{} }

// Run starts nothing.
func (Base) Run(_ context.Context, a Agent, _ Turn) (Answer, error) {
	return Answer{}, fmt.Errorf("nothing says how %q is started", a.Name)
}

// Confine leaves it to the agent's own settings.
func (Base) Confine(Agent, Turn) Confinement {
	return Confinement{May: "do whatever its command can, with no sandbox of teamctl's"}
}

// Reader makes nothing of any output.
func (Base) Reader() Reader { return func(gjson.Result, *Progress) {} }

// Steps knows no record.
func (Base) Steps(gjson.Result) []Step { return nil }

// Transcripts finds none.
func (Base) Transcripts(string, string) Finder { return nil }

// Entry knows no record.
func (Base) Entry(gjson.Result) Entry { return Entry{} }

// Reach knows no settings.
func (Base) Reach(Workplace) Reach { return Reach{} }

// SignIn sees no obstacle.
func (Base) SignIn(string) *Obstacle { return nil }

// Distrust sees no obstacle.
func (Base) Distrust(Workplace) *Obstacle { return nil }

var builtin []CLI

// Register adds a built-in CLI. Its file calls this from init.
func Register(c CLI) { builtin = append(builtin, c) }

// Builtin lists the CLIs that need no settings, in the order in which one is chosen by default.
func Builtin() []Name {
	var names []Name
	for _, c := range builtin {
		names = append(names, c.Traits().Name)
	}
	return names
}

// IsBuiltin reports whether name is one of Builtin.
func IsBuiltin(name Name) bool { return slices.Contains(Builtin(), name) }

// named returns the built-in CLI of this name, or one that does nothing.
func named(name Name) CLI {
	if at := slices.Index(Builtin(), name); at >= 0 {
		return builtin[at]
	}
	return Base{}
}

// Server is the name under which the MCP server is registered.
const Server = "teamctl"

// ServerVariables names what the MCP server needs of an agent's environment, for
// a CLI that passes on only what is named: who is calling, who commits, and what
// git and its credential helpers reach a remote with.
func ServerVariables() []string {
	return []string{
		"TEAMCTL_MEMBER", "TEAMCTL_TEAM", "TEAMCTL_AS", "TEAMCTL_REMOTE_TIMEOUT",
		"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL",
		"SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_ASKPASS", "GIT_CONFIG_GLOBAL", "GH_TOKEN", "GITHUB_TOKEN",
		"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS",
		"HTTPS_PROXY", "https_proxy", "http_proxy", "ALL_PROXY", "NO_PROXY", "no_proxy",
	}
}

// ToolsFirst ends the briefing of an agent that has the MCP server, since its shell may be cut off.
const ToolsFirst = "Use the teamctl MCP tools first, also to commit: your shell may lack the network, git's credentials or its hooks. " +
	"A command such as teamctl own take is the tool own_take.\n"

// InCutOffShell reports whether this process runs in a CLI's shell that is confined or lacks git's credentials.
func InCutOffShell() bool {
	return slices.ContainsFunc(builtin, func(c CLI) bool { return anySet(c.Traits().CutOffShell...) })
}
