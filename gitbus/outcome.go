package gitbus

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"

	"teamctl/gitbus/internal/disk"
)

// Verdict is what became of a decision whose answer was lost.
type Verdict string

// The verdicts. Only Unsettled ever changes.
const (
	Unsettled Verdict = "unknown"
	Applied   Verdict = "applied"
	Void      Verdict = "void"
)

// Outcome follows an Update that returned ErrUnknownOutcome. The next contact
// with the remote settles it.
type Outcome struct {
	Op      string
	Author  string
	Subject string
	Verdict Verdict
}

// doubt is an Outcome as it is stored.
type doubt struct {
	Op      string  `json:"op"`
	Author  string  `json:"author"`
	Subject string  `json:"subject"`
	Base    Hash    `json:"base"` // what its push was leased to
	Verdict Verdict `json:"verdict"`
}

// remember does its best: the caller is told of the doubt in any case.
func (b *Bus) remember(d doubt) {
	d.Verdict = cmp.Or(d.Verdict, Unsettled)
	_ = record(b, d, true, outcomesDir, d.Op)
}

func (b *Bus) doubts() (doubts []doubt) {
	names, _ := b.list(outcomesDir)
	for _, name := range names {
		var d doubt
		if data, err := os.ReadFile(b.stateFile(outcomesDir, name)); err == nil && json.Unmarshal(data, &d) == nil && d.Op == name {
			doubts = append(doubts, d)
		}
	}
	return doubts
}

// Outcomes lists the decisions whose answer was lost, until Forget drops them.
func (b *Bus) Outcomes() (outcomes []Outcome) {
	for _, d := range b.doubts() {
		outcomes = append(outcomes, Outcome{d.Op, d.Author, d.Subject, d.Verdict})
	}
	return outcomes
}

// Forget drops an outcome that has been reported.
func (b *Bus) Forget(outcome Outcome) error {
	if !slices.Contains(b.Outcomes(), outcome) {
		return nil
	}
	return explain(disk.Remove(b.stateFile(outcomesDir, outcome.Op)))
}

// settle looks for each unanswered operation in a branch that is current.
func (s *session) settle(ctx context.Context) {
	for _, d := range s.doubts() {
		if d.Verdict != Unsettled {
			continue
		}
		// While the branch is still at its base, the push could yet arrive. Any
		// commit voids its lease.
		_, err := s.publish(ctx, s.newOperation(func(tx *Tx) error {
			if tx.Tip() == d.Base {
				tx.Describe("teamctl", "void an unanswered push")
			}
			return nil
		}))
		tip, reading := s.tip(ctx)
		if err != nil || reading != nil || tip == d.Base {
			return
		}
		ops, err := s.opsSince(tip, d.Base)
		if err != nil {
			return
		}
		d.Verdict = Void
		if ops[d.Op] {
			d.Verdict = Applied
		}
		s.remember(d)
	}
}
