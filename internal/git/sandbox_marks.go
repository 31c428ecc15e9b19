package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Claude Code's sandbox can only protect a path that exists. So it makes some in the
// git directory, empty, and leaves them there. Its marks show that it has been at work.
const sandboxMark = ".claude-sandbox-noreplace"

var (
	markedFolders = []string{"info", "lfs/tmp", "lfs", "objects/info/commit-graphs", "objects/info"}
	// A folder comes after those in it. Git does the same with or without any of these while it is empty.
	sandboxFolders = []string{"lfs/tmp", "lfs", "objects/info/commit-graphs", "NOTES_MERGE_WORKTREE", "glab-cli", "remotes"}
	sandboxFiles   = []string{"config.worktree", "objects/info/alternates"}
)

// SandboxMarks lists the empty files and folders that an agent's sandbox has left in
// the git directory, in an order for removal. It lists none while a sandbox relies on them.
func SandboxMarks(c Checkout) (paths []string) {
	addIfHollow := func(name string) {
		dir := filepath.Join(c.CommonDir, name)
		info, statErr := os.Lstat(dir)
		entries, err := os.ReadDir(dir)
		isOther := func(entry os.DirEntry) bool { return !slices.Contains(paths, filepath.Join(dir, entry.Name())) }
		if statErr == nil && err == nil && info.IsDir() && !slices.ContainsFunc(entries, isOther) {
			paths = append(paths, dir)
		}
	}
	for _, folder := range markedFolders {
		addIfHollow(folder + "/" + sandboxMark)
	}
	if len(paths) == 0 {
		return nil
	}
	_, noMerge := os.Lstat(filepath.Join(c.CommonDir, "NOTES_MERGE_PARTIAL"))
	for _, folder := range sandboxFolders {
		if folder != "NOTES_MERGE_WORKTREE" || noMerge != nil {
			addIfHollow(folder)
		}
	}
	for _, name := range sandboxFiles {
		file := filepath.Join(c.CommonDir, name)
		if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
			paths = append(paths, file)
		}
	}
	if anyMounted(paths) {
		return nil
	}
	return paths
}

// RemoveSandboxMarks removes what SandboxMarks lists.
func RemoveSandboxMarks(c Checkout) {
	for _, path := range SandboxMarks(c) {
		_ = os.Remove(path) // a folder that has been filled since stays
	}
}

// anyMounted reports whether a process on Linux has a mount on one of the paths. Removing that path would lift its protection.
func anyMounted(paths []string) bool {
	escape := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`)
	tables, _ := filepath.Glob("/proc/[0-9]*/mountinfo") // the pattern is valid
	for _, table := range tables {
		mounts, _ := os.ReadFile(table) // the process may have ended
		if slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(string(mounts), " "+escape.Replace(path)+" ") }) {
			return true
		}
	}
	return false
}
