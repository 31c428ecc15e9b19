package planned

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Each look that the planner takes is a request, so the prompt has the likely ones in it, up to these sizes.
const (
	maxOutlineBytes = 10 << 10
	maxShownBytes   = 48 << 10 // of all files together
	maxShownFile    = 12 << 10
	// smallRepository is the number of files up to which all are shown, as far as there is room.
	smallRepository = 30
	maxNamesInRow   = 60
)

// A Survey is what the planner would otherwise go looking for.
type Survey struct {
	Files  []string // all of the repository's, sorted
	Wanted []string // those that the source cites, and its companions
	// Read returns the text of a file, or false if it has none of at most so many bytes that may be shown.
	Read func(file string, limit int) (string, bool)
}

// write adds the list of files to a prompt, and the text of those that matter most.
func (s Survey) write(b *strings.Builder) {
	if len(s.Files) > 0 {
		b.WriteString("\nThe repository's files, by folder:\n" + s.outline())
	}
	// In a larger repository a planner searches the code, and has little use for whole files of it.
	shown := slices.DeleteFunc(slices.Clone(s.Wanted), func(file string) bool { return !isDocument(file) })
	if len(s.Files) <= smallRepository {
		shown = slices.Concat(s.Wanted, s.Files)
	}
	room, seen := maxShownBytes, map[string]bool{}
	for _, file := range shown {
		if seen[file] || saysLittle(file) {
			continue
		}
		seen[file] = true
		if text, ok := s.Read(file, min(room, maxShownFile)); ok {
			room -= len(text) + len(file)
			fence := strings.Repeat("`", 3)
			for strings.Contains(text, fence) {
				fence += fence
			}
			fmt.Fprintf(b, "\nThe file %s, whole:\n%s\n%s\n%[2]s\n", file, fence, strings.TrimRight(text, "\n"))
		}
	}
}

func isDocument(file string) bool {
	return slices.Contains([]string{".md", ".mdx", ".markdown", ".txt", ".rst", ".adoc"}, strings.ToLower(path.Ext(file)))
}

// saysLittle names the files that are long and tell a planner nothing.
func saysLittle(file string) bool {
	name := strings.ToLower(path.Base(file))
	isLock := strings.Contains(name, "-lock.") || slices.Contains([]string{".lock", ".sum", ".svg"}, path.Ext(name))
	return isLock || strings.HasPrefix(name, "license") || strings.HasPrefix(name, "copying")
}

// outline lists the files of each folder. Where there are too many, the root and the
// folders of the wanted files keep their names, and the upper of the others are counted.
func (s Survey) outline() string {
	names := map[string][]string{}
	for _, file := range s.Files {
		names[path.Dir(file)] = append(names[path.Dir(file)], path.Base(file))
	}
	rows, size := map[string]string{}, 0
	for folder, files := range names {
		rows[folder] = folder + "/: " + strings.Join(files[:min(len(files), maxNamesInRow)], " ")
		if more := len(files) - maxNamesInRow; more > 0 {
			rows[folder] += fmt.Sprintf(" and %d more", more)
		}
		size += len(rows[folder])
	}
	if size > maxOutlineBytes {
		rows = s.abridge(rows, names)
	}
	var b strings.Builder
	for _, folder := range slices.Sorted(maps.Keys(rows)) {
		b.WriteString(rows[folder] + "\n")
	}
	if more := len(names) - len(rows); more > 0 {
		fmt.Fprintf(&b, "and %d more folders\n", more)
	}
	return b.String()
}

func (s Survey) abridge(rows map[string]string, names map[string][]string) map[string]string {
	near := map[string]bool{".": true}
	for _, file := range s.Wanted {
		near[path.Dir(file)] = true
	}
	rank := func(folder string) int {
		if near[folder] {
			return -1
		}
		return strings.Count(folder, "/")
	}
	kept, room := map[string]string{}, maxOutlineBytes
	byRank := func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) }
	for _, folder := range slices.SortedFunc(maps.Keys(rows), byRank) {
		row := rows[folder]
		if !near[folder] {
			row = fmt.Sprintf("%s/ (%d)", folder, len(names[folder]))
		}
		if len(row) < room {
			kept[folder] = row
			room -= len(row) + 1
		}
	}
	return kept
}
