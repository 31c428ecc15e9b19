package recap

import (
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// Undone is a task that had landed, and has been taken back.
type Undone struct {
	ID       state.TaskID `json:"id"`
	Subject  string       `json:"subject"`
	Commit   git.Hash     `json:"commit,omitempty"`   // the revert
	Feedback string       `json:"feedback,omitempty"` // with which it is done again
}

// SetUndoneApart moves out of Landed what has been taken back in this clone, which the team's records do not say.
func (s *Summary) SetUndoneApart(here git.Checkout, team state.ID) error {
	undos, err := clone.Undos(here)
	s.Undone = nil
	s.Landed = slices.DeleteFunc(s.Landed, func(task Landed) bool {
		undo := clone.UndoOf(undos, team, task.ID)
		if undo != nil {
			s.Undone = append(s.Undone, Undone{ID: task.ID, Subject: task.Subject, Commit: undo.Commit, Feedback: undo.Feedback})
		}
		return undo != nil
	})
	return err
}

// undoOf returns nil unless a task has been taken back.
func (s *Summary) undoOf(id state.TaskID) *Undone {
	if at := slices.IndexFunc(s.Undone, func(u Undone) bool { return u.ID == id }); at >= 0 {
		return &s.Undone[at]
	}
	return nil
}
