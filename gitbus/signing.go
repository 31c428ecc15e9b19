package gitbus

import (
	"context"
	"errors"
	"fmt"

	"teamctl/gitbus/internal/object"
)

// Forgery is how Options.Verify refuses a history. It matches ErrForged.
type Forgery struct {
	Commit Hash   // the first that does not count
	Sound  Hash   // the last that does
	Reason string // completes "commit 1a2b3c4 ..."
}

func (f *Forgery) Error() string { return ErrForged.Error() + ": " + f.words() }
func (f *Forgery) Unwrap() error { return ErrForged }

func (f *Forgery) words() string { return fmt.Sprintf("commit %s %s", f.Commit.Short(), f.Reason) }

// sign offers a commit that is to go on top of the draft to Options.Sign.
func (d *draft) sign(c *Change, commit object.Object) (object.Object, error) {
	bus := d.view.bus
	if d.preview || bus.opts.Sign == nil {
		return commit, nil
	}
	c.Parent, c.before, c.Payload = d.head, &d.view, commit.Data
	signature, err := bus.opts.Sign(c)
	if signature == nil || err != nil {
		return commit, err
	}
	return bus.layout.Format.Signed(commit, signature), nil
}

// verify makes a fetched history whole and offers it to Options.Verify.
func (s *session) verify(ctx context.Context, ours, theirs Hash) error {
	if theirs == "" {
		return nil
	}
	if err := s.complete(ctx, ours, theirs); err != nil || s.opts.Verify == nil {
		return err
	}
	return s.opts.Verify(ctx, ours, theirs)
}

// adoptSound moves the local branch up to a forgery, if that is ahead of it,
// and returns its tip.
func (s *session) adoptSound(ctx context.Context, ours Hash, f *Forgery) (Hash, error) {
	n, continues, err := s.newsSince(ours, f.Sound)
	if err != nil || !continues || f.Sound == ours {
		return ours, err
	}
	s.dropMissing(n.pins)
	return f.Sound, s.adopt(ctx, ours, f.Sound, n)
}

// forged takes what counts of the remote's history, and fails the contact.
func (s *session) forged(ctx context.Context, ours Hash, f *Forgery) error {
	_, err := s.adoptSound(ctx, ours, f)
	s.failure = &mishap{cause: ErrForged, words: f.words()}
	return errors.Join(s.failure, err)
}

// purge takes a forgery, and all that follows it, off the remote's branch.
func (s *session) purge(ctx context.Context, ours, theirs Hash, f *Forgery) (kept Ref, err error) {
	if ours, err = s.adoptSound(ctx, ours, f); err != nil {
		return "", err
	}
	return s.choose(ctx, Ours, ours, theirs)
}
