//go:build unix

package main

import (
	"fmt"
	"strconv"

	"teamctl/internal/team/flow"
	"teamctl/internal/team/state"
)

// historyMembers is how many teammates the long history was written by.
const historyMembers = 4

func historyRow(l *lab) *result {
	r := &result{title: fmt.Sprintf("after %d messages and %d closed tasks", l.messages, l.closed)}
	seed := l.seed(fmt.Sprintf("history-%d-%d", l.messages, l.closed), func(dir string) {
		s := newSeeder(newProject(dir), historyMembers)
		defer s.close()
		for n, every := 0, l.messages/l.closed; n < l.messages; n++ {
			s.converse(n)
			if n%every == 0 {
				s.work(n / every)
				s.read(s.lead)
			}
		}
	})
	fresh := newProject(l.folder("new"))
	newSeeder(fresh, historyMembers).close()
	l.compareTeams(r, "old", l.enrol(projectIn(l.copyOf(seed))), "new", l.enrol(fresh))
	return r
}

func objectsRow(l *lab) *result {
	r := &result{title: fmt.Sprintf("in a repository of %d objects", l.objects)}
	// After git gc the team's own objects lie among all the others.
	start := func(dir string) {
		gitIn(dir, "reset", "-q", "--hard").run()
		newSeeder(dir, historyMembers).close()
		gitIn(dir, "gc", "-q").run()
	}
	// Each commit adds itself, two trees and seven files.
	paths := func(commit int) (paths []string) {
		for i := range 7 {
			paths = append(paths, fmt.Sprintf("pkg%d/file%d.go", commit%10, i))
		}
		return paths
	}
	big := l.seed(fmt.Sprint("objects-", l.objects), func(dir string) { start(importProject(dir, l.objects/10, paths)) })
	small := importProject(l.folder("small"), 10, paths)
	start(small)
	l.compareTeams(r, "big", l.enrol(projectIn(l.copyOf(big))), "small", l.enrol(small))
	return r
}

func (l *lab) compareTeams(r *result, name string, c crew, baseName string, base crew) {
	subjects, baselines := l.everyday(c, name), l.everyday(base, baseName)
	l.measure(r, append(subjects, baselines...)...)
	peak := 0
	for i, s := range subjects {
		r.ratio(s, baselines[i], 1.3)
		peak = max(peak, s.peak)
	}
	r.atMost("peak memory", megabytes(peak), 30, " MB")
}

// everyday is the commands whose cost must not grow. Each leaves as much open
// as it found.
func (l *lab) everyday(c crew, label string) []*subject {
	read := l.teamctl(c.bob, "inbox").saying(prose(0))
	return []*subject{
		{name: "send, " + label, command: l.send(c), after: func() { read.run() }},
		{name: "inbox of one, " + label, command: read, before: func() { l.send(c).run() }},
		{name: "empty inbox, " + label, command: l.emptyInbox(c.bob)},
		l.claimNewTask(c, "claim, "+label),
		{name: "status, " + label, command: l.teamctl(c.lead, "status").saying("alice")},
	}
}

func (l *lab) claimNewTask(c crew, name string) *subject {
	return &subject{
		name:    name,
		before:  func() { l.teamctl(c.lead, "task", "add", "Build the API", "--owns", "src/api/**").run() },
		command: l.teamctl(c.alice, "claim").saying("Build the API"),
		after: func() {
			l.teamctl(c.alice, "done", "--summary", "It was there already").run()
			l.teamctl(c.lead, "inbox").run()
		},
	}
}

// patternsEach is how many patterns each member of a crowd holds.
const patternsEach = 10

func crowdRow(l *lab) *result {
	r := &result{title: fmt.Sprintf("%d open tasks, and %d members holding %d patterns each", l.openTasks, l.holders, patternsEach)}
	// In the worst case every task but the newest wants a file that is held.
	crowd := func(name string, taken bool) crew {
		var tasks []flow.TaskSpec
		for n := range l.openTasks {
			task := flow.TaskSpec{Subject: "Build the API, part " + strconv.Itoa(n), Description: prose(n)}
			switch {
			case n < l.holders:
				for i := range patternsEach {
					task.Owns = append(task.Owns, fmt.Sprintf([]string{"svc%d/part%d/**", "svc%d/**/*.gen%d.go"}[i%2], n, i))
				}
			case taken:
				task.Owns = []string{fmt.Sprintf("docs/page%d.md", n), fmt.Sprintf("svc%d/part%d/feature%d/**", n%l.holders, n%patternsEach/2*2, n)}
			default:
				task.Owns = []string{fmt.Sprintf("docs/page%d.md", n), fmt.Sprintf("lib/feature%d/**", n)}
			}
			tasks = append(tasks, task)
		}
		s := newSeeder(newProject(l.folder(name)), l.holders, tasks...)
		defer s.close()
		for n, member := range s.members {
			must(flow.Claim(s.ctx, member, state.TaskID(n+1)))
		}
		return l.enrol(s.lead.Here().Root)
	}
	usual := l.claimNewTask(crowd("free", false), "claim, first pending task is free")
	worst := l.claimNewTask(crowd("taken", true), "claim, only the last is free")
	usual.rounds, worst.rounds = 50, 50
	fresh := l.claimNewTask(l.newCrew("new"), "claim, new team")
	l.measure(r, usual, worst, fresh)
	r.ratio(usual, fresh, 5)
	r.ratio(worst, fresh, 5)
	return r
}
