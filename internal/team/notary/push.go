package notary

import (
	"context"
	"errors"

	"teamctl/gitbus"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// VerifyPush judges the move of a server's ref, either end of which may be empty,
// and returns the lead's key after it. A signed branch only grows, unless a forgery
// is being taken off it or its team has ended. If lead is given, a team must start
// with that key, and may be restarted with it.
func (n *Notary) VerifyPush(ctx context.Context, old, now git.Hash, lead state.Fingerprint) (state.Fingerprint, error) {
	was, err := n.side(n.Bus.At(ctx, old))
	if err != nil && !errors.Is(err, gitbus.ErrDamaged) {
		return "", err
	}
	if now == "" {
		if was.Signed() && !was.Charter.Deleted() {
			return "", &gitbus.Forgery{
				Commit: old,
				Sound:  old,
				Reason: "is the tip of a signed team that has not ended, and this push deletes it",
			}
		}
		return "", nil
	}
	vouched := &Notary{Bus: n.Bus, Team: n.Team, Lead: lead}
	if err != nil || !was.Signed() {
		err = vouched.Verify(ctx, "", now)
	} else if err = n.verifyGrowth(ctx, old, now); errors.Is(err, gitbus.ErrForged) {
		if n.grows(ctx, old, now) {
			if lead != "" && lead != was.Charter.LeadKey() && vouched.restarts(ctx, old, now) {
				err = nil
			}
		} else if earlier, ok := errors.AsType[*gitbus.Forgery](vouched.Verify(ctx, "", old)); ok {
			err = n.verifyGrowth(ctx, earlier.Sound, now)
		}
	}
	if err != nil {
		return "", err
	}
	is, err := n.side(n.Bus.At(ctx, now))
	if !is.Signed() {
		return "", err
	}
	return is.Charter.LeadKey(), nil
}

func (n *Notary) grows(ctx context.Context, old, now git.Hash) bool {
	_, base, err := n.beyond(ctx, old, now)
	return err == nil && base == old
}

func (n *Notary) verifyGrowth(ctx context.Context, old, now git.Hash) error {
	if err := n.Verify(ctx, old, now); err != nil || n.grows(ctx, old, now) {
		return err
	}
	return &gitbus.Forgery{Commit: now, Sound: old, Reason: "does not continue the branch"}
}

// restarts reports whether Lead has taken the lead's place after old, and all is
// sound from there on.
func (n *Notary) restarts(ctx context.Context, old, now git.Hash) bool {
	start, err := n.latestByLead(ctx, now)
	return err == nil && start != old && n.grows(ctx, old, start) && n.Verify(ctx, "", now) == nil
}
