package e2e

import (
	"os"
	"strings"
	"testing"

	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
)

func TestClosedPipeLeavesMailUnread(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "alice")
	alice := clitest.Worktree(lead, "alice")
	clitest.Run(t, lead, "send", "alice", "do not lose this")

	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	var stderr strings.Builder
	inbox := clitest.Command(alice, "inbox")
	inbox.Stdout, inbox.Stderr = writer, &stderr
	if err := inbox.Run(); err == nil || stderr.Len() > 0 {
		t.Errorf("inbox ended with %v and said %q; want a quiet failure", err, &stderr)
	}

	if mail := clitest.JSON[[]state.Message](t, alice, "inbox"); len(mail) != 1 || mail[0].Body != "do not lose this" {
		t.Fatalf("the inbox holds %v", mail)
	}
}
