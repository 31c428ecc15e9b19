package ops

import (
	"context"
	"strings"
	"time"

	"teamctl/internal/team/insight"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
)

// InboxInput is the input of Inbox.
type InboxInput struct {
	Limit int `json:"-"`
}

// Inbox returns unread mail. Like Wait and Show it marks none read: a front end
// does that, once the mail has left it.
func Inbox() Op[InboxInput, []*state.Message] {
	return Define(Spec{Name: "inbox", For: Members, About: "Read your unread messages, oldest first."},
		func(ctx context.Context, c Caller, in InboxInput) ([]*state.Message, error) {
			return mail.Inbox(ctx, c.Session, in.Limit)
		})
}

// WaitInput is the input of Wait.
type WaitInput struct {
	Seconds float64 `json:"timeout_seconds,omitempty" jsonschema:"at most and by default 50"`
	Limit   int     `json:"-"`
}

// Wait is Inbox once there is mail.
func Wait() Op[WaitInput, []*state.Message] {
	return Define(Spec{Name: "wait", For: Members, Covers: []string{"idle", "wait --timeout="},
		About: "Sleep until a message comes, then read it. If mail wakes you anyway, end your turn instead."},
		func(ctx context.Context, c Caller, in WaitInput) ([]*state.Message, error) {
			if in.Seconds > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, time.Duration(in.Seconds*float64(time.Second)))
				defer cancel()
			}
			return mail.Wait(ctx, c.Session, in.Limit)
		})
}

// ShowInput is the input of Show.
type ShowInput struct {
	ID   string `json:"id" cli:"arg"   jsonschema:"a message's ID, a request's such as plan-1, a task's number, or brief"`
	Page int    `json:"page,omitempty" jsonschema:"which part of a long message, from 1"`
}

// Shown is the result of Show. One of its fields is set.
type Shown struct {
	Task    *state.Task
	Request *state.Request
	Message *state.Message
	Briefs  []state.Brief
}

// Show finds whatever an ID names.
func Show() Op[ShowInput, Shown] {
	return Define(Spec{Name: "show", For: Members, Covers: []string{"task show"},
		About: "Show one message, request or task in full, even one too long for inbox."},
		func(ctx context.Context, c Caller, in ShowInput) (found Shown, err error) {
			switch id, notTask := state.ParseTaskID(in.ID); {
			case notTask == nil:
				found.Task, err = insight.Task(ctx, c.Session, id)
			case in.ID == "brief":
				found.Briefs, err = insight.Briefs(ctx, c.Session)
				found.Briefs = state.OrEmpty(found.Briefs)
			case strings.Contains(in.ID, "-"):
				found.Request, err = insight.Request(ctx, c.Session, in.ID)
			default:
				found.Message, err = c.message(ctx, in.ID)
			}
			return found, err
		})
}

func (c Caller) message(ctx context.Context, typedID string) (*state.Message, error) {
	id, err := state.ParseMessageID(typedID)
	if err != nil {
		return nil, err
	}
	return mail.Message(ctx, c.Session, id)
}

// SendInput is the input of Send.
type SendInput struct {
	To       string            `json:"to"                 cli:"arg"        jsonschema:"a member's exact name, or several with commas between"`
	Body     string            `json:"body,omitempty"     cli:"arg"        text:"file" jsonschema:"plain text"`
	Template string            `json:"template,omitempty" cli:"--template" help:"write the message from the template NAME; any text follows it" jsonschema:"such as blocker, integration, review or investigation; a refusal lists the fields it lacks"`
	Fields   map[string]string `json:"fields,omitempty"                    jsonschema:"the template's fields"`
	Set      []string          `json:"-"                  cli:"--set"      instead:"fields." help:"a field of the template, as KEY=VALUE; repeat it for more"`
	ReplyTo  string            `json:"reply_to,omitempty" cli:"--reply-to" help:"the ID of the message that this answers" jsonschema:"the ID of the message that this answers"`
	Key      string            `json:"key,omitempty"      cli:"--key"      help:"send nothing if a message with this KEY has been sent" jsonschema:"a send that repeats this key sends nothing"`
	Question *bool             `json:"question,omitempty" cli:"--question" help:"it waits for an answer; by default, if it has a question mark" jsonschema:"true if you wait for the answer"`
}

func (in SendInput) draft() (d mail.Draft, err error) {
	d = mail.Draft{To: state.SplitList(in.To), Body: in.Body, Key: in.Key, Template: in.Template, Set: in.Set, Question: in.Question}
	for key, value := range in.Fields {
		d.Set = append(d.Set, key+"="+value)
	}
	if in.ReplyTo != "" {
		d.ReplyTo, err = state.ParseMessageID(in.ReplyTo)
	}
	return d, err
}

// Send sends a message.
func Send() Op[SendInput, *mail.Receipt] {
	return Define(Spec{Name: "send", For: Members, Covers: []string{"send --set="},
		About: "Send a message to a teammate or the lead. They do not see what you write anywhere else."},
		func(ctx context.Context, c Caller, in SendInput) (*mail.Receipt, error) {
			d, err := in.draft()
			if err != nil {
				return nil, err
			}
			return mail.Send(ctx, c.Session, d)
		})
}

// BroadcastInput is the input of Broadcast.
type BroadcastInput struct {
	Because  state.Because `json:"because" cli:"--because"  help:"the REASON: blocker or shared-change" jsonschema:"blocker or shared-change"`
	Body     string        `json:"body"    cli:"arg"        text:"file" jsonschema:"plain text"`
	Template string        `json:"-"       cli:"--template" help:"write the message from the template NAME; any text follows it"`
	Set      []string      `json:"-"       cli:"--set"      help:"a field of the template, as KEY=VALUE; repeat it for more"`
	ReplyTo  string        `json:"-"       cli:"--reply-to" help:"the ID of the message that this answers"`
	Key      string        `json:"-"       cli:"--key"      help:"send nothing if a message with this KEY has been sent"`
}

// Broadcast sends a message to everyone.
func Broadcast() Op[BroadcastInput, *mail.Receipt] {
	return Define(Spec{Name: "broadcast", For: Members,
		About: "Interrupt everyone, for a blocker or a shared change that affects them all. Otherwise use send."},
		func(ctx context.Context, c Caller, in BroadcastInput) (*mail.Receipt, error) {
			d, err := SendInput{Body: in.Body, Template: in.Template, Set: in.Set, ReplyTo: in.ReplyTo, Key: in.Key}.draft()
			if err != nil {
				return nil, err
			}
			return mail.Broadcast(ctx, c.Session, in.Because, d)
		})
}
