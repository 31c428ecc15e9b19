package git

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// Canonical gives an existing absolute path its one spelling, so that paths can
// be compared as text: links are resolved, such as macOS's /var, and on a disk
// that ignores letter case each name is written as the disk has it.
func Canonical(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || runtime.GOOS == "windows" { // there it has set the case too
		return path, err
	}
	known := ""
	if runtime.GOOS == "darwin" {
		known, _ = syscall.Getwd() // unlike $PWD it is spelled right, which spares reading its folders
	}
	return storedCase(path, known), nil
}

// storedCase respells path, apart from the folders that it shares with known.
func storedCase(path, known string) string {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if parent == path || strings.HasPrefix(known+"/", path+"/") {
		return path
	}
	if other := otherCase(name); other != name {
		if _, err := os.Lstat(filepath.Join(parent, other)); err == nil {
			name = storedName(parent, name)
		} else if runtime.GOOS != "darwin" { // where a disk that minds case hangs below one that does not
			return path
		}
	}
	return filepath.Join(storedCase(parent, known), name)
}

func otherCase(name string) string {
	if upper := strings.ToUpper(name); upper != name {
		return upper
	}
	return strings.ToLower(name)
}

func storedName(dir, name string) string {
	folder, err := os.Open(dir)
	if err != nil {
		return name
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0) // a name that is not found stays as it is
	at := slices.IndexFunc(names, func(stored string) bool { return strings.EqualFold(stored, name) })
	if at < 0 || slices.Contains(names, name) {
		return name
	}
	return names[at]
}

// ignoresCase reports whether a git directory is on a disk that ignores letter case.
func ignoresCase(gitDir string) bool {
	_, err := os.Lstat(filepath.Join(gitDir, "hEAD"))
	return err == nil
}
