package git

import (
	"os"
	"path/filepath"
)

// RealPath follows the symbolic links in an absolute path to where a write
// would land. The path, and the target of a link in it, need not exist.
func RealPath(path string) string {
	const mostLinks = 40
	rest := ""
	for links := 0; ; {
		// One stat spares the walk from the top, for each folder that is yet to be made.
		if _, err := os.Stat(path); err == nil {
			if resolved, err := Canonical(path); err == nil {
				return filepath.Join(resolved, rest)
			}
		}
		parent := filepath.Dir(path)
		target, err := os.Readlink(path)
		switch {
		case err == nil && links < mostLinks:
			if !filepath.IsAbs(target) {
				resolved, _ := Canonical(parent) // it holds the link, so it exists
				target = filepath.Join(resolved, target)
			}
			path, links = target, links+1
		case parent == path:
			return filepath.Join(path, rest)
		default:
			path, rest = parent, filepath.Join(filepath.Base(path), rest)
		}
	}
}

// Relative spells an absolute path as git would in this checkout, after
// following links. It is "" for a path outside.
func (c Checkout) Relative(path string) (relative string, inside bool) {
	relative, err := filepath.Rel(c.Root, RealPath(path))
	if err != nil || !filepath.IsLocal(relative) {
		return "", false
	}
	return filepath.ToSlash(relative), true
}
