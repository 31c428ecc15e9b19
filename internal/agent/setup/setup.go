// Package setup puts teamctl's hooks, MCP server and skill into the settings
// that an agent CLI reads in a checkout, and keeps them out of git's sight. It
// never grants trust or a permission, and writes nothing outside the repository.
package setup

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"teamctl/internal/agent/cli"
	"teamctl/internal/git"
	"teamctl/internal/sys/awake"
	"teamctl/internal/team/clone"
	"teamctl/internal/words"
)

// Action is what happens to a settings file.
type Action string

// The values of Action.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
)

// Change is one file that was, or would be, changed.
type Change struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
}

// Setup is one CLI's settings in one checkout.
type Setup struct {
	CLI      cli.Name
	Checkout git.Checkout
	Binary   string // the running program
	DryRun   bool
	Spawning bool           // the user is starting its agent, whose tools must reach the remote
	Along    []git.Checkout // others from which the same dry run removes it
}

// Install adds whatever is missing or out of date.
func (s Setup) Install(ctx context.Context) ([]Change, error) {
	program := programAt(s.Binary)
	program.Credentials = s.Spawning
	edits, err := s.plan(ctx, func(file cli.File, current, committed []byte) ([]byte, error) {
		return file.Add(current, committed, program)
	})
	if err != nil || s.DryRun || !cli.IsBuiltin(s.CLI) || len(edits) == 0 && slices.Contains(Installed(s.Checkout), s.CLI) {
		return changes(edits), err
	}
	unlock, err := lock(ctx, s.Checkout)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if !exists(s.markerPath()) {
		if err := clone.WriteFile(s.markerPath(), nil); err != nil {
			return nil, err
		}
	}
	for _, e := range edits {
		if err := e.hide(ctx, s.CLI, s.Binary); err != nil {
			return nil, err
		}
		if err := e.apply(ctx); err != nil {
			return nil, err
		}
	}
	return changes(edits), nil
}

// Remove takes out what Install added. What checkouts share goes with the last.
func (s Setup) Remove(ctx context.Context) ([]Change, error) {
	if !s.DryRun {
		unlock, err := lock(ctx, s.Checkout)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	shared, err := s.usedElsewhere()
	if err != nil {
		return nil, err
	}
	edits, err := s.plan(ctx, func(file cli.File, current, committed []byte) ([]byte, error) {
		if current == nil || file.InMain && shared {
			return current, nil
		}
		return file.Strip(current, committed)
	})
	if err != nil || s.DryRun {
		return changes(edits), err
	}
	s.removeInstructions()
	for _, e := range edits {
		if err := e.apply(ctx); err != nil {
			return nil, err
		}
	}
	if err := os.Remove(s.markerPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if !shared {
		err = unhide(ctx, s.Checkout, s.CLI)
	}
	return changes(edits), err
}

// RemoveAll takes every CLI's settings out of a checkout that leaves its team.
func RemoveAll(ctx context.Context, c git.Checkout) error {
	for _, cliName := range Installed(c) {
		if _, err := (Setup{CLI: cliName, Checkout: c}).Remove(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Installed lists the CLIs that have been set up in a checkout.
func Installed(c git.Checkout) []cli.Name {
	return slices.DeleteFunc(cli.Builtin(), func(cliName cli.Name) bool {
		_, err := os.Stat(Setup{CLI: cliName, Checkout: c}.markerPath())
		return err != nil
	})
}

func (s Setup) markerPath() string {
	return filepath.Join(s.Checkout.GitDir, "teamctl-setup", string(s.CLI))
}

func (s Setup) usedElsewhere() (bool, error) {
	linked, err := s.Checkout.Linked()
	return slices.ContainsFunc(append(linked, git.Checkout{GitDir: s.Checkout.CommonDir}), func(c git.Checkout) bool {
		leaving := s.DryRun && slices.ContainsFunc(s.Along, func(other git.Checkout) bool { return other.GitDir == c.GitDir })
		return c.GitDir != s.Checkout.GitDir && !leaving && slices.Contains(Installed(c), s.CLI)
	}), err
}

// plan works out every edit before any is made, so that a file that cannot be
// merged leaves the others as they were.
func (s Setup) plan(ctx context.Context, change func(file cli.File, current, committed []byte) ([]byte, error)) ([]edit, error) {
	var edits []edit
	for _, file := range cli.For(s.CLI).Traits().Files {
		e, err := locate(ctx, s.Checkout, file)
		if err != nil {
			return nil, err
		}
		if e.after, err = change(file, e.before, e.committed); err != nil {
			return nil, e.refusal("%v", err).Hintf("correct the file, then run the command again")
		}
		if bytes.Equal(e.before, e.after) && (e.before == nil) == (e.after == nil) {
			continue
		}
		if err := e.check(ctx); err != nil {
			return nil, err
		}
		edits = append(edits, e)
	}
	return edits, nil
}

func changes(edits []edit) []Change {
	list := []Change{}
	for _, e := range edits {
		action := Update
		if e.after == nil {
			action = Delete
		} else if e.before == nil {
			action = Create
		}
		list = append(list, Change{Path: e.fullPath(), Action: action})
	}
	return list
}

// programAt prefers the bare name, which outlives an upgrade or a move, and
// which spares Codex users from approving the hooks again after one.
func programAt(binary string) cli.Program {
	if onPath, err := exec.LookPath("teamctl"); err == nil {
		a, errA := os.Stat(onPath)
		b, errB := os.Stat(binary)
		if errA == nil && errB == nil && os.SameFile(a, b) {
			binary = "teamctl"
		}
	}
	return cli.Program{Path: binary, Word: words.Quote(filepath.ToSlash(binary))}
}

// lock serialises changes to the files that checkouts share.
func lock(ctx context.Context, c git.Checkout) (unlock func(), err error) {
	ctx, cancel := awake.WithTimeout(ctx, time.Minute)
	defer cancel()
	file := flock.New(filepath.Join(c.CommonDir, "teamctl", "setup.lock"), flock.SetPermissions(0o666))
	if err := os.MkdirAll(filepath.Dir(file.Path()), 0o777); err != nil {
		return nil, err
	}
	_, err = file.TryLockContext(ctx, 10*time.Millisecond)
	return func() { _ = file.Close() }, err
}
