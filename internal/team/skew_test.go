package team

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestClockSkewChangesNoOrderAndNoOutcome(t *testing.T) {
	lead, _ := scratchTeam(t)
	ctx := t.Context()
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(lead.AddTask(ctx, TaskSpec{Subject: "Contested"}))

	// Each member acts later than the one before, by a clock that says earlier.
	names := []MemberName{"zoe", "mia", "abe"}
	for i, name := range names {
		must(lead.AddMember(ctx, MemberSpec{Name: string(name), NoWorktree: true}))
		now := func() time.Time { return time.Now().AddDate(10-10*i, 0, 0) }
		member, err := Open(ctx, Options{Dir: lead.Options().Dir, As: string(name), Now: now})
		must(nil, err)
		t.Cleanup(member.Close)
		if _, err := member.Claim(ctx, 1); (err == nil) != (i == 0) {
			t.Fatalf("%s's claim: %v", name, err)
		}
		must(member.Send(ctx, Draft{To: []string{string(DefaultLead)}, Template: "blocker", Set: []string{
			fmt.Sprint("blocker=No type ", i), "impact=Stuck", "options=A stub", "waits_on=alice", "task=1",
		}}))
	}

	mail, err := lead.Inbox(ctx, 0)
	must(nil, err)
	overview, err := lead.Overview(ctx, 0)
	must(nil, err)
	var senders, blocked []MemberName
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
