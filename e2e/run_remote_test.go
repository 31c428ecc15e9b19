//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"teamctl/internal/team/recap"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

func TestRunInASignedTeamTellsOfEveryTaskAndLeavesOtherClonesTheirTeam(t *testing.T) {
	gittest.Thorough(t)
	t.Parallel()
	items := []string{"Stall in list.txt", "Crash in list.txt", "Plain"}
	p, bare, far := newPlanned(t, items...), filepath.Join(t.TempDir(), "app.git"), filepath.Join(t.TempDir(), "far")
	gittest.Run(t, p.lead, "clone", "-q", "--bare", ".", bare)
	gittest.Run(t, p.lead, "remote", "add", "origin", bare)
	gittest.Run(t, p.lead, "clone", "-q", bare, far)
	p.run("init", "crew")
	p.run("config", "set", "unowned", "share")
	p.run("remote", "set", "origin", "--signed")
	clitest.JoinSigned(t, p.lead, far, "dana")
	wantText(t, "the proposal", p.run("run", "PLAN.md", "--as-written", "--agent", "claude", "--dry-run"),
		"The team stays for its members in other clones: dana")

	r := p.try(runArgs("PLAN.md", "--size", "2", "--push")...)
	p.ended(r, recap.Done, 3, 0)
	for id := 1; id <= len(items); id++ {
		wantText(t, "the events", r.Stderr, fmt.Sprintf("claim task %d", id), fmt.Sprintf("complete task %d", id))
	}
	p.wantList("origin/main", items...)
	gittest.Run(t, p.lead, "fetch", "-q", "origin")
	p.run("remote", "verify", "origin/teamctl/crew")
	wantText(t, "the summary", p.run("run", "--team", "crew", "--yes"), "kept.\nhint: to end it")

	erin := filepath.Join(t.TempDir(), "erin")
	clitest.JoinSigned(t, p.lead, far, "erin", "--path", erin)
	wantText(t, "the refusal", clitest.Try(far, "spawn", "erin").Stderr, "erin spawn erin`")
}
