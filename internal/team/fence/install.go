package fence

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/sys/whole"
	"teamctl/internal/words"
)

var (
	//go:embed wrapper.sh
	wrapperScript string
	//go:embed startup.sh
	startupScript string
	//go:embed hook.sh
	hookScript string
)

// marker is a file in each folder that holds a wrapper, so that the search for the real git can pass over it.
const marker = ".teamctl-wrapper"

// shellVariables make bash and zsh read startup.sh, and git find its helpers beside
// the wrapper. The value that one had before is kept under its name with a prefix.
var shellVariables = []string{"BASH_ENV", "ZDOTDIR", "GIT_EXEC_PATH"}

const keptPrefix = "TEAMCTL_FORMER_"

// Variables names what an agent's shell must inherit besides PATH.
func Variables() []string {
	return []string{dirVariable, "BASH_ENV", "ZDOTDIR", keptPrefix + "BASH_ENV", keptPrefix + "ZDOTDIR", keptPrefix + "GIT_EXEC_PATH"}
}

// enter writes the fence's files and returns env with the wrapper first on PATH.
func (f *Fence) enter(ctx context.Context, binary string, env []string) ([]string, error) {
	env = (&exec.Cmd{Env: env}).Environ()
	if lookup(env, dirVariable) != "" {
		env = append(env, outside(env)...)
	}
	bin, err := f.install(ctx, binary)
	if err != nil {
		return nil, fmt.Errorf("giving the agent its git wrapper: %w", err)
	}
	for _, name := range shellVariables {
		env = append(env, keptPrefix+name+"="+lookup(env, name))
	}
	// Bash expands this variable as if it stood in double quotes.
	startup := strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`").Replace(filepath.ToSlash(f.path(".zshenv")))
	env = append(env, dirVariable+"="+f.dir, "BASH_ENV="+startup, "ZDOTDIR="+f.dir,
		"PATH="+bin+string(os.PathListSeparator)+lookup(env, "PATH"))
	return (&exec.Cmd{Env: env}).Environ(), nil
}

// Leave takes the wrapper out of this process's environment. What teamctl does
// for an agent is not the agent's doing, and must not pay for the wrapper.
func Leave() {
	// Codex gives its MCP server PATH, and none of the other variables.
	if os.Getenv(dirVariable) == "" && !strings.Contains(os.Getenv("PATH"), "teamctl-fence") {
		return
	}
	for _, entry := range outside(os.Environ()) {
		if name, value, _ := strings.Cut(entry, "="); value == "" {
			_ = os.Unsetenv(name) // the names are valid
		} else {
			_ = os.Setenv(name, value)
		}
	}
}

// outside lists the variables that a fence has changed, as they were before.
func outside(env []string) []string {
	dirs := slices.DeleteFunc(filepath.SplitList(lookup(env, "PATH")), func(dir string) bool {
		_, err := os.Lstat(filepath.Join(dir, marker))
		return err == nil
	})
	former := []string{"PATH=" + strings.Join(dirs, string(os.PathListSeparator))}
	for _, name := range shellVariables {
		former = append(former, name+"="+lookup(env, keptPrefix+name))
	}
	return former
}

func lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if key, value, _ := strings.Cut(entry, "="); key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// install writes what is missing or outdated, and returns the folder for PATH.
func (f *Fence) install(ctx context.Context, binary string) (bin string, err error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return "", err
	}
	for _, folder := range []string{"bin", "libexec", "hooks"} {
		if err := os.MkdirAll(f.path(folder), 0o777); err != nil {
			return "", err
		}
	}
	onPath, err := f.nameForPath()
	if err != nil {
		return "", err
	}
	bin = filepath.Join(onPath, "bin")
	spec, err := json.Marshal(f)
	if err != nil {
		return "", err
	}
	head := "#!/bin/sh\n" + assign("fence", f.dir) + assign("binary", binary)
	wrapper := head + assign("program", program) + assign("libexec", filepath.Join(onPath, "libexec")) + wrapperScript
	files := map[string]string{
		"fence.json":        string(spec),
		".zshenv":           assign("_teamctl_bin", bin) + startupScript,
		"bin/git":           wrapper,
		"bin/" + marker:     "",
		"libexec/git":       wrapper,
		"libexec/" + marker: "",
		"hooks.config":      "[core]\n\thooksPath = " + git.ConfigValue(filepath.ToSlash(f.path("hooks"))) + "\n",
	}
	for _, name := range git.HookNames() {
		files["hooks/"+name] = head + hookScript
	}
	for name, content := range files {
		if old, unread := os.ReadFile(f.path(name)); unread != nil || !bytes.Equal(old, []byte(content)) {
			err = errors.Join(err, whole.File{Data: []byte(content), Perm: 0o777}.Replace(f.path(name)))
		}
	}
	return bin, errors.Join(err, f.linkHelpers(ctx, program))
}

func assign(name, path string) string { return name + "=" + words.Quote(filepath.ToSlash(path)) + "\n" }

// nameForPath returns the fence's folder, or a link to it if PATH cannot hold its name.
func (f *Fence) nameForPath() (string, error) {
	if !strings.ContainsRune(f.dir, os.PathListSeparator) {
		return f.dir, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	link := filepath.Join(cache, fmt.Sprintf("teamctl-fence-%.8x", sha256.Sum256([]byte(f.dir))))
	if target, _ := os.Readlink(link); target == f.dir {
		return link, nil
	}
	return link, errors.Join(os.MkdirAll(cache, 0o700), git.Symlink(f.dir, link))
}

// linkHelpers makes libexec a copy of git's own folder of helpers, in which git is
// the wrapper. Git puts that folder first on the PATH of all that it starts: shell
// aliases, hooks, `rebase --exec`, and itself for an autostash. Without links, as
// on Windows, it keeps its own folder.
func (f *Fence) linkHelpers(ctx context.Context, program string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	source := git.Program{Path: program, Env: git.Environ()}.Ask(ctx, "--exec-path")
	stamp := f.path("libexec", ".source")
	if linked, _ := os.Readlink(stamp); linked == source {
		return nil
	}
	helpers, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	link := func(target, name string) error {
		_ = os.Remove(name) // an earlier version of git may have had it too
		return os.Symlink(target, name)
	}
	for _, helper := range helpers {
		if helper.Name() == "git" {
			continue
		}
		if err := link(filepath.Join(source, helper.Name()), f.path("libexec", helper.Name())); err != nil {
			return err
		}
	}
	return link(source, stamp)
}
