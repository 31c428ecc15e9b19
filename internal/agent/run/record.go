package run

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// record is what a clone keeps of the runs under one team's name. It outlives the team.
type record struct {
	Origin   string   `toml:"origin,omitempty"`    // of the plan
	Plan     string   `toml:"plan,omitempty"`      // its name
	Planner  string   `toml:"planner,omitempty"`   // AGENT or AGENT:MODEL; empty if the rules read the plan
	Made     bool     `toml:"made,omitempty"`      // the team is for that plan alone
	Earlier  []string `toml:"earlier,omitempty"`   // the subjects of tasks that earlier teams have done, as the first release kept them
	Counted  state.ID `toml:"counted,omitempty"`   // the last of those teams
	LandedIn git.Hash `toml:"landed_in,omitempty"` // a commit of the base that has their work
	Reviews  bool     `toml:"reviews,omitempty"`   // a run has switched the policy review on, and the user has not
	Choices  Choices  `toml:"choices"`
	Last     Choices  `toml:"last,omitempty"` // those of the team that was wound up, for a task of it that is done again

	Ended   []endedItem    `toml:"ended,omitempty"`  // the items that earlier teams have closed
	Teams   []state.ID     `toml:"teams,omitempty"`  // those teams
	Changes []state.Change `toml:"change,omitempty"` // what their lead has told everybody

	Continues git.Branch `toml:"continues,omitempty"` // an earlier team's branch, until the new team has it as its stack

	found bool // there has been a run
}

func recordPath(c git.Checkout, name state.Name) string {
	return filepath.Join(clone.StateDir(c, name), "run.toml")
}

func readRecord(c git.Checkout, name state.Name) (*record, error) {
	data, err := os.ReadFile(recordPath(c, name))
	r := &record{found: err == nil}
	if err == nil {
		_, err = state.ParseTOML(data, r)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fail.BadConfig.Errorf("%s: %v", recordPath(c, name), err).Hintf("correct or remove the file")
	}
	return r, nil
}

func (p *Proposal) saveRecord() error {
	data, err := state.Encode(p.record)
	if err != nil {
		return err
	}
	return clone.WriteFile(recordPath(p.Checkout, p.Team), data)
}

// lock makes this process the team's only run, until unlock is called or it dies.
func lock(ctx context.Context, c git.Checkout, name state.Name) (unlock func(), err error) {
	// A child of a run that was just killed may have the lock for a moment.
	unlock, err = clone.RunLock(clone.StateDir(c, name)).Take(ctx, time.Second)
	if errors.Is(err, clone.ErrLocked) {
		err = alreadyRunning(JournalOf(c, name))
	}
	return unlock, err
}

// refuseSecond spares the user a question whose answer could not be acted on.
func refuseSecond(ctx context.Context, s *team.Session) error {
	unlock, err := lock(ctx, s.Here(), s.Team())
	if err == nil {
		unlock()
	}
	return err
}

// Pushes reports whether a run that does a task of this team again will push its work.
func Pushes(c git.Checkout, name state.Name) bool {
	r, err := readRecord(c, name)
	if err != nil {
		return false
	}
	choices := r.Choices.over(r.Last)
	return choices.PR || choices.Push
}
