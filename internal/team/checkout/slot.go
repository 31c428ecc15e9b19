package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/sys/awake"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// slot is the right to run one check, and the warm worktree that goes with it. A
// clone has as many as checks may run at once. Each is a lock and a record.
type slot struct {
	number  int
	file    string // the record
	release func()
	tree    git.Checkout // once it is known to be usable

	root    string   // of the worktree, which may be half made or gone
	stamp   string   // of the fittings that it was given; empty until set-up has succeeded
	setUpAt git.Hash // the commit on which that ran
	made    []string // what that left beside the tracked files
}

// takeSlot waits for a free one. It prefers the lowest, which is the likeliest to be warm.
func takeSlot(ctx context.Context, s Site, progress func(string)) (*slot, error) {
	local, err := s.Local()
	if err != nil {
		return nil, err
	}
	// A check mostly keeps several processors busy.
	most := cmp.Or(max(local.Merge.MaxChecks, 0), max(2, runtime.NumCPU()/4))
	for waited := false; ; waited = true {
		for number := 1; number <= most; number++ {
			if free, err := trySlot(ctx, s.Here(), number); free != nil || err != nil {
				return free, err
			}
		}
		if !waited {
			progress("waiting for another check to end (merge.max_checks)")
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// trySlot returns nil for one that is taken.
func trySlot(ctx context.Context, here git.Checkout, number int) (*slot, error) {
	w := &slot{number: number, file: filepath.Join(checksDir(here), strconv.Itoa(number))}
	var err error
	if w.release, err = clone.Lock(w.file+".lock").Take(ctx, 0); errors.Is(err, clone.ErrLocked) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// Its fields end in NUL, as no path does. One that cannot be read is a slot without a worktree.
	record, _ := os.ReadFile(w.file)
	if fields := strings.Split(string(record), "\x00"); len(fields) >= 3 && worktree.IsWarm(fields[0]) {
		w.root, w.stamp, w.setUpAt, w.made = fields[0], fields[1], git.Hash(fields[2]), fields[3:]
	}
	return w, nil
}

func (w *slot) save() error {
	fields := append([]string{w.root, w.stamp, string(w.setUpAt)}, w.made...)
	return clone.WriteFile(w.file, []byte(strings.Join(fields, "\x00")))
}

// open reports whether the worktree is there, is this clone's, and is not too old to trust.
func (w *slot) open(here git.Checkout) bool {
	if w.root == "" || !isFresh(filepath.Dir(w.root)) {
		return false
	}
	var err error
	w.tree, err = git.Discover(w.root)
	return err == nil && w.tree.Root == w.root && w.tree.CommonDir == here.CommonDir
}

// reuse checks a commit out in the worktree as it was set up, and reports whether that would do.
func (w *slot) reuse(ctx context.Context, here git.Checkout, f fittings, commit git.Hash) bool {
	if w.stamp != f.stamp || !w.open(here) || f.differ(ctx, w.tree, w.setUpAt, commit) {
		return false
	}
	whole, err := worktree.Overwrite(ctx, w.tree, commit, w.made)
	return whole && err == nil
}

// setUp gives the slot a worktree at commit, with nothing in it but the fittings.
func (w *slot) setUp(ctx context.Context, s Site, f fittings, commit git.Hash, output io.Writer) error {
	w.stamp, w.setUpAt, w.made = "", commit, nil
	if err := w.save(); err != nil {
		return err
	}
	if !w.open(s.Here()) || worktree.Strip(ctx, w.tree, commit) != nil {
		if err := w.replace(ctx, s.Here(), commit); err != nil {
			return err
		}
	}
	port, err := w.port(s, f)
	if err != nil {
		return err
	}
	limited, cancel := awake.WithTimeout(ctx, UnwatchedLimit)
	defer cancel()
	if err := f.apply(limited, s, w.tree, output, port, "TEAMCTL_WORKTREE_OF="); err != nil {
		return err
	}
	if w.made, err = w.tree.Repo().Extras(ctx); err != nil {
		return err
	}
	w.stamp = f.stamp
	return w.save()
}

func (w *slot) replace(ctx context.Context, here git.Checkout, commit git.Hash) (err error) {
	w.discard(ctx, here)
	if w.root, err = worktree.NewWarmRoot(); err != nil {
		return err
	}
	// The record comes first, so that a killed process leaves no worktree unknown.
	if err := w.save(); err != nil {
		return err
	}
	w.tree, err = worktree.AddWarm(ctx, here, w.root, commit)
	return err
}

func (w *slot) discard(ctx context.Context, here git.Checkout) {
	// A copy of the repository has the record too, but not the worktree.
	if tree, err := git.Discover(w.root); err != nil || tree.Root != w.root || tree.CommonDir == here.CommonDir {
		worktree.DiscardWarm(ctx, here, w.root)
	}
	_ = os.Remove(w.file) // there may be none
}

// port is the caller's, unless set-up may have started a server or stored the
// number. Then it must stay the worktree's, whoever checks there next.
func (w *slot) port(s Site, f fittings) (string, error) {
	if f.setup == "" {
		return clone.PortEnv(s.Here(), s.Team(), s.Me())
	}
	return clone.PortEnv(s.Here(), "", state.MemberName(fmt.Sprint("check ", w.number)))
}

// DiscardWarm removes the clone's worktrees for checks, with what their set-up
// started, except those in which a check is running.
func DiscardWarm(ctx context.Context, here git.Checkout) {
	entries, _ := os.ReadDir(checksDir(here)) // a clone that has run no check has none
	for _, entry := range entries {
		number, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if free, _ := trySlot(ctx, here, number); free != nil {
			free.discard(ctx, here)
			free.release()
		}
	}
}
