// Package preflight looks for what would spoil an unattended run, while its
// user is still there to mend it. It needs no team, grants no trust, and leaves
// the user's checkout as it is.
package preflight

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// Job is a run that has yet to start.
type Job struct {
	checkout.Prospect
	Base   git.Hash   // where the work starts
	Lands  git.Branch // the branch of this clone that the work moves, if any
	Tasks  []*state.Task
	Agents []cli.Agent
	Member state.MemberName // one of the teammates, for a hint that needs a worktree
	Allow  bool
}

// Kind says what a Warning is about.
type Kind string

// The kinds.
const (
	SignedOut   Kind = "signed_out"
	Untrusted   Kind = "untrusted"
	NotAllowed  Kind = "not_allowed"
	NoIdentity  Kind = "no_identity"
	CheckFails  Kind = "check_fails"
	Uncommitted Kind = "uncommitted"
)

// Warning is something that the user may know better: a sign-in can be kept
// where teamctl does not look, and a plan may be there to mend the check.
type Warning struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
	Output  string `json:"output,omitempty"` // the end of what a check printed
}

// Look returns the warnings, or an error for what cannot work: an agent that is
// not installed, or a set-up that fails before a check.
func (j Job) Look(ctx context.Context) ([]Warning, error) {
	warnings := []Warning{}
	for _, look := range []func(context.Context) ([]Warning, error){j.agents, j.identity, j.checks, j.uncommitted} {
		found, err := look(ctx)
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, found...)
	}
	return warnings, nil
}

func (j Job) agents(context.Context) (warnings []Warning, err error) {
	root, err := checkout.DefaultPath(j, j.Member)
	if err != nil {
		return nil, err
	}
	home, _ := os.UserHomeDir() // without one there are no settings of the user's to read
	place := cli.Workplace{Root: root, Main: filepath.Dir(j.Checkout.CommonDir), CommonDir: j.Checkout.CommonDir, Home: home}
	var unallowed []cli.Name
	for i, agent := range j.Agents {
		if err := cli.RequireInstalled(agent); err != nil {
			return nil, err
		}
		if agent.Custom() || slices.ContainsFunc(j.Agents[:i], func(a cli.Agent) bool { return a.Name == agent.Name }) {
			continue
		}
		if obstacle := cli.For(agent.Name).SignIn(home); obstacle != nil {
			warnings = append(warnings, Warning{Kind: SignedOut, Message: obstacle.What, Hint: obstacle.Step})
		}
		if obstacle := cli.For(agent.Name).Distrust(place); obstacle != nil {
			warnings = append(warnings, Warning{Kind: Untrusted, Message: obstacle.What, Hint: obstacle.Step})
		}
		if !j.Allow && len(agent.Args) == 0 {
			unallowed = append(unallowed, agent.Name)
		}
	}
	if len(unallowed) > 0 {
		warnings = append(warnings, Warning{
			Kind: NotAllowed, Message: "nobody is there to let " + words.Join(unallowed) + " edit and commit",
			Hint: "pass --allow, unless the CLI's own settings allow that",
		})
	}
	return warnings, nil
}

func (j Job) identity(ctx context.Context) ([]Warning, error) {
	if j.Checkout.Repo().HasIdentity(ctx) || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return []Warning{{
		Kind: NoIdentity, Message: "git does not know whom to commit as, so the agents' commits fail",
		Hint: "run `git config user.name NAME` and `git config user.email ADDRESS`",
	}}, nil
}

// checkLimit ends a check that hangs, unless merge.timeout does.
const checkLimit = time.Hour

// checks tries the set-up and the checks as landing will: in a fresh worktree,
// which lacks what only the user's checkout has.
func (j Job) checks(ctx context.Context) (warnings []Warning, err error) {
	checker := &checkout.Checker{Limit: j.Settings.Merge.Timeout, SetUpAt: j.Base}
	if checker.Limit == 0 {
		checker.Limit = checkLimit
	}
	defer checker.Close()
	for _, checker.Command = range slices.Compact([]string{j.Settings.Merge.Check, j.Settings.Done.Check}) {
		if checker.Command == "" {
			continue
		}
		shown := safetext.WithoutSecrets(checker.Command, checker.Command, nil)
		j.Note("trying the check on the base, in a fresh worktree: " + shown)
		failure, err := checker.Run(ctx, j, j.Base, func(int) {})
		if fail.SetupFailed.Is(err) {
			return nil, fail.Explain(err).Hintf("nothing was started; mend the cause, or pass another --setup")
		} else if err != nil {
			return nil, err
		}
		if failure != nil {
			warnings = append(warnings, Warning{
				Kind: CheckFails, Output: lastLines(failure.Output, 10),
				Message: fmt.Sprintf("the check fails on the base in a fresh worktree, and nothing lands until it passes: %s: %s", shown, failure.Reason),
				Hint: "mend it first, unless a task does; if it needs what git does not track, pass --setup COMMAND " +
					"or run `teamctl config set worktree.copy GLOBS`",
			})
		}
	}
	return warnings, nil
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

// uncommitted looks where the branch is checked out, since landing updates the
// files there and writes over nothing.
func (j Job) uncommitted(ctx context.Context) (warnings []Warning, err error) {
	holder, held, err := j.Checkout.Holding(ctx, j.Lands)
	if err != nil {
		return nil, err
	}
	if held = held && j.Lands != ""; !held {
		holder = j.Checkout
	}
	for _, c := range slices.CompactFunc([]git.Checkout{j.Checkout, holder}, func(a, b git.Checkout) bool { return a.GitDir == b.GitDir }) {
		if operation, err := c.Operation(ctx); err != nil {
			return nil, err
		} else if operation != "" {
			warnings = append(warnings, Warning{
				Kind: Uncommitted, Message: fmt.Sprintf("a git %s is unfinished in %s, which blocks landing", operation, c.Root),
				Hint: words.Sprintf("conclude or abort it; `git -C %s status` says how", c.Root),
			})
		}
	}
	if !held || len(warnings) > 0 {
		return warnings, nil
	}
	status, err := holder.Repo().Status(ctx)
	// Most untracked files, the plan among them, are in nobody's way.
	files := slices.Concat(status.Changed, slices.DeleteFunc(status.Untracked, func(file string) bool { return !j.concerns(file) }))
	if len(files) == 0 {
		return nil, err
	}
	hint := words.Sprintf("commit them, or set them aside with `git -C %s stash push --include-untracked -- %s`", holder.Root, git.Pathspecs(files))
	if len(files) > 20 {
		hint = words.Sprintf("commit them, or set them aside with `git -C %s stash push`", holder.Root)
	}
	return []Warning{{
		Kind: Uncommitted, Hint: hint + "; or pass --into BRANCH",
		Message: fmt.Sprintf("uncommitted changes block the landing of work on the same files, and the agents do not see them: %s", words.Some(files)),
	}}, err
}

// concerns reports whether a task holds a file, or names it.
func (j Job) concerns(file string) bool {
	name := path.Base(file)
	return slices.ContainsFunc(j.Tasks, func(t *state.Task) bool {
		return ownership.Of(t.Owns).Match(file) || strings.Contains(name, ".") && strings.Contains(t.Subject, name) ||
			strings.ContainsAny(file, "./") && strings.Contains(t.Description, file)
	})
}
