package state

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// The queue is checked against a plain slice, across page and archive boundaries.
func TestUnreadMailKeepsItsOrderWhateverIsRead(t *testing.T) {
	team, random := newMemory(t, "alice"), rand.New(rand.NewPCG(1, 2))
	var unread, read []*Message
	for round := range 6 {
		for i := range 70 {
			m := Message{ID: NewMessageID(team.now), From: "lea", To: []MemberName{"alice"}, Kind: KindMessage,
				Body: fmt.Sprint("message ", round, i)}
			team.must("lea", Posted{Clone: "here", Send: &Outgoing{Message: m}}.Apply)
			unread = append(unread, &m)
		}
		// Half the rounds read a run from the front, and the others a scattering.
		shown := 0
		unread = slices.DeleteFunc(unread, func(m *Message) bool {
			picked := round%2 == 1 && shown < pageSize+3 || round%2 == 0 && random.IntN(5) == 0
			if picked {
				shown, read = shown+1, append(read, m)
			}
			return picked
		})
		marks := Posted{Clone: "here"}
		for _, m := range read {
			marks.Read = append(marks.Read, m.ID)
		}
		team.must("alice", marks.Apply)

		inbox, err := team.view().UnreadMessages("alice", 0)
		if err != nil {
			t.Fatal(err)
		}
		same := func(a, b *Message) bool { return a.ID == b.ID && a.Body == b.Body }
		if box, _ := team.view().Mailbox("alice"); box.Count != len(unread) || !slices.EqualFunc(inbox, unread, same) {
			t.Fatalf("round %d: %d messages, counted as %d, differ from the %d wanted", round, len(inbox), box.Count, len(unread))
		}
	}
	for _, m := range read {
		if found, err := team.view().RequireMessage(m.ID); err != nil || found.Body != m.Body {
			t.Fatalf("read message %s: %v, %v", m.ID, found, err)
		}
	}
	if recent, _ := team.List(RecentMessages); len(recent) > mostRecentMessages {
		t.Errorf("%d messages are in one tree", len(recent))
	}
}
