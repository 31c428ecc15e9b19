package gitbus

import (
	"context"
	"errors"

	"teamctl/gitbus/internal/object"
	"teamctl/internal/sys/plain"
)

// The user's own git can move the local branch too, by a fetch into it or by a tool
// that updates every branch. So a bus with a remote and Options.Verify notes where
// it has left the branch, and takes any other tip for one that has been fetched.

// tips are where the bus left the branch, where it is, and which of the two counts.
type tips struct{ verified, actual, trusted Hash }

func (b *Bus) readTips(ctx context.Context) (t tips, err error) {
	// The note is read first and written last, so it is never ahead of the branch.
	if b.opts.Verify != nil {
		note, _ := plain.ReadFile(b.stateFile(verifiedFile)) // the next contact writes one that is missing
		t.verified = Hash(note)
	}
	t.actual, err = b.actualTip(ctx)
	t.trusted = t.actual
	if err != nil || t.actual == t.verified || t.actual == "" || !t.verified.Valid() {
		return t, err
	}
	_, linked, _ := b.readLink()
	if _, _, lost := b.store.Read(object.IDOf(t.verified)); !linked || lost != nil {
		return t, nil //nolint:nilerr // there is nothing to hold the branch to
	}
	switch err = b.opts.Verify(ctx, t.verified, t.actual); {
	case errors.Is(err, ErrForged):
		t.trusted, err = t.verified, nil
	case errors.Is(err, ErrDamaged):
		err = nil // its readers are told
	}
	return t, err
}

// tip is the newest commit that counts.
func (b *Bus) tip(ctx context.Context) (Hash, error) {
	t, err := b.readTips(ctx)
	return t.trusted, err
}

func (b *Bus) noteVerified(tip Hash) {
	if b.opts.Verify != nil {
		_ = b.layout.Disk.Replace(b.stateFile(verifiedFile), []byte(tip), false) // an older note costs a second check
	}
}

// advance is Bus.advance to a commit that this clone has made or verified.
func (s *session) advance(ctx context.Context, from, to Hash, p pins, commits int) error {
	err := s.Bus.advance(ctx, from, to, nil, p, commits)
	if err == nil {
		s.noteVerified(to)
	}
	return err
}

// reclaim puts the branch back if something else has moved it to a forgery, which
// it keeps under a ref. The caller has the session.
func (b *Bus) reclaim(ctx context.Context) error {
	if _, linked, _ := b.readLink(); !linked || b.opts.Verify == nil {
		return nil
	}
	t, unread := b.readTips(ctx)
	if unread != nil || t.actual == "" {
		return nil //nolint:nilerr // Repair takes the session too, and other callers meet the error again
	}
	if t.trusted == t.actual {
		if t.verified != t.actual {
			b.noteVerified(t.actual)
		}
		return nil
	}
	if _, err := b.setAside(ctx, t.actual, t.trusted); err != nil {
		return err
	}
	return b.queue(ctx, func() error { return b.advance(ctx, t.actual, t.trusted, nil, nil, 0) })
}
