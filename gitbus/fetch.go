package gitbus

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"teamctl/gitbus/internal/disk"
	"teamctl/gitbus/internal/object"
	"teamctl/gitbus/internal/store"
	"teamctl/internal/git"
)

// privateRef names a ref of the bus's own that never leaves this clone.
func (b *Bus) privateRef(purpose string) Ref {
	return Ref("refs/teamctl-" + purpose + "/" + strings.TrimPrefix(strings.TrimPrefix(string(b.opts.Ref), "refs/heads/"), "teamctl/"))
}

// landing describes the ref that a fetch writes.
func (b *Bus) landing() store.Layout {
	layout := b.layout
	layout.Ref = b.privateRef("fetched")
	return layout
}

// fetch brings the remote's branch and pins, and returns its tip, which is empty
// if it has no such branch. The local branch stays where it is.
func (s *session) fetch(ctx context.Context) (Hash, error) {
	landing := s.landing()
	refs := map[Ref]Ref{s.link.Ref: landing.Ref}
	if s.opts.Pins != "" {
		refs[s.opts.Pins+"/*"] = s.opts.Pins + "/*"
	}
	err := s.remote.Fetch(ctx, refs)
	if git.Says(err, "cannot lock ref", "unable to update local ref") {
		disk.Outwait(landing.LockFile())
		for _, lock := range s.pinLocks() {
			disk.Outwait(lock)
		}
		err = s.remote.Fetch(ctx, refs)
	}
	if failure, ok := errors.AsType[*git.TransportError](err); ok && failure.Mishap == git.NoSuchRef {
		return "", nil
	}
	if err != nil {
		return "", s.fail(err)
	}
	s.failure = nil
	return s.fetchedTip(context.WithoutCancel(ctx))
}

func (b *Bus) fetchedTip(ctx context.Context) (Hash, error) {
	fetched := b.landing().Open()
	defer fetched.Close()
	return fetched.Tip(ctx)
}

// Fetched returns the files that the last fetch brought. After ErrDiverged they
// are the remote's side.
func (b *Bus) Fetched(ctx context.Context) (*Snapshot, error) {
	tip, err := b.fetchedTip(ctx)
	if err != nil {
		return nil, err
	}
	return b.At(ctx, tip)
}

func (b *Bus) pinLocks() (locks []string) {
	if b.opts.Pins == "" {
		return nil
	}
	dir := filepath.Join(b.opts.GitDir, string(b.opts.Pins))
	entries, _ := os.ReadDir(dir) // no folder, no locks
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".lock") {
			locks = append(locks, filepath.Join(dir, entry.Name()))
		}
	}
	return locks
}

// news is what lies between the local tip and a later one.
type news struct {
	commits int
	pins    pins
}

// newsSince reports false if tip does not continue from base.
func (b *Bus) newsSince(base, tip Hash) (n news, continues bool, err error) {
	n.pins = pins{}
	if base == "" {
		return n, tip != "", nil
	}
	for commit, err := range b.history(tip) {
		if err != nil || commit.Hash == base {
			return n, err == nil, err
		}
		n.commits++
		for pin, pinned := range commit.pins {
			if _, later := n.pins[pin]; !later && b.opts.Pins != "" {
				n.pins[pin] = pinned
			}
		}
	}
	return n, false, nil
}

// catchUp fetches, moves the local branch forward and returns the new tip.
func (s *session) catchUp(ctx context.Context) (Hash, error) {
	base, err := s.tip(ctx)
	if err != nil {
		return "", err
	}
	// A second look is due when the first finds the branch gone back or a pin
	// missing: a server shows refs one by one, and may have replicas that lag.
	for look := 1; ; look++ {
		started := s.opts.Now()
		tip, err := s.fetch(ctx)
		if err != nil {
			return "", err
		}
		if tip == base {
			s.heard = started
			return tip, nil
		}
		err = s.verify(ctx, base, tip)
		if forgery, forged := errors.AsType[*Forgery](err); forged && look == 1 {
			continue
		} else if forged {
			return "", s.forged(ctx, base, forgery)
		} else if err != nil {
			return "", err
		}
		n, continues, err := s.newsSince(base, tip)
		if err != nil {
			return "", err
		}
		switch dropped := s.dropMissing(n.pins); {
		case look == 1 && (!continues || dropped):
			continue
		case !continues:
			return "", s.diverged(base, tip)
		}
		if err := s.adopt(ctx, base, tip, n); err != nil {
			return "", err
		}
		s.heard = started
		return tip, nil
	}
}

// dropMissing drops the new pins whose commit this clone does not have.
func (b *Bus) dropMissing(p pins) (dropped bool) {
	before := len(p)
	maps.DeleteFunc(p, func(commit Hash, pinned bool) bool {
		_, _, err := b.store.Read(object.IDOf(commit))
		return pinned && err != nil
	})
	return len(p) < before
}

func (s *session) diverged(local, remote Hash) error {
	words := fmt.Sprintf("%s was deleted on %s", s.link.Ref, s.link.Name)
	if remote != "" {
		words = fmt.Sprintf("%s on %s is at %s, which does not continue from this clone's %s",
			s.link.Ref, s.link.Name, remote.Short(), local.Short())
	}
	s.failure = &mishap{cause: ErrDiverged, words: words}
	return s.failure
}

// adopt moves the local branch to a fetched tip that has been verified.
func (s *session) adopt(ctx context.Context, base, tip Hash, n news) error {
	if _, err := s.readCommit(tip); err != nil {
		return err
	}
	if err := s.resendPins(ctx, n.pins); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	return s.queue(ctx, func() error { return s.advance(ctx, base, tip, n.pins, n.commits) })
}

// resendPins pushes the new pins that the fetch did not bring, though their
// commits are here: a server that is killed can stop halfway through an atomic push.
func (s *session) resendPins(ctx context.Context, p pins) error {
	wanted := p.refs(s.opts.Pins, true)
	if len(wanted) == 0 {
		return nil
	}
	fetched, err := s.repo.Refs(ctx, s.opts.Pins)
	if err != nil {
		return err
	}
	for ref, commit := range wanted {
		if fetched[ref] != "" {
			continue
		}
		// A refusal means that the pin is there after all, or that this clone may not push.
		err := s.remote.Push(ctx, ref, "", commit, nil)
		if failure, ok := errors.AsType[*git.TransportError](err); ok &&
			(failure.Mishap == git.Unreachable || failure.Mishap == git.Unanswered) {
			return s.fail(err)
		}
	}
	return nil
}

// complete fetches what a partial clone has left out of base..tip, because a
// read must never wait for the network. Trees come first, then their blobs.
func (s *session) complete(ctx context.Context, base, tip Hash) error {
	for round := 0; s.layout.Partial && round < 2; round++ {
		missing, err := s.repo.MissingObjects(ctx, base, tip)
		if err != nil || len(missing) == 0 {
			return err
		}
		if err := s.remote.FetchObjects(ctx, missing); err != nil {
			return s.fail(err)
		}
	}
	return nil
}
