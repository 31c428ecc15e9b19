// Package inspect reads commits for the gate's rules, and asks an installed
// scanner about them. It changes nothing, and knows no task and no verdict.
package inspect

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/gate"
	"teamctl/internal/team/state"
	"teamctl/ownership"
)

// Work says what to inspect.
type Work struct {
	Before git.Hash   // the commit or tree that it starts from
	Tip    git.Hash   // its last commit
	Known  []git.Hash // commits whose ancestors are no part of it

	Checks  []string // the shell commands that judge it
	Guarded ownership.Region
	Private []string                         // globs from the top for files that count as ignored, whatever git says
	Note    func(format string, args ...any) // is told if the scanner fails
}

// Result is what the gate makes of some work.
type Result struct {
	Changed bool // its files differ from those that it started from
	Flags   []state.Flag
}

// Run applies the gate's rules.
func Run(ctx context.Context, c git.Checkout, w Work) (Result, error) {
	repo := c.Repo()
	whole, err := repo.Edits(ctx, w.Before, w.Tip)
	if err != nil {
		return Result{}, err
	}
	commits, err := repo.EditsBeyond(ctx, w.Tip, w.Known)
	if err != nil || len(whole)+len(commits) == 0 {
		return Result{}, err
	}
	objects, err := repo.ReadObjects()
	if err != nil {
		return Result{}, err
	}
	defer objects.Close()
	r := &reader{objects: objects, blobs: map[string]gate.Blob{}}
	r.ignored, err = r.ignoredAmong(ctx, c, w, whole, addedBy(commits))
	if err != nil {
		return Result{}, err
	}

	var history gate.History
	for _, edits := range commits {
		history.Add(r.changes(edits))
		if len(edits) > 0 {
			history.AddMessage(r.message(edits[0].Commit))
		}
	}
	for _, e := range whole {
		if e.IsRepository && e.Before == "" && !strings.Contains(r.file(w.Tip, ".gitmodules"), e.Path) {
			history.AddRepository(e.Path)
		}
	}
	for _, place := range slices.Sorted(maps.Values(r.ignored)) {
		history.AddIgnored(place)
	}
	if err := r.scan(ctx, c, w, &history); err != nil && w.Note != nil {
		w.Note("only the built-in rules have looked for secrets: %v", err)
	}
	flags := gate.Judge(gate.Work{
		Changes: r.changes(whole), Checks: w.Checks, Guarded: w.Guarded,
		Base: func(file string) string { return r.file(w.Before, file) },
	})
	return Result{Changed: len(whole) > 0, Flags: slices.Concat(history.Flags(), flags)}, fail.First(r.err, ctx.Err())
}

// reader reads each blob once, and keeps its first error.
type reader struct {
	objects *git.ObjectReader
	blobs   map[string]gate.Blob
	ignored map[string]string // each added file that git ignores, with the outermost ignored folder or itself
	err     error
}

func (r *reader) blob(name string) gate.Blob {
	b, known := r.blobs[name]
	if known || name == "" || r.err != nil {
		return b
	}
	b.ID = name
	b.Size, b.Text, r.err = r.objects.Blob(name, gate.LargeFile)
	r.blobs[name] = b
	return b
}

func (r *reader) message(commit git.Hash) (text string) {
	if r.err == nil {
		text, r.err = r.objects.Message(commit, gate.LargeFile)
	}
	return text
}

func (r *reader) file(tree git.Hash, file string) string {
	if file == "." || strings.HasPrefix(file, "../") { // git would take it as relative to its own folder
		return ""
	}
	return r.blob(string(tree) + ":" + file).Text
}

// changes leaves out what is in an ignored folder. That is flagged as a whole, and may be all of node_modules.
func (r *reader) changes(edits []git.Edit) (changes []gate.Change) {
	for _, e := range edits {
		if !strings.HasSuffix(r.ignored[e.Path], "/") {
			changes = append(changes, gate.Change{Path: e.Path, Before: r.blob(string(e.Before)), After: r.blob(string(e.After))})
		}
	}
	return changes
}

// ignoredAmong goes by the rules before the work and after it, so it does not help to take a line out of .gitignore.
func (r *reader) ignoredAmong(ctx context.Context, c git.Checkout, w Work, whole []git.Edit, added []string) (map[string]string, error) {
	folders := map[string]bool{}
	if len(added) == 0 {
		return nil, nil
	}
	for _, file := range added {
		for _, folder := range foldersOf(file) {
			folders[folder] = true
		}
	}
	trees := []git.Hash{w.Before}
	if slices.ContainsFunc(whole, func(e git.Edit) bool { return path.Base(e.Path) == ".gitignore" }) {
		trees = append(trees, w.Tip)
	}
	found := map[string]string{}
	for _, tree := range trees {
		rules := map[string]string{".gitignore": r.file(tree, ".gitignore")}
		for _, glob := range w.Private {
			rules[".gitignore"] += "\n/" + strings.TrimPrefix(glob, "./")
		}
		for folder := range folders {
			if text := r.file(tree, folder+".gitignore"); text != "" {
				rules[folder+".gitignore"] = text
			}
		}
		ignored, err := c.IgnoredUnder(ctx, rules, slices.AppendSeq(slices.Clone(added), maps.Keys(folders)))
		if err != nil {
			return nil, err
		}
		for _, file := range added {
			places := append(foldersOf(file), file)
			if ignored[file] {
				found[file] = places[slices.IndexFunc(places, func(place string) bool { return ignored[place] })]
			}
		}
	}
	return found, nil
}

// addedBy lists the files that any commit adds, but for those that it has only moved.
func addedBy(commits [][]git.Edit) (added []string) {
	for _, edits := range commits {
		deleted := map[git.Hash]string{}
		for _, e := range edits {
			if e.After == "" {
				deleted[e.Before] = e.Path
			}
		}
		for _, e := range edits {
			if e.Before == "" && e.After != "" && deleted[e.After] == "" {
				added = append(added, e.Path)
			}
		}
	}
	return added
}

// foldersOf lists those around a file, outermost first, each with its slash.
func foldersOf(file string) (folders []string) {
	for i := range len(file) {
		if file[i] == '/' {
			folders = append(folders, file[:i+1])
		}
	}
	return folders
}
