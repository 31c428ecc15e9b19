package notary

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/authority"
	"teamctl/internal/team/state"
)

// Verify is the bus's Options.Verify. It trusts ours, which may be empty, and
// judges the commits that only theirs has. With Lead set it trusts that key's
// latest commit instead.
func (n *Notary) Verify(ctx context.Context, ours, theirs git.Hash) error {
	if n.Lead != "" {
		start, err := n.latestByLead(ctx, theirs)
		if err != nil {
			return err
		}
		if ours == "" || ours == theirs || !n.grows(ctx, theirs, ours) {
			ours = start
		}
	}
	trusted, err := n.side(n.Bus.At(ctx, ours))
	if err != nil {
		return err
	}
	run, base, err := n.beyond(ctx, ours, theirs)
	if errors.Is(err, gitbus.ErrDamaged) && trusted.Signed() {
		return &gitbus.Forgery{Commit: theirs, Sound: ours, Reason: fmt.Sprintf("has a history that cannot be read: %v", err)}
	}
	if err != nil {
		return err
	}
	if err := n.judgeRun(ctx, base, run); err != nil || base == ours || !trusted.Signed() {
		return err
	}
	now, err := n.side(n.Bus.At(ctx, theirs))
	if err != nil {
		return err
	}
	if reason := undoes(trusted.Charter, now, len(run) == 0); reason != "" {
		return &gitbus.Forgery{Commit: theirs, Sound: ours, Reason: reason}
	}
	return nil
}

// undoes says why a history that has left the trusted one may not replace it.
// Each of its commits is sound, but they could be those of a key since revoked.
func undoes(trusted *state.Charter, theirs authority.Side, rewound bool) string {
	switch {
	case !theirs.Signed():
		return "switches signing off, by leading to a history that lacks it"
	case rewound:
		return "is an old one replayed: the branch was put back to it"
	case theirs.Charter.LeadKey() != trusted.LeadKey():
		return fmt.Sprintf("ends another history, whose lead has the key %s", theirs.Charter.LeadKey())
	}
	for _, key := range trusted.Keys {
		if other := theirs.Charter.Key(key.Fingerprint); key.Revoked && other != nil && !other.Revoked {
			return fmt.Sprintf("ends another history, in which the key %s is not revoked", key.Fingerprint)
		}
	}
	return ""
}

// step is a commit that is yet to be judged.
type step struct {
	hash   git.Hash
	signed bool
}

// beyond returns the commits that theirs has and ours lacks, oldest first, and
// the commit that they start from. It walks both histories in turns, so that it
// reads about twice what is new, however long they are.
func (n *Notary) beyond(ctx context.Context, ours, theirs git.Hash) (run []step, base git.Hash, err error) {
	known, place := map[git.Hash]bool{ours: true, "": true}, map[git.Hash]int{}
	for base = theirs; !known[base]; {
		c, err := n.Bus.Change(base)
		if err != nil || ctx.Err() != nil {
			return nil, "", fail.First(err, ctx.Err())
		}
		place[base] = len(run)
		run, base = append(run, step{base, c.Signature != nil}), c.Parent
		if c.Shallow() {
			base = ""
		}
		if known[base] && base != "" {
			break
		}
		// Once theirs has ended, only ours is left to walk.
		for again := ours != ""; again; again = base == "" && ours != "" {
			mine, err := n.Bus.Change(ours)
			if err != nil {
				ours = "" // then more of theirs is judged
				break
			}
			ours = mine.Parent
			if mine.Shallow() {
				ours = ""
			}
			if at, shared := place[ours]; shared {
				run, base = run[:at], ours
			}
			known[ours] = true
		}
	}
	slices.Reverse(run)
	return run, base, nil
}

// judgeRun judges commits in order, on top of a trusted one.
func (n *Notary) judgeRun(ctx context.Context, sound git.Hash, run []step) error {
	for i := 0; i < len(run); i++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		if i == 0 {
			// Anybody may write to a team that is not signed, so only its last state matters.
			plain := len(run)
			if at := slices.IndexFunc(run, func(s step) bool { return s.signed }); at >= 0 {
				plain = at
			}
			if plain > 0 && n.unsignedAt(ctx, sound) && n.unsignedAt(ctx, run[plain-1].hash) {
				i, sound = plain-1, run[plain-1].hash
				continue
			}
		}
		c, err := n.Bus.Change(run[i].hash)
		if err != nil {
			return err
		}
		reason, err := n.judge(c)
		if err != nil {
			return err
		}
		if reason != "" {
			return &gitbus.Forgery{Commit: c.Hash, Sound: sound, Reason: reason}
		}
		sound = c.Hash
	}
	return nil
}

func (n *Notary) unsignedAt(ctx context.Context, commit git.Hash) bool {
	side, err := n.side(n.Bus.At(ctx, commit))
	return err == nil && !side.Signed()
}

// judge returns why a commit does not count, or "". The reason repeats nothing
// that the commit says, since a forgery is not to be shown.
func (n *Notary) judge(c *gitbus.Change) (reason string, err error) {
	if c.Shallow() {
		if after, err := n.side(c.After, nil); err != nil || !after.Signed() {
			return "", err
		}
		return "", errShallow()
	}
	commit, err := n.describe(c)
	if !commit.Before.Signed() && !commit.After.Signed() {
		if commit.Before.Files != nil && errors.Is(err, gitbus.ErrDamaged) {
			err = nil // its readers are told
		}
		return "", err
	}
	if c.Signature != nil {
		key, ok := ClaimedKey(c)
		if !ok || !key.signed(c.Payload) {
			return "has a signature that does not fit it: it was altered, or replayed from another place", nil
		}
		commit.Signer = key.Fingerprint()
	}
	if err == nil && commit.After.Charter == nil {
		data, _ := c.After.Read(state.CharterPath) // if it is absent the verdict says so
		newer, key := state.NewerFormat(data), commit.Before.Charter.Key(commit.Signer)
		switch {
		case newer == nil || key == nil || key.Revoked:
		case commit.Signer == commit.Before.Charter.LeadKey():
			return "", newer
		default: // a teammate must not be able to lock the lead out
			return "moves the team to a format that this binary cannot check; if that clone has a later teamctl, upgrade this one", nil
		}
	}
	if err == nil {
		err = authority.Judge(commit)
	}
	if err == nil && n.Team != "" && commit.After.Charter.Name != n.Team {
		return "belongs to another team", nil
	}
	if breach, ok := errors.AsType[*authority.Breach](err); ok {
		return breach.Reason, nil
	}
	if _, known := errors.AsType[*fail.Error](err); known || errors.Is(err, gitbus.ErrDamaged) {
		return "holds or changes a record that is malformed", nil
	}
	return "", err
}

func errShallow() error {
	return fail.ShallowHistory.Errorf("this clone is shallow, and lacks the start of the team's signed history").
		Hintf("run `git fetch --unshallow`, then this again")
}

// latestByLead finds the newest commit that Lead has signed as the lead's key.
// That clone had checked all that came before it.
func (n *Notary) latestByLead(ctx context.Context, tip git.Hash) (git.Hash, error) {
	for hash := tip; hash != ""; {
		c, err := n.Bus.Change(hash)
		if err != nil || ctx.Err() != nil {
			return "", fail.First(err, ctx.Err())
		}
		if key, ok := ClaimedKey(c); ok && key.Fingerprint() == n.Lead && key.signed(c.Payload) {
			after, err := n.side(c.After, nil)
			if err != nil {
				return "", err
			}
			if after.Signed() && after.Charter.LeadKey() == n.Lead && (n.Team == "" || after.Charter.Name == n.Team) {
				return hash, nil
			}
		}
		hash = c.Parent
		if c.Shallow() {
			return "", errShallow()
		}
	}
	found := "it is not signed"
	if now, err := n.side(n.Bus.At(ctx, tip)); err == nil && now.Signed() {
		found = fmt.Sprintf("it gives the lead's key as %s", now.Charter.LeadKey())
	}
	return "", fail.WrongLead.Errorf("the team there has had no lead with the key %s: %s", n.Lead, found).
		Hintf("nothing was changed; ask the lead what `teamctl remote keys` shows. If the key is right, " +
			"somebody has replaced the team's branch")
}
