package planfile

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"teamctl/ownership"
)

var pathText = sync.OnceValue(func() (m struct{ word, place, file *regexp.Regexp }) {
	m.word = regexp.MustCompile("`[^`\n]+`|[^\\s`，。、（）]+")
	m.place = regexp.MustCompile(`(?::|#L)\d[\dL:-]*$`)
	m.file = regexp.MustCompile(`^\.?[\w-]+/(?:[\pL\d_.()\[\]@+$-]+/)*[\pL\d_.()\[\]+$-]*\.[a-z][a-z\d]{0,9}$`)
	return m
})

// manifests mark the folder of a package, from which a plan inside it may count its paths.
var manifests = []string{"package.json", "go.mod", "Cargo.toml", "pyproject.toml", "pom.xml", "build.gradle", "Gemfile", "composer.json"}

// PathsIn returns the words and code spans of a text that could be paths, as they are written.
func PathsIn(text string) (paths []string) {
	m := pathText()
	for _, word := range m.word.FindAllString(text, -1) {
		if _, target, linked := strings.Cut(word, "]("); linked {
			word = target
		}
		if !strings.HasPrefix(word, "`") {
			word = strings.TrimRight(strings.TrimLeft(word, "*([<\"'“@"), "*)]>\"'”.,;:!?")
		}
		word, _, _ = strings.Cut(m.place.ReplaceAllString(strings.Trim(word, "`"), ""), "#")
		word = strings.TrimPrefix(word, "./")
		if word != "" && !strings.Contains(word, "://") {
			paths = append(paths, word)
		}
	}
	return paths
}

// A tree is the repository, as seen from a plan's folder.
type tree struct {
	files, folders map[string]bool
	called         map[string]int // how many files have each name
	homes          []string       // the plan's folder and those above it, but for the root
	inPackage      bool
}

func treeOf(files []string, plan string) *tree {
	t := &tree{files: map[string]bool{}, folders: map[string]bool{}, called: map[string]int{}}
	for _, file := range files {
		t.files[file] = true
		t.called[path.Base(file)]++
		for dir := path.Dir(file); dir != "." && !t.folders[dir]; dir = path.Dir(dir) {
			t.folders[dir] = true
		}
	}
	for dir := path.Dir(plan); dir != "." && dir != path.Dir(dir); dir = path.Dir(dir) {
		t.homes = append(t.homes, dir)
		t.inPackage = t.inPackage || slices.ContainsFunc(manifests, func(name string) bool { return t.files[dir+"/"+name] })
	}
	return t
}

// resolve returns the file that a word names in full, or nothing if it names none or could mean several.
func (t *tree) resolve(word string) string {
	top, _, inFolder := strings.Cut(word, "/")
	switch {
	case !inFolder && t.files[word] && t.called[word] == 1 && !t.inPackage && strings.Contains(word, "."):
		return word
	case !inFolder || path.Clean(word) != word || !t.files[word] && !pathText().file.MatchString(word):
		return ""
	}
	var meanings []string
	for _, home := range append(slices.Clone(t.homes), ".") {
		if t.folders[path.Join(home, top)] {
			meanings = append(meanings, path.Join(home, word))
		}
	}
	switch {
	case len(meanings) == 1:
		return meanings[0]
	case len(meanings) == 0 && !t.inPackage:
		return word
	}
	return ""
}

// findFiles gives each task what its ownership section grants. Any other gets
// the paths that it writes in full and no other task does.
func (d *draft) findFiles(tasks []*node, opts Options) {
	t := treeOf(opts.Files, opts.Path)
	named := make([][]string, len(tasks))
	namers := map[string]int{}
	for i, n := range tasks {
		if n.verbatim {
			continue
		}
		for _, word := range PathsIn(n.Subject + "\n" + prose(n.body)) {
			if file := t.resolve(word); file != "" && len(named[i]) < maxPaths && !slices.Contains(named[i], file) {
				named[i] = append(named[i], file)
				namers[strings.ToLower(file)]++
			}
		}
	}
	for i, n := range tasks {
		if d.readOwnership(n) {
			continue
		}
		for _, file := range named[i] {
			if pattern := ownership.Literal(file); namers[strings.ToLower(file)] == 1 && (ownership.Set{pattern}).Validate() == nil {
				n.Paths = append(n.Paths, pattern)
			}
		}
	}
}

// readOwnership reports whether a task says outright what it owns.
func (d *draft) readOwnership(n *node) bool {
	text := n.Description
	if d.Format != TeamFile {
		text = n.Subject + "\n" + n.body + n.Description
		// "Files to modify" only names files, which another task may name too.
		lower := strings.ToLower(text)
		if !slices.ContainsFunc([]string{"ownership", "owns", "owned", "you own"}, func(w string) bool { return strings.Contains(lower, w) }) {
			return false
		}
	}
	reading := ownership.ReadDescription(text, n.Owns)
	stated := d.Format == TeamFile || len(reading.Specs) > 0 || reading.None || strings.Contains(strings.ToLower(text), "file ownership")
	if stated {
		n.Owns = reading.Specs
		for _, note := range reading.Notes {
			d.notef("%s: %s", n.Place, note)
		}
	}
	return stated
}
