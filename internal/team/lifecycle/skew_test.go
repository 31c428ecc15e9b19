package lifecycle

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"teamctl/internal/team"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
)

func TestClockSkewChangesNoOrderAndNoOutcome(t *testing.T) {
	lead, _ := ScratchTeam(t)
	ctx := t.Context()
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(flow.AddTask(ctx, lead, flow.TaskSpec{Subject: "Contested"}))

	// Each member acts later than the one before, by a clock that says earlier.
	names := []state.MemberName{"zoe", "mia", "abe"}
	for i, name := range names {
		must(AddMember(ctx, lead, MemberSpec{Name: string(name), NoWorktree: true}))
		now := func() time.Time { return time.Now().AddDate(10-10*i, 0, 0) }
		member, err := team.Open(ctx, team.Options{Dir: lead.Options().Dir, As: string(name), Now: now})
		must(nil, err)
		t.Cleanup(member.Close)
		if _, err := flow.Claim(ctx, member, 1); (err == nil) != (i == 0) {
			t.Fatalf("%s's claim: %v", name, err)
		}
		must(mail.Send(ctx, member, mail.Draft{To: []string{string(DefaultLead)}, Template: "blocker", Set: []string{
			fmt.Sprint("blocker=No type ", i), "impact=Stuck", "options=A stub", "waits_on=alice", "task=1",
		}}))
	}

	mail, err := mail.Inbox(ctx, lead, 0)
	must(nil, err)
	overview, err := insight.ReadOverview(ctx, lead, 0)
	must(nil, err)
	var senders, blocked []state.MemberName
	for _, m := range mail {
		senders = append(senders, m.From)
	}
	for _, b := range overview.Blockers {
		blocked = append(blocked, b.From)
	}
	if !slices.Equal(senders, names) || !slices.Equal(blocked, names) {
		t.Errorf("the mail is from %s and the blockers from %s, want %s", senders, blocked, names)
	}
}
