//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"teamctl/internal/team"
	"teamctl/internal/team/flow"
)

// mergeRow lands a short and a long backlog, of two teammates taking turns, on a
// base that has moved since. The refs are put back before each run.
func mergeRow(l *lab) *result {
	few, many := max(1, l.openTasks*3/100), l.openTasks*3/10
	r := &result{title: fmt.Sprintf("merge with %d and %d unlanded tasks", few, many)}
	merge := func(backlog int) *subject {
		c, ctx := l.newCrew("merge"), context.Background()
		open := func(dir string) *team.Session { return must(team.Open(ctx, team.Options{Dir: dir})) }
		unguarded := func(dir string, args ...string) command {
			return gitIn(dir, append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)...)
		}
		commit := func(dir, file string, n int) {
			check(os.WriteFile(filepath.Join(dir, file), []byte(prose(n)), 0o666))
			gitIn(dir, "add", file).run()
			unguarded(dir, "commit", "-q", "-m", "feat: write "+file).run()
		}
		lead := open(c.lead)
		for n := range backlog {
			dir, file := []string{c.alice, c.bob}[n%2], fmt.Sprint("part", n)
			s := open(dir)
			must(flow.Claim(ctx, s, must(flow.AddTask(ctx, lead, flow.TaskSpec{Subject: fmt.Sprint("Task ", n), Owns: []string{file}})).ID))
			commit(dir, file, n)
			must(flow.Done(ctx, s, 0, flow.Completion{Summary: prose(n)}))
		}
		commit(c.lead, "README.md", 0)
		refs := gitIn(c.lead, "for-each-ref", "--format=update %(refname) %(objectname)").run() + "\n"
		return &subject{
			name: fmt.Sprint(backlog, " unlanded"), rounds: 5, command: l.teamctl(c.lead, "merge").saying("main is now at"),
			after: func() {
				check(os.Remove(filepath.Join(c.lead, fmt.Sprint("part", backlog-1)))) // the last task did land
				unguarded(c.lead, "update-ref", "--stdin").reading(refs).run()
				unguarded(c.lead, "reset", "-q", "--hard").run()
			},
		}
	}
	long, short := merge(many), merge(few)
	l.measure(r, long, short)
	each := func(s *subject, tasks int) float64 { return milliseconds(s.quantile(0.5, cpu)) / float64(tasks) }
	r.atMost(fmt.Sprintf("CPU for each of %d tasks / for each of %d", many, few), each(long, many)/each(short, few), 1.3, " ×")
	return r
}
