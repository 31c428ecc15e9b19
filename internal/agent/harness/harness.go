// Package harness knows what differs between agent CLIs: how each is started
// and resumed, what its hooks are told and may answer, and where its settings
// live. It knows nothing of teams, mail or ownership.
package harness

import "slices"

// Name names an agent CLI: a built-in one, or one from local configuration.
type Name string

// The built-in CLIs. Each name is also that of its program.
const (
	Claude Name = "claude"
	Codex  Name = "codex"
	Gemini Name = "gemini"
)

// Server is the name under which the MCP server is registered.
const Server = "teamctl"

// Builtin lists the CLIs that need no command template.
func Builtin() []Name { return []Name{Claude, Codex, Gemini} }

// IsBuiltin reports whether n is one of Builtin.
func (n Name) IsBuiltin() bool { return slices.Contains(Builtin(), n) }
