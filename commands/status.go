package commands

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"teamctl/internal/ops"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/words"
)

func (a *app) statusCommand() *cobra.Command {
	return serve(a, ops.Status(), &cobra.Command{
		Use:   "status",
		Short: "Show who is doing what, and what is waiting",
		Long: `Show who is doing what, and what is waiting.

With --json, "waits" is the queue for files, first in line first. Each entry has
"member", "task" and "since"; "patterns", and "files" as text; "ahead", the members
before it; and "holder" and "holder_task". With no holder, "holder_task" is the
pending task for which the files are kept.`,
		Example: `  teamctl status`,
		Args:    cobra.NoArgs,
	}, func(p *page, _ ops.None, status *insight.Status) { p.status(status, a.session.Now()) })
}

// mostStatusTasks keeps status to a screen or two.
const mostStatusTasks = 30

func (p *page) status(st *insight.Status, now time.Time) {
	p.linef("Team %s, led by %s, on %s", st.Team, st.Lead, st.Base)
	if st.Paused {
		p.linef("It is paused. Carry on with `%s`.", words.Shell(st.CarryOn...))
	}
	if len(st.Requests) > 0 {
		p.heading("Waiting for an answer")
		p.requests(st.Requests, now)
	}
	if st.Remote != nil {
		p.heading("Remote")
		p.remote(st.Remote, now)
	}
	p.heading("Members")
	rows := make([][]string, len(st.Members))
	for i, m := range st.Members {
		rows[i] = []string{string(m.Name), role(m), string(m.State), number(m.Task), number(m.Unread), ago(now, m.LastSeen), m.Holds}
	}
	p.table([]string{"NAME", "TYPE", "STATE", "TASK", "UNREAD", "SEEN", "HOLDS"}, rows)
	p.agents(st.Members, now)
	p.fileWaits(st.Waits)
	p.heading("Tasks")
	n := st.Counts
	p.linef("%d pending, %d in progress, %d completed, %d cancelled", n.Pending, n.InProgress, n.Completed, n.Cancelled)
	if len(st.Tasks) > 0 {
		p.tasks(st.Tasks[:min(len(st.Tasks), mostStatusTasks)])
	}
	if more := len(st.Tasks) - mostStatusTasks; more > 0 {
		p.linef("and %d more: teamctl task list --open", more)
	}
	p.heldUp(st.HeldUp)
	if lines := st.CodeLines(now); len(lines) > 0 {
		p.heading("Code")
		for _, line := range lines {
			p.linef("%s", line)
		}
	}
}

func (p *page) heldUp(tasks []insight.HeldUp) {
	if len(tasks) > 0 {
		p.heading("Held up")
	}
	for _, task := range tasks[:min(len(tasks), mostStatusTasks)] {
		if task.Task == 0 {
			p.linef("work without a task: %s", task.Why)
		} else {
			p.linef("task %d: %s", task.Task, task.Why)
		}
		p.fields("  hint", task.Hint)
	}
}

// fileWaits shows who waits for what, since when and behind whom.
func (p *page) fileWaits(waits []queue.Wait) {
	if len(waits) == 0 {
		return
	}
	rows := make([][]string, len(waits))
	for i, w := range waits {
		holder := string(w.Holder)
		if holder == "" && w.HolderTask != 0 {
			holder = fmt.Sprint("task ", w.HolderTask)
		}
		rows[i] = []string{string(w.Member), number(w.Task), words.Roughly(w.For) + " ago", holder, words.Join(w.Ahead), w.Files}
	}
	p.heading("Waiting for files")
	p.table([]string{"NAME", "TASK", "SINCE", "HELD BY", "BEHIND", "FILES"}, rows)
}
