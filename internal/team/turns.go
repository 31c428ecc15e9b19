package team

import (
	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
)

// CountTurn uses up one of the caller's turns, if it is a spawned agent.
func (s *Session) CountTurn() {
	if s.opts.Agent == "" {
		return
	}
	// Where .git cannot be written, no mail can be read either.
	_, _ = clone.UpdateAgent(s, s.me, func(a *clone.Agent) { a.Turns++ })
}

// RequireTurn refuses mail to a spawned agent that has used up its turns.
func (s *Session) RequireTurn() error {
	if s.opts.Agent == "" {
		return nil
	}
	a, err := clone.AgentOf(s, s.me)
	if !a.Running() || a.Turns < a.MaxTurns {
		return err
	}
	return fail.TurnsUsedUp.Errorf("you have used all %d of your turns", a.MaxTurns).
		Hintf("commit your work and end your turn; your mail is kept until a person starts you again")
}
