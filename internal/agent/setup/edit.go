package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/sys/whole"
	"teamctl/internal/team/clone"
)

// edit is the change to one settings file. Each version is nil where the file
// does not exist.
type edit struct {
	checkout                 git.Checkout
	path                     string // from the checkout's root, with links followed
	before, after, committed []byte
}

func locate(ctx context.Context, c git.Checkout, file cli.File) (edit, error) {
	if file.InMain {
		main, found, err := c.Main(ctx)
		if err != nil {
			return edit{}, err
		}
		if found {
			c = main
		}
	}
	e := edit{checkout: c}
	e.path, _ = c.Relative(filepath.Join(c.Root, file.Path))
	var err error
	if e.before, err = os.ReadFile(filepath.Join(c.Root, file.Path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return e, err
	}
	if e.path == "" {
		return e, fail.BadAgentSettings.Errorf("a symbolic link leads %s out of the checkout", filepath.Join(c.Root, file.Path)).
			Hintf("setup writes only inside the checkout; replace the link with a copy, then run the command again")
	}
	e.committed, err = c.Repo().IndexVersion(ctx, e.path)
	return e, err
}

func (e edit) fullPath() string { return filepath.Join(e.checkout.Root, e.path) }

func (e edit) refusal(format string, args ...any) *fail.Error {
	return fail.BadAgentSettings.Errorf("%s: %s", e.fullPath(), fmt.Sprintf(format, args...))
}

// check refuses a file that cannot be changed without git seeing it, or without
// displacing a filter that may be what encrypts it.
func (e edit) check(ctx context.Context) error {
	if e.before == nil && e.committed != nil {
		return e.refusal("it is tracked, but missing from the checkout").
			Hintf("bring it back with `git -C %s restore -- %s`, or add it to the sparse checkout", e.checkout.Root, git.Pathspecs([]string{e.path}))
	}
	filter, err := e.checkout.Repo().FilterOf(ctx, e.path)
	if filter != "" && filter != filterName {
		return e.refusal("git passes it through the filter %q", filter).
			Hintf("add the entries that `teamctl setup --help` lists to it yourself, and commit them")
	}
	return err
}

func (e edit) apply(ctx context.Context) error {
	path := e.fullPath()
	if e.after == nil {
		if err := os.Remove(path); err != nil {
			return err
		}
		for dir := filepath.Dir(path); dir != e.checkout.Root; dir = filepath.Dir(dir) {
			_ = os.Remove(dir) // only an empty folder goes
		}
		return nil
	}
	if err := write(path, e.after); err != nil || e.before == nil {
		return err
	}
	return e.checkout.Repo().Recompare(ctx, e.path)
}

// write replaces a file of the user's. It may hold keys, so it is at no moment more readable than it was.
func write(path string, data []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return clone.WriteFile(path, data)
	}
	return whole.File{Data: data, Perm: info.Mode().Perm(), Like: info, Flush: true}.Replace(path)
}
