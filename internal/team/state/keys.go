package state

import (
	"encoding/base64"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
)

// Fingerprint names a clone's key as OpenSSH does: SHA256: and 43 characters.
type Fingerprint string

const fingerprintPrefix = "SHA256:"

func (f Fingerprint) valid() bool {
	digits, ok := strings.CutPrefix(string(f), fingerprintPrefix)
	sum, err := base64.RawStdEncoding.Strict().DecodeString(digits)
	return ok && err == nil && len(sum) == 32 && len(digits) == 43
}

// ParseFingerprint checks a fingerprint as typed. It forgives space around it,
// padding, and a prefix that is missing or in lower case.
func ParseFingerprint(text string) (Fingerprint, error) {
	digits := strings.TrimRight(strings.TrimSpace(text), "=")
	if prefix, rest, ok := strings.Cut(digits, ":"); ok && strings.EqualFold(prefix+":", fingerprintPrefix) {
		digits = rest
	}
	if f := Fingerprint(fingerprintPrefix + digits); f.valid() {
		return f, nil
	}
	return "", fail.BadFingerprint.Errorf("%q is not a key's fingerprint, which is SHA256: and 43 characters", safetext.Excerpt(text, 80)).
		Hintf("copy it whole from what `teamctl remote keys` prints in the clone that has the key")
}

// EventKeys is a change to the keys of a signed team.
const EventKeys Event = "keys"

// Key is a clone's key that the lead has admitted to a signed team.
type Key struct {
	Fingerprint Fingerprint `toml:"fingerprint"       json:"fingerprint"`
	Clone       CloneID     `toml:"clone,omitempty"   json:"-"` // empty until it has joined
	Revoked     bool        `toml:"revoked,omitempty" json:"revoked"`

	// What the lead has allowed it to do once.
	Joins     []MemberName `toml:"joins,omitempty"      json:"joins,omitempty"`
	JoinsAny  bool         `toml:"joins_any,omitempty"  json:"joins_any,omitempty"` // under one name of its own choice
	TakesOver []MemberName `toml:"takes_over,omitempty" json:"takes_over,omitempty"`
}

func (k *Key) valid() bool {
	return k.Fingerprint.valid() && Every(k.Joins, ValidName) && Every(k.TakesOver, ValidName)
}

// Spend uses up the key's leave to bring a member into a clone, and reports
// whether it had any.
func (k *Key) Spend(name MemberName, into CloneID, takeover bool) bool {
	names := &k.Joins
	if takeover {
		names = &k.TakesOver
	}
	switch at := slices.Index(*names, name); {
	case k.Revoked || into == "" || k.Clone != "" && k.Clone != into:
		return false
	case at >= 0:
		*names = slices.Concat((*names)[:at], (*names)[at+1:])
		if len(*names) == 0 {
			*names = nil
		}
	case k.JoinsAny && !takeover:
		k.JoinsAny = false
	default:
		return false
	}
	k.Clone = into
	return true
}

// Signed reports whether the team counts only commits by admitted keys.
func (c *Charter) Signed() bool { return len(c.Keys) > 0 }

// Key returns the key of this fingerprint, revoked or not, or nil.
func (c *Charter) Key(f Fingerprint) *Key {
	if at := slices.IndexFunc(c.Keys, func(k *Key) bool { return k.Fingerprint == f }); at >= 0 {
		return c.Keys[at]
	}
	return nil
}

// KeyOf returns the key that a clone signs with, or nil if it has none that counts.
func (c *Charter) KeyOf(clone CloneID) *Key {
	if at := slices.IndexFunc(c.Keys, func(k *Key) bool { return !k.Revoked && k.Clone == clone && clone != "" }); at >= 0 {
		return c.Keys[at]
	}
	return nil
}

// LeadKey is the fingerprint of the lead's clone, or "" if the team is not signed.
func (c *Charter) LeadKey() Fingerprint {
	if k := c.KeyOf(c.Members[c.Lead].Clone); k != nil {
		return k.Fingerprint
	}
	return ""
}

// SpeaksFor reports whether a clone may send mail in a member's name. In a signed
// team only its own clone and the lead's may.
func (c *Charter) SpeaksFor(clone CloneID, name MemberName) bool {
	return !c.Signed() || clone == c.Members[name].Clone || clone == c.Members[c.Lead].Clone
}
