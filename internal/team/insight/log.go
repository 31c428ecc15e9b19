package insight

import (
	"context"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
)

// LogFilter picks entries. Its zero value picks all but read marks.
type LogFilter struct {
	Member string // the author, or someone concerned
	Kind   string // an event, or a kind of message
	Task   state.TaskID
	Text   string         // in the subject or a message's body, in any case
	Reads  bool           // include read marks
	After  state.Bookmark // only what has come since
	Limit  int            // only the newest, if not zero
}

// Log returns the team's history, oldest first. It works on a deleted team.
func Log(ctx context.Context, s Session, f LogFilter) ([]*state.Entry, error) {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	return log(ctx, v, f)
}

func log(ctx context.Context, v *state.View, f LogFilter) ([]*state.Entry, error) {
	var member state.MemberName
	if f.Member != "" {
		m, err := v.Charter.Find(f.Member)
		if err != nil {
			return nil, err
		}
		member = m.Name
	}
	entries := []*state.Entry{}
	for e, err := range v.Since(f.After) {
		if err = fail.First(err, ctx.Err()); err != nil {
			return nil, err
		}
		if member != "" && e.Author != member && !slices.Contains(e.Members, member) ||
			f.Task != 0 && !slices.Contains(e.Tasks, f.Task) ||
			e.Event == state.EventRead && !f.Reads && f.Kind != string(state.EventRead) {
			continue
		}
		if err := v.LoadMessages(e); err != nil {
			return nil, err
		}
		if hasKind(e, f.Kind) && mentions(e, f.Text) {
			entries = append(entries, e)
			if len(entries) == f.Limit {
				break
			}
		}
	}
	slices.Reverse(entries)
	return entries, nil
}

func hasKind(e *state.Entry, kind string) bool {
	kind = strings.ReplaceAll(strings.ToLower(kind), "-", "_")
	return kind == "" || string(e.Event) == kind || slices.ContainsFunc(e.Messages,
		func(m *state.Message) bool { return string(m.Kind) == kind || state.FoldKey(m.Template) == kind })
}

func mentions(e *state.Entry, text string) bool {
	text = strings.ToLower(text)
	has := func(s string) bool { return text == "" || strings.Contains(strings.ToLower(s), text) }
	return has(e.Subject) || slices.ContainsFunc(e.Messages, func(m *state.Message) bool { return has(m.Body) })
}

// Delivery is a sent message with who has read it.
type Delivery struct {
	*state.Message
	ReadBy   []state.MemberName `json:"read_by"`
	UnreadBy []state.MemberName `json:"unread_by"`
	Queued   bool               `json:"queued"`
}

// Sent returns the caller's latest messages, oldest first, up to limit if that
// is not zero.
func Sent(ctx context.Context, s Session, limit int) ([]Delivery, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	me, err := s.ReaderOf(v)
	if err != nil {
		return nil, err
	}
	sent := []Delivery{}
	for e, err := range v.History() {
		if err == nil && e.Author == me.Name {
			err = v.LoadMessages(e)
		}
		if err != nil {
			return nil, err
		}
		for _, m := range slices.Backward(e.Messages) {
			if m.From == me.Name {
				sent = append(sent, Delivery{Message: m, ReadBy: []state.MemberName{}, UnreadBy: []state.MemberName{}, Queued: e.Queued})
			}
		}
		if limit > 0 && len(sent) >= limit {
			sent = sent[:limit]
			break
		}
	}
	slices.Reverse(sent)
	return sent, sortReaders(v, sent)
}

func sortReaders(v *state.View, sent []Delivery) error {
	queues := map[state.MemberName][]state.MessageID{}
	for i := range sent {
		d := &sent[i]
		for _, name := range d.To {
			queue, loaded := queues[name]
			if !loaded {
				var err error
				if queue, err = state.Collect(v.Unread(name)); err != nil {
					return err
				}
				slices.Sort(queue)
				queues[name] = queue
			}
			if _, unread := slices.BinarySearch(queue, d.ID); unread {
				d.UnreadBy = append(d.UnreadBy, name)
			} else {
				d.ReadBy = append(d.ReadBy, name)
			}
		}
	}
	return nil
}
