package remote

import (
	"context"
	"fmt"
	"slices"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/notary"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Keyring is this clone's key and those that the team has admitted.
type Keyring struct {
	Signed bool              `json:"signed"`
	Mine   state.Fingerprint `json:"fingerprint"`
	File   string            `json:"file"` // holds this clone's private key
	Lead   state.Fingerprint `json:"lead,omitempty"`
	Keys   []ListedKey       `json:"keys"`
	// Waiting are the active members whose clones have no key that counts.
	Waiting []state.MemberName `json:"waiting"`
}

// ListedKey is a key with the members that it signs as.
type ListedKey struct {
	*state.Key
	Members []state.MemberName `json:"members"`
}

// Keys lists the keys, and makes this clone's if it has none.
func Keys(ctx context.Context, s Session) (*Keyring, error) {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	mine, err := s.Notary().Key()
	if err != nil {
		return nil, err
	}
	c := v.Charter
	ring := &Keyring{Signed: c.Signed(), Mine: mine.Fingerprint(), File: s.Notary().KeyFile, Lead: c.LeadKey(),
		Keys: []ListedKey{}, Waiting: state.OrEmpty(keyless(c))}
	for _, key := range c.Keys {
		ring.Keys = append(ring.Keys, listed(c, key))
	}
	return ring, nil
}

func listed(c *state.Charter, key *state.Key) ListedKey {
	return ListedKey{key, state.OrEmpty(c.Names(func(m *state.Member) bool { return m.Clone == key.Clone && !key.Revoked }))}
}

func keyless(c *state.Charter) []state.MemberName {
	return c.Names(func(m *state.Member) bool { return c.Signed() && state.IsActive(m) && c.KeyOf(m.Clone) == nil })
}

// AllowedSigners returns a line of git's gpg.ssh.allowedSignersFile for each
// admitted key that has signed a commit.
func AllowedSigners(ctx context.Context, s Session) ([]string, error) {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	if err := requireSigned(ctx, s, v.Charter); err != nil {
		return nil, err
	}
	wanted := slices.DeleteFunc(slices.Clone(v.Charter.Keys), func(key *state.Key) bool { return key.Revoked || key.Clone == "" })
	lines := []string{}
	for commit, err := range v.Snap.History() {
		if err != nil || len(wanted) == 0 {
			return lines, err
		}
		if commit.Queued {
			continue
		}
		c, err := s.Bus().Change(commit.Hash)
		if err != nil {
			return nil, err
		}
		public, signed := notary.ClaimedKey(c)
		if !signed {
			break
		}
		if at := slices.Index(wanted, v.Charter.Key(public.Fingerprint())); at >= 0 {
			lines = append(lines, fmt.Sprintf(`%s@%s namespaces="git" %s`, principal(v.Charter, wanted[at]), s.Team(), public))
			wanted = slices.Delete(wanted, at, at+1)
		}
	}
	return lines, nil
}

// principal is the first member of a key's clone.
func principal(c *state.Charter, key *state.Key) state.MemberName {
	return append(listed(c, key).Members, "nobody")[0]
}

func requireSigned(ctx context.Context, s Session, c *state.Charter) error {
	if c.Signed() {
		return nil
	}
	return fail.NotSigned.Errorf("team %s is not signed, so whoever can push can join it", s.Team()).
		Hintf("the lead signs it with `teamctl remote set %s --signed`", s.UsualRemote(ctx))
}

// RequireAdmitted fails if this clone has members at work and may not write.
func RequireAdmitted(s Session, c *state.Charter) error {
	me := c.Members[s.Me()]
	if !c.Signed() || me == nil || me.Stopped || me.Clone != s.Seat().Clone {
		return nil
	}
	mine, err := s.Notary().Key()
	if key := c.KeyOf(me.Clone); err != nil || key != nil && key.Fingerprint == mine.Fingerprint() {
		return err
	}
	return notary.NotAdmitted(c, mine.Fingerprint(), me.Name, false)
}

// sign makes the team a signed one, with this clone's key as the lead's.
func sign(ctx context.Context, s Session) error {
	var waiting []state.MemberName
	err := s.DecideAsLead(ctx, "sign the team", func(t *state.Txn) error {
		waiting = nil
		if t.Charter.Signed() {
			return RequireAdmitted(s, t.Charter)
		}
		mine, err := s.Notary().Key()
		if err = fail.First(err, s.RequirePerson(t.Charter, "sign the team, which cannot be undone", true)); err != nil {
			return err
		}
		t.EditCharter(func(c *state.Charter) { c.Keys = []*state.Key{{Fingerprint: mine.Fingerprint(), Clone: t.Me.Clone}} })
		waiting = keyless(t.Charter)
		for _, name := range waiting {
			t.Tell(name, state.Message{Kind: state.KindNotice, Body: fmt.Sprintf(
				"The team is signed from here on, and the lead's key is %s. Your clone can only read until I have admitted it.\n"+
					"Have a person run `teamctl sync` there, and give me the command that it prints.", mine.Fingerprint())})
		}
		t.Describe(state.EventKeys, "sign the team, with the lead's key %s", mine.Fingerprint())
		return nil
	})
	if err == nil && len(waiting) > 0 {
		s.Notef("the clones of %s can only read until you admit them; `teamctl sync` there prints the command for you to run",
			words.Join(waiting))
	}
	return err
}

// editKeys runs a decision of the lead's, and of a person's, about the keys.
func editKeys(ctx context.Context, s Session, what string, edit func(*state.Txn, *state.Charter) (*state.Key, error)) (*ListedKey, error) {
	var result ListedKey
	err := s.DecideAsLead(ctx, what, func(t *state.Txn) (err error) {
		if err := fail.First(requireSigned(ctx, s, t.Charter), s.RequirePerson(t.Charter, what, true)); err != nil {
			return err
		}
		t.EditCharter(func(c *state.Charter) {
			var key *state.Key
			if key, err = edit(t, c); err == nil {
				result = listed(c, key)
			}
		})
		return err
	})
	return &result, err
}

// Admit lets the clone with a key join under each of the names, or with none under
// one of its choice. The name of a member whose clone has no key gives it this
// one. With takeover the members may move to the key's clone instead.
func Admit(ctx context.Context, s Session, fingerprint string, names []string, takeover bool) (*ListedKey, error) {
	f, err := state.ParseFingerprint(fingerprint)
	if err != nil {
		return nil, err
	}
	if takeover && len(names) == 0 {
		return nil, fail.ConflictingFlags.Errorf("--takeover needs the member's name").Hintf("run `teamctl remote admit %s NAME --takeover`", f)
	}
	return editKeys(ctx, s, "admit a clone", func(t *state.Txn, c *state.Charter) (*state.Key, error) {
		key := c.Key(f)
		if key == nil {
			key = &state.Key{Fingerprint: f}
			c.Keys = append(c.Keys, key)
		}
		if key.Revoked {
			return nil, fail.UnknownKey.Errorf("the key %s has been revoked, which is for good", f).
				Hintf("that clone makes a new key once the file that `teamctl remote keys` names there is removed")
		}
		key.JoinsAny = key.JoinsAny || len(names) == 0
		t.Describe(state.EventKeys, "admit the key %s", f)
		for _, text := range names {
			name, err := state.ParseMemberName(text)
			if err = fail.First(err, allow(c, key, name, takeover)); err != nil {
				return nil, err
			}
			t.AboutMember(name)
			t.Subject += " for " + string(name)
		}
		return key, nil
	})
}

func allow(c *state.Charter, key *state.Key, name state.MemberName, takeover bool) error {
	add := func(names *[]state.MemberName) {
		if !slices.Contains(*names, name) {
			*names = append(*names, name)
		}
	}
	switch m := c.Members[name]; {
	case m != nil && m.Clone == key.Clone && !m.Removed:
	case takeover:
		if _, err := c.FindActive(string(name)); err != nil {
			return err
		}
		add(&key.TakesOver)
	case m == nil:
		add(&key.Joins)
	case m.Removed:
		return c.RefuseTakenName(name)
	case key.Clone == "" && c.KeyOf(m.Clone) == nil:
		key.Clone = m.Clone
	default:
		return fail.NameTaken.Errorf("%s is in a clone that has another key, or this key is another clone's", name).
			Hintf("to move %s to this key's clone, add --takeover; if its clone has lost its key, run `teamctl remote revoke %[1]s` first", name)
	}
	return nil
}

// Revoke ends a key for good. It is given by its fingerprint, or by a member of its clone.
func Revoke(ctx context.Context, s Session, target string) (*ListedKey, error) {
	var stranded []state.MemberName
	revoked, err := editKeys(ctx, s, "revoke a key", func(t *state.Txn, c *state.Charter) (*state.Key, error) {
		key, err := findKey(c, target)
		if err != nil {
			return nil, err
		}
		if key.Fingerprint == c.LeadKey() {
			return nil, fail.UnknownKey.Errorf("%s is the lead's own key", key.Fingerprint).
				Hintf("move the lead to another clone first, with `teamctl remote admit FINGERPRINT %s --takeover`", c.Lead)
		}
		stranded = c.Names(func(m *state.Member) bool { return state.IsActive(m) && m.Clone == key.Clone && !key.Revoked })
		*key = state.Key{Fingerprint: key.Fingerprint, Clone: key.Clone, Revoked: true}
		t.Describe(state.EventKeys, "revoke the key %s", key.Fingerprint)
		return key, nil
	})
	if err == nil && len(stranded) > 0 {
		s.Notef("%s can only read now, and what they hold stays theirs; free it with `teamctl remove %s --force`, or admit a new key for them", words.Join(stranded), stranded[0])
	}
	return revoked, err
}

func findKey(c *state.Charter, target string) (*state.Key, error) {
	var key *state.Key
	if f, err := state.ParseFingerprint(target); err == nil {
		key = c.Key(f)
	} else if m := c.Members[state.MemberName(state.FoldName(target))]; m != nil {
		key = c.KeyOf(m.Clone)
	}
	if key == nil {
		return nil, fail.UnknownKey.Errorf("%q is neither an admitted key nor a member whose clone has one", safetext.Excerpt(target, 80)).
			Hintf("`teamctl remote keys` lists them")
	}
	return key, nil
}

// Rekey makes this clone the lead's in place of one whose key is lost. To every
// other clone that is a forgery, until a person there vouches for the new key.
func Rekey(ctx context.Context, s Session) (state.Fingerprint, error) {
	mine, err := s.Notary().Key()
	if err != nil {
		return "", err
	}
	unlock, err := clone.LockSeats(ctx, s.Here())
	if err != nil {
		return "", err
	}
	here, err := clone.ID(s.Here())
	unlock()
	if err != nil {
		return "", err
	}
	s.Notary().Restart()
	_, err = s.Bus().Update(ctx, func(tx *gitbus.Tx) error {
		v, err := s.Live(s.ViewOf(tx.Snapshot))
		if err != nil {
			return err
		}
		c := v.Charter
		if err := fail.First(requireSigned(ctx, s, c), s.RequirePerson(c, "replace the lead's key", true)); err != nil ||
			c.LeadKey() == mine.Fingerprint() {
			return err
		}
		lead := c.Members[c.Lead]
		if c.Key(mine.Fingerprint()) != nil || lead.Clone != here && len(c.Names(func(m *state.Member) bool { return m.Clone == here })) > 0 {
			return fail.LeadOnly.Errorf("this is a teammate's clone, or its key has been the team's before").
				Hintf("run it in the lead's clone; or in a new one, after `teamctl join %s %s --takeover` has been refused there", s.Team(), c.Lead)
		}
		return v.Begin(tx, lead, s.Now()).Run(func(t *state.Txn) error {
			t.EditCharter(func(c *state.Charter) {
				c.Key(c.LeadKey()).Revoked, c.Members[c.Lead].Clone = true, here
				c.Keys = append(c.Keys, &state.Key{Fingerprint: mine.Fingerprint(), Clone: here})
			})
			t.Describe(state.EventKeys, "replace the lead's lost key with %s", mine.Fingerprint())
			return nil
		})
	})
	return mine.Fingerprint(), err
}
