package run

import (
	"context"

	"teamctl/internal/team"
)

// Remember notes what a finished team has done of its plan, so that a later run
// knows it when the team's branch is gone.
func Remember(ctx context.Context, s *team.Session) error {
	r, err := readRecord(s.Here(), s.Team())
	if err != nil || !r.found {
		return err
	}
	v, err := s.ReadLocalAny(ctx)
	if err != nil {
		return err
	}
	st := &storedTeam{name: s.Team(), here: s.Here(), record: r, s: s, view: v}
	if err := st.inherit(ctx, v.Charter.Base); err != nil {
		return err
	}
	return (&Proposal{Checkout: s.Here(), Team: s.Team(), record: r}).saveRecord()
}
