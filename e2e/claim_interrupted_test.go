package e2e

import (
	"context"
	"errors"
	"strings"
	"testing"

	"teamctl/internal/team"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
)

// cutShort is a session that is interrupted once it has decided something.
type cutShort struct {
	*team.Session
	interrupt func()
}

func (s cutShort) Decide(ctx context.Context, op func(t *state.Txn) error) error {
	defer s.interrupt()
	return s.Session.Decide(ctx, op)
}

func TestInterruptedClaimDoesNotBlameTheCode(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "ann")
	clitest.Run(t, lead, "config", "set", "branches", "task")
	addTasks(t, lead, "a")
	s, err := team.Open(t.Context(), team.Options{Dir: clitest.Run(t, lead, "path", "ann")})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	if _, err := flow.Claim(ctx, cutShort{s, interrupt}, 1); !errors.Is(err, context.Canceled) {
		t.Fatalf("the claim ended with %v", err)
	}
	if log := clitest.Run(t, lead, "log"); !strings.Contains(log, "release task 1: its claim was interrupted") ||
		strings.Contains(log, "could not start") {
		t.Errorf("the log is:\n%s", log)
	}
}
