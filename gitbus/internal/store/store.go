// Package store reads and writes the objects and the ref of one branch. It
// works on the files directly where it understands the repository, and through
// git's plumbing everywhere else. It does not know what the objects hold.
package store

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"teamctl/gitbus/internal/disk"
	"teamctl/gitbus/internal/object"
	"teamctl/internal/git"
)

var (
	// ErrMoved means that the ref was not where Advance expected it.
	ErrMoved = errors.New("the branch has moved")
	// ErrBrokenRef means that the ref exists and holds no hash.
	ErrBrokenRef = errors.New("the ref holds no commit's name")
	// ErrUnflushed means that the ref has moved, but may not survive a power cut.
	ErrUnflushed = errors.New("the change was made, but the disk did not confirm it")
)

// Store is one branch's storage. It is safe for concurrent use.
type Store interface {
	// Tip returns what the ref holds, or the empty Hash if it is absent.
	Tip(ctx context.Context) (git.Hash, error)
	// Read returns an object, or fs.ErrNotExist.
	Read(id object.ID) (object.Kind, []byte, error)
	// Put stores objects, durably once an Advance has followed.
	Put(ctx context.Context, objects []object.Object) error
	// Advance stores objects and then moves the ref, both durably. The caller
	// holds the lock that all of the branch's writers queue on.
	Advance(ctx context.Context, from, to git.Hash, objects []object.Object) error
	Close()
}

// Layout describes a repository and the place of a branch in it.
type Layout struct {
	GitDir   string
	StateDir string
	Ref      git.Ref
	Format   object.Format
	Disk     disk.Disk
	Partial  bool // a partial clone
	direct   bool
}

// Inspect reads a repository's configuration.
func Inspect(gitDir, stateDir string, ref git.Ref) (Layout, error) {
	config, err := git.ReadConfigFile(gitDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Layout{}, err
	}
	version := config["core.repositoryformatversion"]
	layout := Layout{
		GitDir: gitDir, StateDir: stateDir, Ref: ref, Format: object.SHA1,
		Disk:    disk.In(filepath.Clean(gitDir), config["core.sharedrepository"]),
		Partial: config.Partial(),
		direct:  version == "0" || version == "1",
	}
	if config["extensions.objectformat"] == "sha256" {
		layout.Format = object.SHA256
	}
	for name, value := range config {
		if extension, ok := strings.CutPrefix(name, "extensions."); ok && !understood(extension, value) {
			layout.direct = false
		}
	}
	return layout, nil
}

// understood reports whether an extension leaves objects and refs as the
// direct store expects them.
func understood(extension, value string) bool {
	switch extension {
	case "noop", "noop-v1", "partialclone", "preciousobjects", "worktreeconfig", "relativeworktrees":
		return true
	case "objectformat":
		return value == "sha1"
	case "refstorage":
		return value == "files"
	}
	return false
}

// Open returns the store that suits the repository.
func (l Layout) Open() Store {
	if l.direct {
		return newDirect(l)
	}
	return &plumbing{Layout: l, repo: git.Storage(l.GitDir)}
}
