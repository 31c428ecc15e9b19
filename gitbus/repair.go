package gitbus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"teamctl/gitbus/internal/disk"
	"teamctl/gitbus/internal/object"
)

// Recovery is what Repair could not bring back. It is zero if nothing was lost.
type Recovery struct {
	Commits  int      // commits that are gone from the history
	Reverted []string // files and folders that went back to an earlier version
	Lost     []string // those of which no version is whole
}

// Repair removes stale locks and mends a damaged branch. With a remote it fetches
// the whole branch again. Without one it keeps every commit and file that is
// whole, and rewrites the history from the first damaged commit on.
func (b *Bus) Repair(ctx context.Context) (recovery Recovery, err error) {
	err = b.takeTurn(ctx, 3*b.opts.Patience, func() error {
		return b.queue(ctx, func() error {
			health, err := b.Check(ctx)
			for _, lock := range health.StaleLocks {
				err = errors.Join(err, disk.Remove(lock))
			}
			if err != nil || health.Damage == nil {
				return explain(err)
			}
			v := b.newVerifier()
			commits, gone, err := v.survivors(ctx)
			if err != nil {
				return err
			}
			if l, linked, err := b.readLink(); err != nil {
				return err
			} else if linked {
				return b.newSession(l).refetch(ctx, v, commits)
			}
			recovery, err = v.rebuild(ctx, commits)
			recovery.Commits = gone
			return err
		})
	})
	return recovery, err
}

// survivor is a commit that can still be read.
type survivor struct {
	object.Commit
	hash Hash
}

// survivors walks back from the tip, crossing a lost commit by the reflog, and
// returns what it can read, oldest first.
func (v *verifier) survivors(ctx context.Context) (commits []survivor, gone int, err error) {
	past := v.reflog(ctx)
	hash, err := v.tip(ctx)
	if errors.Is(err, ErrDamaged) && len(past) > 0 {
		hash, err = past[0], nil
	}
	for seen := map[Hash]bool{}; hash != "" && err == nil && !seen[hash]; {
		seen[hash] = true
		err = v.commit(hash)
		if err != nil && !errors.Is(err, ErrDamaged) {
			break
		}
		var raw object.Commit
		raw, err = v.readCommit(hash)
		if err == nil && !slices.Contains(v.corrupt, object.IDOf(hash)) {
			commits, hash = append(commits, survivor{raw, hash}), raw.Parent
			continue
		}
		err, gone = nil, gone+1
		at := slices.Index(past, hash)
		hash = ""
		if at >= 0 && at+1 < len(past) {
			hash = past[at+1]
		}
	}
	slices.Reverse(commits)
	return commits, gone, err
}

// reflog returns the values that the ref has had, newest first. Git will not
// list a reflog whose commits are missing.
func (b *Bus) reflog(ctx context.Context) (past []Hash) {
	log, err := os.ReadFile(b.layout.LogFile())
	for line := range strings.Lines(string(log)) {
		if fields := strings.Fields(line); len(fields) > 2 && Hash(fields[1]).Valid() {
			past = append(past, Hash(fields[1]))
		}
	}
	slices.Reverse(past)
	for n := 0; err != nil && n < 200; n++ { // a reftable has no such file
		hash, err := b.repo.RefTarget(ctx, Ref(fmt.Sprintf("%s@{%d}", b.opts.Ref, n)))
		if err != nil || hash == "" {
			break
		}
		past = append(past, hash)
	}
	return slices.Compact(past)
}

// clearAway moves corrupt loose objects and a broken ref out of git's way, and
// returns what the ref then holds.
func (v *verifier) clearAway(ctx context.Context) (Hash, error) {
	for _, id := range v.corrupt {
		if _, err := os.Stat(v.layout.LooseFile(id)); err == nil {
			kept := v.stateFile(damagedDir, string(id.Hash()))
			if err := v.layout.Disk.InFolder(kept, func() error { return disk.Rename(v.layout.LooseFile(id), kept) }); err != nil {
				return "", explain(err)
			}
		}
	}
	if _, err := v.tip(ctx); errors.Is(err, ErrDamaged) {
		if err := disk.Remove(v.layout.RefFile()); err != nil {
			return "", explain(err)
		}
	}
	return v.tip(ctx)
}

func (s *session) refetch(ctx context.Context, v *verifier, commits []survivor) error {
	tip, err := v.clearAway(ctx)
	if err != nil {
		return err
	}
	if err := s.remote.Refetch(ctx, s.link.Ref); err != nil {
		return s.fail(err)
	}
	// A ref that was broken comes back where its reflog ends.
	if len(commits) > 0 && tip == "" {
		if err := s.Bus.advance(ctx, tip, commits[len(commits)-1].hash, nil, nil, 0); err != nil {
			return err
		}
	}
	health, err := s.Check(ctx)
	return errors.Join(err, health.Damage)
}

func (v *verifier) rebuild(ctx context.Context, commits []survivor) (recovery Recovery, err error) {
	if len(commits) == 0 {
		return Recovery{}, fmt.Errorf("%w: none of its commits can be read", ErrDamaged)
	}
	var head Hash
	var objects []object.Object
	files := folder("", nil)
	for _, c := range commits {
		recovery = Recovery{} // only what the last commit lacks is lost
		if files, err = v.salvage(object.Entry{Mode: object.Folder, ID: c.Tree}, files, "", &recovery); err != nil {
			return Recovery{}, err
		}
		objects = seal(v.layout.Format, &files, objects)
		if files.ID == c.Tree && head == c.Parent {
			head = c.hash
			continue
		}
		c.Tree, c.Parent, c.Author = files.ID, head, oneLine(c.Author)
		encoded := v.layout.Format.Commit(c.Commit)
		head, objects = encoded.ID.Hash(), append(objects, encoded)
	}
	tip, err := v.clearAway(ctx)
	if err == nil {
		err = v.advance(ctx, tip, head, objects, nil, 0)
	}
	if err != nil {
		return Recovery{}, err
	}
	// Git gc stops at a reflog that leads to a missing object.
	return recovery, v.repo.ClearReflog(ctx, v.opts.Ref)
}

// salvage returns what is whole of entry, filled in from the version before it.
// An empty folder stands for nothing.
func (v *verifier) salvage(entry object.Entry, before node, at string, recovery *Recovery) (node, error) {
	if err := v.whole(entry); !errors.Is(err, ErrDamaged) {
		return node{Entry: entry}, err
	}
	var entries []object.Entry
	if entry.Mode == object.Folder {
		entries, _ = v.entries(entry.ID)
	}
	if len(entries) == 0 {
		if before.vacant() {
			recovery.Lost = append(recovery.Lost, cmp.Or(at, "."))
		} else {
			recovery.Reverted = append(recovery.Reverted, cmp.Or(at, "."))
		}
		return before, nil
	}
	older, err := v.children(before)
	if err != nil {
		return node{}, err
	}
	var children []node
	for _, child := range entries {
		earlier := folder(child.Name, nil)
		if i, found := search(older, child.Name); found {
			earlier = older[i]
		}
		saved, err := v.salvage(child, earlier, path.Join(at, child.Name), recovery)
		if err != nil {
			return node{}, err
		}
		if !saved.vacant() {
			children = append(children, saved)
		}
	}
	return folder(entry.Name, children), nil
}
