// Package goal has an agent study the repository and write the plan for a
// goal. The plan is a Markdown checklist like any other, kept in the git
// directory so that a goal is planned once. It needs no team.
package goal

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/usage"
)

// longest keeps a goal within the part of a brief that every agent is given.
const longest = 4000

// payer is the planner's name in a team's usage. No member can have it.
const payer state.MemberName = "(planner)"

// Request asks for the plan of a goal.
type Request struct {
	checkout.Prospect
	Text  string
	Base  git.Hash // the commit to study
	Agent cli.Agent
	Model string
	Size  int // how many teammates there may be; zero if that is open
}

// Plan is a goal's plan, as a file that its user may edit.
type Plan struct {
	Path string
	dir  string
}

func (p Plan) ledger() string { return filepath.Join(p.dir, "usage.json") }
func (p Plan) ending() string { return filepath.Join(p.dir, "landed") }

// Plan returns the plan that was written for the goal, and has one written if
// there is none. A plan that has landed stands until the base moves on, since a
// goal such as "fix the warnings" comes up again.
func (r Request) Plan(ctx context.Context) (Plan, error) {
	switch r.Text = strings.Join(strings.Fields(r.Text), " "); {
	case r.Text == "":
		return Plan{}, fail.Usage.Errorf("the goal is empty").Hintf("say what is to be done, as in --goal 'Add a --verbose flag'")
	case !utf8.ValidString(r.Text):
		return Plan{}, fail.NotText.Errorf("the goal is not UTF-8 text").Hintf("type it again in a terminal that is set to UTF-8")
	case len(r.Text) > longest:
		return Plan{}, fail.TooLarge.Errorf("the goal is over the limit of %d bytes", longest).Hintf("commit the details as a file, and name that in the goal")
	}
	home := filepath.Join(filepath.Dir(clone.LocalPath(r.Checkout)), "goals")
	name := fmt.Sprintf("%.6x", sha256.Sum256([]byte(r.Text)))
	var plan Plan
	for n := 1; ; n++ {
		plan.dir = filepath.Join(home, fmt.Sprint(name, "-", n))
		if landed, err := os.ReadFile(plan.ending()); err != nil || git.Hash(landed) == r.Base {
			break
		}
	}
	plan.Path = filepath.Join(plan.dir, "goal.md")
	if err := os.MkdirAll(plan.dir, 0o777); err != nil {
		return plan, err
	}
	lock := flock.New(filepath.Join(plan.dir, "lock"))
	if got, err := lock.TryLock(); !got {
		return plan, fail.First(err, fail.Busy.Errorf("another run is planning for this goal").Hintf("let that one go on, or end it and run this again"))
	}
	defer lock.Close()
	if _, err := os.Stat(plan.Path); !errors.Is(err, fs.ErrNotExist) {
		r.Note("this goal has its plan already; edit it, or remove it to plan again: " + plan.Path)
		return plan, err
	}
	text, err := r.study(ctx, plan)
	if err != nil {
		return plan, err
	}
	if err = clone.WriteFile(plan.Path, []byte(text)); err == nil {
		r.Note("the plan is kept; to change it, edit this file and run the same command: " + plan.Path)
	}
	return plan, err
}

// Book moves what the planning cost into a team's usage, where it counts
// against the budget. Doing so again adds nothing.
func (p Plan) Book(s clone.Session) error {
	ledger, err := usage.Load(p.ledger())
	if err != nil || len(ledger.Conversations) == 0 {
		return err
	}
	booked, err := usage.Load(clone.Ledger(s, payer))
	if err != nil {
		return err
	}
	for _, c := range ledger.Conversations {
		*booked.Conversation(c.Agent, c.ID) = *c
	}
	if err := booked.Save(clone.Ledger(s, payer)); err != nil {
		return err
	}
	return os.Remove(p.ledger())
}

// Landed records that all of the plan is done, with the base at a commit.
func (p Plan) Landed(base git.Hash) error { return clone.WriteFile(p.ending(), []byte(base)) }
