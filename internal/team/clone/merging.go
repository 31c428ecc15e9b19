package clone

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Merging is the merge that is running in this clone.
type Merging struct {
	PID   int           `toml:"pid"             json:"pid"`
	Since time.Time     `toml:"since"           json:"since"`
	Check *RunningCheck `toml:"check,omitempty" json:"check,omitempty"`
}

// RunningCheck is the run of merge.check that a merge waits for.
type RunningCheck struct {
	Command string        `toml:"command"        json:"command"` // without what looks like a secret
	Of      string        `toml:"of"             json:"of"`      // the work, in words
	PID     int           `toml:"pid"            json:"pid"`
	Since   time.Time     `toml:"since"          json:"since"`
	Limit   time.Duration `toml:"limit,omitzero" json:"-"`
}

// Describe names the merge, its check and their processes.
func (m *Merging) Describe(now time.Time) string {
	text := fmt.Sprintf("process %d, for %s", m.PID, words.Roughly(now.Sub(m.Since)))
	if c := m.Check; c != nil {
		text += fmt.Sprintf("; its check of %s is process %d, for %s: %s", c.Of, c.PID, words.Roughly(now.Sub(c.Since)), c.Command)
	}
	return text
}

func mergingPath(s Session) string { return filepath.Join(s.StateDir(), "merge", "running.toml") }

func mergeLock(s Session) Lock { return Lock(filepath.Join(s.StateDir(), "merge.lock")) }

// MergeLock keeps two merges from running side by side. It dies with its process.
type MergeLock struct {
	s       Session
	release func()
	is      Merging
}

// LockMerge makes this process the clone's only merge, or names the one that is.
func LockMerge(ctx context.Context, s Session) (*MergeLock, error) {
	// Whoever looks for a running merge holds the lock for a moment.
	release, err := mergeLock(s).Take(ctx, 250*time.Millisecond)
	if errors.Is(err, ErrLocked) {
		busy := fail.Busy.Errorf("another `teamctl merge` is running").Hintf("wait for it, then run this again")
		if other := MergingNow(s); other != nil {
			busy.Message += ": " + other.Describe(s.Now())
			return nil, busy.Hintf("wait for it, or end it with `kill %d`, which loses nothing; then run this again", other.PID)
		}
		return nil, busy
	} else if err != nil {
		return nil, err
	}
	l := &MergeLock{s: s, release: release, is: Merging{PID: os.Getpid(), Since: s.Now()}}
	l.Show(nil)
	return l, nil
}

// Show tells other processes which check the merge waits for, if any. Failing
// that they know less, and the merge goes on.
func (l *MergeLock) Show(check *RunningCheck) {
	l.is.Check = check
	_ = writeRecord(mergingPath(l.s), &l.is)
}

// Unlock ends the merge.
func (l *MergeLock) Unlock() {
	_ = os.Remove(mergingPath(l.s)) // without the lock it counts for nothing
	l.release()
}

// MergingNow returns the merge that is running in this clone, or nil.
func MergingNow(s Session) *Merging {
	m := readRecord[Merging](mergingPath(s))
	if m == nil || !mergeLock(s).Held() {
		return nil
	}
	return m
}

// Breakage is a branch on which merge.check fails without any new work.
type Breakage struct {
	Branch git.Branch `toml:"branch" json:"branch"`
	Commit git.Hash   `toml:"commit" json:"commit"` // where it failed last
	Since  time.Time  `toml:"since"  json:"since"`  // when it failed first
	Reason string     `toml:"reason" json:"reason"`
	Output string     `toml:"output" json:"output,omitempty"`
}

func (b *Breakage) String() string {
	return fmt.Sprintf("%s is broken at %s, without any new work: %s", b.Branch, b.Commit.Short(), b.Reason)
}

func breakagePath(s Session) string {
	return filepath.Join(s.StateDir(), "merge", "broken-"+string(s.ID())+".toml")
}

// BreakageNow returns what the last merge found broken, or nil.
func BreakageNow(s Session) *Breakage { return readRecord[Breakage](breakagePath(s)) }

// SaveBreakage records it. The caller holds the MergeLock.
func SaveBreakage(s Session, b *Breakage) error { return writeRecord(breakagePath(s), b) }

// ForgetBreakage records that it is mended.
func ForgetBreakage(s Session) { _ = os.Remove(breakagePath(s)) } // mostly there is none

func writeRecord[T any](path string, record *T) error {
	data, err := state.Encode(record)
	if err != nil {
		return err
	}
	return WriteFile(path, data)
}

// readRecord takes a file that cannot be read for none.
func readRecord[T any](path string) *T {
	record := new(T)
	if _, err := readTOML(path, record); err != nil {
		return nil
	}
	return record
}
