package lifecycle

import (
	"context"

	"teamctl/internal/team"
	"teamctl/internal/team/notary"
	"teamctl/internal/team/state"
)

// admission checks that the lead of a signed team lets this clone have the
// session's member. It returns the clone's key as it will be afterwards, or nil if
// that needs no change.
func admission(s *team.Session, c *state.Charter, into state.CloneID) (*state.Key, error) {
	if !c.Signed() {
		return nil, nil
	}
	mine, err := s.Notary().Key()
	if err != nil {
		return nil, err
	}
	former, key := c.Members[s.Me()], c.Key(mine.Fingerprint())
	takeover := former != nil && former.Clone != into
	if key == nil || key != c.KeyOf(into) {
		// A clone that has members is admitted for those first.
		for _, m := range c.Roster() {
			if m.Clone == into {
				return nil, notary.NotAdmitted(c, mine.Fingerprint(), m.Name, false)
			}
		}
	} else if key.Fingerprint == c.LeadKey() || former != nil && !takeover {
		return nil, nil
	}
	if key != nil {
		if spent := *key; spent.Spend(s.Me(), into, takeover) {
			return &spent, nil
		}
	}
	return nil, notary.NotAdmitted(c, mine.Fingerprint(), s.Me(), takeover)
}

// useAdmission records that the lead's leave to join has been used.
func useAdmission(s *team.Session, t *state.Txn, into state.CloneID) error {
	key, err := admission(s, t.Charter, into)
	if key != nil {
		t.EditCharter(func(c *state.Charter) { *c.Key(key.Fingerprint) = *key })
	}
	return err
}

// checkLead holds the clone's copy of the team to the key that the user has named.
// A fetch does so only if it brings something new.
func checkLead(ctx context.Context, s *team.Session) error {
	if s.Options().Lead == "" {
		return nil
	}
	snap, err := s.Bus().Snapshot(ctx)
	if err != nil {
		return err
	}
	return s.Notary().Verify(ctx, "", snap.Tip())
}
