package clone

import (
	"time"

	"teamctl/internal/git"
)

// LocalSpawn says where agents run and how long they may go on.
type LocalSpawn struct {
	Agent        string        `toml:"agent,omitempty"        help:"the agent to start when none is named; unless set, the first that is installed and signed in"`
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
