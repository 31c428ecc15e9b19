// Package gate holds the rules by which finished work is flagged: what it does
// to the base's tests and to whatever judges it, and what its commits add that
// should not be in a repository. The rules read file contents that they are
// given. They know no git, no task and no verdict, and they stop mistakes and
// shortcuts, not an author who studies them.
package gate

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"teamctl/internal/team/state"
	"teamctl/ownership"
)

// LargeFile is the size in bytes above which a file is flagged instead of read.
const LargeFile = 5 << 20

// Blob is one version of a file. The zero value is a file that does not exist.
type Blob struct {
	ID   string // equal for equal contents
	Size int
	Text string // empty above LargeFile
}

// Exists reports whether there is such a version.
func (b Blob) Exists() bool { return b.ID != "" }

// Change is one file before and after.
type Change struct {
	Path          string
	Before, After Blob
}

// Work is a piece of finished work, as a whole.
type Work struct {
	Changes []Change
	Checks  []string                 // the shell commands that judge it
	Base    func(path string) string // a file as it was before the work, or ""
	Guarded ownership.Region         // the policy's gate_paths
}

// Judge flags what the work as a whole does to tests, to what judges it and to the guarded paths.
func Judge(w Work) []state.Flag {
	flags := slices.Concat(weakenedTests(w.Changes), changedChecks(w))
	for _, c := range w.Changes {
		if w.Guarded.Match(c.Path) {
			detail := verb(c) + " a file in gate_paths"
			flags = append(flags, state.Flag{Kind: state.FlagPath, Path: c.Path, Detail: detail, Marks: markOf(c)})
		}
	}
	return flags
}

func verb(c Change) string {
	switch {
	case !c.Before.Exists():
		return "adds"
	case !c.After.Exists():
		return "deletes"
	}
	return "changes"
}

// digest is short, so that it tells findings apart without giving away a secret that went into it.
func digest(parts ...string) string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

func markOf(c Change) []string {
	if max(c.Before.Size, c.After.Size) > LargeFile {
		return []string{digest(c.After.ID)}
	}
	return markOfEdit(c.Before.Text, c.After.Text)
}

// markOfEdit names an edit by the lines that it adds and removes, which stay the
// same when it is merged with other work on the file.
func markOfEdit(before, after string) []string {
	old, now := strings.Split(before, "\n"), strings.Split(after, "\n")
	removed, added := bagOf(old).without(now), bagOf(now).without(old)
	if len(removed)+len(added) == 0 {
		return []string{digest(after)} // the lines have only changed places
	}
	return []string{digest(slices.Concat(removed.sorted(), []string{"->"}, added.sorted())...)}
}

// bag is a set that counts.
type bag map[string]int

func bagOf(items []string) bag {
	b := bag{}
	for _, item := range items {
		b[item]++
	}
	return b
}

// take removes an item, and reports whether it was there.
func (b bag) take(item string) bool {
	if b[item] == 0 {
		return false
	}
	b[item]--
	if b[item] == 0 {
		delete(b, item)
	}
	return true
}

func (b bag) without(items []string) bag {
	rest := maps.Clone(b)
	for _, item := range items {
		rest.take(item)
	}
	return rest
}

func (b bag) sorted() (items []string) {
	for _, item := range slices.Sorted(maps.Keys(b)) {
		items = append(items, slices.Repeat([]string{item}, b[item])...)
	}
	return items
}
