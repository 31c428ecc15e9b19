// Package agentspec holds what is written down about an agent CLI: its name, its
// model, the settings that say how it starts, and what it has refused. The core
// stores these. Only internal/agent/cli knows what they mean for each CLI.
package agentspec

import (
	"cmp"
	"errors"
	"strings"
)

// Name names an agent CLI: a built-in one, or one from local configuration.
type Name string

// Settings say how one agent CLI is started. A built-in one needs none.
type Settings struct {
	Args    []string `toml:"args,omitempty"    help:"more arguments for claude, codex or gemini, such as permissions"`
	Command []string `toml:"command,omitempty" help:"for any other agent, the command that runs one turn; {prompt}, {session} and {model} are filled in"`
	Resume  []string `toml:"resume,omitempty"  help:"the command that runs one more turn in conversation {session}"`
	ACP     []string `toml:"acp,omitempty"     help:"for an agent that serves the Agent Client Protocol, the command that starts it"`
}

// ParseModel checks the name of a model. It may come from a shared file and
// goes on a command line, so it can be neither a flag nor a shell's syntax.
func ParseModel(text string) (string, error) {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	name := strings.TrimSpace(text)
	startsWell := name != "" && strings.Contains(alphanumeric, name[:1])
	if !startsWell || len(name) > 200 || strings.Trim(name, alphanumeric+"-_.:/@[]") != "" {
		return "", errors.New("a model is one word as its CLI names it, such as sonnet or gpt-5.5")
	}
	return name, nil
}

// Sandbox says what teammates may do under --allow, besides what their project's tools need.
type Sandbox struct {
	Write   []string `toml:"write,omitempty"    help:"more folders that a sandboxed agent may write"`
	Hosts   []string `toml:"hosts,omitempty"    help:"more hosts that it may reach, such as github.com or *.example.com"`
	Network bool     `toml:"network,omitempty"  help:"open all of the network to an agent whose sandbox cannot filter hosts"`
}

// Refusal is a use of a tool for which the agent lacked the permission.
type Refusal struct {
	Tool    string `json:"tool"`
	Command string `json:"command,omitempty"` // if the tool is the shell
	Path    string `json:"path,omitempty"`    // if it reads or writes files
	Host    string `json:"host,omitempty"`    // if a sandbox has kept a command from reaching it
	Allow   string `json:"allow,omitempty"`   // the flag or the command that would allow it, if any
}

// What names the command, the host, or the tool and its file.
func (r Refusal) What() string {
	if r.Host != "" {
		return "a connection to " + r.Host
	}
	return cmp.Or(r.Command, strings.TrimSpace(r.Tool+" "+r.Path))
}
