package team

import (
	"strings"

	"teamctl/internal/team/clone"
)

// OwnAgent returns the record of the supervised agent that is the caller, or nil if it is anyone else.
func (s *Session) OwnAgent() *clone.Agent {
	if s.opts.Agent == "" {
		return nil
	}
	agent, _ := clone.AgentOf(s, s.Me()) // its supervisor reports a record that cannot be read
	if !agent.Running() {
		return nil
	}
	return agent
}

// OwnHint makes a hint agree with the prompt of a supervised agent, which waits
// by ending its turn and commits by finishing. Anyone else gets it as it is.
func (s *Session) OwnHint(hint string) string {
	if s.OwnAgent() == nil {
		return hint
	}
	return strings.NewReplacer(
		"run `teamctl idle`, then `teamctl wait`", "end your turn and wait",
		"run `teamctl wait` again", "end your turn and wait",
		"run `teamctl wait`", "end your turn and wait",
		"or `teamctl wait`", "or end your turn and wait",
		"`teamctl done --summary TEXT`", "`teamctl done --commit MESSAGE --summary TEXT`",
	).Replace(hint)
}
