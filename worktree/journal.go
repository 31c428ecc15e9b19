package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/sys/awake"
	"teamctl/internal/sys/whole"
)

// Git moves a checkout file by file, then writes the index, then the branch, and
// takes nothing back if it fails or dies on the way. A journal makes that all or
// nothing. It is a folder with a record of the move, and a hard link to each file
// that git may replace: git never writes into a file that exists, so the links
// keep the old content, and putting it back takes no space and no filter.
type journal struct {
	From, To git.Hash
	Paths    []string // the link to Paths[i], if it existed, is named i
}

func journalDir(c git.Checkout) string  { return filepath.Join(c.GitDir, "teamctl-moving") }
func journalFile(c git.Checkout) string { return filepath.Join(journalDir(c), "record") }

func oldFile(c git.Checkout, i int) string { return filepath.Join(journalDir(c), strconv.Itoa(i)) }

// movePatience is how long a move waits for the one before it.
const movePatience = 10 * time.Minute

// journalled runs a git command that changes these paths of c from one commit to
// another. If it fails, they are as they were.
func journalled(ctx context.Context, c git.Checkout, j journal, command func(git.Repo) error) error {
	if len(j.Paths) == 0 {
		return command(c.Repo().Uninterrupted(nil))
	}
	lock, err := lockMoves(ctx, c, movePatience)
	if err != nil {
		return err
	}
	defer lock.Close()
	if _, err := recoverLocked(ctx, c); err != nil {
		return err
	}
	if !j.From.Valid() { // it must outlast a move of HEAD
		if j.From, err = c.Repo().Resolve(ctx, string(j.From)); err != nil {
			return err
		}
	}
	if err := j.write(c); err != nil {
		return errors.Join(err, os.RemoveAll(journalDir(c)))
	}
	// Git holds the lock too, and runs on if this process is interrupted or killed.
	failure := command(c.Repo().Uninterrupted(lock))
	if failure == nil {
		return os.RemoveAll(journalDir(c))
	}
	if _, err := j.takeBack(ctx, c, git.WasKilled(failure)); err != nil {
		return errors.Join(failure, err)
	}
	return failure
}

// Recover takes back a move of c's files that was cut short, and reports whether
// there was anything to take back. It waits that long for a move that is under
// way. Where there is neither, it costs one stat.
func Recover(ctx context.Context, c git.Checkout, patience time.Duration) (tookBack bool, err error) {
	if c.Root == "" || !exists(journalDir(c)) {
		return false, nil
	}
	lock, err := lockMoves(ctx, c, patience)
	if errors.Is(err, context.DeadlineExceeded) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer lock.Close()
	return recoverLocked(context.WithoutCancel(ctx), c)
}

func recoverLocked(ctx context.Context, c git.Checkout) (tookBack bool, err error) {
	record, err := os.ReadFile(journalFile(c))
	if errors.Is(err, fs.ErrNotExist) {
		return false, os.RemoveAll(journalDir(c)) // git had not begun
	}
	if err != nil {
		return false, err
	}
	fields := strings.Split(string(record), "\x00")
	if len(fields) < 3 {
		return false, os.RemoveAll(journalDir(c)) // a power cut has left nothing to go by
	}
	j := journal{From: git.Hash(fields[0]), To: git.Hash(fields[1]), Paths: fields[2:]}
	return j.takeBack(ctx, c, true)
}

func lockMoves(ctx context.Context, c git.Checkout, patience time.Duration) (*os.File, error) {
	lock, err := os.OpenFile(journalDir(c)+".lock", os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	wait, cancel := awake.WithTimeout(ctx, patience)
	defer cancel()
	for !tryLock(lock) {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-wait.Done():
			return nil, errors.Join(fmt.Errorf("waiting for git to update %s: %w", c.Root, wait.Err()), lock.Close())
		}
	}
	return lock, nil
}

func (j journal) write(c git.Checkout) error {
	if err := os.Mkdir(journalDir(c), 0o700); err != nil {
		return err
	}
	for i, name := range j.Paths {
		file := filepath.Join(c.Root, name)
		info, err := os.Lstat(file)
		isAbsent := err != nil || info.IsDir()
		if isAbsent || info.Mode().IsRegular() && os.Link(file, oldFile(c, i)) == nil {
			continue
		}
		if err := copyEntry(file, oldFile(c, i), info.Mode().Type()); err != nil {
			return err
		}
	}
	record := strings.Join(append([]string{string(j.From), string(j.To)}, j.Paths...), "\x00")
	return whole.File{Data: []byte(record)}.Replace(journalFile(c))
}

// takeBack undoes what git has done, and ends the journal. It leaves alone what
// the user has edited or committed since.
func (j journal) takeBack(ctx context.Context, c git.Checkout, gitDied bool) (changed bool, err error) {
	repo := c.Repo()
	if gitDied {
		dropIndexLock(c)
	}
	committed, err := repo.ChangedPaths(ctx, j.From, "HEAD")
	if err != nil {
		return false, err
	}
	settled := map[string]bool{} // every path, if git got as far as the branch
	for _, name := range committed {
		settled[name] = true
	}
	// All are removed before any is put back, since a file may have become a folder.
	for i, name := range j.Paths {
		file := filepath.Join(c.Root, name)
		if settled[name] || sameEntry(file, oldFile(c, i)) || !writtenFrom(ctx, c, j.To, name) {
			continue
		}
		if err := os.Remove(file); err != nil {
			return changed, err
		}
		removeEmptyParents(c.Root, file)
		changed = true
	}
	for i, name := range j.Paths {
		file := filepath.Join(c.Root, name)
		if settled[name] || !exists(oldFile(c, i)) || exists(file) {
			continue
		}
		if err := putBack(oldFile(c, i), file); err != nil {
			return changed, err
		}
		changed = true
	}
	if len(settled) == 0 && (changed || gitDied) {
		if err := j.takeBackIndex(ctx, repo); err != nil {
			return changed, err
		}
	}
	return changed, os.RemoveAll(journalDir(c))
}

// takeBackIndex is for a git that has written the index, which it does in one step, and not the branch.
func (j journal) takeBackIndex(ctx context.Context, repo git.Repo) error {
	differing, err := repo.IndexDiffersFrom(ctx, j.To)
	if err != nil || slices.ContainsFunc(differing, func(name string) bool { return slices.Contains(j.Paths, name) }) {
		return err
	}
	return repo.Unstage(ctx, j.From, j.Paths)
}

// dropIndexLock removes the lock of a git that died. That git took it just after
// the journal was written, and had yet to write to it.
func dropIndexLock(c git.Checkout) {
	file := filepath.Join(c.GitDir, "index.lock")
	lock, lockErr := os.Stat(file)
	record, recordErr := os.Stat(journalFile(c))
	if lockErr != nil || recordErr != nil {
		return
	}
	if after := lock.ModTime().Sub(record.ModTime()); lock.Size() == 0 && after >= 0 && after < time.Minute {
		_ = os.Remove(file) // if it stays, git names it
	}
}

// sameEntry reports whether a file is the one that was linked or copied to old.
func sameEntry(file, old string) bool {
	now, nowErr := os.Lstat(file)
	then, thenErr := os.Lstat(old)
	if nowErr != nil || thenErr != nil || now.Mode() != then.Mode() {
		return false
	}
	if isLink(file) {
		target, _ := os.Readlink(file)
		oldTarget, _ := os.Readlink(old)
		return target == oldTarget
	}
	return now.Size() == then.Size() && now.ModTime().Equal(then.ModTime())
}

// writtenFrom reports whether a file holds nothing but a commit's version of it, or the start of that.
func writtenFrom(ctx context.Context, c git.Checkout, commit git.Hash, name string) bool {
	file := filepath.Join(c.Root, name)
	target, err := os.Readlink(file)
	content := []byte(filepath.ToSlash(target))
	if err != nil {
		if content, err = os.ReadFile(file); err != nil {
			return false
		}
	}
	return slices.ContainsFunc([]bool{false, true}, func(filtered bool) bool {
		version, err := c.Repo().Version(ctx, commit, name, filtered)
		return err == nil && bytes.HasPrefix(version, content)
	})
}

func removeEmptyParents(root, file string) {
	for dir := filepath.Dir(file); dir != root && !isLink(dir) && os.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
}

func putBack(old, file string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil || os.Rename(old, file) == nil {
		return err
	}
	info, err := os.Lstat(old) // on another file system
	if err != nil {
		return err
	}
	return copyEntry(old, file, info.Mode().Type())
}
