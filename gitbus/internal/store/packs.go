package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"teamctl/internal/sys/plain"
)

// scan lists the packs again, opening none, and reports whether they changed.
func (d *direct) scan() (changed bool, err error) {
	dirs := withAlternates(d.objectDir, nil)
	if incoming := os.Getenv("GIT_QUARANTINE_PATH"); incoming != "" {
		dirs = append(dirs, incoming) // where a push waits for the verdict of the hook that this runs in
	}
	d.alternates = dirs[1:]
	var names []string
	for _, dir := range dirs {
		entries, err := os.ReadDir(filepath.Join(dir, "pack"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		for _, entry := range entries {
			if name, ok := strings.CutSuffix(entry.Name(), ".idx"); ok {
				names = append(names, filepath.Join(dir, "pack", name))
			}
		}
	}
	d.packs = slices.DeleteFunc(d.packs, func(p *pack) bool {
		if i := slices.Index(names, p.name); i >= 0 {
			names = slices.Delete(names, i, i+1)
			return false
		}
		p.close()
		changed, d.bases = true, nil
		return true
	})
	for _, name := range names {
		d.packs = append(d.packs, &pack{name: name})
	}
	return changed || len(names) > 0, nil
}

// withAlternates appends dir to found, and then the object folders that it
// borrows from.
func withAlternates(dir string, found []string) []string {
	const most = 32 // ends a loop through symbolic links
	if slices.Contains(found, dir) || len(found) == most {
		return found
	}
	found = append(found, dir)
	list, _ := plain.ReadFile(filepath.Join(dir, "info", "alternates")) // most repositories have none
	for line := range strings.Lines(string(list)) {
		line = strings.TrimRight(line, "\r\n")
		if line == "" || line[0] == '#' {
			continue
		}
		if unquoted, err := strconv.Unquote(line); err == nil {
			line = unquoted
		}
		if !filepath.IsAbs(line) {
			line = filepath.Join(dir, line)
		}
		found = withAlternates(line, found)
	}
	return found
}
