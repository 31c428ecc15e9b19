// Package merge is the merge queue. It lands finished work on the base, or
// gathers it for pull requests, and sends back only what is at fault.
package merge

import (
	"context"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
)

// Session is all that this package may ask of a team.Session.
type Session interface {
	flow.Session
	NewMessage(body string) state.Message
	Notify(e notify.Event)
	Post(ctx context.Context, op state.Posted, how gitbus.Delivery) (queued bool, err error)
	ReadAny(ctx context.Context) (*state.View, error)
	RecoverCheckout(ctx context.Context, patience time.Duration)
	Watch(ctx context.Context) (<-chan struct{}, error)
}
