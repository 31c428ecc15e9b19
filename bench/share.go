//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// rivals is how many finished tasks have unlanded changes to the busy file.
const rivals = 8

func shareRow(l *lab) *result {
	r := &result{title: "a task's commands in strict and share mode"}
	strict := l.taskSteps(l.busyCrew("strict", 0), "strict", "--owns", "busy.txt")
	share := l.taskSteps(l.busyCrew("share", 0, "unowned", "share"), "share")
	crowded := l.taskSteps(l.busyCrew("rivals", rivals, "unowned", "share", "branches", "task"),
		fmt.Sprintf("share, task branches, %d unlanded tasks in the file", rivals))
	var all []*subject
	for i := range strict {
		all = append(all, strict[i], share[i], crowded[i])
	}
	l.measure(r, all...)
	for i, baseline := range strict {
		for _, s := range []*subject{share[i], crowded[i]} {
			r.report(s.name+" / "+baseline.name, "%s", amount(float64(s.median())/float64(baseline.median()), " ×"))
		}
	}
	return r
}

// setLine changes one line of the busy file, far from any other that changes, and stages it.
func setLine(dir string, n int, text string) {
	file := filepath.Join(dir, "busy.txt")
	lines := strings.Split(string(must(os.ReadFile(file))), "\n")
	lines[4*n] = text
	check(os.WriteFile(file, []byte(strings.Join(lines, "\n")), 0o666))
	gitIn(dir, "add", "busy.txt").run()
}

// busyCrew is a team with a busy file, which some tasks have changed that wait for a review.
func (l *lab) busyCrew(name string, unlanded int, policy ...string) crew {
	dir := newProject(l.folder(name))
	var text strings.Builder
	for n := range 4 * (rivals + 1) {
		fmt.Fprintln(&text, "line", n)
	}
	check(os.WriteFile(filepath.Join(dir, "busy.txt"), []byte(text.String()), 0o666))
	gitIn(dir, "add", ".").run()
	gitIn(dir, "commit", "-q", "-m", "chore: add the file").run()
	l.teamctl(dir, "init", "crew").run()
	for ; len(policy) > 0; policy = policy[2:] {
		l.teamctl(dir, "config", "set", policy[0], policy[1]).run()
	}
	c := l.enrol(dir)
	for n := 1; n <= unlanded; n++ {
		l.teamctl(dir, "task", "add", "Change a line").run()
		l.teamctl(dir, "task", "add", "Look at it", "--for", "reviewer", "--after", strconv.Itoa(2*n-1)).run()
		l.teamctl(c.bob, "claim").run()
		setLine(c.bob, n, "bob")
		gitIn(c.bob, "commit", "-q", "-m", "feat: change a line").run()
		l.teamctl(c.bob, "done", "--summary", "The line has changed").run()
	}
	return c
}

// taskSteps times each command of a task, among the others, in a task of its own.
func (l *lab) taskSteps(c crew, mode string, flags ...string) (subjects []*subject) {
	edits := 0
	steps := []struct {
		name    string
		prepare func()
		command command
	}{
		{"claim", func() { l.teamctl(c.lead, append([]string{"task", "add", "Tune it"}, flags...)...).run() },
			l.teamctl(c.alice, "claim").saying("Tune it")},
		{"first commit", func() { edits++; setLine(c.alice, 0, prose(edits)) }, gitIn(c.alice, "commit", "-q", "-m", "perf: tune it")},
		{"later commit", func() { edits++; setLine(c.alice, 0, prose(edits)) }, gitIn(c.alice, "commit", "-q", "-m", "perf: tune it")},
		{"done", func() {}, l.teamctl(c.alice, "done", "--summary", "It is faster").saying("Completed")},
	}
	play := func(from, to int) {
		for _, step := range steps[from:to] {
			step.prepare()
			step.command.run()
		}
	}
	for i, step := range steps {
		subjects = append(subjects, &subject{
			name: step.name + ", " + mode, command: step.command, rounds: 15,
			before: func() { play(0, i); step.prepare() },
			after: func() {
				play(i+1, len(steps))
				l.teamctl(c.lead, "merge").saying("landed").run()
			},
		})
	}
	return subjects
}
