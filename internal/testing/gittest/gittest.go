// Package gittest makes real scratch repositories for tests, cut off from the
// configuration of whoever runs them. Only tests and the benchmark import it.
package gittest

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Env returns the variables that give git an empty home and a test identity.
func Env(home string) []string {
	return []string{
		"HOME=" + home, "XDG_CONFIG_HOME=" + filepath.Join(home, ".config"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid",
	}
}

// Main runs a package's tests with Env set for the whole process, and returns
// their exit code. Unless TMPDIR is set, their files stay in memory where the
// system allows: they make and flush a great many.
func Main(m *testing.M) int {
	scratch, err := os.MkdirTemp(cmp.Or(os.Getenv("TMPDIR"), inMemory()), "t")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	home := filepath.Join(scratch, "home")
	if err := errors.Join(os.Mkdir(home, 0o777), os.Setenv("TMPDIR", scratch), Isolate(home)); err != nil {
		panic(err)
	}
	return m.Run()
}

// Isolate sets Env for the whole process. It first drops git's other variables,
// which inside a hook point at the developer's own repository.
func Isolate(home string) (err error) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") && name != "GIT_EXEC_PATH" {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	for _, entry := range Env(home) {
		name, value, _ := strings.Cut(entry, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

// Run runs git in dir and returns its trimmed output. A failure ends the test.
func Run(t testing.TB, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Write writes a file below dir, making its folders.
func Write(t testing.TB, dir, name, content string) {
	t.Helper()
	file := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

// Commit writes one file, commits it and returns the commit's name.
func Commit(t testing.TB, dir, name, content string) string {
	t.Helper()
	Write(t, dir, name, content)
	Run(t, dir, "add", "--", ":(literal)"+name)
	Run(t, dir, "commit", "-q", "-m", "chore: write "+name)
	return Run(t, dir, "rev-parse", "HEAD")
}

// Repo makes a repository with one commit on main. Its parent folder is
// scratch space too, for the worktrees that go beside it.
func Repo(t testing.TB, initArgs ...string) string {
	t.Helper()
	parent, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	Run(t, parent, append([]string{"init", "-q", "-b", "main", "repo"}, initArgs...)...)
	dir := filepath.Join(parent, "repo")
	Commit(t, dir, "README.md", "# scratch\n")
	return dir
}
