package team

import (
	"os"

	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
)

// CountTurn uses up one of the caller's turns, if it is a spawned agent.
func (s *Session) CountTurn() {
	if s.opts.Agent == "" {
		return
	}
	if file, err := os.OpenFile(clone.AgentFile(s, s.me, "turns"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = file.WriteString(".") // where .git cannot be written, no mail can be read either
		_ = file.Close()
	}
}

// RequireTurn refuses mail to a spawned agent that has used up its turns.
func (s *Session) RequireTurn() error {
	if s.opts.Agent == "" {
		return nil
	}
	run, err := clone.AgentOf(s, s.me)
	if run == nil || !run.Running() || run.Turns < run.MaxTurns {
		return err
	}
	return fail.TurnsUsedUp.Errorf("you have used all %d of your turns", run.MaxTurns).Hintf("commit your work and end your turn; your mail is kept until a person starts you again")
}
