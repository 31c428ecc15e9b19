package git

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/sys/plain"
)

// ErrNoRepository means that a directory is in no git repository.
var ErrNoRepository = errors.New("not in a git repository")

// ErrDisconnected means that a linked working tree has lost its repository.
var ErrDisconnected = errors.New("points at no git directory")

// Checkout locates one working tree. Its paths are absolute, with symbolic
// links resolved.
type Checkout struct {
	Root      string // the top of the working tree; empty in a bare repository
	GitDir    string // this working tree's own git directory
	CommonDir string // the git directory that all working trees share
	Anchor    string // in a bare repository, the folder whose .git led to it, if one did
}

const gitfilePrefix = "gitdir: "

// Repo runs git in the checkout.
func (c Checkout) Repo() Repo { return Repo{dir: cmp.Or(c.Root, c.Anchor, c.GitDir), checkout: c} }

// Inside runs git in a git directory, with no working tree. The directory is
// named outright, since under safe.bareRepository=explicit git will not find it.
func Inside(gitDir string) Repo {
	return At(gitDir).WithEnv("GIT_DIR="+gitDir, "GIT_IMPLICIT_WORK_TREE=0")
}

// Discover finds the checkout that holds dir, as git does: it passes over a
// .git folder that is no git directory, and stops at a .git file that leads to
// none, below GIT_CEILING_DIRECTORIES and at the edge of a file system. It
// starts no process, because every command begins here.
func Discover(dir string) (Checkout, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = Canonical(dir)
	}
	if err != nil {
		return Checkout{}, err
	}
	ceilings := ceilings()
	for {
		dotGit, parent := filepath.Join(dir, ".git"), filepath.Dir(dir)
		info, err := os.Stat(dotGit)
		switch {
		case err == nil && info.Mode().IsRegular():
			gitDir, err := followPointer(dotGit, gitfilePrefix)
			if err == nil && !isGitDir(gitDir) {
				err = fmt.Errorf("%s is not one", gitDir)
			}
			if err != nil {
				return Checkout{}, fmt.Errorf("%s %w: %s", dotGit, ErrDisconnected, err.Error())
			}
			return checkoutAt(dir, gitDir)
		case err == nil && isGitDir(dotGit):
			if _, err := os.Readlink(dotGit); err == nil {
				dotGit = RealPath(dotGit)
			}
			return checkoutAt(dir, dotGit)
		case isGitDir(dir):
			if filepath.Base(dir) == ".git" {
				return checkoutAt(parent, dir)
			}
			return checkoutAt("", dir)
		case parent == dir:
			return Checkout{}, ErrNoRepository
		case slices.Contains(ceilings, parent):
			return Checkout{}, fmt.Errorf("%w (GIT_CEILING_DIRECTORIES ends the search below %s)", ErrNoRepository, parent)
		case !sameDevice(dir, parent) && !(ConfigFile{"across": os.Getenv("GIT_DISCOVERY_ACROSS_FILESYSTEM")}).Bool("across"):
			return Checkout{}, fmt.Errorf("%w (the search ends at the mount point %s, unless GIT_DISCOVERY_ACROSS_FILESYSTEM is set)",
				ErrNoRepository, dir)
		}
		dir = parent
	}
}

// ceilings lists the folders that a search does not go up into. Links are
// followed only in the entries before an empty one.
func ceilings() (dirs []string) {
	resolve := true
	for _, dir := range filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES")) {
		switch {
		case dir == "":
			resolve = false
		case !filepath.IsAbs(dir):
		case resolve:
			dirs = append(dirs, RealPath(filepath.Clean(dir)))
		default:
			dirs = append(dirs, filepath.Clean(dir))
		}
	}
	return dirs
}

// Linked lists the repository's linked working trees, also those whose folder
// is gone.
func (c Checkout) Linked() ([]Checkout, error) {
	parent := filepath.Join(c.CommonDir, "worktrees")
	entries, err := os.ReadDir(parent)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var linked []Checkout
	for _, entry := range entries {
		gitDir := filepath.Join(parent, entry.Name())
		// A working tree that is being made or pruned has no pointer.
		if dotGit, err := readPointer(filepath.Join(gitDir, "gitdir"), ""); err == nil {
			linked = append(linked, Checkout{Root: filepath.Dir(dotGit), GitDir: gitDir, CommonDir: c.CommonDir})
		}
	}
	return linked, nil
}

func checkoutAt(root, gitDir string) (Checkout, error) {
	common, err := commonDirOf(gitDir)
	// It is usually a folder above gitDir, and so spelled right already.
	if err == nil && common != gitDir && !strings.HasPrefix(gitDir, common+string(filepath.Separator)) {
		common, err = Canonical(common)
	}
	c := Checkout{Root: root, GitDir: gitDir, CommonDir: common}
	if err == nil && root != "" && gitDir == common && saysBare(common) {
		c.Root, c.Anchor = "", root
	}
	return c, err
}

func commonDirOf(gitDir string) (string, error) {
	common, err := readPointer(filepath.Join(gitDir, "commondir"), "")
	if errors.Is(err, fs.ErrNotExist) {
		return gitDir, nil
	}
	return common, err
}

// saysBare reads core.bare, which git moves to config.worktree once working
// trees have settings of their own.
func saysBare(commonDir string) bool {
	config, _ := ReadConfigFile(commonDir) // without one, git assumes a working tree
	if config.Bool("extensions.worktreeconfig") {
		own, _ := readConfig(filepath.Join(commonDir, "config.worktree"))
		maps.Copy(config, own)
	}
	return config.Bool("core.bare")
}

// isGitDir makes git's test: a well-formed HEAD of its own, and objects and
// refs, which it may share.
func isGitDir(dir string) bool {
	if !validHead(filepath.Join(dir, "HEAD")) {
		return false
	}
	common, err := commonDirOf(dir)
	for _, name := range []string{"objects", "refs"} {
		if err == nil {
			_, err = os.Stat(filepath.Join(common, name))
		}
	}
	return err == nil
}

func validHead(file string) bool {
	info, err := os.Lstat(file)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		target, _ := os.Readlink(file)
		return strings.HasPrefix(filepath.ToSlash(target), "refs/")
	}
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, _ := plain.ReadFile(file) // one that cannot be read is not valid
	if target, symbolic := strings.CutPrefix(string(data), "ref:"); symbolic {
		return strings.HasPrefix(strings.TrimSpace(target), "refs/")
	}
	return Hash(bytes.ToLower(data[:min(len(data), 40)])).Valid()
}

// readPointer reads a file that holds one path, absolute or relative to it.
func readPointer(file, prefix string) (string, error) {
	data, err := plain.ReadFile(file)
	if err != nil {
		return "", err
	}
	target, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if !ok || target == "" {
		return "", fmt.Errorf("it does not read %q", prefix+"PATH")
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return filepath.Clean(target), nil
}

func followPointer(file, prefix string) (string, error) {
	target, err := readPointer(file, prefix)
	if err != nil {
		return "", err
	}
	return Canonical(target)
}
