package git

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
)

// Patch is changes as text for a person to read, up to a limit. The paths in it
// are not quoted, and none of the user's diff programs is run for it.
type Patch struct {
	Limit int  // the most bytes to keep
	Cut   bool // there was more
	text  strings.Builder
}

var errPatchFull = errors.New("the patch has reached its limit")

func (p *Patch) String() string { return p.text.String() }

// Write fails at the limit, which ends the git that is writing.
func (p *Patch) Write(data []byte) (int, error) {
	n, _ := p.text.Write(data[:min(len(data), p.Limit-p.text.Len())])
	if n < len(data) {
		p.Cut = true
		return n, errPatchFull
	}
	return n, nil
}

// AddCommits adds the commits of tips that are no merges and no ancestors of
// known, newest first. Commits that this clone lacks are skipped.
func (p *Patch) AddCommits(ctx context.Context, r Repo, tips, known []Hash) error {
	var revisions strings.Builder
	for prefix, commits := range map[string][]Hash{"": tips, "^": known} {
		for _, commit := range commits {
			if commit.Valid() {
				revisions.WriteString(prefix + string(commit) + "\n")
			}
		}
	}
	return p.add(ctx, r, revisions.String(), "log", "--no-merges", "--no-show-signature", "--format=commit %h %s",
		"--ignore-missing", "--stdin", "--")
}

// AddUncommitted adds how these tracked files differ from HEAD. Unlike git diff,
// diff-index never writes the index of a checkout that someone is working in.
func (p *Patch) AddUncommitted(ctx context.Context, r Repo, paths []string) error {
	for some := range slices.Chunk(paths, 200) { // a command line has a limit
		if err := p.add(ctx, r.literal(), "", "diff-index", append([]string{"--find-renames", "HEAD", "--"}, some...)...); err != nil {
			return err
		}
	}
	return nil
}

// AddUntracked adds a file that git does not track, as a new one.
func (p *Patch) AddUntracked(ctx context.Context, r Repo, path string) error {
	if path == "-" {
		path = "./-" // not standard input
	}
	if err := p.add(ctx, r, "", "diff", "--no-index", "--", os.DevNull, path); !exited(err, 1) {
		return err
	}
	return nil
}

func (p *Patch) add(ctx context.Context, r Repo, stdin, command string, args ...string) error {
	if p.Cut {
		return nil
	}
	args = append([]string{"-c", "core.quotePath=false", command, "--patch", "--no-color", "--no-ext-diff", "--no-textconv"}, args...)
	var stderr strings.Builder
	cmd := r.command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), p, &stderr
	err := cmd.Run()
	switch {
	case p.Cut:
		return nil
	case err != nil && cmd.ProcessState != nil:
		return &Error{Args: args, ExitCode: cmd.ProcessState.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	}
	return err
}
