package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"teamctl/internal/git"
)

// The guard lives in a folder of the checkout's own git directory. One
// conditional include makes that folder core.hooksPath for this checkout alone,
// which needs no repository extension and outranks what husky sets later. Each
// hook there goes on to call the one it hides, where that one is.

// Why CheckHooks finds that git would not run the guard.
var (
	ErrHooksAbsent    = errors.New("the guard is not installed")
	ErrHooksDisplaced = errors.New("the guard was displaced")
)

// HookOptions say what the hooks run: "Binary hook git HOOK ARGS...", in the
// checkout, with git's standard input.
type HookOptions struct {
	// Binary is an absolute path. Once it is gone, teamctl on PATH is used.
	Binary string
	// Full guards commits, branch updates and pushes, and refuses them when the
	// binary fails or is gone. Otherwise only pre-commit is guarded, and only
	// exit status 3 refuses, so that the repository's owner is never locked out.
	Full bool
}

// InstallHooks puts the guard in front of the checkout's hooks, or back there.
// Installing twice changes nothing.
func InstallHooks(ctx context.Context, c git.Checkout, options HookOptions) error {
	if err := writeHooks(ctx, c, options); err != nil {
		return fmt.Errorf("writing the hooks: %w", err)
	}
	repo := c.Repo()
	// A hooksPath in the worktree's own file outranks the repository's.
	for _, file := range configFiles(c) {
		active, _, err := repo.HooksPath(ctx)
		if err != nil {
			return err
		}
		if _, err := os.Stat(file); isOurs(c, active) || err != nil {
			break
		}
		if err := removeIncludes(ctx, c, file); err != nil {
			return err
		}
		include := hooksInclude(c)
		if filepath.Dir(file) == c.GitDir {
			include.Path = hooksFolder + "/config"
		}
		if err := repo.AddInclude(ctx, file, include); err != nil {
			return err
		}
	}
	return probe(ctx, c, "install")
}

// FullGuardConfig returns the configuration file that switches on c's guard, if
// that guards branch updates and pushes, or else "". It starts no process.
func FullGuardConfig(c git.Checkout) string {
	script, _ := os.ReadFile(filepath.Join(hooksDir(c), "hooks.sh")) // most checkouts have none
	if scriptSetting(string(script), "role") != roleTeammate || !strings.HasSuffix(string(script), hookScript) {
		return ""
	}
	return filepath.Join(hooksDir(c), "config")
}

// HasPrePushHook reports whether a push from c runs a hook of the user's, besides the guard.
func HasPrePushHook(ctx context.Context, c git.Checkout) (bool, error) {
	if exists(filepath.Join(hooksDir(c), "adopted", "pre-push")) {
		return true, nil
	}
	return c.HasHook(ctx, "pre-push", hooksFolder)
}

// UninstallHooks restores the configuration and removes the guard. It also
// works on a checkout whose folder or git directory is gone.
func UninstallHooks(ctx context.Context, c git.Checkout) error {
	if err := takeBackLent(ctx, c); err != nil {
		return err
	}
	if err := returnForeignHooks(c); err != nil {
		return err
	}
	for _, file := range configFiles(c) {
		if err := removeIncludes(ctx, c, file); err != nil {
			return err
		}
	}
	return os.RemoveAll(hooksDir(c))
}

// CheckHooks says why git would not run the guard in c, with an error that
// matches ErrHooksAbsent or ErrHooksDisplaced. It runs no hook.
func CheckHooks(ctx context.Context, c git.Checkout) error {
	script, err := os.ReadFile(filepath.Join(hooksDir(c), "hooks.sh"))
	if errors.Is(err, fs.ErrNotExist) {
		return ErrHooksAbsent
	} else if err != nil {
		return err
	}
	if !strings.HasSuffix(string(script), hookScript) {
		return fmt.Errorf("%w: its script is not this program's", ErrHooksDisplaced)
	}
	switch active, origin, err := c.Repo().HooksPath(ctx); {
	case err != nil:
		return err
	case origin == "":
		return fmt.Errorf("%w: its include is missing from git's configuration, or the repository has moved", ErrHooksDisplaced)
	case !isOurs(c, active):
		return fmt.Errorf("%w: core.hooksPath is %q, from %s", ErrHooksDisplaced, active, origin)
	}
	for name := range strings.FieldsSeq(scriptSetting(string(script), "guarded")) {
		file := filepath.Join(hooksDir(c), name)
		switch content, err := os.ReadFile(file); {
		case err != nil:
			return fmt.Errorf("%w: %w", ErrHooksDisplaced, err)
		case !strings.HasPrefix(string(content), hookStub):
			return fmt.Errorf("%w: another program replaced %s", ErrHooksDisplaced, file)
		case !executable(file):
			return fmt.Errorf("%w: %s is not executable", ErrHooksDisplaced, file)
		}
	}
	return nil
}

// ProveHooks has git run the guard's script in c, as far as finding the binary.
// It runs none of the user's hooks and changes nothing.
func ProveHooks(ctx context.Context, c git.Checkout) error {
	if err := CheckHooks(ctx, c); err != nil {
		return err
	}
	return probe(ctx, c)
}

func probe(ctx context.Context, c git.Checkout, args ...string) error {
	answer, err := c.Repo().RunHook(ctx, probeHook, args...)
	if err == nil && strings.HasSuffix(answer, filepath.ToSlash(hooksDir(c))) {
		return nil
	}
	if cause := CheckHooks(ctx, c); cause != nil {
		return cause
	}
	if err != nil {
		answer = err.Error()
	}
	return fmt.Errorf("git cannot run the guard in %s: %s", c.Root, answer)
}

func executable(file string) bool {
	info, err := os.Stat(file)
	return err == nil && (info.Mode()&0o100 != 0 || filepath.Separator == '\\')
}

func isOurs(c git.Checkout, hooksPath string) bool {
	return filepath.IsAbs(hooksPath) && sameFile(hooksPath, hooksDir(c))
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

func configFiles(c git.Checkout) []string {
	return []string{filepath.Join(c.CommonDir, "config"), filepath.Join(c.GitDir, "config.worktree")}
}

// hooksInclude's path is relative, so it is still recognised after a move.
func hooksInclude(c git.Checkout) git.Include {
	path := filepath.Join(hooksFolder, "config")
	if c.GitDir != c.CommonDir {
		path = filepath.Join("worktrees", filepath.Base(c.GitDir), path)
	}
	return git.IncludeFor(c.GitDir, path)
}

// removeIncludes takes c's include out of file, and those left behind by
// worktrees that were removed without uninstalling.
func removeIncludes(ctx context.Context, c git.Checkout, file string) error {
	repo := git.Inside(c.CommonDir)
	includes, err := repo.Includes(ctx, file)
	for _, include := range includes {
		target := filepath.Join(filepath.Dir(file), include.Path)
		dir := filepath.Dir(target)
		if _, gone := os.Stat(target); dir == hooksDir(c) || filepath.Base(dir) == hooksFolder && gone != nil {
			err = errors.Join(err, repo.RemoveInclude(ctx, file, include))
		}
	}
	return err
}
