package simulation

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// The project has sources, which tasks declare and append to, so that two
// changes conflict unless they share one line of history. Its busy files have
// sections, and two changes to the same section conflict.
const (
	busyFiles = 5
	sections  = 4
	// declaredBusy is the one busy file that a task may also declare.
	declaredBusy = "busy/0.txt"
	// The lock file lists every line of every source, so any two changes to sources conflict in it.
	relock = "cat */*.go */*.css | sort > lock"
)

func sources() (files []string) {
	for _, dir := range "abcdef" {
		for _, name := range []string{"x.go", "y.go", "x.css"} {
			files = append(files, string(dir)+"/"+name)
		}
	}
	return files
}

func busyFile(n int) string { return fmt.Sprintf("busy/%d.txt", n) }

// firstFiles is the project before any task.
func firstFiles() map[string]string {
	files := map[string]string{"lock": ""}
	for _, file := range sources() {
		files[file] = ""
	}
	for n := range busyFiles {
		for section := range sections {
			files[busyFile(n)] += fmt.Sprintf("section %d\nend %[1]d\ngap %[1]d\n", section)
		}
	}
	return files
}

func matchesAny(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, file) })
}

// taskFlags gives task id its patterns and dependencies. One in four declares no file.
func taskFlags(random *rand.Rand, id int) (flags []string) {
	patterns := []string{"a/**", "b/**", "c/**", "d/**", "e/**", "f/**", "**/x.css", "{a,b}/*.go", "c/y.go", "d/*.css",
		"{e,f}/x.go", declaredBusy}
	for range []int{0, 1, 1, 2}[random.IntN(4)] {
		flags = append(flags, "--owns", patterns[random.IntN(len(patterns))])
	}
	for range min(id-1, random.IntN(2)) {
		flags = append(flags, "--after", strconv.Itoa(1+random.IntN(id-1)))
	}
	return flags
}

// edit adds one line to one file.
type edit struct {
	file    string
	section int // of a busy file
	line    string
}

func (e edit) busy() bool { return strings.HasPrefix(e.file, "busy/") }

// editsFor is what one holder of a task does: it changes a source that the task
// declared, and finds one to three busy files.
func editsFor(random *rand.Rand, name string, owns []string) (edits []edit) {
	files := slices.DeleteFunc(sources(), func(file string) bool { return !matchesAny(owns, file) })
	if len(files) > 0 {
		files = []string{files[random.IntN(len(files))]}
	}
	for _, n := range random.Perm(busyFiles)[:1+random.IntN(3)] {
		files = append(files, busyFile(n))
	}
	for _, file := range files {
		edits = append(edits, edit{file: file, section: random.IntN(sections), line: file + " " + name})
	}
	return edits
}

func (e edit) apply(dir string) error {
	return rewrite(dir, e.file, func(text string) string {
		if !e.busy() {
			return text + e.line + "\n"
		}
		end := fmt.Sprintf("end %d\n", e.section)
		return strings.Replace(text, end, e.line+"\n"+end, 1)
	})
}

// settle keeps the lines of both sides of each conflict, once.
func settle(dir, file string) error {
	return rewrite(dir, file, func(text string) string {
		var kept []string
		for line := range strings.Lines(text) {
			if !strings.ContainsAny(line[:1], "<=>") && !slices.Contains(kept, line) {
				kept = append(kept, line)
			}
		}
		return strings.Join(kept, "")
	})
}

func rewrite(dir, file string, change func(string) string) error {
	text, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, file), []byte(change(string(text))), 0o666)
}
