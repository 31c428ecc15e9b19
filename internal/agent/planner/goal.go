package planner

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/plan/planned"
	"teamctl/internal/plan/teamfile"
	"teamctl/internal/team/clone"
)

// maxGoalBytes keeps a goal within the part of a brief that every agent is given.
const maxGoalBytes = 4000

// Goal returns the tasks that reach a goal. A plan that has landed stands until
// the base moves on, since a goal such as "fix the warnings" comes up again.
func (p *Planner) Goal(ctx context.Context, goal string, opts planfile.Options) (*planfile.Plan, Folder, error) {
	goal = strings.Join(strings.Fields(goal), " ")
	if err := checkGoal(goal); err != nil {
		return nil, "", err
	}
	folder := p.goalFolder(goal)
	unlock, err := folder.lock(ctx)
	if err != nil {
		return nil, folder, err
	}
	defer unlock()
	if _, err := os.Stat(folder.checklist()); err == nil {
		p.Note("this goal has its plan already; edit it, or remove it to plan again: " + folder.checklist())
	} else {
		source := planned.NewSource("the goal", goal)
		source.IsGoal = true
		opts.Origin = "goal:" + filepath.Base(string(folder))
		if plan, err := p.read(ctx, folder, source, opts); plan != nil || err != nil {
			return plan, folder, err
		}
	}
	plan, _, err := teamfile.ReadPlan(ctx, p.Checkout.Repo().Dir(), folder.checklist(), opts)
	return plan, folder, err
}

func checkGoal(goal string) error {
	switch {
	case goal == "":
		return fail.Usage.Errorf("the goal is empty").Hintf("say what is to be done, as in --goal 'Add a --verbose flag'")
	case !utf8.ValidString(goal):
		return fail.NotText.Errorf("the goal is not UTF-8 text").Hintf("type it again in a terminal that is set to UTF-8")
	case len(goal) > maxGoalBytes:
		return fail.TooLarge.Errorf("the goal is over the limit of %d bytes", maxGoalBytes).
			Hintf("write it in a file, and run `teamctl run FILE`")
	}
	return nil
}

// goalFolder returns the first of the goal's folders whose plan has not landed, or has landed as the base that is studied.
func (p *Planner) goalFolder(goal string) Folder {
	for n := 1; ; n++ {
		folder := Folder(filepath.Join(home(p.Checkout), "goals", fmt.Sprintf("%.6x-%d", sha256.Sum256([]byte(goal)), n)))
		if landed, err := os.ReadFile(folder.ending()); err != nil || git.Hash(landed) == p.Base || p.hasUndoneSince(folder) {
			return folder
		}
	}
}

// hasUndoneSince reports whether a task was taken back after a plan had landed. That moves
// the base, but the next run is then to carry out the feedback, or to leave the task out.
func (p *Planner) hasUndoneSince(folder Folder) bool {
	info, err := os.Stat(folder.ending())
	undos, _ := clone.Undos(p.Checkout) // the run meets a fault too, and tells of it
	return err == nil && slices.ContainsFunc(undos, func(u clone.Undo) bool { return u.At.After(info.ModTime()) })
}

// asChecklist returns an answer with the goal in its opening text, or nothing unless the rules find tasks in it.
func asChecklist(answer, goal string) string {
	title, rest := "", strings.TrimSpace(answer)
	// What comes before the title is addressed to the reader.
	if before, titled, found := strings.Cut("\n"+rest, "\n# "); found && !strings.Contains(before, "[ ]") {
		title, rest, _ = strings.Cut("# "+titled, "\n")
	}
	text := strings.TrimSpace(title+"\n\nThe goal: "+goal+"\n\n"+rest) + "\n"
	if plan, err := planfile.Read("-", planfile.Options{Stdin: strings.NewReader(text)}); err != nil || len(plan.Tasks) == 0 {
		return ""
	}
	return text
}
