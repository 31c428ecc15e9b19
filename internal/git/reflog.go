package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// reflogDepth is how far back reflogs are read.
const reflogDepth = "--max-count=1000"

// FormerTips lists where a branch and its upstream are now, and where their
// reflogs say that they have been.
func (r Repo) FormerTips(ctx context.Context, branch Branch) (now, former []Hash, err error) {
	f, err := r.follows(ctx, branch)
	args := []string{"rev-list", "--walk-reflogs", reflogDepth}
	if f.tip != "" {
		now, args = append(now, f.tip), append(args, string(branch.Ref()))
	}
	if f.upstream != "" {
		now, args = append(now, f.upstream), append(args, string(f.tracking))
	}
	if err != nil || len(now) == 0 {
		return nil, nil, err
	}
	out, err := r.run(ctx, append(args, "--")...)
	return now, hashesIn(out), err
}

// Move is one entry of HEAD's reflog.
type Move struct {
	From, To Hash
	Command  string // such as reset or pull; empty for plumbing that gave no reason
	Step     string // amend in "commit (amend)", pick in "pull --rebase (pick)"
	Detail   string // what follows the colon
}

// Moves lists where the checkout's HEAD has been, oldest first.
func (c Checkout) Moves(ctx context.Context) (moves []Move, err error) {
	var lines []string // a commit, a tab and the message
	if c.hasState("reftable") {
		var out string
		out, err = c.Repo().run(ctx, "log", "--walk-reflogs", reflogDepth, "--no-show-signature", "--format=%H%x09%gs", "HEAD", "--")
		lines = split(out, '\n')
		slices.Reverse(lines)
	} else {
		log, _ := os.ReadFile(filepath.Join(c.GitDir, "logs", "HEAD")) // a checkout without a commit has none
		for _, line := range split(string(log), '\n') {
			_, fromNewCommit, _ := strings.Cut(line, " ")
			lines = append(lines, fromNewCommit)
		}
	}
	var from Hash
	for _, line := range lines {
		head, message, _ := strings.Cut(line, "\t")
		commit, _, _ := strings.Cut(head, " ")
		action, detail, _ := strings.Cut(message, ": ")
		action, step, _ := strings.Cut(strings.TrimSuffix(action, ")"), " (")
		command, _, _ := strings.Cut(action, " ")
		moves = append(moves, Move{From: from, To: orNone(commit), Command: command, Step: step, Detail: detail})
		from = orNone(commit)
	}
	return moves, err
}

// KeepMoves makes git log the moves of the checkout's HEAD, even where core.logAllRefUpdates is off.
func (c Checkout) KeepMoves() error {
	if c.hasState("logs/HEAD") || c.hasState("reftable") {
		return nil
	}
	return errors.Join(os.MkdirAll(filepath.Join(c.GitDir, "logs"), 0o777), os.WriteFile(filepath.Join(c.GitDir, "logs", "HEAD"), nil, 0o666))
}

// MadeHere lists the commits that were made in this checkout, and not brought
// into it, as far as its reflog tells.
func (c Checkout) MadeHere(ctx context.Context) ([]Hash, error) {
	moves, err := c.Moves(ctx)
	var made []Hash
	for _, move := range moves {
		if slices.Contains([]string{"commit", "cherry-pick", "revert", "am"}, move.Command) ||
			slices.Contains([]string{"pick", "reword", "edit", "squash", "fixup", "continue"}, move.Step) {
			made = append(made, move.To)
		}
	}
	return made, err
}
