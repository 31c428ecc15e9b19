package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"teamctl/internal/team"
	"teamctl/internal/team/merge"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// overtaken is a session before whose first fresh reading something happens.
type overtaken struct {
	*team.Session
	meanwhile func()
}

func (s overtaken) Read(ctx context.Context) (*state.View, error) {
	s.meanwhile()
	return s.Session.Read(ctx)
}

func TestFollowUpFinishedDuringAMergeLandsWithItsTask(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "ann")
	clitest.Run(t, lead, "config", "set", "merge.check", "! grep -s bad a")
	addTasks(t, lead, "a")
	complete(t, lead, "ann", 1, "a", "bad")
	clitest.Run(t, lead, "task", "reopen", "1", "--feedback", "It is bad")
	s, err := team.Open(t.Context(), team.Options{Dir: lead})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	report, err := merge.Run(t.Context(), overtaken{s, sync.OnceFunc(func() { complete(t, lead, "ann", 2, "a", "good") })}, merge.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := report.Work[0]; got.Outcome != merge.FateHeld {
		t.Fatalf("task 1 was judged without its follow-up: %s, %s", got.Outcome, got.Reason)
	}
	clitest.Run(t, lead, "merge")
	if got := gittest.Run(t, lead, "show", "main:a"); got != "good" {
		t.Errorf("main has %q", got)
	}
}

func TestWatchCallsTheLeadForWorkThatKeepsFailing(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "ann")
	clitest.Run(t, lead, "config", "set", "merge.check", "! grep -s bad a")
	addTasks(t, lead, "a")
	watch := watchQueue(t, lead, nil)
	for id := state.TaskID(1); id <= 3; id++ {
		complete(t, lead, "ann", id, "a", fmt.Sprint("bad ", id))
		if e := watch.next(merge.EventSentBack); strings.Contains(e.Hint, "teamctl task assign 4 NAME") != (id == 3) {
			t.Fatalf("failure %d has the hint %q", id, e.Hint)
		}
	}
	if out, _ := clitest.Command(lead, "doctor").Output(); !strings.Contains(string(out), "failed-task: task 4 ") {
		t.Errorf("the doctor says:\n%s", out)
	}
	clitest.Run(t, lead, "task", "assign", "4", "ann")
	complete(t, lead, "ann", 4, "a", "good")
	watch.next(merge.EventLanded)
	if mail := clitest.Run(t, lead, "inbox"); strings.Count(mail, "waits for you") != 1 {
		t.Errorf("the lead's mail is:\n%s", mail)
	}
}
