package team

import (
	"context"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// awaitPush makes the caller wait on the lead, who is told unless another member
// waits for the same. The message names no commit, since it is published itself.
func (s *Session) awaitPush(ctx context.Context, commit git.Hash, refusal *fail.Error) error {
	link, _ := s.Link()
	err := s.Decide(ctx, func(t *state.Txn) error {
		open, err := t.Blockers()
		if err != nil {
			return err
		}
		held, err := t.Holding(s.me)
		if err != nil {
			return err
		}
		blocker := &state.Blocker{
			From: s.me, On: t.Charter.Lead, Task: held.Task, RaisedAt: t.Now, LeadKnows: true, Unpublished: commit,
			About: words.Sprintf("its work builds on unpushed commits of %s: %s", t.Charter.Base, howToPublish(t.Charter.Base, link.Name)),
		}
		if at := slices.IndexFunc(open, func(b *state.Blocker) bool { return b.Unpublished != "" }); at >= 0 {
			blocker.Message = open[at].Message
		} else {
			const body = "Work that builds on your unpushed commits of %s waits, because handing it over would publish them.\n"
			m := s.NewMessage(fmt.Sprintf(body, t.Charter.Base)).Hintf("To let it go on, %s", howToPublish(t.Charter.Base, link.Name))
			m.Kind, m.Task, m.To = state.KindNotice, held.Task, []state.MemberName{t.Charter.Lead}
			blocker.Message = m.ID
			t.Deliver(&m)
		}
		state.Put(t, blocker.Path(), blocker)
		t.Describe(state.EventSend, "wait for the lead to push %s", t.Charter.Base)
		return nil
	})
	const next = "nothing was handed over, and the lead has been told; run `teamctl wait`, and you will hear when to run this again"
	return fail.First(err, refusal.Hintf(next))
}

// endWaitForPush wakes the caller once the work that awaitPush holds back may be
// published. Nothing tells of a push, so it reports whether to look again.
func (s *Session) endWaitForPush(ctx context.Context, v *state.View, b *state.Blocker) (stillWaits bool) {
	link, linked := s.Link()
	if linked {
		if unpushed, err := s.unpushedIn(ctx, v, link.Name, []git.Hash{b.Unpublished}); len(unpushed) > 0 || err != nil {
			return true
		}
	}
	return s.Decide(ctx, func(t *state.Txn) error {
		if open, err := state.Load[state.Blocker](t.View, b.Path()); open == nil {
			return err
		}
		t.Remove(b.Path())
		t.Wake(s.me, state.Message{Kind: state.KindUnblocked, Task: b.Task, Body: "What your work builds on may be published now.\n"}.
			Hintf("Hand it over with: teamctl done --summary TEXT"))
		t.Describe(state.EventUnblock, "stop waiting for the lead to push %s", t.Charter.Base)
		return nil
	}) != nil
}
