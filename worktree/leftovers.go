package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/sys/whole"
)

// A leftover is a path that git shows as changed although nobody working in the
// tree has touched it. Some are known by their bytes, which are those of a
// checkout. The rest are noted in an inventory when they arise, each with a
// fingerprint, and are leftovers only while that still matches.
type inventory struct {
	source string // the folder that untracked files were copied from
	notes  map[string]note
}

type note struct {
	origin      origin
	fingerprint string
}

type origin string

const (
	bySetup origin = "setup" // a checkout, a copy or a set-up command, which can make it again
	byMerge origin = "merge" // it was there before, and a merge made git show it
)

func inventoryFile(c git.Checkout) string { return filepath.Join(c.GitDir, "teamctl-leftovers") }

// spareInventory is a copy that outlives the git directory of the tree at root, if git prunes that.
func spareInventory(repo git.Checkout, root string) string {
	return filepath.Join(repo.CommonDir, fmt.Sprintf("teamctl-leftovers-%.8x", sha256.Sum256([]byte(git.RealPath(root)))))
}

// readInventory takes an inventory that is missing or cut short for a shorter one,
// which only makes more count as work. Its fields end in NUL, as no path does.
func readInventory(c git.Checkout) inventory {
	data, _ := os.ReadFile(inventoryFile(c))
	fields := strings.Split(string(data), "\x00")
	l := inventory{source: fields[0], notes: map[string]note{}}
	for fields = fields[1:]; len(fields) >= 3; fields = fields[3:] {
		l.notes[fields[0]] = note{origin(fields[1]), fields[2]}
	}
	return l
}

func (l inventory) write(c git.Checkout) error {
	fields := []string{l.source}
	for _, name := range slices.Sorted(maps.Keys(l.notes)) {
		fields = append(fields, name, string(l.notes[name].origin), l.notes[name].fingerprint)
	}
	file := whole.File{Data: []byte(strings.Join(fields, "\x00") + "\x00")}
	if err := file.Replace(inventoryFile(c)); err != nil || c.GitDir == c.CommonDir {
		return err
	}
	return file.Replace(spareInventory(c, c.Root))
}

func (l inventory) add(ctx context.Context, c git.Checkout, status git.Status, name string, from origin) {
	if mark := fingerprint(ctx, c, status, name); mark != "" {
		l.notes[name] = note{from, mark}
	}
}

// holds reports whether a path is still as it was noted.
func (l inventory) holds(ctx context.Context, c git.Checkout, status git.Status, name string) bool {
	noted, ok := l.notes[name]
	return ok && noted.fingerprint == fingerprint(ctx, c, status, name)
}

// fingerprint sums up a path in HEAD, in the index and on disk. It is empty for
// one that cannot be read.
func fingerprint(ctx context.Context, c git.Checkout, status git.Status, name string) string {
	mark := onDisk(ctx, c, name)
	if mark == "" {
		return ""
	}
	return fmt.Sprint(mark, " ", status.Entries[name])
}

// onDisk is the first word of a fingerprint, which staging does not change.
func onDisk(ctx context.Context, c git.Checkout, name string) string {
	sum, file := sha256.New(), filepath.Join(c.Root, name)
	info, err := os.Lstat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	case err != nil:
	case info.IsDir():
		err = describeRepository(ctx, sum, file)
	case info.Mode().IsRegular():
		fmt.Fprintln(sum, "file", info.Mode()&0o100)
		var content *os.File
		if content, err = os.Open(file); err == nil {
			_, err = io.Copy(sum, content)
			_ = content.Close()
		}
	default:
		var target string
		target, err = os.Readlink(file)
		fmt.Fprintln(sum, "link", target)
	}
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// describeRepository writes the commit and the changes of the repository at root.
func describeRepository(ctx context.Context, w io.Writer, root string) error {
	inner, err := git.Discover(root)
	if err != nil || inner.Root != root {
		return errors.Join(err, fs.ErrInvalid)
	}
	status, err := inner.Repo().Status(ctx)
	fmt.Fprintln(w, "repository", status.Head)
	for _, name := range slices.Concat(status.Changed, status.Untracked) {
		fmt.Fprintln(w, name, fingerprint(ctx, inner, status, name))
	}
	return err
}

// Settle notes all that git shows as changed in a new working tree, once it has
// been furnished from the folder source, as nobody's work. A link among that is
// added to info/exclude, or `git add -A` would commit a path of this machine;
// those are returned.
func Settle(ctx context.Context, c git.Checkout, source string) (excluded []string, err error) {
	status, err := c.Repo().StatusWithIgnored(ctx)
	if err != nil {
		return nil, err
	}
	l := inventory{source: source, notes: map[string]note{}}
	ignored := slices.DeleteFunc(slices.Clone(status.Ignored), isFolder)
	for _, name := range slices.Concat(status.Changed, status.Untracked, ignored) {
		l.add(ctx, c, status, name, bySetup)
	}
	if len(l.notes)+len(status.Ignored) == 0 {
		_ = os.Remove(spareInventory(c, c.Root)) // of an earlier tree in this place, if any
		return nil, nil
	}
	excluded = slices.DeleteFunc(status.Untracked, func(name string) bool { return !isLink(filepath.Join(c.Root, name)) })
	return excluded, errors.Join(l.write(c), exclude(c, excluded))
}

// LeftBySetup returns those of the paths that are on disk as Settle found them,
// staged or not. It starts no process unless one of them is a repository.
func LeftBySetup(ctx context.Context, c git.Checkout, paths []string) []string {
	l := readInventory(c)
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return l.notes[name].origin != bySetup || !strings.HasPrefix(l.notes[name].fingerprint, onDisk(ctx, c, name)+" ")
	})
}

// MadeBySetup returns those of the paths that Settle found untracked, whatever has become of them since.
func MadeBySetup(c git.Checkout, paths []string) []string {
	l, untracked := readInventory(c), fmt.Sprint(" ", git.Entry{})
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return l.notes[name].origin != bySetup || !strings.HasSuffix(l.notes[name].fingerprint, untracked)
	})
}

func isFolder(entry string) bool { return strings.HasSuffix(entry, "/") }

func isLink(file string) bool {
	_, err := os.Readlink(file)
	return err == nil
}

// ownStatus is c's status without its leftovers, which it returns apart.
func ownStatus(ctx context.Context, c git.Checkout) (own git.Status, leftovers []string, err error) {
	own, err = statusOf(ctx, c)
	if err != nil || !exists(c.Root) || len(own.Changed)+len(own.Untracked) == 0 {
		return own, nil, err
	}
	l, unstaged, left := readInventory(c), map[string]git.Hash{}, map[string]bool{}
	for _, name := range slices.Concat(own.Changed, own.Untracked) {
		if l.holds(ctx, c, own, name) {
			left[name] = true
		} else if entry := own.Entries[name]; entry.OnlyContent {
			unstaged[name] = entry.Index
		}
	}
	same, err := c.AsCheckedOut(ctx, unstaged)
	for _, name := range same {
		left[name] = true
	}
	isLeft := func(name string) bool { return left[name] }
	own.Changed, own.Untracked = slices.DeleteFunc(own.Changed, isLeft), slices.DeleteFunc(own.Untracked, isLeft)
	return own, slices.Sorted(maps.Keys(left)), err
}

// move runs a git command that takes c from one commit to another, all or
// nothing. Leftovers do not stop it, and what it leaves over is noted.
func move(ctx context.Context, c git.Checkout, from, to git.Hash, run func(git.Repo) error) error {
	incoming, _ := c.Repo().ChangedPaths(ctx, from, to) // without them, git's own refusal stands
	command := func() error { return journalled(ctx, c, journal{From: from, To: to, Paths: incoming}, run) }
	noteLeftovers := watchMove(ctx, c, incoming)
	err := command()
	if err != nil {
		err = makeWay(ctx, c, from, to, incoming, command, err)
	}
	if err == nil {
		noteLeftovers()
	}
	return err
}

// watchMove returns a function that notes what a move has left looking changed:
// a submodule that stays at its commit, or files under new attributes or ignore
// rules. What it fails to note counts as work.
func watchMove(ctx context.Context, c git.Checkout, incoming []string) (noteLeftovers func()) {
	if !slices.ContainsFunc(incoming, func(name string) bool {
		return path.Base(name) == ".gitattributes" || path.Base(name) == ".gitignore" || exists(filepath.Join(c.Root, name, ".git"))
	}) {
		return func() {}
	}
	began := time.Now()
	before, _, err := ownStatus(ctx, c)
	if err != nil {
		return func() {}
	}
	worked := map[string]bool{}
	for _, name := range slices.Concat(before.Changed, before.Untracked) {
		worked[strings.TrimSuffix(name, "/")] = true
	}
	return func() {
		after, _, err := ownStatus(ctx, c)
		if err != nil {
			return
		}
		l := readInventory(c)
		for _, name := range slices.Concat(after.Changed, after.Untracked) {
			// Someone may be at work in the tree meanwhile.
			info, err := os.Lstat(filepath.Join(c.Root, name))
			if err == nil && info.ModTime().Before(began) && !worked[strings.TrimSuffix(name, "/")] {
				l.add(ctx, c, after, name, byMerge)
			}
		}
		_ = l.write(c)
	}
}

// makeWay follows a move's failure. If only leftovers were in the way, and they
// can be had again, it runs the command once more without them.
func makeWay(ctx context.Context, c git.Checkout, from, to git.Hash, incoming []string, command func() error, failure error) error {
	own, leftovers, _ := ownStatus(ctx, c) // without an explanation, git's own stands
	ignored, _ := c.Repo().Ignored(ctx)
	l, worked := readInventory(c), meeting(slices.Concat(own.Changed, own.Untracked), incoming)
	var spare, staged, others []string
	for _, name := range meeting(slices.Concat(leftovers, ignored), incoming) {
		entry, tracked := own.Entries[name]
		switch {
		case tracked && exists(filepath.Join(c.Root, name, ".git")): // a submodule, which git does not enter
		case tracked, l.notes[name].origin == bySetup && l.holds(ctx, c, own, name):
			spare = append(spare, name)
			if entry.Head != entry.Index {
				staged = append(staged, name)
			}
		default:
			others = append(others, name)
		}
	}
	if len(worked) == 0 && len(spare) > 0 {
		failure = c.Repo().Unstage(ctx, from, staged)
		if failure == nil {
			failure = without(c, spare, command)
		}
	}
	if blocked := slices.Concat(worked, others); failure != nil && len(blocked) > 0 {
		return &ConflictError{Paths: blocked, Commit: to, Uncommitted: true}
	}
	return failure
}

// without runs command with files out of the way, and puts them back if it
// fails. Git takes a tracked file that is missing for unchanged.
func without(c git.Checkout, names []string, command func() error) error {
	aside, err := os.MkdirTemp(c.Root, ".teamctl-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(aside)
	place := func(i int) string { return filepath.Join(aside, fmt.Sprint(i)) }
	for i, name := range names {
		_ = os.Rename(filepath.Join(c.Root, name), place(i)) // one that stays stops the command
	}
	if err = command(); err != nil {
		for i, name := range names {
			_ = os.Rename(place(i), filepath.Join(c.Root, name)) // as above, or it was missing
		}
	}
	return err
}
