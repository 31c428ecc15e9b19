package harness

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
}

// Templated reports whether the agent runs from templates.
func (a Agent) Templated() bool { return len(a.Command) > 0 }

// Resumes reports whether the agent keeps its own context between turns.
func (a Agent) Resumes() bool { return !a.Templated() || len(a.Resume) > 0 }

// Program is what must be installed for the agent to start.
func (a Agent) Program() string {
	if a.Templated() {
		return a.Command[0]
	}
	return string(a.Name)
}

// Validate reports why the agent cannot be started.
func (a Agent) Validate() error {
	switch {
	case !a.Templated() && !a.Name.IsBuiltin():
		return fmt.Errorf("%q is not claude, codex or gemini, and has no command", a.Name)
	case !a.Templated() && len(a.Resume) > 0:
		return errors.New("resume needs a command to go with it")
	case a.Templated() && len(a.Args) > 0:
		return errors.New("args is for the built-in agents; put the arguments in command")
	}
	return nil
}

// Consent is the user's leave for an unattended agent to edit its checkout, use
// teamctl and commit, without being asked each time.
type Consent struct {
	GitDir    string // the checkout's own git directory, which holds its index
	CommonDir string // the shared one, which holds objects and refs
	Program   string // the path of teamctl
	TeamOnly  bool   // it may use teamctl, and neither edit nor commit
}

// commands are the shell commands that it covers, by their first words.
func (c *Consent) commands() []string {
	if c.TeamOnly {
		return []string{"teamctl"}
	}
	return []string{"teamctl", "git add", "git commit", "git diff", "git log", "git mv", "git rm", "git status"}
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
