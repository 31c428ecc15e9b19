package clone

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// An Undo is a task whose work has been taken back. The clone keeps it, since a finished team's branch takes no writes.
type Undo struct {
	Team   state.ID     `toml:"team"`
	Task   state.TaskID `toml:"task"`
	Branch git.Branch   `toml:"branch"`
	Commit git.Hash     `toml:"commit"` // that takes it back
	At     time.Time    `toml:"at"`

	// With feedback it is to be done again. Unless its team was there to take
	// that as a new task, the next run of its plan does, with these words.
	Feedback    string         `toml:"feedback,omitempty"`
	Reopened    state.TaskID   `toml:"reopened,omitzero"`
	Subject     string         `toml:"subject,omitempty"`
	Description string         `toml:"description,omitempty"`
	Size        state.Size     `toml:"size,omitempty"`
	Issue       string         `toml:"issue,omitempty"`
	After       []state.TaskID `toml:"after,omitempty"`
}

type undoList struct {
	Undos []Undo `toml:"undo"`
}

func undosPath(c git.Checkout) string { return filepath.Join(localDir(c), "undone.toml") }

// Undos returns the tasks that have been taken back in this clone, each once, the oldest first.
func Undos(c git.Checkout) ([]Undo, error) {
	var list undoList
	if _, err := readTOML(undosPath(c), &list); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fail.BadConfig.Errorf("%s: %v", undosPath(c), err).Hintf("correct or remove the file")
	}
	return list.Undos, nil
}

// UndoOf returns the undo of a team's task, or nil.
func UndoOf(undos []Undo, team state.ID, task state.TaskID) *Undo {
	if at := slices.IndexFunc(undos, func(u Undo) bool { return u.Team == team && u.Task == task }); at >= 0 {
		return &undos[at]
	}
	return nil
}

// RecordUndos stores undos, in place of any earlier ones of the same tasks.
func RecordUndos(ctx context.Context, c git.Checkout, added []Undo) error {
	unlock, err := Lock(undosPath(c)+".lock").Take(ctx, 10*time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	undos, err := Undos(c)
	if err != nil {
		return err
	}
	undos = slices.DeleteFunc(undos, func(u Undo) bool { return UndoOf(added, u.Team, u.Task) != nil })
	return writeRecord(undosPath(c), &undoList{Undos: append(undos, added...)})
}
