package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"teamctl/internal/team"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
)

// deliveryKey holds the token by which the outlet knows a result that shows mail.
const deliveryKey = "teamctl/delivery"

// outlet is the server's output. A tool returns before its result is written,
// so it is here that mail is marked read: once the bytes have left, and not at
// all for a call that the client has cancelled.
type outlet struct {
	to      io.Writer
	writing sync.Mutex // the inlet writes too
	session *team.Session

	lock    sync.Mutex
	pending map[string]delivery
}

type delivery struct {
	call     context.Context
	markRead func(context.Context) error
}

// show makes the result that shows messages.
func (o *outlet) show(call context.Context, words string, messages []*state.Message) *sdk.CallToolResult {
	return o.relay(call, text(words), func(ctx context.Context) error { return mail.MarkRead(ctx, o.session, messages) })
}

// relay has markRead called once result has left, whoever's mail that shows.
func (o *outlet) relay(call context.Context, result *sdk.CallToolResult, markRead func(context.Context) error) *sdk.CallToolResult {
	token := rand.Text()
	result.Meta = sdk.Meta{deliveryKey: token}
	o.lock.Lock()
	defer o.lock.Unlock()
	o.pending[token] = delivery{call: call, markRead: markRead}
	return result
}

// settled waits until the mail of every result that has left is marked.
func (o *outlet) settled(ctx context.Context) { mail.LockMail(ctx, o.session)() }

func (o *outlet) Write(p []byte) (int, error) {
	o.writing.Lock()
	defer o.writing.Unlock()
	shown := o.take(p)
	if len(shown) == 0 {
		return o.to.Write(p)
	}
	ctx := context.Background() // a client that hangs up now has had the mail
	defer mail.LockMail(ctx, o.session)()
	n, err := o.to.Write(p)
	if err == nil {
		for _, d := range shown {
			_ = d.markRead(ctx) // failing that, it is shown again
		}
	}
	return n, err
}

func (o *outlet) take(response []byte) (shown []delivery) {
	o.lock.Lock()
	defer o.lock.Unlock()
	for token, d := range o.pending {
		if d.call.Err() != nil {
			delete(o.pending, token)
		} else if bytes.Contains(response, []byte(token)) {
			shown = append(shown, d)
			delete(o.pending, token)
		}
	}
	return shown
}

func (o *outlet) Close() error { return nil }
