package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"teamctl/internal/agent/harness"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// longestWait is under the 60 seconds after which many clients give up on a call.
const longestWait = 50 * time.Second

type waitInput struct {
	Seconds float64 `json:"timeout_seconds,omitempty" jsonschema:"give up after this long; at most and by default 50"`
}

type showInput struct {
	ID   string `json:"id" jsonschema:"a message's ID, a request's such as plan-1, or a task's number"`
	Page int    `json:"page,omitempty" jsonschema:"which part of a long message, from 1"`
}

type sendInput struct {
	To       string            `json:"to" jsonschema:"a member's exact name, or several with commas between"`
	Body     string            `json:"body,omitempty" jsonschema:"plain text"`
	Template string            `json:"template,omitempty" jsonschema:"write the body from a template, such as blocker, integration, review or investigation; a refusal lists the fields it lacks"`
	Fields   map[string]string `json:"fields,omitempty" jsonschema:"the template's fields"`
	ReplyTo  string            `json:"reply_to,omitempty" jsonschema:"the ID of the message that this answers"`
	Key      string            `json:"key,omitempty" jsonschema:"a send that repeats this key sends nothing"`
}

type broadcastInput struct {
	Because state.Because `json:"because" jsonschema:"blocker or shared-change"`
	Body    string        `json:"body" jsonschema:"plain text"`
}

func (s *server) addMailTools() {
	addText(s, "inbox", writes, "Read your unread messages, oldest first.", s.inbox)
	addText(s, "wait", writes, "Sleep until a message comes, then read it. If mail wakes you anyway, end your turn instead.", s.wait)
	addText(s, "show", writes, "Show one message, request or task in full. It is how to read a message that is too long for inbox.", s.show)
	add(s, "send", writes, "Send a message to a teammate or the lead. They do not see what you write anywhere else.", s.send)
	add(s, "broadcast", writes, "Interrupt everyone, for a blocker or a shared change that affects them all. Otherwise use send.",
		func(ctx context.Context, in broadcastInput) (receipt, error) {
			return receiptOf(mail.Broadcast(ctx, s.session, in.Because, mail.Draft{Body: in.Body}))
		})
}

func (s *server) inbox(ctx context.Context, _ none) (*sdk.CallToolResult, error) {
	s.out.settled(ctx)
	if _, err := mail.Inbox(ctx, s.session, 1); err != nil { // hears from the remote
		return nil, err
	}
	batch, err := mail.NextBatch(ctx, s.session, harness.ContextLimit)
	return s.out.show(ctx, cmp.Or(batch.Text, "No unread messages."), batch.Shown), err
}

func (s *server) wait(ctx context.Context, in waitInput) (*sdk.CallToolResult, error) {
	limit := longestWait
	if 0 < in.Seconds && in.Seconds < limit.Seconds() {
		limit = time.Duration(in.Seconds * float64(time.Second))
	}
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	s.out.settled(ctx)
	if _, err := mail.Wait(waiting, s.session, 1); err != nil && fail.Explain(err).Class == fail.Nothing {
		return text("No mail arrived in time."), nil
	} else if err != nil {
		return nil, err
	}
	return s.inbox(ctx, none{})
}

func (s *server) show(ctx context.Context, in showInput) (*sdk.CallToolResult, error) {
	if id, err := state.ParseTaskID(in.ID); err == nil {
		return asJSON(insight.Task(ctx, s.session, id))
	}
	if strings.Contains(in.ID, "-") {
		return asJSON(insight.Request(ctx, s.session, in.ID))
	}
	id, err := state.ParseMessageID(in.ID)
	if err != nil {
		return nil, err
	}
	m, err := mail.Message(ctx, s.session, id)
	if err != nil {
		return nil, err
	}
	pages, page := safetext.Pages(safetext.Block(m.Body), harness.ContextLimit-1000), max(in.Page, 1)
	if page > len(pages) {
		return nil, fail.NoPage.Errorf("message %s has %s", id, words.Count(len(pages), "page")).Hintf("ask for one of those")
	}
	part := *m
	part.Body = pages[page-1]
	s.pagesShown.Store(pageOf{id, page}, true)
	for next := 1; next <= len(pages); next++ {
		if _, shown := s.pagesShown.Load(pageOf{id, next}); !shown {
			return s.out.show(ctx, safetext.Frame(m.Title(), part.Body)+
				fmt.Sprintf("That was page %d of %d. It stays unread until you have seen them all; next is page %d.", page, len(pages), next), nil), nil
		}
	}
	return s.out.show(ctx, part.Frame(), []*state.Message{m}), nil
}

type pageOf struct {
	message state.MessageID
	page    int
}

// receipt is a team.Receipt without the body, which the sender need not read again.
type receipt struct {
	ID        state.MessageID    `json:"id"`
	To        []state.MemberName `json:"to"`
	Queued    bool               `json:"queued"`
	Duplicate bool               `json:"duplicate"`
}

func receiptOf(r *mail.Receipt, err error) (receipt, error) {
	if err != nil {
		return receipt{}, err
	}
	return receipt{ID: r.ID, To: r.To, Queued: r.Queued, Duplicate: r.Duplicate}, nil
}

func (s *server) send(ctx context.Context, in sendInput) (r receipt, err error) {
	draft := mail.Draft{To: state.SplitList(in.To), Body: in.Body, Key: in.Key, Template: in.Template}
	for key, value := range in.Fields {
		draft.Set = append(draft.Set, key+"="+value)
	}
	if in.ReplyTo != "" {
		if draft.ReplyTo, err = state.ParseMessageID(in.ReplyTo); err != nil {
			return r, err
		}
	}
	return receiptOf(mail.Send(ctx, s.session, draft))
}
