//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func leadGitRow(l *lab) *result {
	r := &result{title: fmt.Sprintf("the lead's fetch of %d new refs, rebase of %d commits and checkout", l.refs, l.rebased)}
	origin := l.newOrigin()
	lead, plain := l.cloneOf(origin), l.cloneOf(origin)
	l.teamctl(lead, "init", "crew", "--member", "alice").run()
	for _, dir := range []string{lead, plain} {
		gitIn(dir, "switch", "-q", "-c", "work").run()
	}
	for _, work := range []func(who, dir string) *subject{l.fetching, l.rebasing, checkingOut} {
		with, without := work("lead", lead), work("no team", plain)
		l.measure(r, with, without)
		r.ratio(with, without, 1.3)
	}
	return r
}

func teammateGitRow(l *lab) *result {
	r := &result{title: fmt.Sprintf("a teammate's fetch of %d new refs and rebase of %d commits", l.refs, l.rebased)}
	origin := l.newOrigin()
	lead, other := l.cloneOf(origin), l.cloneOf(origin)
	l.teamctl(lead, "init", "crew", "--member", "alice").run()
	l.teamctl(lead, "task", "add", "Tune it", "--owns", "src/**").run()
	alice := l.teamctl(lead, "path", "alice").run()
	l.teamctl(alice, "claim").run()
	plain := filepath.Join(l.folder("plain"), "app")
	gitIn(other, "worktree", "add", "-q", "-b", "work", plain).run()
	check(os.WriteFile(filepath.Join(other, ".git", "hooks", "reference-transaction"), []byte("#!/bin/sh\n"), 0o777))
	for _, work := range []func(who, dir string) *subject{l.fetching, l.rebasing} {
		with, without := work("teammate", alice), work("empty hook", plain)
		l.measure(r, with, without)
		r.ratio(with, without, 1.5)
	}
	return r
}

// newOrigin makes a repository with branches to fetch, and one of commits to replay.
func (l *lab) newOrigin() string {
	dir := importProject(l.folder("origin"), l.rebased+1, func(n int) []string { return []string{fmt.Sprintf("src/file%d.go", n)} })
	var refs strings.Builder
	fmt.Fprintf(&refs, "create refs/heads/series main\nupdate refs/heads/main main~%d\n", l.rebased)
	for n := range l.refs {
		fmt.Fprintf(&refs, "create refs/heads/topic/%d main~%d\n", n, l.rebased)
	}
	gitIn(dir, "update-ref", "--stdin").reading(refs.String()).run()
	return dir
}

// cloneOf clones origin and moves main on, so that the series has somewhere to go.
func (l *lab) cloneOf(origin string) string {
	dir := projectIn(l.folder("clone"))
	gitIn(l.dir, "clone", "-q", "-c", "gc.auto=0", "-c", "maintenance.auto=false", origin, dir).run()
	gitIn(dir, "commit", "-q", "--allow-empty", "-m", "chore: move on").run()
	return dir
}

func (l *lab) fetching(who, dir string) *subject {
	fetched := filepath.Join(gitIn(dir, "rev-parse", "--path-format=absolute", "--git-common-dir").run(), "refs", "remotes", "new")
	return &subject{
		name: who + ": fetch", rounds: 20, command: gitIn(dir, "fetch", "-q", "origin", "refs/heads/topic/*:refs/remotes/new/*", "--refmap="),
		after: func() {
			if n := len(must(os.ReadDir(fetched))); n != l.refs {
				check(fmt.Errorf("%s fetched %d refs of %d", who, n, l.refs))
			}
			check(os.RemoveAll(fetched))
		},
	}
}

func (l *lab) rebasing(who, dir string) *subject {
	return &subject{
		name: who + ": rebase", rounds: 20, command: gitIn(dir, "rebase", "-q", "main"),
		before: func() { gitIn(dir, "-c", "core.hooksPath="+os.DevNull, "reset", "-q", "--hard", "origin/series").run() },
		after:  func() { gitIn(dir, "rev-list", "--count", "HEAD").saying(fmt.Sprint(l.rebased + 2)).run() },
	}
}

func checkingOut(who, dir string) *subject {
	return &subject{
		name: who + ": checkout", command: gitIn(dir, "checkout", "-q", "work"),
		before: func() { gitIn(dir, "checkout", "-q", "main").run() },
	}
}
