package clone

import (
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"teamctl/internal/agent/harness"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// LocalAgent says how one kind of agent is started.
type LocalAgent struct {
	Args    []string `toml:"args,omitempty"    help:"more arguments for claude, codex or gemini, such as permissions"`
	Command []string `toml:"command,omitempty" help:"for any other agent, the command that runs one turn; {prompt}, {session} and {model} are filled in"`
	Resume  []string `toml:"resume,omitempty"  help:"the command that runs one more turn in conversation {session}"`
	ACP     []string `toml:"acp,omitempty"     help:"for an agent that serves the Agent Client Protocol, the command that starts it"`
}

// LocalSpawn says where agents run and how long they may go on.
type LocalSpawn struct {
	Agent        string        `toml:"agent,omitempty"        help:"the agent to start when none is named; unless set, the first that is installed"`
	MaxTurns     int           `toml:"max_turns,omitzero"     help:"how often an agent may be woken or given mail before a person must start it again (default 200)" default:"200"`
	MaxCrashes   int           `toml:"max_crashes,omitzero"   help:"after how many crashes in a row an agent is no longer restarted (default 3)" default:"3"`
	TurnTimeout  time.Duration `toml:"turn_timeout,omitzero"  help:"how long one turn of a headless agent may take (default 2h)" default:"2h"`
	Backoff      time.Duration `toml:"backoff,omitzero"      help:"the first wait after a limit, an API error or a nudge in vain, which then grows (default 10s)" default:"10s"`
	FreshPerTask bool          `toml:"fresh_per_task,omitempty" help:"start a new conversation for each task"`
	TmuxSocket   string        `toml:"tmux_socket,omitempty"  help:"the socket of the tmux server for agents' windows, in place of your own"`
}

// LocalAt reads the configuration of the clone that holds dir, team or no team.
func LocalAt(dir string) (Local, error) {
	here, err := git.Discover(dir)
	if err != nil {
		return Local{}, err
	}
	return LoadLocal(here)
}

// Agent is Session.Agent for a clone that has no team yet.
func (l Local) Agent(name string) (harness.Agent, error) {
	name = state.FoldName(name)
	config := l.Agents[name]
	agent := harness.Agent{Name: harness.Name(name), Args: config.Args, Command: config.Command, Resume: config.Resume, ACP: config.ACP}
	if err := agent.Validate(); err != nil {
		return agent, fail.UnknownAgent.Errorf("agent %q: %v", name, err).
			Hintf("the agents here are %s; describe another with `teamctl config set agents.NAME.command -- PROGRAM ARG...`, or with agents.NAME.acp if it serves the Agent Client Protocol", words.Join(l.AgentNames()))
	}
	return agent, nil
}

// DefaultAgent names the agent that is started when none is asked for.
func (l Local) DefaultAgent() string {
	if l.Spawn.Agent != "" {
		return l.Spawn.Agent
	}
	for _, cli := range harness.Builtin() {
		if _, err := exec.LookPath(string(cli)); err == nil {
			return string(cli)
		}
	}
	return string(harness.Claude)
}

// AgentNames lists the built-in agents, then the configured ones.
func (l Local) AgentNames() []harness.Name {
	known := harness.Builtin()
	for _, name := range slices.Sorted(maps.Keys(l.Agents)) {
		if !harness.Name(name).IsBuiltin() {
			known = append(known, harness.Name(name))
		}
	}
	return known
}

// RequireInstalled refuses an agent whose program cannot be found.
func RequireInstalled(agent harness.Agent) error {
	program := agent.Program()
	// A relative path is found only from the worktree.
	if _, err := exec.LookPath(program); err != nil && (filepath.IsAbs(program) || filepath.Base(program) == program) {
		return fail.AgentMissing.Errorf("the agent %s runs %s, which is not installed", agent.Name, program).
			Hintf("put it on PATH, or choose another agent with --agent")
	}
	return nil
}
