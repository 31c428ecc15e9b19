// Package notary signs a clone's commits to a signed team, and checks a fetched
// history: who signed each commit, and whether package authority allows it. What
// a clone trusts is its own copy of the branch, which holds only what has passed.
// It knows no session and contacts nobody.
package notary

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/team/authority"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Notary serves one team's bus. It is safe for concurrent use.
type Notary struct {
	Bus     *gitbus.Bus
	KeyFile string
	// Team, unless empty, is the name that a signed history must bear.
	Team state.Name
	// Lead, unless empty, is a key that the user vouches for as the lead's, whatever
	// this clone has trusted so far.
	Lead state.Fingerprint
	// Charters is shared with the other readers of the bus.
	Charters state.Charters

	restart atomic.Bool
	mu      sync.Mutex
	key     *Key
}

// Key returns this clone's key, which it makes if there is none.
func (n *Notary) Key() (Key, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.key == nil {
		key, err := LoadKey(n.KeyFile)
		if err != nil {
			return Key{}, err
		}
		n.key = &key
	}
	return *n.key, nil
}

// Restart lets Sign sign a commit that makes this clone's key the lead's. No other
// clone takes it unless that key is its Lead.
func (n *Notary) Restart() { n.restart.Store(true) }

// side reads a snapshot's charter, if it has a sound one.
func (n *Notary) side(snap *gitbus.Snapshot, err error) (authority.Side, error) {
	if err != nil {
		return authority.Side{}, err
	}
	data, err := snap.Read(state.CharterPath)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, gitbus.ErrTooLarge) {
		return authority.Side{Files: snap}, nil
	}
	return authority.Side{Files: snap, Charter: n.Charters.Sound(data)}, err
}

// describe readies a change for authority.Judge, except for its signer.
func (n *Notary) describe(c *gitbus.Change) (commit authority.Commit, err error) {
	commit = authority.Commit{Author: state.MemberName(c.Author), Paths: c.Paths}
	if commit.Before, err = n.side(c.Before()); err == nil {
		commit.After, err = n.side(c.After, nil)
	}
	return commit, err
}

// Sign is the bus's Options.Sign. It judges the commit as other clones will, so
// that this one never publishes what they would take for a forgery.
func (n *Notary) Sign(c *gitbus.Change) ([]byte, error) {
	commit, err := n.describe(c)
	if err != nil || !commit.Before.Signed() && !commit.After.Signed() {
		return nil, err
	}
	key, err := n.Key()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", gitbus.ErrCannotSign, err)
	}
	commit.Signer = key.Fingerprint()
	if n.restart.Load() && commit.After.Signed() && commit.After.Charter.LeadKey() == commit.Signer {
		commit.Before.Charter = nil
	}
	err = authority.Judge(commit)
	switch breach, refused := errors.AsType[*authority.Breach](err); {
	case err == nil:
		return key.Sign(c.Payload)
	case !refused:
		return nil, err
	case breach.Unadmitted && !commit.Before.Charter.Deleted():
		return nil, fmt.Errorf("%w: %w", gitbus.ErrCannotSign, NotAdmitted(commit.Before.Charter, commit.Signer, commit.Author, false))
	case commit.Before.Signed() && commit.Before.Charter.Deleted():
		return nil, fail.LeadOnly.Errorf("the signed team %s was deleted, and only its lead's clone can start another of that name",
			n.Team).Hintf("choose another name")
	case commit.Before.Signed() && commit.Signer != commit.Before.Charter.LeadKey():
		return nil, fail.LeadOnly.Errorf("the team is signed, and this clone may not make a commit that %s", breach.Reason).
			Hintf("nothing was changed; ask the lead with `teamctl send %s TEXT`", commit.Before.Charter.Lead)
	default:
		return nil, fail.NotAdmitted.Errorf("the team is signed, and no commit counts that %s", breach.Reason).
			Hintf("nothing was changed; `teamctl remote keys` shows which clones are admitted")
	}
}

// NotAdmitted is the refusal for a clone whose key may not write as a member.
func NotAdmitted(c *state.Charter, mine state.Fingerprint, as state.MemberName, takeover bool) *fail.Error {
	if key := c.Key(mine); key != nil && key.Revoked {
		return fail.NotAdmitted.Errorf("the lead has revoked this clone's key %s, so it can only read", mine).
			Hintf("its work and its queue are kept; to be admitted again it needs a new key: " +
				"remove the file that `teamctl remote keys` names, and run this again")
	}
	refusal := fail.NotAdmitted.Errorf("team %s is signed, and its lead has not admitted this clone for that\nthis clone's key: "+
		"%s\nthe lead's key:   %s", c.Name, mine, c.LeadKey())
	if as == "teamctl" {
		return refusal.Hintf("`teamctl remote keys` shows which clones are admitted")
	}
	admit := words.Sprintf("`teamctl remote admit %s %s`", mine, as)
	if takeover {
		admit = words.Sprintf("`teamctl remote admit %s %s --takeover`", mine, as)
	}
	lost := ""
	if as == c.Lead {
		lost = ". If the lead's key is lost, a person runs `teamctl remote rekey` here"
	}
	refusal.Hint = "compare the lead's key with what the lead sees, have the lead run " +
		admit + " in its own clone, and run this again" + lost
	return refusal
}
