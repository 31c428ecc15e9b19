package gitbus

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"teamctl/gitbus/internal/disk"
)

// Find returns those of refs that the named git remote has.
func (b *Bus) Find(ctx context.Context, name string, refs ...Ref) ([]Ref, error) {
	s := b.newSession(link{Name: name})
	found, err := s.remote.Refs(ctx, refs...)
	if err != nil {
		return nil, s.fail(err)
	}
	return slices.DeleteFunc(slices.Clone(refs), func(ref Ref) bool { return found[ref] == "" }), nil
}

// SetRemote makes ref on the named git remote the branch's truth. Whichever
// side is behind, or has no branch, catches up. If each has commits that the
// other lacks it returns ErrDiverged, and if neither has a branch,
// fs.ErrNotExist. After an error the bus is as it was.
func (b *Bus) SetRemote(ctx context.Context, name string, ref Ref) error {
	l := link{name, ref}
	if !l.valid() {
		return fmt.Errorf("%w: %q and %q are not a remote's name and a full ref name", fs.ErrInvalid, l.Name, l.Ref)
	}
	return b.takeTurn(ctx, 3*b.opts.Patience, func() error {
		s := b.newSession(l)
		started := b.opts.Now()
		theirs, err := s.fetch(ctx)
		if err != nil {
			return err
		}
		// Local writers wait, so that none commits between the push and the link.
		err = b.queue(ctx, func() error {
			if err := s.meet(ctx, theirs); err != nil {
				return err
			}
			tip, err := b.tip(ctx)
			if err != nil {
				return err
			}
			b.noteVerified(tip)
			return record(b, l, true, remoteFile)
		})
		if err == nil {
			s.heard = started
			s.log(ctx)
		}
		return err
	})
}

// meet brings the local branch and the remote's, at theirs, to one commit. The
// caller is at the head of the queue.
func (s *session) meet(ctx context.Context, theirs Hash) error {
	ours, err := s.tip(ctx)
	if err != nil {
		return err
	}
	if ours == "" && theirs == "" {
		return fmt.Errorf("%s on %s: %w", s.link.Ref, s.link.Name, fs.ErrNotExist)
	}
	n, behind, err := s.newsSince(ours, theirs)
	if err != nil {
		return err
	}
	if behind {
		// A branch that came with the clone may lack objects anywhere in its history.
		if err := s.complete(ctx, "", theirs); err != nil {
			return err
		}
		if err := s.verify(ctx, ours, theirs); err != nil || ours == theirs {
			return err
		}
		s.dropMissing(n.pins)
		return s.advance(ctx, ours, theirs, n.pins, n.commits)
	}
	if _, ahead, err := s.newsSince(theirs, ours); err != nil {
		return err
	} else if !ahead {
		return s.diverged(ours, theirs)
	}
	return s.overwrite(ctx, theirs, ours)
}

// overwrite moves the remote from theirs to ours, and gives it every pin.
func (s *session) overwrite(ctx context.Context, theirs, ours Hash) (err error) {
	var pinRefs map[Ref]Hash
	if s.opts.Pins != "" {
		if pinRefs, err = s.repo.Refs(ctx, s.opts.Pins); err != nil {
			return err
		}
	}
	if err := s.upload(ctx, pinRefs); err != nil {
		return err
	}
	if err := s.remote.Push(ctx, s.link.Ref, theirs, ours, pinRefs); err != nil {
		return s.fail(err)
	}
	return nil
}

// UnsetRemote makes the bus local again, and commits what is in the outbox.
// Other clones carry on without this one.
func (b *Bus) UnsetRemote(ctx context.Context) error {
	return b.takeTurn(ctx, 3*b.opts.Patience, func() error {
		return b.queue(ctx, func() error {
			d, err := b.current(ctx)
			if err == nil {
				err = b.keep(ctx, d)
			}
			for _, name := range []string{contactFile, remoteFile, verifiedFile} {
				if err == nil {
					err = explain(disk.Remove(b.stateFile(name)))
				}
			}
			return err
		})
	})
}

// Side is one of two histories that have diverged.
type Side int

const (
	// Ours is this clone's history.
	Ours Side = iota
	// Theirs is the remote's.
	Theirs
)

// Reconcile ends ErrDiverged by carrying on with one side's history, here and on
// the remote, and then delivers the outbox. It returns a local ref that keeps the
// other side's history, if that had any commit of its own. With Ours it also ends
// ErrForged, and keeps the commits that came before the forgery.
func (b *Bus) Reconcile(ctx context.Context, winner Side) (kept Ref, err error) {
	err = b.contact(ctx, 3*b.opts.Patience, func(s *session) error {
		ours, err := s.tip(ctx)
		if err != nil {
			return err
		}
		theirs, err := s.fetch(ctx)
		if err != nil {
			return err
		}
		err = s.verify(ctx, ours, theirs)
		if forgery, forged := errors.AsType[*Forgery](err); forged && winner == Ours {
			kept, err = s.purge(ctx, ours, theirs, forgery)
		} else if err == nil {
			var sound bool
			_, sound, err = s.newsSince(ours, theirs)
			if err == nil && !sound {
				kept, err = s.choose(ctx, winner, ours, theirs)
			}
		}
		s.hurried = true
		if err == nil {
			err = s.exchange(ctx)
		}
		return err
	})
	return kept, err
}

func (s *session) choose(ctx context.Context, winner Side, ours, theirs Hash) (kept Ref, err error) {
	won, lost := ours, theirs
	if winner == Theirs {
		won, lost = theirs, ours
	}
	if won == "" {
		return "", s.diverged(ours, theirs)
	}
	if kept, err = s.setAside(ctx, lost, won); err != nil {
		return "", err
	}
	if winner == Theirs {
		return kept, s.adopt(ctx, ours, theirs, news{})
	}
	return kept, s.overwrite(ctx, theirs, ours)
}

// setAside keeps the history at lost under a ref, unless won has all of it.
func (b *Bus) setAside(ctx context.Context, lost, won Hash) (Ref, error) {
	if _, contained, _ := b.newsSince(lost, won); contained {
		return "", nil
	}
	kept := b.privateRef("kept") + "/" + Ref(lost)
	if err := b.repo.SetRefs(ctx, map[Ref]Hash{kept: lost}); err != nil {
		return "", explain(err)
	}
	return kept, nil
}
