package gitbus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"teamctl/internal/sys/plain"
)

// link says where the branch's truth is.
type link struct {
	Name string `json:"name"`
	Ref  Ref    `json:"ref"`
}

func (l link) valid() bool {
	return l.Ref.Valid() && Ref("refs/remotes/"+l.Name).Valid() && !strings.HasPrefix(l.Name, "-")
}

func (b *Bus) readLink() (l link, linked bool, err error) {
	data, err := plain.ReadFile(b.stateFile(remoteFile))
	if errors.Is(err, fs.ErrNotExist) {
		return link{}, false, nil
	}
	// Carrying on without the remote would let this clone decide things alone.
	if err == nil && (json.Unmarshal(data, &l) != nil || !l.valid()) {
		err = fmt.Errorf("%w: %s names no remote and ref; set the remote again", ErrDamaged, b.stateFile(remoteFile))
	}
	return l, true, err
}

// record writes a small state file.
func record[T link | contactLog | doubt](b *Bus, value T, durable bool, name ...string) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return explain(b.layout.Disk.Replace(b.stateFile(name...), append(data, '\n'), durable))
}

// RemoteState is what this clone knows of its remote.
type RemoteState struct {
	Name        string
	Ref         Ref       // the branch's name there
	LastContact time.Time // when the local branch was last known to be current
	Queued      int       // operations in the outbox
	Problem     error     // why the last contact failed; nil if it did not
}

// Undelivered is a queued operation that could be neither replayed nor bounced.
// It is kept until its file is removed.
type Undelivered struct {
	File    string
	Payload []byte
}

// Undelivered lists the operations that were set aside. They outlast the remote.
func (b *Bus) Undelivered() []Undelivered {
	var undelivered []Undelivered
	for name, entry := range b.stored(undeliveredDir) {
		undelivered = append(undelivered, Undelivered{b.stateFile(undeliveredDir, name), entry.payload})
	}
	return undelivered
}

// Remote describes the remote, if the bus has one. It reads only local files.
func (b *Bus) Remote() (RemoteState, bool) {
	l, linked, err := b.readLink()
	if !linked {
		return RemoteState{}, false
	}
	log := b.readContact()
	queued, listing := b.list(outboxDir)
	return RemoteState{l.Name, l.Ref, log.Heard, len(queued), errors.Join(err, listing, log.problem())}, true
}

// Refresh delivers the outbox and brings the local branch up to date, unless
// there is no remote or some process of this clone has done so within maxAge.
// An attempt that failed within maxAge is not repeated; its error is returned.
// Only a maxAge of zero hurries what was posted as Unhurried, offers the server
// again what it has Refused, and tries a remote that has asked for a rest.
// If ctx runs out first, the work is left to Maintain.
func (b *Bus) Refresh(ctx context.Context, maxAge time.Duration) error {
	err := b.refresh(ctx, maxAge, maxAge == 0)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && errors.Is(err, ErrUnreachable) {
		b.background()
	}
	return err
}

func (b *Bus) refresh(ctx context.Context, maxAge time.Duration, everything bool) error {
	if _, linked, err := b.readLink(); !linked || err != nil {
		return err
	}
	asked := b.opts.Now()
	answered := func() (bool, error) {
		log, now := b.readContact(), b.opts.Now()
		age := maxAge + now.Sub(asked)
		if problem := log.problem(); problem != nil {
			return within(log.Failed, now, age) || maxAge > 0 && log.shunned(now), problem
		}
		queued, err := b.list(outboxDir)
		return within(log.Heard, now, age) && (maxAge > 0 || len(queued) == 0), err
	}
	if done, err := answered(); done && maxAge > 0 {
		return err
	}
	return b.contact(ctx, 3*b.opts.Patience, func(s *session) error {
		var refused []Refused
		s.hurried = everything
		if everything {
			refused = b.Refused()
		}
		// Whoever had the lock may have asked on this process's behalf.
		if done, err := answered(); done && asked.Before(b.opts.Now()) && len(refused) == 0 {
			return err
		}
		if err := s.exchange(ctx); err != nil {
			return err
		}
		return s.offerRefused(ctx, refused)
	})
}

// exchange delivers the outbox and catches up. A clone that may not push still reads.
func (s *session) exchange(ctx context.Context) error {
	_, err := s.publish(ctx, operation{change: noChange})
	if refusal := s.failure; errors.Is(err, ErrRejected) && !errors.Is(err, ErrSignIn) {
		_, _ = s.catchUp(ctx)
		s.failure = refusal
	}
	return err
}

func noChange(*Tx) error { return nil }

// RefreshSoon is Refresh for a caller that must not wait: if the last contact is
// older than maxAge, it asks for Maintain, at most once in that time, and not
// during the pause that follows a failure.
func (b *Bus) RefreshSoon(maxAge time.Duration) {
	if _, linked, _ := b.readLink(); !linked {
		return
	}
	if log, now := b.readContact(), b.opts.Now(); within(log.Heard, now, maxAge) || log.rest(now) > 0 {
		return
	}
	if info, err := os.Stat(b.stateFile(askedFile)); err == nil && within(info.ModTime(), time.Now(), maxAge) {
		return
	}
	if b.layout.Disk.Replace(b.stateFile(askedFile), nil, false) == nil {
		b.background()
	}
}
