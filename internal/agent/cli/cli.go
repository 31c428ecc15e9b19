// Package cli knows what differs between agent CLIs: how each is started
// and resumed, what its hooks are told and may answer, and where its settings
// live. It knows nothing of teams, mail or ownership.
package cli

import (
	"os"
	"slices"

	"teamctl/internal/agentspec"
)

// Name names an agent CLI: a built-in one, or one from local configuration.
type Name = agentspec.Name

// Kind is what is known of one CLI.
type Kind Name

// For returns what is known of the CLI of this name.
func For(name Name) Kind { return Kind(name) }

// The built-in CLIs. Each name is also that of its program.
const (
	Claude Name = "claude"
	Codex  Name = "codex"
	Gemini Name = "gemini"
)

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

// ToolsFirst ends the briefing of an agent that has the MCP server. Gemini's
// shell has neither git's hooks nor its credentials, and Codex's has no network.
const ToolsFirst = "Use the teamctl MCP tools first, also to commit: your shell may lack the network, git's credentials or its hooks. A command such as teamctl own take is the tool own_take.\n"

// InCutOffShell reports whether this process runs in one of those two shells.
func InCutOffShell() bool {
	return os.Getenv("GEMINI_CLI") != "" || os.Getenv("CODEX_SANDBOX_NETWORK_DISABLED") != ""
}

// Builtin lists the CLIs that need no command template.
func Builtin() []Name { return []Name{Claude, Codex, Gemini} }

// IsBuiltin reports whether n is one of Builtin.
func IsBuiltin(n Name) bool { return slices.Contains(Builtin(), n) }
