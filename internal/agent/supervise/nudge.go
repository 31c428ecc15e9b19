package supervise

import (
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// mostNudges is how often an agent is nudged in vain before it loses its task.
const mostNudges = 3

// indefinitely is the rest of an agent that only a change in the team can give work.
const indefinitely = time.Hour

// nudges tracks an agent that ends its turns with work to do.
type nudges struct {
	task     state.TaskID
	progress string // how the work stood at the last look
	count    int    // since either changed
	refused  int    // turns on the task that have ended with done.check failing
	rested   time.Time
	looked   bool // at the work, since it rested
}

func (n *nudges) rest() { n.rested, n.looked = time.Now(), false }

// nudge returns the words that a resting agent is to be given now, or else how
// long it may rest. The error is a *flow.Lapse once words have failed.
func (v *supervisor) nudge(ctx context.Context) (prompt string, wait time.Duration, err error) {
	n := &v.nudges
	task, err := insight.Outstanding(ctx, v.session)
	if task == nil {
		n.count = 0
		return "", indefinitely, err
	}
	if task.ID != n.task {
		n.refused = 0
	}
	// A new commit in every turn would pass for progress for as long as there are turns.
	if v.run.TurnsPerTask && task.Status == state.InProgress && clone.TakeFailedCheck(v.session, v.run.Member, task.ID) {
		if n.refused++; n.refused == mostNudges {
			return "", 0, &flow.Lapse{Why: fmt.Sprintf("its work has failed done.check in %d turns", n.refused), Failure: true}
		}
	}
	if !n.looked || task.ID != n.task {
		if progress := fmt.Sprint(task.Status, task.PlanRequest, progressIn(ctx, v.session.Here())); progress != n.progress || task.ID != n.task {
			n.task, n.progress, n.count = task.ID, progress, 0
		}
		n.looked = true
	}
	switch wait = time.Until(n.rested.Add(v.pace().beforeNudge(n.count))); {
	case n.count > mostNudges:
		return "", indefinitely, nil // the lead knows, and anyone may take it
	case n.count == mostNudges && task.Status == state.Pending:
		return "", 0, v.passOver(ctx, task)
	case n.count == mostNudges:
		return "", 0, &flow.Lapse{Why: fmt.Sprintf("its agent made no progress after %d nudges", mostNudges), Failure: true}
	case wait > 0:
		return "", wait, nil
	}
	if n.count++; task.Status == state.Pending {
		return fmt.Sprintf("You hold no task, and task %d is ready. Claim it and do it.", task.ID), 0, nil
	}
	return fmt.Sprintf("You ended your turn, but task %d is not done and you wait for nobody. Go on with it, and finish with teamctl done. "+
		"If you wait for someone, send them a blocker. If you cannot do it, release it.", task.ID), 0, nil
}

// passOver sees to a task that is ready, and that the agent has been offered in vain.
func (v *supervisor) passOver(ctx context.Context, task *state.Task) error {
	why := fmt.Sprintf("its agent has not claimed it after %d nudges", mostNudges)
	passed, err := flow.PassOver(ctx, v.session, task.ID, why)
	if err != nil {
		return err
	}
	v.logf("task %d is passed over: %s", task.ID, why)
	if passed != nil {
		v.nudges = nudges{}
		notifyStuck(v.session, passed, why)
		return nil
	}
	v.nudges.count++
	return reportUnclaimed(ctx, v.session, task)
}

// progressIn changes whenever a commit is made or a file is edited. What cannot
// be read shows no progress.
func progressIn(ctx context.Context, c git.Checkout) string {
	var marks strings.Builder
	head, _ := c.Repo().Resolve(ctx, "HEAD")
	marks.WriteString(string(head))
	unsaved, _ := worktree.Unsaved(ctx, c)
	for _, path := range unsaved.Paths() {
		marks.WriteString("\x00" + path + " " + contentMark(filepath.Join(c.Root, path)))
	}
	return marks.String()
}

// contentMark stays the same when a file is written again as it was, unless it is too large to read in every turn.
func contentMark(path string) string {
	const largest = 1 << 20
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	if !info.Mode().IsRegular() || info.Size() > largest {
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	data, _ := os.ReadFile(path)
	return fmt.Sprint(info.Size(), crc32.ChecksumIEEE(data))
}
