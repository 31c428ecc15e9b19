package cli

import (
	"maps"
	"os/exec"
	"path/filepath"
	"slices"

	"teamctl/internal/agentspec"
	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Find returns the agent of this name: a built-in one, or one that is configured.
func Find(configured map[string]agentspec.Settings, name string) (Agent, error) {
	name = state.FoldName(name)
	config := configured[name]
	agent := Agent{Name: Name(name), Args: config.Args, Command: config.Command, Resume: config.Resume, ACP: config.ACP}
	if err := agent.Validate(); err != nil {
		return agent, fail.UnknownAgent.Errorf("agent %q: %v", name, err).
			Hintf("the agents here are %s; describe another with `teamctl config set agents.NAME.command -- PROGRAM ARG...`, "+
				"or with agents.NAME.acp if it serves the Agent Client Protocol", words.Join(Names(configured)))
	}
	return agent, nil
}

// Default names the agent that is started when none is asked for: the one that
// the user has chosen, or else the first that is installed.
func Default(chosen string) string {
	if chosen != "" {
		return chosen
	}
	for _, name := range Builtin() {
		if _, err := exec.LookPath(string(name)); err == nil {
			return string(name)
		}
	}
	return string(Builtin()[0])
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

// RequireInstalled refuses an agent whose program cannot be found.
func RequireInstalled(agent Agent) error {
	program := agent.Program()
	// A relative path is found only from the worktree.
	if _, err := exec.LookPath(program); err != nil && (filepath.IsAbs(program) || filepath.Base(program) == program) {
		return fail.AgentMissing.Errorf("the agent %s runs %s, which is not installed", agent.Name, program).
			Hintf("put it on PATH, or choose another agent with --agent")
	}
	return nil
}
