package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Refusal is a queued operation that the server would not take. It leaves out a
// message's text, which may hold a secret.
type Refusal struct {
	ID     state.OpID         `json:"id"` // a message's own ID, or else the operation's
	From   state.MemberName   `json:"from"`
	To     []state.MemberName `json:"to"` // empty if it is no message
	Reason string             `json:"reason"`

	stored gitbus.Refused
	body   string
}

func (r Refusal) String() string {
	if len(r.To) == 0 {
		return fmt.Sprintf("%s's mark %s", r.From, r.ID)
	}
	return fmt.Sprintf("%s's message %s to %s", r.From, r.ID, words.Join(r.To))
}

// Refusals lists what the server has refused of this clone's queue.
func Refusals(s Session) []Refusal {
	refusals := []Refusal{}
	for _, stored := range s.Bus().Refused() {
		op, _ := team.ParsePosted(stored.Payload) // what cannot be read can still be dropped
		r := Refusal{ID: state.OpID(stored.Op), From: op.Actor, To: []state.MemberName{}, Reason: stored.Words,
			stored: stored, body: string(stored.Payload)}
		if op.Send != nil {
			r.ID, r.To, r.body = state.OpID(op.Send.Message.ID), op.Send.Message.To, op.Send.Message.Body
		}
		refusals = append(refusals, r)
	}
	return refusals
}

// RequireNoRefusal fails while something that the server refused is waiting.
func RequireNoRefusal(s Session) error {
	refusals := Refusals(s)
	if len(refusals) == 0 {
		return nil
	}
	var ids []state.OpID
	text := "all else was delivered, but the remote refused"
	for _, r := range refusals {
		ids, text = append(ids, r.ID), text+"\n"+r.String()+": "+r.Reason
	}
	return fail.RemoteRejected.Errorf("%s", text).
		Hintf("`teamctl remote drop %s` drops that and keeps its text; or have the host allow it, and run `teamctl sync`", ids)
}

// Dropped is a Refusal that will not be offered to the server again.
type Dropped struct {
	Refusal
	File string `json:"file"` // holds its text
}

// Drop gives up on refused operations. Any member of the clone may, since the
// text is kept.
func Drop(ctx context.Context, s Session, ids []state.OpID) ([]Dropped, error) {
	refusals := Refusals(s)
	unknown := func(id state.OpID) error {
		return fail.UnknownMessage.Errorf("%q is nothing that the remote has refused from this clone", safetext.Excerpt(string(id), 80)).
			Hintf("`teamctl sync` tries the queue, and names what is refused")
	}
	for _, id := range ids {
		if !slices.ContainsFunc(refusals, func(r Refusal) bool { return r.ID == id }) {
			return nil, unknown(id)
		}
	}
	var dropped []Dropped
	for _, r := range slices.DeleteFunc(refusals, func(r Refusal) bool { return !slices.Contains(ids, r.ID) }) {
		file, err := s.Bus().Drop(ctx, r.stored, []byte(r.body))
		if errors.Is(err, fs.ErrNotExist) {
			err = unknown(r.ID)
		}
		if err != nil {
			return nil, err
		}
		dropped = append(dropped, Dropped{r, file})
	}
	return dropped, nil
}
