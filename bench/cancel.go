//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"teamctl/internal/team"
	"teamctl/internal/team/flow"
)

// cancelRow cancels a task that has handed commits over and has one more on its
// branch, with a short and a long backlog of tasks that have not landed. The
// task's own commits grow with the backlog.
func cancelRow(l *lab) *result {
	few, many := max(1, l.openTasks*3/100), l.openTasks*3/10
	r := &result{title: fmt.Sprintf("task cancel with %d and %d unlanded tasks", few, many)}
	cancel := func(backlog int) *subject {
		c, ctx := l.newCrew("cancel"), context.Background()
		open := func(dir string) *team.Session { return must(team.Open(ctx, team.Options{Dir: dir})) }
		lead, alice, bob := open(c.lead), open(c.alice), open(c.bob)
		tasks := 0
		begin := func(s *team.Session) {
			tasks++
			task := must(flow.AddTask(ctx, lead, flow.TaskSpec{Subject: fmt.Sprint("Task ", tasks), Owns: []string{fmt.Sprint("part", tasks)}}))
			must(flow.Claim(ctx, s, task.ID))
		}
		edits := 0
		commit := func(dir string) {
			edits++
			file := fmt.Sprint("part", tasks)
			check(os.WriteFile(filepath.Join(dir, file), []byte(prose(edits)), 0o666))
			gitIn(dir, "add", file).run()
			gitIn(dir, "-c", "core.hooksPath="+os.DevNull, "commit", "-q", "-m", "feat: write "+file).run()
		}
		for range backlog {
			begin(bob)
			commit(c.bob)
			must(flow.Done(ctx, bob, 0, flow.Completion{Summary: prose(tasks)}))
		}
		s := &subject{name: fmt.Sprint(backlog, " unlanded"), rounds: 10}
		s.before = func() {
			begin(alice)
			for range max(1, backlog/10) {
				commit(c.alice)
			}
			l.teamctl(c.alice, "task", "release", "--note", "Half of it is done").run()
			l.teamctl(c.alice, "claim", strconv.Itoa(tasks)).run()
			commit(c.alice)
			s.command = l.teamctl(c.lead, "task", "cancel", strconv.Itoa(tasks))
		}
		return s
	}
	long, short := cancel(many), cancel(few)
	l.measure(r, long, short)
	r.ratio(long, short, 1.5)
	return r
}
