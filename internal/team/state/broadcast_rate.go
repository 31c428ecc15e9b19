package state

import (
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/words"
)

// broadcastWindow is the time that Policy.BroadcastsPerHour is counted over.
const broadcastWindow = time.Hour

// Broadcasts is a member's recent broadcasts, so that the rate is known
// without reading history. The times are all from the member's own clock.
type Broadcasts struct {
	At       []time.Time `toml:"at"`
	Last     MessageID   `toml:"last"`
	Reminded bool        `toml:"reminded,omitempty"` // the lead has replied to the last one
}

// Validate checks a record as it is read or written.
func (b *Broadcasts) Validate() error { return Want(b.Last == "" || b.Last.Valid(), "last") }

func broadcastsPath(name MemberName) string { return "broadcasts/" + string(name) + ".toml" }

// Broadcasts returns those of the hour before now.
func (v *View) Broadcasts(name MemberName, now time.Time) (*Broadcasts, error) {
	b, err := LoadOrZero[Broadcasts](v, broadcastsPath(name))
	if v.Tolerate(err) {
		return &Broadcasts{}, nil
	}
	if err == nil {
		b.At = slices.DeleteFunc(b.At, func(at time.Time) bool { return now.Sub(at).Abs() >= broadcastWindow })
	}
	return b, err
}

// OverRate is the refusal for a member who has used up its broadcasts, or nil.
func (v *View) OverRate(name MemberName, recent *Broadcasts) *fail.Error {
	limit := v.Charter.Policy.BroadcastsPerHour
	if name == v.Charter.Lead || len(recent.At) < limit {
		return nil
	}
	return fail.BroadcastRate.Errorf("you have sent %s in the last hour, and the team's policy allows %d",
		words.Count(len(recent.At), "broadcast"), limit).
		Hintf("send it to those who need it with `teamctl send NAME[,NAME] TEXT`; if that is everyone, send it to %s", v.Charter.Lead)
}

// countBroadcast refuses a broadcast past the rate, and records one within it.
// For other mail it notes the lead's reply to a broadcast.
func (t *Txn) countBroadcast(m *Message) error {
	if m.Kind == KindBroadcast {
		recent, err := t.Broadcasts(m.From, t.Now)
		if err != nil {
			return err
		}
		if refusal := t.OverRate(m.From, recent); refusal != nil {
			return refusal
		}
		const mostKept = 1000
		Put(t, broadcastsPath(m.From), &Broadcasts{At: append(recent.At[max(0, len(recent.At)-mostKept):], t.Now), Last: m.ID})
	}
	if m.ReplyTo == "" || m.From != t.Charter.Lead {
		return nil
	}
	for _, name := range m.To {
		if b, _ := Load[Broadcasts](t.View, broadcastsPath(name)); b != nil && b.Last == m.ReplyTo {
			b.Reminded = true
			Put(t, broadcastsPath(name), b)
		}
	}
	return nil
}
