// Package companion finds the files that go with a plan: the plan itself, the
// text files that it cites, and the Markdown beside it. An agent's worktree has
// only what is committed, so it needs copies of the others.
package companion

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"teamctl/internal/git"
	"teamctl/internal/plan/planfile"
)

// Aside is the folder of a worktree for the copies that cannot be in their own
// place: of a plan outside the repository, and of a committed file that has changed.
const Aside = ".teamctl-plan"

const (
	maxFiles     = 100
	maxFileBytes = 1 << 20
)

// A Copy is a file that a worktree would lack, or have in an older version.
type Copy struct {
	Name string // in the repository; of a plan outside it, its base name
	To   string // where a worktree gets it
	Data []byte
	Mode fs.FileMode

	IsPlan bool
}

// Copies are those of one plan.
type Copies []Copy

// Find returns the copies for a plan at an absolute path, which is empty if the plan
// is no file of text. The paths that it cites are taken from text. No ignored file is among them.
func Find(ctx context.Context, here git.Checkout, plan, text string) (Copies, error) {
	if here.Root == "" {
		return nil, nil
	}
	var copies Copies
	name, inside := "", false
	if plan != "" {
		name, inside = here.Relative(plan)
	}
	if plan != "" && !inside {
		name = ""
		copies.add(plan, Copy{Name: filepath.Base(plan), To: Aside + "/" + filepath.Base(plan), IsPlan: true})
	}
	status, err := here.Repo().Status(ctx)
	if err != nil {
		return nil, err
	}
	// Claude Code's plans cite files by their absolute paths.
	belongs := belongsTo(name, strings.ReplaceAll(text, filepath.ToSlash(here.Root)+"/", ""))
	for _, file := range slices.Sorted(slices.Values(slices.Concat(status.Untracked, status.Changed))) {
		if !belongs(file) || len(copies) >= maxFiles && file != name {
			continue
		}
		to := file
		if isCommitted(status, file) {
			to = Aside + "/" + file
		}
		copies.add(filepath.Join(here.Root, file), Copy{Name: file, To: to, IsPlan: file == name})
	}
	return copies, nil
}

func isCommitted(status git.Status, file string) bool {
	entry, tracked := status.Entries[file]
	return slices.Contains(status.Unmerged, file) || tracked && strings.Trim(string(entry.Head), "0") != ""
}

// Cited returns those of a repository's files that a plan names, in the order in which it does.
// A path counts from the plan's folder or any above it, and the end of a path names the only file that ends so.
func Cited(plan, text string, files []string) (cited []string) {
	byName := map[string][]string{}
	for _, file := range files {
		byName[path.Base(file)] = append(byName[path.Base(file)], file)
	}
	seen := map[string]bool{}
	for _, word := range planfile.PathsIn(text) {
		if seen[word] {
			continue
		}
		seen[word] = true
		named := byName[path.Base(word)]
		meant := slices.DeleteFunc(meanings(plan, word), func(file string) bool { return !slices.Contains(named, file) })
		if len(meant) == 0 && path.Ext(word) != "" {
			// An absolute path of its author's machine ends with the file's, too.
			meant = slices.DeleteFunc(slices.Clone(named), func(file string) bool {
				return !strings.HasSuffix(file, "/"+word) && !strings.HasSuffix(word, "/"+file)
			})
		}
		if len(meant) == 1 && !slices.Contains(cited, meant[0]) {
			cited = append(cited, meant[0])
		}
	}
	return cited
}

// meanings returns the paths for which a word in a plan may stand.
func meanings(plan, word string) (paths []string) {
	for dir := path.Dir(plan); dir != "."; dir = path.Dir(dir) {
		paths = append(paths, path.Join(dir, word))
	}
	return append(paths, path.Clean(word))
}

// belongsTo returns the test of whether a file goes with the plan at a path in the repository, if it has one.
func belongsTo(plan, text string) func(file string) bool {
	home := path.Dir(plan)
	// A plan such as specs/cart/tasks.md has its folder to itself.
	ownsFolder := home != "." && strings.EqualFold(path.Base(plan), "tasks.md")
	cited := map[string]bool{}
	for _, word := range planfile.PathsIn(text) {
		for _, file := range meanings(plan, word) {
			cited[file] = true
		}
	}
	return func(file string) bool {
		isMarkdown := slices.Contains([]string{".md", ".markdown", ".mdx"}, strings.ToLower(path.Ext(file)))
		isBelow := ownsFolder && strings.HasPrefix(file, home+"/")
		switch {
		case mayHoldSecrets(file):
			return false
		case file == plan, cited[file]:
			return true
		case isBelow:
			return isMarkdown || cited[path.Dir(file)]
		}
		return plan != "" && isMarkdown && path.Dir(file) == home
	}
}

// mayHoldSecrets names what a plan often cites, and its author may have forgotten to ignore.
func mayHoldSecrets(file string) bool {
	name := strings.ToLower(path.Base(file))
	isEnv := strings.HasPrefix(name, ".env") && !strings.HasSuffix(name, ".example") || strings.HasSuffix(name, ".env")
	return isEnv || slices.Contains([]string{".pem", ".key"}, path.Ext(name))
}

// add takes a small, regular file of text, and passes over any other.
func (c *Copies) add(from string, file Copy) {
	if data, mode, ok := readText(from, maxFileBytes); ok {
		file.Data, file.Mode = data, mode
		*c = append(*c, file)
	}
}

// Text returns what is in a file of a worktree, if that is text within a limit, and unlikely to be secret.
func Text(root, file string, limit int) (string, bool) {
	if mayHoldSecrets(file) {
		return "", false
	}
	data, _, ok := readText(filepath.Join(root, file), limit)
	return string(data), ok
}

func readText(file string, limit int) (data []byte, mode fs.FileMode, ok bool) {
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > int64(limit) {
		return nil, 0, false
	}
	data, err = os.ReadFile(filepath.Clean(file))
	return data, info.Mode().Perm(), err == nil && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0
}

// Names lists the files.
func (c Copies) Names() []string {
	names := make([]string, len(c))
	for i, file := range c {
		names[i] = file.Name
	}
	return names
}

// Places lists where a worktree has them.
func (c Copies) Places() []string {
	places := make([]string, len(c))
	for i, file := range c {
		places[i] = file.To
	}
	return places
}

// Notice tells an agent of the copies. It names the plan's only if that is not in the plan's place, and is empty if nothing is left to say.
func (c Copies) Notice() string {
	var sentences, others []string
	for _, file := range c {
		switch {
		case !file.IsPlan:
			others = append(others, file.To)
		case file.To != file.Name:
			sentences = append(sentences, "Should your task leave something unclear, the whole plan is in "+file.To+".")
		}
	}
	if len(others) > 0 {
		list := strings.Join(others, ", ")
		sentences = append(sentences, "If your task refers to one of these uncommitted files, you have a copy to read: "+list+".")
	}
	if slices.ContainsFunc(c, func(file Copy) bool { return !file.IsPlan && file.To != file.Name }) {
		sentences = append(sentences, "One under "+Aside+" is newer than the file of that name in the repository.")
	}
	return strings.Join(sentences, " ")
}

// Write puts the copies into a folder, where nothing may lead them out of it.
func (c Copies) Write(folder string) error {
	if len(c) == 0 {
		return nil
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range c {
		if err := root.MkdirAll(path.Dir(file.To), 0o777); err != nil {
			return err
		}
		if err := root.WriteFile(file.To, file.Data, file.Mode); err != nil {
			return err
		}
	}
	return nil
}
