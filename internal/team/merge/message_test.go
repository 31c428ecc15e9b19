package merge

import (
	"strings"
	"testing"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
)

func TestASubjectFollowsTheRepositorysConvention(t *testing.T) {
	conventional := []string{"feat: add a cart", "fix(api): stop a crash", "Update the logo"}
	plain := []string{"Add a cart", "Stop a crash", "Update the logo"}
	byArea := []string{"cart: add a total", "api: stop a crash", "web: update the logo"}
	const title = "Search by name"
	for _, c := range []struct {
		history, own []string
		want         string
	}{
		{conventional, []string{"wip", "feat(web): add a search box", "fixup! feat(web): add a search box"}, "feat(web): add a search box"},
		{conventional, []string{"test: cover the search", "feat(api): add a search", "refactor!: drop the list"}, "feat(api)!: search by name"},
		{conventional, []string{"WIP on the search"}, "feat: search by name"},
		{conventional, []string{"Add a search box"}, "feat: add a search box"},
		{plain, []string{"feat: add a search box"}, "Add a search box"},
		{plain, []string{"Add a box", "Wire the box up"}, "Search by name"},
		{plain, []string{"SHOP-7 Add a box", "SHOP-7 Wire it up"}, "SHOP-7 Search by name"},
		{byArea, []string{"web: add a box", "web: wire it up"}, "web: search by name"},
		{byArea, []string{"web: add a box"}, "web: add a box"},
		{[]string{"init"}, []string{"fix: match whole names"}, "fix: match whole names"},
		{[]string{"init"}, nil, "Search by name"},
	} {
		if got := conventionOf(c.history).subject(title, c.own); got != c.want {
			t.Errorf("%q after %q: got %q, want %q", c.own, c.history, got, c.want)
		}
	}
}

func TestATasksCommitKeepsTrailersAndClosesOnlyItsOwnIssue(t *testing.T) {
	const coauthor = "Co-authored-by: Model <model@example.com>"
	first := git.Message{Subject: "feat: add a search [skip ci]", Body: "People could not find @ann.",
		Trailers: []string{coauthor, "Fixes: #8"}}
	second := git.Message{Subject: "fix: mend the test", Trailers: []string{coauthor, "skip-checks: true", "Teamctl-Task: shop/9"}}
	s := squash{team: "shop", title: "Search by name", leading: []git.Message{first}, all: []git.Message{first, second}}
	s.tasks = []*state.Task{
		{ID: 1, Issue: "#7", Summary: "The search finds people by any part of a name, whatever its letter case. It fixes #9."},
		{ID: 4, Follows: 1, Mends: true, Summary: "Teamctl-Task: shop/8"},
	}
	const want = `feat: add a search (skip ci)

Search by name

The search finds people by any part of a name, whatever its letter case.
It fixes (see #9).

Teamctl-Task shop/8

People could not find ＠ann.

Closes #7

` + coauthor + `
Fixes: (see #8)
Teamctl-Task: shop/1`
	if got := s.message(convention{}); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestABusyBranchIsCheckedEverMoreRarely(t *testing.T) {
	for moves, want := range map[int]time.Duration{1: 0, 2: 15 * time.Second, 4: time.Minute, 7: 5 * time.Minute, 1000: 5 * time.Minute} {
		if got := delayAfterMoves(moves, time.Minute); got != want {
			t.Errorf("after %d moves: %s", moves, got)
		}
	}
}

func TestWhatWasKeptFromACrashDoesNotWordTheCommit(t *testing.T) {
	subject, body, _ := strings.Cut(branches.UnfinishedMessage(1), "\n\n")
	commits := []git.Message{{Subject: subject, Body: body}, {Subject: "wip"}}
	if got := (squash{title: "Add tea", leading: commits, all: commits}).message(convention{}); got != "Add tea" {
		t.Errorf("got %q", got)
	}
}
