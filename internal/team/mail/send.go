package mail

import (
	"context"
	"slices"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Draft is a message as a member writes it.
type Draft struct {
	To      []string // names as typed; unused by Broadcast
	Body    string
	ReplyTo state.MessageID
	Key     string // a repeated send with the same key sends nothing
	// Question says whether it waits for an answer. If it is nil, the template or a question mark does.
	Question *bool

	Template string   // writes the body, which Body may add to
	Set      []string // its fields, as KEY=VALUE
}

// Receipt says what became of a Draft.
type Receipt struct {
	state.Message
	Recipients int  `json:"recipients"`
	Queued     bool `json:"queued"`    // it waits in this clone for the remote
	Duplicate  bool `json:"duplicate"` // the key was used before, and this is the first message
}

// Send delivers a message to the named members, or to none of them.
func Send(ctx context.Context, s Session, d Draft) (*Receipt, error) {
	return send(ctx, s, d, func(v *state.View, m *state.Message) error {
		m.Kind = state.KindMessage
		for _, text := range d.To {
			to, err := v.Charter.Find(text)
			if err != nil {
				return err
			}
			if to.Name == s.Me() {
				return fail.SelfMessage.Errorf("you are %s, and cannot send to yourself", s.Me()).Hintf("see who else there is with `teamctl members`")
			}
			if !slices.Contains(m.To, to.Name) {
				m.To = append(m.To, to.Name)
			}
		}
		if len(m.To) == 0 {
			return fail.NoRecipient.Errorf("the message is addressed to nobody").
				Hintf("the members are: %s", words.Join(v.Charter.Names(state.IsActive)))
		}
		return nil
	})
}

// Broadcast delivers a message to every other member who has not shut down.
func Broadcast(ctx context.Context, s Session, because state.Because, d Draft) (*Receipt, error) {
	if because != state.BecauseBlocker && because != state.BecauseSharedChange {
		return nil, fail.NeedsReason.Errorf("a broadcast interrupts everyone, so it needs --because blocker or --because shared-change").
			Hintf("for anything else run `teamctl send NAME TEXT`")
	}
	return send(ctx, s, d, func(v *state.View, m *state.Message) error {
		m.Kind, m.Because = state.KindBroadcast, because
		m.To = v.Charter.Names(func(other *state.Member) bool { return state.IsActive(other) && other.Name != s.Me() })
		if len(m.To) == 0 {
			return fail.NoRecipient.Errorf("nobody else is active on team %s", s.Team()).Hintf("add a teammate with `teamctl add NAME`")
		}
		return nil
	})
}

func send(ctx context.Context, s Session, d Draft, address func(*state.View, *state.Message) error) (*Receipt, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	if len(d.Key) > state.MaxKeyBytes {
		return nil, fail.TooLarge.Errorf("the key is longer than %d bytes", state.MaxKeyBytes).Hintf("pass a shorter --key")
	}
	// A send costs no fetch, unless what this clone knows would refuse it.
	out, err := compose(ctx, s, s.ReadLocal, d, address)
	if _, remote := s.Link(); err != nil && remote {
		out, err = compose(ctx, s, s.Read, d, address)
	}
	if err != nil {
		return nil, err
	}
	receipt := &Receipt{Message: out.Message}
	if receipt.Queued, err = s.Post(ctx, state.Posted{Send: out}, gitbus.Try); err != nil {
		return nil, err
	}
	if out.Key != "" {
		first, err := firstSent(ctx, s, out.Key)
		if err != nil {
			return nil, err
		}
		receipt.Message, receipt.Duplicate = *first, first.ID != out.Message.ID
	}
	receipt.Recipients = len(receipt.To)
	return receipt, nil
}

func compose(
	ctx context.Context, s Session, read func(context.Context) (*state.View, error), d Draft, address func(*state.View, *state.Message) error,
) (*state.Outgoing, error) {
	v, err := read(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := s.Actor(v); err != nil {
		return nil, err
	}
	held, err := v.Holding(s.Me())
	if err != nil {
		return nil, err
	}
	out := &state.Outgoing{Message: s.NewMessage(d.Body)}
	out.Message.Task, out.Message.ReplyTo, out.Message.Question = held.Task, d.ReplyTo, d.Question
	if d.Key != "" {
		out.Key = state.NewSendKey(s.Me(), "key", d.Key)
	}
	if d.ReplyTo != "" {
		if _, err := v.RequireMessage(d.ReplyTo); err != nil {
			return nil, err
		}
	}
	if err := address(v, &out.Message); err != nil {
		return nil, err
	}
	if d.Template != "" {
		if err := applyTemplate(ctx, s, v, out, d); err != nil {
			return nil, err
		}
	}
	// In a run, a task waits for the answer to its question, and is not nudged until it fails.
	m := &out.Message
	asksLead := m.Asks() && slices.Contains(m.To, v.Charter.Lead)
	if asksLead && m.Task != 0 && len(out.Blockers) == 0 && clone.StartedByRun(s, m.From) {
		about := safetext.Excerpt(m.Body, 200)
		out.Blockers = []state.Blocker{{Message: m.ID, From: m.From, On: v.Charter.Lead, Task: m.Task, About: about, RaisedAt: m.SentAt}}
	}
	return out, nil
}

func firstSent(ctx context.Context, s Session, key state.SendKey) (*state.Message, error) {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return nil, err
	}
	id, err := v.Keyed(key)
	if err != nil {
		return nil, err
	}
	if id == "" {
		return nil, fail.Returned.Errorf("the message could not be delivered and has come back to you").Hintf("run `teamctl inbox`")
	}
	return v.RequireMessage(id)
}
