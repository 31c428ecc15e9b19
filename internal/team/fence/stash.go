package fence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/worktree"
)

// An agent's stash is refs/stash of a git directory of its own, which borrows the
// checkout's objects, index, files and settings. So git itself does the work,
// with all its options. A ref in the repository keeps each entry from being pruned.

// stash runs `git stash` on the agent's own stash.
func (c *call) stash(ctx context.Context) (int, error) {
	verb := "push"
	if len(c.line.Args) > 0 && !strings.HasPrefix(c.line.Args[0], "-") {
		verb = c.line.Args[0]
	}
	if verb == "branch" && len(c.line.Args) > 1 {
		return c.stashBranch(ctx)
	}
	// Git would reset the files, and leave the merge to be committed without them.
	if parents, _ := c.here.MergeParents(ctx); len(parents) > 0 && (verb == "push" || verb == "save") {
		return 0, fail.UnsavedWork.Errorf("a merge is unfinished here").
			Hintf("conclude it with `git commit`, or back out with `git merge --abort`")
	}
	return c.runOnOwnStash(ctx, c.line.Args...)
}

func (c *call) runOnOwnStash(ctx context.Context, args ...string) (int, error) {
	program, line, err := c.openStash(ctx)
	if err != nil {
		return 0, err
	}
	before := c.stashEntries()
	status, err := program.Run(line.With(append([]string{"stash"}, args...)...)...)
	after := c.stashEntries()
	if err != nil || c.Saved == "" || slices.Equal(before, after) {
		return status, err
	}
	refs := map[git.Ref]git.Hash{}
	for _, commit := range before {
		refs[c.stashKeeper(commit)] = ""
	}
	for _, commit := range after {
		refs[c.stashKeeper(commit)] = commit
	}
	return status, git.Storage(c.here.CommonDir).SetRefs(context.WithoutCancel(ctx), refs)
}

func (f *Fence) stashKeeper(commit git.Hash) git.Ref {
	return f.Saved + "/stash-" + git.Ref(commit.Short())
}

func (f *Fence) stashEntries() (commits []git.Hash) {
	log, _ := os.ReadFile(f.path("stash", "logs", string(stashRef))) // an empty stash has none
	for line := range strings.Lines(string(log)) {
		if fields := strings.Fields(line); len(fields) > 1 {
			commits = append(commits, git.Hash(fields[1]))
		}
	}
	return commits
}

// stashBranch is `git stash branch NAME [ENTRY]`, whose branch belongs in the repository.
func (c *call) stashBranch(ctx context.Context) (int, error) {
	name := "stash@{0}"
	if len(c.line.Args) > 2 {
		name = c.line.Args[2]
	}
	if strings.Trim(name, "0123456789") == "" {
		name = "stash@{" + name + "}"
	}
	commit, err := c.resolveEntry(ctx, name)
	if err != nil {
		return 0, err
	}
	if status, err := c.git.Run(c.line.With("checkout", "-b", c.line.Args[1], commit+"^")...); status != 0 || err != nil {
		return status, err
	}
	return c.runOnOwnStash(ctx, "pop", "--index", name)
}

// openStash brings the stash's git directory up to date with the checkout, and
// returns the git and the options that work on it.
func (c *call) openStash(ctx context.Context) (git.Program, git.CommandLine, error) {
	dir, line := c.path("stash"), c.line.Without(func(name, _ string) bool { return name == "--git-dir" })
	head, branch, _ := strings.Cut(c.git.Ask(ctx, c.line.With("rev-parse", "HEAD", "--symbolic-full-name", "HEAD")...), "\n")
	files := map[string]string{"HEAD": head, "config": stashConfig(c.here)}
	if branch != "HEAD" { // an entry's message names the branch
		branch = cmp.Or(branch, "refs/heads/unborn")
		files["HEAD"], files[branch] = "ref: "+branch, head
	}
	for from, names := range map[string][]string{
		c.here.CommonDir: {"info/exclude", "info/attributes", "shallow"},
		c.here.GitDir:    {"info/sparse-checkout"},
	} {
		for _, name := range names {
			content, _ := os.ReadFile(filepath.Join(from, name)) // most are absent
			files[name] = string(content)
		}
	}
	err := errors.Join(os.RemoveAll(filepath.Join(dir, "refs", "heads")), os.MkdirAll(filepath.Join(dir, "refs"), 0o777))
	for name, content := range files {
		err = errors.Join(err, replaceOrRemove(filepath.Join(dir, name), content))
	}
	// Git-crypt's keys and the shared part of a split index are sought in the git directory.
	borrowed, _ := os.ReadDir(c.here.GitDir)
	for _, entry := range borrowed {
		if name := entry.Name(); name == "git-crypt" || strings.HasPrefix(name, "sharedindex.") {
			_ = os.Symlink(filepath.Join(c.here.GitDir, name), filepath.Join(dir, name)) // it may be there already
		}
	}
	return c.git.WithEnv(
		"GIT_DIR="+dir, "GIT_COMMON_DIR="+dir, "GIT_WORK_TREE="+c.here.Root,
		"GIT_OBJECT_DIRECTORY="+filepath.Join(c.here.CommonDir, "objects"),
		"GIT_INDEX_FILE="+cmp.Or(os.Getenv("GIT_INDEX_FILE"), filepath.Join(c.here.GitDir, "index")),
	), line, err
}

func replaceOrRemove(file, content string) error {
	if content == "" {
		return os.RemoveAll(file)
	}
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(content+"\n"), 0o666))
}

// stashConfig includes the checkout's settings. Git reads the repository's format
// from this file alone, so the refs here are files even if the repository's are not.
func stashConfig(c git.Checkout) string {
	const text = `[core]
	repositoryformatversion = 1
[extensions]
	objectformat = %s
[lfs]
	storage = %s
[include]
	path = %s
	path = %s
	path = %s
[core]
	bare = false
	hooksPath = /dev/null
	fsmonitor = false
	splitIndex = false`
	config, _ := git.ReadConfigFile(c.CommonDir) // git says what is wrong with it
	path := func(names ...string) string { return git.ConfigValue(filepath.ToSlash(filepath.Join(names...))) }
	return fmt.Sprintf(text, cmp.Or(config["extensions.objectformat"], "sha1"),
		path(c.CommonDir, "lfs"), path(c.CommonDir, "config"), path(c.GitDir, "config.worktree"), path(worktree.LentConfig(c)))
}

func (c *call) resolveEntry(ctx context.Context, name string) (string, error) {
	program, line, err := c.openStash(ctx)
	if err != nil {
		return "", err
	}
	commit := program.Ask(ctx, line.With("rev-parse", "--verify", "--quiet", name)...)
	if commit == "" {
		return "", fail.NotYours.Errorf("your stash has no %s; you have a stash of your own, apart from the user's", name).
			Hintf("run `git stash list`")
	}
	return commit, nil
}

// stashRevision finds the stash in a revision, a range or a refspec: what precedes it, its name, and what follows.
var stashRevision = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^[+^]?|\.\.|^--source=|^-s)((?:refs/)?stash(?:@\{[^}]*\})?)($|[~^:]|\.\.)`)
})

// redirectStash makes every other command that names the stash mean the agent's own.
func (c *call) redirectStash(ctx context.Context) error {
	if !slices.ContainsFunc(c.line.Args, func(arg string) bool { return arg == "--all" || strings.Contains(arg, "stash") }) {
		return nil
	}
	var args []string
	for i, arg := range c.line.Args {
		if arg == "--" {
			args = append(args, c.line.Args[i:]...)
			break
		}
		if arg == "--all" && slices.Contains([]string{"log", "show", "shortlog", "rev-list", "bundle"}, c.line.Name) {
			args = append(args, "--exclude="+string(stashRef), "--exclude=refs/teamctl-saved/*/stash-*")
		}
		var err error
		for _, at := range slices.Backward(stashRevision().FindAllStringSubmatchIndex(arg, -1)) {
			if name := arg[at[4]:at[5]]; c.meansStash(ctx, i, name) {
				if arg, err = c.replaceEntry(ctx, arg[:at[4]], name, arg[at[5]:]); err != nil {
					return err
				}
			}
		}
		args = append(args, arg)
	}
	c.line.Args = args
	return nil
}

func (c *call) replaceEntry(ctx context.Context, before, name, after string) (string, error) {
	if c.line.Name == "update-ref" && strings.TrimPrefix(name, "refs/") == "stash" || c.line.Name == "reflog" {
		return "", sharedStash()
	}
	commit, err := c.resolveEntry(ctx, name)
	return before + commit + after, err
}

// meansStash tells a revision from the same word in a message, a search or a file's name.
func (c *call) meansStash(ctx context.Context, at int, name string) bool {
	textOptions := []string{"-m", "--message", "--grep", "-S", "-G", "-e", "--author"}
	if at > 0 && slices.Contains(textOptions, c.line.Args[at-1]) || c.line.Name == "commit" || c.line.Name == "config" {
		return false
	}
	if name != "stash" {
		return true
	}
	if _, err := os.Lstat(c.line.Path(name)); err == nil || c.line.Name == "grep" || c.line.Name == "help" {
		return false
	}
	return len(c.stashEntries()) > 0 || c.git.Ask(ctx, c.line.With("rev-parse", "--verify", "--quiet", string(stashRef))...) != ""
}
