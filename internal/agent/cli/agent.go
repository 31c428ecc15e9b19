package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/agentspec"
	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Agent is a CLI with the user's settings for it, which agentspec.Settings describes.
// A built-in one needs only its Name.
type Agent struct {
	Name                       Name
	Args, Command, Resume, ACP []string
}

// For returns the built-in agent of this name, with none of the user's settings.
// Any other name gives an agent that has no traits and cannot be started.
func For(name Name) Agent { return Agent{Name: name} }

// Find returns the agent of this name: a built-in one, or one that is configured.
func Find(configured map[string]agentspec.Settings, name string) (Agent, error) {
	name = state.FoldName(name)
	config := configured[name]
	agent := Agent{Name: Name(name), Args: config.Args, Command: config.Command, Resume: config.Resume, ACP: config.ACP}
	if err := agent.validate(); err != nil {
		return agent, fail.UnknownAgent.Errorf("agent %q: %v", name, err).
			Hintf("the agents here are %s; describe another with `teamctl config set agents.NAME.command -- PROGRAM ARG...`, "+
				"or with agents.NAME.acp if it serves the Agent Client Protocol", words.Join(Names(configured)))
	}
	return agent, nil
}

// Default names the agent that is started when none is asked for: the one that the user
// has chosen, or else the first that is installed and signed in, or else the first that is installed.
func Default(chosen string) string {
	if chosen != "" {
		return chosen
	}
	installed := slices.DeleteFunc(Builtin(), func(name Name) bool {
		_, err := exec.LookPath(string(name))
		return err != nil
	})
	home, _ := os.UserHomeDir() // without one, only a key in the environment counts
	for _, name := range installed {
		if len(installed) == 1 || For(name).SignIn(home) == nil {
			return string(name)
		}
	}
	return string(append(installed, Builtin()...)[0])
}

// Names lists the built-in agents, then the configured ones.
func Names(configured map[string]agentspec.Settings) []Name {
	known := Builtin()
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		if !IsBuiltin(Name(name)) {
			known = append(known, Name(name))
		}
	}
	return known
}

// kind is the one place that decides which CLI an agent is.
func (a Agent) kind() CLI {
	switch {
	case a.SpeaksACP():
		return acpAgent{program: named(Name(filepath.Base(a.ACP[0])))}
	case a.Templated():
		return customCommand{resumes: len(a.Resume) > 0}
	}
	return named(a.Name)
}

// Traits are the facts about the agent's CLI.
func (a Agent) Traits() Traits { return a.kind().Traits() }

// Templated reports whether the agent is a custom command.
func (a Agent) Templated() bool { return len(a.Command) > 0 }

// SpeaksACP reports whether the agent is driven over the Agent Client Protocol.
func (a Agent) SpeaksACP() bool { return len(a.ACP) > 0 }

// Custom reports whether the user has said how the agent starts.
func (a Agent) Custom() bool { return a.Templated() || a.SpeaksACP() }

// NeedsModel reports whether the agent's command has a place for one.
func (a Agent) NeedsModel() bool {
	return slices.ContainsFunc(slices.Concat(a.Command, a.Resume, a.ACP), func(arg string) bool { return strings.Contains(arg, "{model}") })
}

// program is what must be installed for the agent to start.
func (a Agent) program() string { return slices.Concat(a.ACP, a.Command, []string{string(a.Name)})[0] }

// RequireInstalled refuses an agent whose program cannot be found.
func RequireInstalled(agent Agent) error {
	program := agent.program()
	inWorktree := !filepath.IsAbs(program) && filepath.Base(program) != program // such a path is found only from there
	if _, err := exec.LookPath(program); err != nil && !inWorktree {
		return fail.AgentMissing.Errorf("the agent %s runs %s, which is not installed", agent.Name, program).
			Hintf("put it on PATH, or choose another agent with --agent")
	}
	return nil
}

// validate reports why the agent cannot be started.
func (a Agent) validate() error {
	switch {
	case a.SpeaksACP() && len(a.Args)+len(a.Command)+len(a.Resume) > 0:
		return errors.New("acp is the whole command, so args, command and resume must be unset")
	case !a.Custom() && !IsBuiltin(a.Name):
		names := Builtin()
		last := len(names) - 1
		return fmt.Errorf("%q is not %s or %s, and has no command", a.Name, words.Join(names[:last]), names[last])
	case !a.Templated() && len(a.Resume) > 0:
		return errors.New("resume needs a command to go with it")
	case a.Templated() && len(a.Args) > 0:
		return errors.New("args is for the built-in agents; put the arguments in command")
	}
	return nil
}
