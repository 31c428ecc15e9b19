package e2e

import (
	"testing"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

func TestMCPDoneRunsTheCheck(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "ann")
	// It must neither read the protocol's stream nor write to it.
	clitest.Run(t, lead, "config", "set", "done.check", "cat; ! grep BUG a.txt")
	clitest.Run(t, lead, "task", "add", "Write a.txt", "--owns", "a.txt")
	dir := clitest.Worktree(lead, "ann")
	ann := connectMCP(t, dir)
	ann.call("claim", toolArgs{})
	gittest.Commit(t, dir, "a.txt", "a BUG here")
	ann.refused("done", toolArgs{"summary": "Wrote the file as asked"}, "check_failed", "a BUG here")
	gittest.Commit(t, dir, "a.txt", "mended")
	ann.call("done", toolArgs{"summary": "Wrote the file as asked"}, "completed")
}
