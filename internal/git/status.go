package git

import (
	"context"
	"strings"
)

// Status is how a checkout's index and files differ from its HEAD.
type Status struct {
	Head      Hash // empty before the first commit
	Detached  bool
	Changed   []string         // tracked paths, staged or not
	Entries   map[string]Entry // those of Changed that are not in conflict
	Unmerged  []string         // those that are
	Untracked []string         // a nested repository is one entry, ending in a slash
	Ignored   []string         // as Repo.Ignored lists them, where they were asked for

	placeholders []string // a sandbox's, which are not among the untracked
}

// Entry is what git stores for a changed path.
type Entry struct {
	Head, Index Hash // all zeros where the path is absent
	IndexMode   string
	OnlyContent bool // a regular file with nothing staged and the mode that it should have
}

// Status reads the checkout's state, whatever the user's configuration hides.
func (r Repo) Status(ctx context.Context) (Status, error) { return r.status(ctx, "no") }

// StatusWithIgnored also lists the ignored files.
func (r Repo) StatusWithIgnored(ctx context.Context) (Status, error) {
	return r.status(ctx, "matching")
}

func (r Repo) status(ctx context.Context, ignored string) (Status, error) {
	out, err := r.run(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--untracked-files=all", "--ignore-submodules=none", "--ignored="+ignored)
	status := Status{Entries: map[string]Entry{}}
	for _, entry := range split(out, 0) {
		switch entry[0] {
		case '#':
			status.Detached = status.Detached || entry == "# branch.head (detached)"
			if head := Hash(strings.TrimPrefix(entry, "# branch.oid ")); head.Valid() {
				status.Head = head
			}
		case '1':
			f := strings.SplitN(entry, " ", 9) // 1, state, submodule, three modes, two objects, path
			status.Changed = append(status.Changed, f[8])
			status.Entries[f[8]] = Entry{
				Head: Hash(f[6]), Index: Hash(f[7]), IndexMode: f[4],
				OnlyContent: f[1] == ".M" && f[4] == f[5] && strings.HasPrefix(f[4], "100"),
			}
		case 'u':
			path := strings.SplitN(entry, " ", 11)[10]
			status.Changed, status.Unmerged = append(status.Changed, path), append(status.Unmerged, path)
		case '?':
			if r.hasPlaceholderAt(entry[2:]) {
				status.placeholders = append(status.placeholders, entry[2:])
			} else {
				status.Untracked = append(status.Untracked, entry[2:])
			}
		case '!':
			status.Ignored = append(status.Ignored, entry[2:])
		}
	}
	return status, err
}

// Ignored lists the ignored files. A folder that is ignored as a whole is one
// entry, ending in a slash.
func (r Repo) Ignored(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=all",
		"--ignore-submodules=all")
	var paths []string
	for _, entry := range split(out, 0) {
		if path, ok := strings.CutPrefix(entry, "!! "); ok {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// IndexDiffers lists the paths whose index entry differs from HEAD. It needs
// no working tree.
func (r Repo) IndexDiffers(ctx context.Context) ([]string, error) {
	return r.IndexDiffersFrom(ctx, "HEAD")
}

// IndexDiffersFrom is IndexDiffers for any commit.
func (r Repo) IndexDiffersFrom(ctx context.Context, commit Hash) ([]string, error) {
	out, err := r.run(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", string(commit), "--")
	return split(out, 0), err
}

// Unwatched lists the index entries whose content Status does not read.
type Unwatched struct {
	Submodules []string
	Files      map[string]Hash // marked assume-unchanged or skip-worktree, with the content that git assumes
}

// Unwatched reads them from the index.
func (r Repo) Unwatched(ctx context.Context) (Unwatched, error) {
	out, err := r.run(ctx, "ls-files", "-z", "-v", "--stage")
	found := Unwatched{Files: map[string]Hash{}}
	for _, entry := range split(out, 0) {
		info, path, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(info[2:], "160000") {
			found.Submodules = append(found.Submodules, path)
		} else if tag := info[0]; tag == 'S' || tag >= 'a' {
			found.Files[path] = Hash(strings.Fields(info)[2])
		}
	}
	return found, err
}

// HashFile returns the name that a file's content would have once added.
func (r Repo) HashFile(ctx context.Context, path string) (Hash, error) {
	out, err := r.run(ctx, "hash-object", "--", path)
	return Hash(out), err
}

// WriteTree makes the index match the files at the given paths, present or
// not, and stores the index as a tree.
func (r Repo) WriteTree(ctx context.Context, paths []string) (Hash, error) {
	if len(paths) > 0 {
		if _, err := r.output(ctx, strings.NewReader(strings.Join(paths, "\x00")+"\x00"),
			"-c", "core.safecrlf=false", "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	out, err := r.run(ctx, "write-tree")
	return Hash(out), err
}

// Restore makes the index and files at the given paths as they are in commit,
// removing those that it lacks. Each path must be in the index or in commit.
func (r Repo) Restore(ctx context.Context, commit Hash, paths []string) error {
	_, err := r.literal().WithoutHooks().output(ctx, strings.NewReader(strings.Join(paths, "\x00")), "restore", "--source="+string(commit),
		"--staged", "--worktree", "--ignore-skip-worktree-bits", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

// Unstage makes the index at the given paths as it is in commit.
func (r Repo) Unstage(ctx context.Context, commit Hash, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	// Unlike restore, reset accepts a file that has become a folder.
	_, err := r.literal().WithoutHooks().output(ctx, strings.NewReader(strings.Join(paths, "\x00")),
		"reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", string(commit))
	return err
}
