package preflight

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/checkout"
)

// worktree tries the checks, and then a commit.
func (j Job) worktree(ctx context.Context) ([]Warning, error) {
	for _, program := range j.Programs {
		if _, missing := exec.LookPath(program); missing != nil {
			message := fmt.Sprintf("the project's check needs %s, which is not installed", program)
			hint := "put it on PATH, or pass --check COMMAND or --no-check"
			return []Warning{fatal(CheckFails, fail.SetupFailed, message, hint)}, nil //nolint:nilerr // it is the finding
		}
	}
	if j.NoTrials {
		return nil, nil
	}
	warnings, err := j.checks(ctx)
	if err == nil && len(j.Tasks) > 0 {
		var hooks []Warning
		hooks, err = j.hooks(ctx, len(warnings) > 0)
		warnings = append(warnings, hooks...)
	}
	if fail.SetupFailed.Is(err) {
		return nil, fail.Explain(err).Hintf("nothing was started; mend the cause, or pass another --setup, or --setup '' for none")
	}
	return warnings, err
}

// checks tries the set-up and the checks as landing will: in a fresh worktree,
// which lacks what only the user's checkout has.
func (j Job) checks(ctx context.Context) (warnings []Warning, err error) {
	checker := &checkout.Checker{Limit: cmp.Or(j.Settings.Merge.Timeout, checkout.UnwatchedLimit), SetUpAt: j.Base}
	for _, checker.Command = range slices.Compact([]string{j.Settings.Merge.Check, j.Settings.Done.Check}) {
		if checker.Command == "" {
			continue
		}
		shown := safetext.WithoutSecrets(checker.Command, checker.Command, nil)
		j.Note("trying the check on the base, in a fresh worktree: " + shown)
		done := WhileSlow("trying the check", j.Note)
		failure, err := checker.Run(ctx, j, j.Base, func(int) {})
		done()
		if err != nil {
			return nil, err
		}
		if failure == nil {
			j.Note("the check passes on the base")
		} else {
			warnings = append(warnings, Warning{
				Kind: CheckFails, Output: lastLines(failure.Output, 10),
				Message: fmt.Sprintf("the check fails on the base in a fresh worktree, and nothing lands until it passes: %s: %s",
					shown, failure.Reason),
				Hint: "mend it first, unless a task does, or pass another --check; if it needs what git does not track, pass --setup COMMAND " +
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
