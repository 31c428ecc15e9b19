package proc

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows/registry"
)

// Locate lets cmd name sh, which Git for Windows keeps off PATH, or a batch
// file, whose arguments cmd.exe would read as commands. A failure shows when
// cmd is started. The other functions of this package call it themselves.
func Locate(cmd *exec.Cmd) {
	if cmd.Args[0] == "sh" && cmd.Err != nil {
		cmd.Path, cmd.Err = gitShell()
		return
	}
	if cmd.Err != nil {
		return
	}
	path := cmd.Path
	if !filepath.IsAbs(path) {
		path, _ = filepath.Abs(filepath.Join(cmd.Dir, path))
	}
	path, err := exec.LookPath(path) // for its extension
	if ext := strings.ToLower(filepath.Ext(path)); err != nil || ext != ".cmd" && ext != ".bat" {
		return
	}
	if direct := behindShim(path); direct != nil {
		cmd.Args = append(direct, cmd.Args[1:]...)
		cmd.Path, cmd.Err = exec.LookPath(cmd.Args[0])
		return
	}
	line, err := batchLine(append([]string{path}, cmd.Args[1:]...))
	cmd.Path, cmd.Err = filepath.Join(os.Getenv("SystemRoot"), "System32", "cmd.exe"), err
	attributes(cmd).CmdLine = "cmd.exe /d /v:off /s /c " + line
}

func gitShell() (string, error) {
	shell := ""
	if git, err := exec.LookPath("git"); err == nil {
		shell = shellBeside(git)
	}
	// A package manager's git on PATH may be a mere forwarder.
	for _, root := range []registry.Key{registry.CURRENT_USER, registry.LOCAL_MACHINE} {
		if key, err := registry.OpenKey(root, `SOFTWARE\GitForWindows`, registry.QUERY_VALUE); err == nil {
			if dir, _, err := key.GetStringValue("InstallPath"); err == nil {
				shell = cmp.Or(shell, shellBeside(dir))
			}
			_ = key.Close()
		}
	}
	if shell == "" {
		return "sh", errors.New("sh is neither on PATH nor beside git; install Git for Windows, or put its bin folder on PATH")
	}
	return shell, nil
}
