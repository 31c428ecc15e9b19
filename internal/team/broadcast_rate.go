package team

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

func (b *Broadcasts) validate() error { return want(b.Last == "" || b.Last.valid(), "last") }

func broadcastsPath(name MemberName) string { return "broadcasts/" + string(name) + ".toml" }

// broadcasts returns those of the hour before now.
func (v *view) broadcasts(name MemberName, now time.Time) (*Broadcasts, error) {
	b, err := loadOrZero[Broadcasts](v, broadcastsPath(name))
	if v.tolerate(err) {
		return &Broadcasts{}, nil
	}
	if err == nil {
		b.At = slices.DeleteFunc(b.At, func(at time.Time) bool { return now.Sub(at).Abs() >= broadcastWindow })
	}
	return b, err
}

// overRate is the refusal for a member who has used up its broadcasts, or nil.
func (v *view) overRate(name MemberName, recent *Broadcasts) *fail.Error {
	limit := v.charter.Policy.BroadcastsPerHour
	if name == v.charter.Lead || len(recent.At) < limit {
		return nil
	}
	return fail.BroadcastRate.Errorf("you have sent %s in the last hour, and the team's policy allows %d", words.Count(len(recent.At), "broadcast"), limit).
		Hintf("send it to those who need it with `teamctl send NAME[,NAME] TEXT`; if that is everyone, send it to %s", v.charter.Lead)
}

// countBroadcast refuses a broadcast past the rate, and records one within it.
// For other mail it notes the lead's reply to a broadcast.
func (t *txn) countBroadcast(m *Message) error {
	if m.Kind == KindBroadcast {
		recent, err := t.broadcasts(m.From, t.now)
		if err != nil {
			return err
		}
		if refusal := t.overRate(m.From, recent); refusal != nil {
			return refusal
		}
		const mostKept = 1000
		put(t, broadcastsPath(m.From), &Broadcasts{At: append(recent.At[max(0, len(recent.At)-mostKept):], t.now), Last: m.ID})
	}
	if m.ReplyTo == "" || m.From != t.charter.Lead {
		return nil
	}
	for _, name := range m.To {
		if b, _ := load[Broadcasts](t.view, broadcastsPath(name)); b != nil && b.Last == m.ReplyTo {
			b.Reminded = true
			put(t, broadcastsPath(name), b)
		}
	}
	return nil
}
