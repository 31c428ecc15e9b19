package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Agent says how to start one CLI. A built-in one needs only its Name; any
// other is described by templates, in which {prompt}, {session} and {model} are
// filled in. The prompt goes to standard input if the template has no place for it,
// and the answer is whatever the command prints.
type Agent struct {
	Name Name `toml:"-"`
	// Args are added to a built-in CLI's command line: a model, or permissions.
	Args []string `toml:"args"`
	// Command runs one turn in a new conversation.
	Command []string `toml:"command"`
	// Resume runs one more turn in conversation {session}. Without it the
	// agent remembers nothing from turn to turn.
	Resume []string `toml:"resume"`
	// ACP starts an agent that serves the Agent Client Protocol. Only {model} is filled in.
	ACP []string `toml:"acp"`
}

// Templated reports whether the agent runs from templates.
func (a Agent) Templated() bool { return len(a.Command) > 0 }

// SpeaksACP reports whether the agent is driven over the Agent Client Protocol.
func (a Agent) SpeaksACP() bool { return len(a.ACP) > 0 }

// Custom reports whether the user has said how the agent starts. Such an agent
// has no terminal of its own, and no hook is expected of it.
func (a Agent) Custom() bool { return a.Templated() || a.SpeaksACP() }

// Resumes reports whether the agent keeps its own context between turns.
func (a Agent) Resumes() bool { return !a.Templated() || len(a.Resume) > 0 }

// Program is what must be installed for the agent to start.
func (a Agent) Program() string {
	switch {
	case a.SpeaksACP():
		return a.ACP[0]
	case a.Templated():
		return a.Command[0]
	}
	return string(a.Name)
}

// Validate reports why the agent cannot be started.
func (a Agent) Validate() error {
	switch {
	case a.SpeaksACP() && len(a.Args)+len(a.Command)+len(a.Resume) > 0:
		return errors.New("acp is the whole command, so args, command and resume must be unset")
	case !a.Custom() && !IsBuiltin(a.Name):
		return fmt.Errorf("%q is not claude, codex or gemini, and has no command", a.Name)
	case !a.Templated() && len(a.Resume) > 0:
		return errors.New("resume needs a command to go with it")
	case a.Templated() && len(a.Args) > 0:
		return errors.New("args is for the built-in agents; put the arguments in command")
	}
	return nil
}

// fill puts values in a template. Each lands inside one argument and is never
// expanded again, so that a prompt stays text.
func fill(template []string, prompt, session, model string) (args []string, hasPrompt bool) {
	replacer := strings.NewReplacer("{prompt}", prompt, "{session}", session, "{model}", model)
	args = slices.Clone(template)
	for i, arg := range template {
		hasPrompt = hasPrompt || strings.Contains(arg, "{prompt}")
		args[i] = replacer.Replace(arg)
	}
	return args, hasPrompt
}

// NeedsModel reports whether the agent's command has a place for one.
func (a Agent) NeedsModel() bool {
	return slices.ContainsFunc(slices.Concat(a.Command, a.Resume, a.ACP), func(arg string) bool { return strings.Contains(arg, "{model}") })
}
