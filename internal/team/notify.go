package team

import (
	"path/filepath"

	"teamctl/internal/team/clone"
	"teamctl/internal/team/notify"
)

// Notifier sends the team's events to the clone's notify.command. One with no
// Command sends nothing.
func (s *Session) Notifier() notify.Notifier {
	local, _ := s.Local() // whatever needs the settings for its work reports them
	return notify.Notifier{Command: local.Notify.Command, Dir: s.here.Root, State: filepath.Join(s.StateDir(), "notify", string(s.id))}
}

// Notify tells a person of an event, once in this clone. It holds nothing up,
// and a failure is only a note.
func (s *Session) Notify(e notify.Event) {
	if e.Kind.IsJudgement() && clone.IsJudging(s) {
		return
	}
	e.Team, e.At = string(s.team), s.Now()
	if err := s.Notifier().Send(e); err != nil {
		s.Notef("notify.command did not start: %v", err)
	}
}
