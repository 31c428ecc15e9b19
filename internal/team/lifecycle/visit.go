package lifecycle

import (
	"context"

	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/state"
)

// Visit fetches a team that its lead has published, and returns a session that
// can only read it. It joins nobody, and changes no checkout.
func Visit(ctx context.Context, opts team.Options, spec JoinSpec) (*team.Session, error) {
	name, err := state.ParseName(spec.Team)
	if err != nil {
		return nil, err
	}
	here, err := git.Discover(opts.Dir)
	if err != nil {
		return nil, err
	}
	s, err := team.Connect(opts, here, name)
	if err != nil {
		return nil, err
	}
	err = requireRoomForBus(ctx, s)
	if err == nil {
		err = findOnRemote(ctx, s, spec)
	}
	var v *state.View
	if err == nil {
		v, err = s.ReadLocalAny(ctx)
	}
	if err == nil {
		s.Become(v.Charter.ID, "", nil)
		err = checkLead(ctx, s)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}
