package worktree

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/sys/whole"
	"teamctl/internal/words"
)

//go:embed hooks.sh
var hookScript string

const (
	hooksFolder = "teamctl-hooks" // in the checkout's own git directory
	probeHook   = "teamctl-probe"
	hookMarker  = "# Installed by teamctl. Your own hooks run from where they were."

	roleOwner    = "owner"
	roleTeammate = "teammate"

	// Every hook that is no link is this stub. Lines that a user appends to one still run.
	hookStub = "#!/bin/sh\n" + hookMarker + "\n. \"${0%/*}/hooks.sh\"\n"
)

func hooksDir(c git.Checkout) string { return filepath.Join(c.GitDir, hooksFolder) }

// hookPlan says what stands in the guard's folder under each hook's name.
type hookPlan struct {
	guarded  []string // stubs that judge
	watching []string // stubs that notice a displaced guard or a new core.hooksPath
	onDemand []string // links, until the script finds that the user has that hook
}

// planHooks leaves no stub in the way of a fetch, rebase or checkout, but for
// the one that guards a teammate's branches.
func planHooks(c git.Checkout, full, links bool) hookPlan {
	plan := hookPlan{guarded: []string{"pre-commit"}, watching: []string{"pre-merge-commit", "pre-receive"}}
	switch {
	case full && IsBig(c):
		// A pre-commit hook has a big index read twice more, only to give early
		// the answer that the branch update gives anyway.
		plan.guarded = []string{"reference-transaction", "pre-push"}
	case full:
		plan.guarded = append(plan.guarded, "reference-transaction", "pre-push")
	case links:
		plan.watching = append(plan.watching, "commit-msg", "pre-push")
	default: // without links, a pre-push stub would stop `git lfs install`
		plan.watching = append(plan.watching, "commit-msg", "post-index-change")
	}
	plan.onDemand = slices.DeleteFunc(git.HookNames(), func(name string) bool {
		return slices.Contains(plan.guarded, name) || slices.Contains(plan.watching, name)
	})
	return plan
}

// writeHooks fills the hooks folder. It leaves hooks that others put there.
func writeHooks(ctx context.Context, c git.Checkout, options HookOptions) error {
	dir := hooksDir(c)
	// Installers make a missing hooks folder, but not one at the end of a link.
	if err := errors.Join(os.MkdirAll(dir, 0o777), makeDefaultHooksDir(c)); err != nil {
		return err
	}
	main, _, err := c.Main(ctx)
	if err != nil {
		return err
	}
	role := roleOwner
	if options.Full {
		role = roleTeammate
	}
	hooksPath, links := linkedHooksPath(dir)
	plan := planHooks(c, options.Full, links)
	var script strings.Builder
	fmt.Fprintf(&script, "guarded='%s'\nwatching='%s'\non_demand='%s'\nrole='%s'\n",
		strings.Join(plan.guarded, " "), strings.Join(plan.watching, " "), strings.Join(plan.onDemand, " "), role)
	for _, v := range [][2]string{
		{"binary", options.Binary}, {"marker", hookMarker}, {"condition", hooksInclude(c).Key},
		{"dir", dir}, {"gitdir", c.GitDir}, {"common", c.CommonDir}, {"root", c.Root}, {"main", main.Root},
	} {
		fmt.Fprintf(&script, "%s=%s\n", v[0], quotePath(v[1]))
	}
	// No other hook runs before a push, to notice that its guard was replaced.
	config := git.HooksConfig(hooksPath, quotePath(filepath.Join(dir, probeHook))+" mend")
	err = errors.Join(
		installFile(filepath.Join(dir, probeHook), []byte(hookStub)),
		installFile(filepath.Join(dir, "hooks.sh"), []byte(script.String()+hookScript)),
		installFile(filepath.Join(dir, "config"), append(config, lentInclude()...)),
		keepTemporaryBinary(dir, options.Binary),
	)
	// The script would do the rest too, with a process for each.
	for _, name := range git.HookNames() {
		file := filepath.Join(dir, name)
		switch _, absent := os.Lstat(file); {
		case absent == nil:
		case !slices.Contains(plan.onDemand, name):
			err = errors.Join(err, os.WriteFile(file, []byte(hookStub), 0o777))
		case links:
			err = errors.Join(err, os.Symlink(linkTarget(name), file))
		}
	}
	return err
}

// scriptSetting reads back one of the plain words that writeHooks put at the script's head.
func scriptSetting(script, name string) string {
	_, rest, _ := strings.Cut("\n"+script, "\n"+name+"='")
	value, _, _ := strings.Cut(rest, "'")
	return value
}

// quotePath spells a path for the shell that git runs hooks in.
func quotePath(path string) string { return words.Quote(filepath.ToSlash(path)) }

// keepTemporaryBinary copies a binary that go run is about to delete.
func keepTemporaryBinary(dir, binary string) error {
	kept := filepath.Join(dir, "teamctl")
	if binary == kept {
		return nil
	}
	if !strings.Contains(binary, "go-build") || filepath.Base(filepath.Dir(binary)) != "exe" {
		return os.RemoveAll(kept)
	}
	program, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	return installFile(kept, program)
}

// installFile writes an executable file so that a running hook sees either
// version whole. It leaves a file that is already right untouched.
func installFile(file string, content []byte) error {
	if old, err := os.ReadFile(file); err == nil && bytes.Equal(old, content) {
		return nil
	}
	return whole.File{Data: content, Perm: 0o777}.Replace(file)
}

// returnForeignHooks moves the hooks that others installed into our folder to
// git's default one, under a numbered name if theirs is taken.
func returnForeignHooks(c git.Checkout) error {
	home := filepath.Join(c.CommonDir, "hooks")
	for _, dir := range []string{hooksDir(c), filepath.Join(hooksDir(c), "adopted")} {
		for _, name := range git.HookNames() {
			file := filepath.Join(dir, name)
			content, err := os.ReadFile(file)
			target, _ := os.Readlink(file)
			if errors.Is(err, fs.ErrNotExist) || string(content) == hookStub || filepath.Dir(target) == hooksFolder {
				continue
			}
			if err := errors.Join(err, os.MkdirAll(home, 0o777)); err != nil {
				return err
			}
			if err := saveHook(filepath.Join(home, name), bytes.Replace(content, []byte(hookStub), []byte("#!/bin/sh\n"), 1)); err != nil {
				return err
			}
		}
	}
	return nil
}

func saveHook(file string, content []byte) error {
	for n, name := 1, file; ; n, name = n+1, fmt.Sprintf("%s.%d", file, n) {
		there, err := os.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			return os.WriteFile(name, content, 0o777)
		}
		if err != nil || bytes.Equal(there, content) {
			return err
		}
	}
}
