package planner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/plan/planned"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/usage"
)

const maxFileBytes = 4 << 20

// A Folder holds what is kept of the planning of one source: the plan, the text
// that its lines count in, the agent's log, and what it cost.
type Folder string

func home(c git.Checkout) string { return filepath.Dir(clone.LocalPath(c)) }

func folderFor(c git.Checkout, origin string) Folder {
	return Folder(filepath.Join(home(c), "plans", planfile.Digest(origin)))
}

// File is the plan, which its user may edit.
func (f Folder) File() string { return filepath.Join(string(f), "plan.toml") }

// Editable is File, or the checklist that a custom command has written in its place.
func (f Folder) Editable() string {
	if _, err := os.Stat(f.checklist()); err == nil {
		return f.checklist()
	}
	return f.File()
}

func (f Folder) checklist() string { return filepath.Join(string(f), "goal.md") }
func (f Folder) ledger() string    { return filepath.Join(string(f), "usage.json") }
func (f Folder) ending() string    { return filepath.Join(string(f), "landed") }
func (f Folder) log() string       { return filepath.Join(string(f), "log") }

// source is named for its digest, so that a kill between two writes never leaves a plan with another text.
func (f Folder) source(digest string) string {
	return filepath.Join(string(f), "source-"+filepath.Base(digest)+".txt")
}

func (f Folder) lock(ctx context.Context) (unlock func(), err error) {
	// A child of a run that was just killed may have the lock for a moment.
	unlock, err = clone.Lock(filepath.Join(string(f), "lock")).Take(ctx, time.Second)
	if errors.Is(err, clone.ErrLocked) {
		err = fail.Busy.Errorf("another run is planning this").Hintf("let that one go on, or end it and run this again")
	}
	return unlock, err
}

// load returns the kept plan and the text that it was made of, or an error that is fs.ErrNotExist.
func (f Folder) load(now *planned.Source) (*planned.Plan, *planned.Source, error) {
	file, err := os.Open(f.File())
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	refuse := func(fault error) error {
		return fail.BadPlanFile.Errorf("%s: %v", f.File(), fault).Hintf("correct the file, or remove it to plan again")
	}
	text, err := planfile.ReadText(file, maxFileBytes)
	if err != nil {
		return nil, nil, refuse(err)
	}
	plan, err := planned.ParseFile(text)
	if err != nil {
		return nil, nil, refuse(err)
	}
	before := now
	if plan.Source != now.Digest() && !now.IsGoal {
		earlier, err := os.ReadFile(f.source(plan.Source))
		if err != nil {
			return nil, nil, refuse(errors.New("its key source names no text that was kept"))
		}
		before = planned.NewSource(now.Path, string(earlier))
	}
	if err := plan.Check(before); err != nil {
		return nil, nil, refuse(err)
	}
	return plan, before, nil
}

func (f Folder) save(plan *planned.Plan, source *planned.Source) error {
	data, err := plan.File(source)
	if err != nil {
		return err
	}
	kept := f.source(plan.Source)
	if err := clone.WriteFile(kept, []byte(source.Text)); err != nil {
		return err
	}
	if err := clone.WriteFile(f.File(), data); err != nil {
		return err
	}
	entries, _ := os.ReadDir(string(f)) // an old text that stays does no harm
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "source-") && entry.Name() != filepath.Base(kept) {
			_ = os.Remove(filepath.Join(string(f), entry.Name()))
		}
	}
	return nil
}

func (f Folder) saveChecklist(text string) error { return clone.WriteFile(f.checklist(), []byte(text)) }

// Book moves what the planning cost into a team's usage, where it counts
// against the budget. Doing so again adds nothing.
func (f Folder) Book(s clone.Session) error {
	ledger, err := usage.Load(f.ledger())
	if err != nil || len(ledger.Conversations) == 0 {
		return err
	}
	booked, err := usage.Load(clone.Ledger(s, state.PlannerSeat))
	if err != nil {
		return err
	}
	for _, c := range ledger.Conversations {
		*booked.Conversation(c.Agent, c.ID) = *c
	}
	if err := booked.Save(clone.Ledger(s, state.PlannerSeat)); err != nil {
		return err
	}
	return os.Remove(f.ledger())
}

// Landed records that all of the plan is done, with the base at a commit.
func (f Folder) Landed(base git.Hash) error { return clone.WriteFile(f.ending(), []byte(base)) }
