package gitbus

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"teamctl/internal/git"
)

// session is one process's sole use of the remote. While it lasts nothing
// else moves the local branch, which holds only what the remote has confirmed.
type session struct {
	*Bus
	link   link
	remote git.Remote

	heard      time.Time // when the local branch was last shown to be current
	failure    *mishap   // the last exchange, if it failed
	unanswered *doubt    // the caller's own operation, if it may be on the remote
	races      int

	hurried  bool   // push the outbox even if all of it can wait
	accepted bool   // the server has taken a push
	uploaded []Hash // commits whose Git LFS objects the remote has
}

// contact runs talk as the clone's only speaker, and records how the remote answered.
func (b *Bus) contact(ctx context.Context, patience time.Duration, talk func(*session) error) error {
	return b.takeTurn(ctx, patience, func() error {
		l, linked, err := b.readLink()
		if err != nil {
			return err
		}
		if !linked {
			return errors.New("the bus has no remote")
		}
		s := b.newSession(l)
		defer s.log(ctx)
		return talk(s)
	})
}

func (b *Bus) takeTurn(ctx context.Context, patience time.Duration, talk func() error) error {
	unlock, err := b.layout.Disk.Lock(ctx, b.stateFile(remoteLock), patience)
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, ErrBusy) && b.readContact().TimedOut {
		return &mishap{cause: ErrUnreachable, words: "another process is still waiting for its answer"}
	}
	if err != nil {
		return explain(err)
	}
	defer unlock()
	if err := b.reclaim(ctx); err != nil {
		return err
	}
	return talk()
}

func (b *Bus) newSession(l link) *session {
	return &session{Bus: b, link: l, remote: b.repo.Remote(l.Name, b.opts.Patience).Attended(b.opts.Attended && !b.unattended.Load())}
}

// log settles what this contact can settle, and writes the contact down.
func (s *session) log(ctx context.Context) {
	if s.failure == nil && s.heard.IsZero() || errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	if s.failure == nil {
		s.settle(ctx)
	}
	log := s.readContact()
	if !s.heard.IsZero() {
		log.Heard = s.heard
	}
	if s.failure != nil {
		log = log.failed(s.failure, s.opts.Now())
	} else {
		log = contactLog{Heard: log.Heard}
	}
	_ = record(s.Bus, log, false, contactFile)
}

// fail turns git's account of an exchange into the bus's.
func (s *session) fail(err error) error {
	failure, ok := errors.AsType[*git.TransportError](err)
	if !ok {
		return explain(err)
	}
	s.failure = &mishap{cause: ErrRejected, words: failure.Words, timedOut: failure.TimedOut, pause: failure.Pause}
	switch {
	case failure.Throttled:
		s.failure.cause = ErrThrottled
	case failure.Mishap == git.Unreachable, failure.Mishap == git.Unanswered:
		s.failure.cause = ErrUnreachable
	case failure.SignIn:
		s.failure.cause = ErrSignIn
	}
	return s.failure
}

// publish puts the outbox and then op on the remote. On success the local branch
// is current.
func (s *session) publish(ctx context.Context, op operation) (Commit, error) {
	commit, err := s.deliver(ctx, op, s.current)
	if queued, _ := s.list(outboxDir); declined(err) && len(queued) > 0 {
		if err = s.sift(ctx, queued); err == nil {
			return s.deliver(ctx, op, s.current)
		}
	}
	return commit, err
}

// deliver pushes a draft and then op, starting from the local branch so that an
// uncontended change takes one push. When nothing needs a push it fetches.
func (s *session) deliver(ctx context.Context, op operation, prepare func(context.Context) (*draft, error)) (Commit, error) {
	for deadline := time.Now().Add(6 * s.opts.Patience); time.Now().Before(deadline); {
		d, err := prepare(ctx)
		if err != nil {
			return Commit{}, err
		}
		commit, refusal := d.apply(op)
		waits := len(d.commits) > 0 && commit.Hash == "" && !s.hurried && d.due.After(s.opts.Now())
		var done bool
		switch {
		case len(d.commits) > 0 && !waits:
			done, err = s.push(ctx, d, commit)
		case !s.heard.IsZero():
			done = true
		default:
			var tip Hash
			tip, err = s.catchUp(ctx)
			done = tip == d.base()
		}
		if err != nil {
			return Commit{}, err
		}
		if done {
			if !waits {
				s.emptyOutbox(d)
			}
			return commit, refusal
		}
	}
	return Commit{}, fmt.Errorf("%w: other clones won %d races for %s in a row", ErrBusy, s.races, s.link.Ref)
}

// push sends a draft, whose last commit is own unless own is zero. It reports
// false once the draft is known to have lost to another, which it has fetched.
//
// Every push of a draft is leased to the same base. So sending it again cannot
// apply it twice, and once the remote has moved on, one still on its way is void.
func (s *session) push(ctx context.Context, d *draft, own Commit) (landed bool, err error) {
	pinRefs := d.pins.refs(s.opts.Pins, true)
	if s.dropMissing(d.pins) {
		return false, errors.New("cannot pin a commit that this clone does not have")
	}
	maps.Copy(pinRefs, d.pins.refs(s.opts.Pins, false))
	if err := s.store.Put(ctx, d.objects); err != nil {
		return false, explain(err)
	}
	if err := s.upload(ctx, pinRefs); err != nil {
		return false, err
	}
	// Curl sends a request again if a reused connection dies before the answer. So a
	// push that the server has seen lose may have lost to its own first copy.
	sent, contested := false, false
	defer func() {
		if err != nil && sent && own.Hash != "" {
			s.unanswered = &doubt{Op: own.Op, Author: own.Author, Subject: own.Subject, Base: d.base()}
			err = fmt.Errorf("%w: the remote's answer was lost (%s)", ErrUnknownOutcome, err.Error())
		}
	}()
	for tries := 1; ; tries++ {
		started, began := s.opts.Now(), time.Now()
		err := s.remote.Push(ctx, s.link.Ref, d.base(), d.head, pinRefs)
		if err == nil {
			s.confirm(ctx, d, started)
			return true, nil
		}
		failure, ok := errors.AsType[*git.TransportError](err)
		if !ok || failure.Mishap == git.Unreachable && !sent || failure.Mishap == git.Refused && !sent {
			sent = sent || contested
			return false, s.failPush(err)
		}
		contested = contested || failure.Mishap == git.Locked || failure.Mishap == git.NotUpdated
		sent = sent || failure.Mishap == git.Unanswered
		s.backOff(ctx, time.Since(began))
		tip, looking := s.catchUp(ctx)
		if looking != nil {
			sent = sent || contested
			return false, looking
		}
		if tip != d.base() {
			ops, err := s.opsSince(tip, d.base())
			return ops[d.commits[len(d.commits)-1].Op] && own.Hash != "", err
		}
		if tries == 4 || failure.TimedOut || failure.Mishap == git.NotUpdated || failure.Mishap == git.Refused || failure.Throttled {
			return false, s.failPush(err)
		}
	}
}

// failPush is fail for a push, which the server may have refused for its content.
func (s *session) failPush(err error) error {
	explained := s.fail(err)
	if failure, ok := errors.AsType[*git.TransportError](err); ok && !failure.SignIn {
		s.failure.declined = failure.Mishap == git.Refused || failure.Mishap == git.NotUpdated
	}
	return explained
}

// upload sends the Git LFS objects of the commits that refs are to pin. They go
// first, so that no clone learns of a commit that it cannot check out.
func (s *session) upload(ctx context.Context, refs map[Ref]Hash) error {
	commits := slices.DeleteFunc(slices.Sorted(maps.Values(refs)), func(commit Hash) bool {
		return commit == "" || slices.Contains(s.uploaded, commit)
	})
	if err := s.remote.UploadLFS(ctx, s.opts.GitDir, commits); err != nil {
		return s.fail(err)
	}
	s.uploaded = append(s.uploaded, commits...)
	return nil
}

// confirm moves the local branch after a push. The remote has the commits, so a
// failure here is only a reason to fetch them.
func (s *session) confirm(ctx context.Context, d *draft, pushed time.Time) {
	ctx = context.WithoutCancel(ctx)
	s.failure, s.accepted = nil, true
	if s.queue(ctx, func() error { return s.advance(ctx, d.base(), d.head, d.pins, len(d.commits)) }) == nil {
		s.heard = pushed
		return
	}
	// Local readers must go on seeing the outbox's operations.
	d.spent, d.undeliverable, s.heard = nil, nil, time.Time{}
	os.Remove(s.stateFile(contactFile))
}

// backOff spreads clones that keep colliding, by a random share of the time
// that an attempt takes. The first loss usually means only that this clone was behind.
func (s *session) backOff(ctx context.Context, attempt time.Duration) {
	s.races++
	if s.races == 1 {
		return
	}
	sleep(ctx, rand.N(min(attempt*time.Duration(min(s.races, 6)), 2*time.Second)+1))
}
