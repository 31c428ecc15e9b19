package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"teamctl/gitbus/internal/disk"
	"teamctl/gitbus/internal/object"
	"teamctl/internal/git"
	"teamctl/internal/sys/fault"
	"teamctl/internal/sys/plain"
)

// refPatience bounds the wait for a git command that has locked the ref.
const refPatience = 10 * time.Second

// RefFile is where the ref is stored when it is not packed.
func (l Layout) RefFile() string { return filepath.Join(l.GitDir, string(l.Ref)) }

// LockFile is git's lock on the ref.
func (l Layout) LockFile() string { return l.RefFile() + ".lock" }

// LogFile is the ref's reflog.
func (l Layout) LogFile() string { return filepath.Join(l.GitDir, "logs", string(l.Ref)) }

// intentFile holds the ref's next value while a writer is moving it.
func (l Layout) intentFile() string { return filepath.Join(l.StateDir, "next") }

// clearOwnLock removes the lock of a writer that died. Writers queue, so none of
// them is alive here, but a git that one started may be.
func (l Layout) clearOwnLock() error {
	intent, err := os.Stat(l.intentFile())
	if err != nil {
		return nil //nolint:nilerr // the last writer finished
	}
	switch lock, err := os.Stat(l.LockFile()); {
	case err != nil:
	case os.SameFile(lock, intent):
		if err := disk.Remove(l.LockFile()); err != nil {
			return err
		}
	case lock.Size() == 0 || sameContent(l.LockFile(), l.intentFile()):
		disk.Outwait(l.LockFile())
	}
	return disk.Remove(l.intentFile())
}

func sameContent(a, b string) bool {
	first, err := plain.ReadFile(a)
	second, _ := plain.ReadFile(b)
	return err == nil && bytes.Equal(first, second)
}

func (d *direct) Tip(context.Context) (git.Hash, error) {
	// The loose ref comes first: pack-refs removes it only once it is packed.
	loose, err := plain.ReadFile(d.RefFile())
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EISDIR) || errors.Is(err, syscall.ENOTDIR) {
		return packedRef(filepath.Join(d.GitDir, "packed-refs"), d.Ref)
	}
	tip := git.Hash(bytes.TrimSpace(loose))
	if err == nil && !tip.Valid() {
		return "", ErrBrokenRef
	}
	return tip, err
}

func (d *direct) Advance(ctx context.Context, from, to git.Hash, objects []object.Object) error {
	if from == "" {
		// Only git can tell whether a new ref clashes with another, as a/b does with a.
		if err := d.put(objects); err != nil {
			return err
		}
		return (&plumbing{Layout: d.Layout, repo: git.Storage(d.GitDir)}).Advance(ctx, from, to, nil)
	}
	if err := d.clearOwnLock(); err != nil {
		return err
	}
	value := []byte(to + "\n")
	intent, err := d.Disk.Write(d.intentFile(), os.O_EXCL, 0o666, value)
	if err != nil {
		return err
	}
	disk.StartFlush(intent)
	locked := false
	defer func() {
		if !locked || disk.Remove(d.LockFile()) == nil {
			_ = disk.Remove(d.intentFile()) // what stays is cleared by the next writer
		}
	}()
	if err := d.put(objects, intent); err != nil {
		return err
	}
	if err := d.lockRef(ctx, value); err != nil {
		return err
	}
	locked = true
	if tip, err := d.Tip(ctx); err != nil || tip != from && !fault.Disabled("compare-and-swap") {
		return cmp.Or(err, ErrMoved)
	}
	entry := strings.Join([]string{string(from), string(to), object.Signature("teamctl", time.Now())}, " ")
	if _, err := d.Disk.Append(d.LogFile(), []byte(entry+"\n")); err != nil {
		return err
	}
	if err := disk.Rename(d.LockFile(), d.RefFile()); err != nil {
		return err
	}
	locked = false
	if err := disk.FlushFolders(filepath.Dir(d.RefFile())); err != nil {
		return fmt.Errorf("%w: %w", ErrUnflushed, err)
	}
	return nil
}

// lockRef takes git's lock on the ref, as a second name for the intent file.
// So the lock is never without its content, and git waits for no flush.
func (d *direct) lockRef(ctx context.Context, value []byte) error {
	if err := fault.Step("lock the ref"); err != nil {
		return err
	}
	lock, deadline := d.LockFile(), time.Now().Add(refPatience)
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		err := d.Disk.InFolder(lock, func() error { return os.Link(d.intentFile(), lock) })
		if err != nil && !errors.Is(err, fs.ErrExist) {
			// This file system has no hard links.
			var file *os.File
			if file, err = d.Disk.Write(lock, os.O_EXCL, 0o666, value); err == nil {
				err = disk.Order(file)
			}
		}
		switch {
		case !errors.Is(err, fs.ErrExist):
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case time.Now().After(deadline):
			return fmt.Errorf("%w %s", disk.ErrBusy, lock)
		}
		time.Sleep(pause)
	}
}
