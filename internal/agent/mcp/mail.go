package mcp

import (
	"cmp"
	"context"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/ops"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// longestWait is under the 60 seconds after which many clients give up on a call.
const longestWait = 50 * time.Second

func (s *server) inbox(ctx context.Context, c ops.Caller, _ ops.InboxInput) (*sdk.CallToolResult, error) {
	s.out.settled(ctx)
	if _, err := ops.Inbox().Run(ctx, c, ops.InboxInput{Limit: 1}); err != nil { // hears from the remote
		return nil, err
	}
	batch, err := mail.NextBatch(ctx, s.session, c.Reader, cli.ContextLimit)
	return s.out.show(ctx, cmp.Or(batch.Text, "No unread messages."), batch.Shown), err
}

func (s *server) wait(ctx context.Context, c ops.Caller, in ops.WaitInput) (*sdk.CallToolResult, error) {
	in.Limit = 1
	if in.Seconds <= 0 || in.Seconds > longestWait.Seconds() {
		in.Seconds = longestWait.Seconds()
	}
	s.out.settled(ctx)
	if _, err := ops.Wait().Run(ctx, c, in); err != nil && fail.Explain(err).Class == fail.Nothing {
		if s.session.OwnAgent() != nil {
			return text("No mail arrived in time. End your turn: mail wakes you."), nil
		}
		return text("No mail arrived in time."), nil
	} else if err != nil {
		return nil, err
	}
	return s.inbox(ctx, c, ops.InboxInput{})
}

func (s *server) show(ctx context.Context, c ops.Caller, in ops.ShowInput) (*sdk.CallToolResult, error) {
	found, err := ops.Show().Run(ctx, c, in)
	switch {
	case err != nil:
		return nil, err
	case found.Task != nil:
		return s.present("show", found.Task)
	case found.Briefs != nil:
		return s.present("show", found.Briefs)
	case found.Request != nil:
		return s.present("show", found.Request)
	}
	m, id := found.Message, found.Message.ID
	pages, page := m.Pages(c.Reader, cli.ContextLimit), max(in.Page, 1)
	if page > len(pages) {
		return nil, fail.NoPage.Errorf("message %s has %s", id, words.Count(len(pages), "page")).Hintf("ask for one of those")
	}
	s.pagesShown.Store(pageOf{id, page}, true)
	for next := 1; next <= len(pages); next++ {
		if _, shown := s.pagesShown.Load(pageOf{id, next}); !shown {
			return s.out.show(ctx, pages[page-1]+
				fmt.Sprintf("That was page %d of %d. It stays unread until you have seen them all; next is page %d.", page, len(pages), next), nil), nil
		}
	}
	return s.out.show(ctx, pages[page-1], []*state.Message{m}), nil
}

type pageOf struct {
	message state.MessageID
	page    int
}

// receipt is a mail.Receipt without the body, which the sender need not read again.
type receipt struct {
	ID        state.MessageID    `json:"id"`
	To        []state.MemberName `json:"to"`
	Queued    bool               `json:"queued"`
	Duplicate bool               `json:"duplicate"`
}
