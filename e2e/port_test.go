//go:build unix

package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"teamctl/internal/team/clone"
)

func TestAWorktreeKeepsTheTenPortsOfItsSetup(t *testing.T) {
	t.Parallel()
	c := newPuppets(t)
	c.run("config", "set", "worktree.setup", `echo $TEAMCTL_PORT >>"$NOTES/setup-$TEAMCTL_WORKTREE_OF"`)
	c.run("config", "set", "done.check", `echo $TEAMCTL_PORT >"$NOTES/done"`)
	c.run("config", "set", "merge.check", `echo $TEAMCTL_PORT >"$NOTES/merge"`)
	c.run("init", "crew", "--member", "alice,bob")
	c.run("task", "add", "API", "--owns", "api")
	c.plays("alice", `echo $TEAMCTL_PORT >"$NOTES/agent"; teamctl claim && mkdir api && touch api/part &&
		git add api && git commit -m 'feat: add a part' && teamctl done --summary 'Wrote the whole part'`)
	c.run("spawn", "alice", "--headless")
	c.await("alice", clone.AgentWaiting)
	c.run("merge")
	c.run("stop", "alice")
	c.run("init", "other", "--member", "carol")

	// A worktree for checks keeps the ports with which it was set up, whoever checks there.
	alice, checks := c.noted("setup-alice"), c.noted("setup-")
	if got := c.noted("agent") + c.noted("done") + c.noted("merge"); got != alice+checks+checks {
		t.Errorf("alice has %s and the checks %s, but her agent and the two checks had\n%s", alice, checks, got)
	}
	ports := strings.Fields(alice + checks + c.noted("setup-bob") + c.noted("setup-carol"))
	slices.Sort(ports)
	if len(slices.Compact(ports)) != 4 || slices.ContainsFunc(ports, func(text string) bool {
		port, _ := strconv.Atoi(text)
		return port%10 != 0 || port < 20000 || port >= 30000
	}) {
		t.Errorf("four members have the ports %v", ports)
	}
}
