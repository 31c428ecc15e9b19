package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// HooksPath returns the core.hooksPath that is in force and the file that sets
// it. Both are empty when nothing does.
func (r Repo) HooksPath(ctx context.Context) (dir, origin string, err error) {
	out, err := r.run(ctx, "config", "-z", "--show-origin", "--get", "core.hooksPath")
	if exited(err, 1) {
		return "", "", nil
	}
	origin, dir, _ = strings.Cut(strings.TrimSuffix(out, "\x00"), "\x00")
	origin, isFile := strings.CutPrefix(origin, "file:")
	if isFile && !filepath.IsAbs(origin) {
		origin = filepath.Join(r.dir, origin)
	}
	return dir, origin, err
}

// HooksConfig is a configuration file that sets core.hooksPath to dir. Git 2.54
// and later also run the shell command beforePush ahead of the pre-push hook.
func HooksConfig(dir, beforePush string) []byte {
	return fmt.Appendf(nil, "[core]\n\thooksPath = %s\n[hook \"teamctl\"]\n\tevent = pre-push\n\tcommand = %s\n",
		ConfigValue(filepath.ToSlash(dir)), ConfigValue(beforePush))
}

// RunHook runs the hook of that name, which need not be one that git itself
// calls, and returns what it printed.
func (r Repo) RunHook(ctx context.Context, name string, args ...string) (string, error) {
	// Newer versions of git insist on an option that older ones reject.
	const anyName = "--allow-unknown-hook-name"
	run := func(options ...string) (string, error) {
		options = append(append([]string{"hook", "run"}, options...), name, "--")
		out, err := r.command(ctx, append(options, args...)...).CombinedOutput()
		return strings.TrimSpace(string(out)), err
	}
	out, err := run()
	if err != nil && strings.Contains(out, anyName) {
		out, err = run(anyName)
	}
	if err != nil && out != "" {
		return "", errors.New(out)
	}
	return out, err
}

// Include is a line of configuration that brings in another file for one
// working tree only.
type Include struct {
	Key  string
	Path string // absolute, or relative to the file that holds the line
}

// IncludeFor returns the Include of path for the working tree with that git directory.
func IncludeFor(gitDir, path string) Include {
	// The condition is a glob, in which a ? stands in for each special character.
	pattern := strings.NewReplacer("*", "?", "[", "?", `\`, "?", "\n", "?").Replace(filepath.ToSlash(gitDir))
	condition := "gitdir:"
	if ignoresCase(gitDir) {
		condition = "gitdir/i:" // git may have been led there by another spelling
	}
	return Include{Key: "includeif." + condition + pattern + ".path", Path: filepath.ToSlash(path)}
}

// Includes lists the Includes of one configuration file, which may be absent.
func (r Repo) Includes(ctx context.Context, file string) ([]Include, error) {
	out, err := r.run(ctx, "config", "--file", file, "-z", "--get-regexp", `^includeif\.gitdir(/i)?:.*\.path$`)
	if exited(err, 1) {
		return nil, nil
	}
	var includes []Include
	for _, entry := range split(out, 0) {
		key, path, _ := strings.Cut(entry, "\n")
		includes = append(includes, Include{Key: key, Path: path})
	}
	return includes, err
}

// AddInclude adds include to file.
func (r Repo) AddInclude(ctx context.Context, file string, include Include) error {
	return r.editConfig(ctx, file, "--add", strings.Replace(include.Key, "includeif", "includeIf", 1), include.Path)
}

// RemoveInclude takes include out of file, with its section if that leaves it empty.
func (r Repo) RemoveInclude(ctx context.Context, file string, include Include) error {
	err := r.editConfig(ctx, file, "--fixed-value", "--unset-all", include.Key, include.Path)
	if exited(err, 5) { // it was not there
		return nil
	}
	return err
}

// editConfig waits for other writers of file, which git config does not do.
func (r Repo) editConfig(ctx context.Context, file string, args ...string) error {
	deadline := time.Now().Add(10 * time.Second)
	for {
		err := r.do(ctx, append([]string{"config", "--file", file}, args...)...)
		failure, failed := errors.AsType[*Error](err)
		if !failed || !strings.HasSuffix(failure.Stderr, "File exists") || time.Now().After(deadline) {
			return err
		}
		removePlaceholder(file + ".lock")
		time.Sleep(20 * time.Millisecond)
	}
}

// HookNames lists the hooks that git calls. Setting core.hooksPath hides them all.
func HookNames() []string {
	return strings.Fields(`applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit
		prepare-commit-msg commit-msg post-commit pre-rebase post-checkout post-merge pre-push
		pre-auto-gc post-rewrite post-index-change reference-transaction sendemail-validate
		pre-receive update post-receive post-update proc-receive push-to-checkout
		p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit`)
}

// ConfigValue quotes a path or other text for a configuration file.
func ConfigValue(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text) + `"`
}

// HasHook reports whether the user has a hook of this name, in a folder or in the
// configuration. A core.hooksPath that ends in one of the own folders is passed over.
func (c Checkout) HasHook(ctx context.Context, name string, own ...string) (bool, error) {
	out, err := c.Repo().run(ctx, "config", "-z", "--type=path", "--get-regexp", `^(core\.hookspath|hook\..*\.event)$`)
	if err != nil && !exited(err, 1) {
		return false, err
	}
	dir := filepath.Join(c.CommonDir, "hooks")
	for _, entry := range split(out, 0) {
		switch key, value, _ := strings.Cut(entry, "\n"); {
		case key == "core.hookspath" && !slices.Contains(own, filepath.Base(value)):
			dir = value
		case value == name && key != "hook.teamctl.event":
			return true, nil
		}
	}
	places := []string{dir}
	if !filepath.IsAbs(dir) { // a generated folder such as .husky/_ is only in the main checkout
		places = []string{filepath.Join(c.Root, dir), filepath.Join(filepath.Dir(c.CommonDir), dir)}
	}
	return slices.ContainsFunc(places, func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}), nil
}
