package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/agent/setup"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// mostCited keeps a finding readable.
const mostCited = 10

// examineStore reports whether the team's branch can be read.
func (e *exam) examineStore(ctx context.Context, store *lifecycle.Store) (readable bool, err error) {
	h, err := store.Check(ctx)
	if err != nil {
		return false, err
	}
	if len(h.StaleLocks) > 0 {
		f := newFinding(StaleLock, "", "a killed git has left a lock in the way of the team's branch")
		for _, lock := range h.StaleLocks {
			f.cite(lock, "it has not changed for over a minute")
		}
		e.report(f.prescribeFix("Remove it.", repair(store, f)))
	}
	if remote := h.Remote; remote.Problem != nil {
		e.report(newFinding(RemoteTrouble, "", "this clone is out of step with the remote %s", remote.Name).
			cite("the last contact", "%v; %s queued", remote.Problem, words.Count(remote.Queued, "operation")).
			prescribe("Mend the cause, then sync. Nothing queued is lost meanwhile.", "teamctl", "sync"))
	}
	refusals := store.Refusals()
	for _, r := range refusals[:min(len(refusals), mostCited)] {
		e.report(newFinding(RemoteTrouble, "", "the remote refused %s", r).
			cite("the remote", "%s", r.Reason).
			prescribe("Have the host allow it and sync, or drop it, which keeps its text.", "teamctl", "remote", "drop", string(r.ID)))
	}
	for _, parcel := range h.Undelivered[:min(len(h.Undelivered), mostCited)] {
		e.report(newFinding(RemoteTrouble, "", "a queued operation was neither delivered nor returned").
			cite(parcel.File, "this is its only copy").
			prescribe("Read the file, send again what still matters, then remove it.", "rm", parcel.File))
	}
	switch {
	case h.Damage != nil:
		f := newFinding(DamagedBus, "", "part of the team's branch is missing or unreadable").cite(string(h.Ref), "%v", h.Damage)
		e.report(f.prescribeFix("Recover all that is whole.", repair(store, f)))
	case len(h.Malformed) > 0:
		f := newFinding(DamagedBus, "", "the team's branch has %s", words.Count(len(h.Malformed), "malformed record"))
		for _, record := range h.Malformed[:min(len(h.Malformed), mostCited)] {
			f.cite(string(h.Ref)+":"+record.Path, "%v", record.Cause)
		}
		e.report(f.prescribeFix("Put each back to its last good version. The malformed text stays in the history.", store.Mend))
	default:
		return true, nil
	}
	return false, nil
}

func repair(store *lifecycle.Store, f *Finding) func(context.Context) error {
	return func(ctx context.Context) error {
		lost, err := store.Repair(ctx)
		if lost.Commits > 0 || len(lost.Reverted)+len(lost.Lost) > 0 {
			f.Outcome = describeLoss(lost)
		}
		return err
	}
}

func describeLoss(lost gitbus.Recovery) string {
	text := words.Count(lost.Commits, "commit") + " could not be recovered"
	if len(lost.Reverted) > 0 {
		text += "; back at an earlier version: " + words.Join(lost.Reverted)
	}
	if len(lost.Lost) > 0 {
		text += "; lost: " + words.Join(lost.Lost)
	}
	return text
}

// examineCheckout reports whether the member has a place to work in this clone.
func (e *exam) examineCheckout(ctx context.Context, m *insight.Vitals) bool {
	if m.Stranded != "" {
		e.report(newFinding(WorktreeMissing, m.Name, "a move has cut %s's worktree off from the repository", m.Name).
			cite(m.Stranded, "the worktree is here, but git does not connect the two").
			prescribeFix("Connect them again. Its files stay as they are.",
				func(ctx context.Context) error { return lifecycle.ReconnectWorktree(ctx, e.session, m.Stranded) }))
		return false
	}
	if m.Pruned != "" {
		e.report(newFinding(WorktreeMissing, m.Name, "git has forgotten %s's worktree", m.Name).
			cite(m.Pruned, "the folder is here, but its registration was pruned").
			prescribeFix("Register it again. Its files stay as they are.",
				func(ctx context.Context) error { return lifecycle.RestoreWorktree(ctx, e.session, m.Name) }))
		return false
	}
	if m.Local && m.Branch != "" && !m.Founder && (m.Seat == nil || !m.Seat.Present()) {
		f := newFinding(WorktreeMissing, m.Name, "%s's worktree is gone", m.Name)
		if m.Seat == nil {
			f.cite("git worktree list", "no worktree is %s's", m.Name)
		} else {
			f.cite(m.Worktree, "the folder does not exist")
		}
		e.report(f.prescribeFix(fmt.Sprintf("Make it again from %s. If it was only moved, run `git worktree repair NEW_PATH` here instead.",
			m.Branch),
			func(ctx context.Context) error { return lifecycle.RestoreWorktree(ctx, e.session, m.Name) }))
		return false
	}
	if !m.Seat.Usable() {
		return m.Local
	}
	if err := worktree.ProveHooks(ctx, m.Seat.Checkout); err != nil && !errors.Is(err, context.Canceled) {
		e.report(newFinding(HooksDisplaced, m.Name, "the guard does not run in %s's checkout", m.Name).cite(m.Worktree, "%v", err).
			prescribe("Put the guard back. Other hooks keep running behind it.", "teamctl", "-C", m.Worktree, "hooks", "install").
			safely(func(ctx context.Context) error {
				_, err := checkout.InstallHooks(ctx, e.session)
				return err
			}))
	}
	e.examineSetup(ctx, m)
	e.examineIndexLock(m)
	e.examineEdits(m)
	return true
}

func (e *exam) examineSetup(ctx context.Context, m *insight.Vitals) {
	for _, cli := range setup.Installed(m.Seat.Checkout) {
		s := setup.Setup{CLI: cli, Checkout: m.Seat.Checkout, Binary: e.Team.Binary}
		if file := s.Lost(ctx); file != "" {
			e.report(newFinding(HooksDisplaced, m.Name, "the settings of %s's agent (%s) have lost teamctl's entries", m.Name, cli).
				cite(file, "setup wrote to it, and it has been replaced or removed since").
				prescribe("Put them back, then restart the agent.", "teamctl", "-C", m.Worktree, "setup", string(cli)).
				safely(func(ctx context.Context) error {
					_, err := s.Install(ctx)
					return err
				}))
		}
	}
}

// examineIndexLock leaves the removal to a person: git also holds this lock
// while a commit message is open in an editor.
func (e *exam) examineIndexLock(m *insight.Vitals) {
	const staleAfter = 10 * time.Minute
	lock := filepath.Join(m.Seat.Checkout.GitDir, "index.lock")
	if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > staleAfter {
		e.report(newFinding(StaleLock, m.Name, "%s cannot stage or commit, because its index is locked", m.Name).
			cite(lock, "it has not changed for %s", words.Span(time.Since(info.ModTime()))).
			prescribe("Remove it, unless a git command is still open there.", "rm", lock))
	}
}

func (e *exam) examineEdits(m *insight.Vitals) {
	describe := func(verdicts []state.Verdict, where string) (*Finding, []string) {
		f := newFinding(UnreportedEdits, m.Name, "%s has changed %s that others hold", m.Name, words.Count(len(verdicts), "file"))
		var paths []string
		for i, d := range verdicts {
			paths = append(paths, d.Path)
			if i < mostCited {
				f.cite(where, "%s is held by %s", d.Path, d.Owner)
			}
		}
		f.RunBy = m.Name
		return f, paths
	}
	if len(m.Committed) > 0 {
		f, _ := describe(m.Committed, "commits on "+string(m.Branch))
		e.report(f.prescribe("Undo the commits, keeping their changes, and commit again without those files.", "git", "-C",
			m.Worktree, "reset", "--soft", m.Undo))
	} else if len(m.Edited) > 0 {
		f, paths := describe(m.Edited, "git status in "+m.Worktree)
		stash := []string{"git", "-C", m.Worktree, "--literal-pathspecs", "stash", "push", "--include-untracked",
			"--message", "edits by " + string(m.Name) + " to others' files", "--"}
		e.report(f.prescribe("Set those changes aside, then ask the holder for them, or for the file with `teamctl own take --queue FILE`.",
			append(stash, paths...)...))
	}
}
