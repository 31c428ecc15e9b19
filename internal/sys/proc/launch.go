package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// What Windows needs to start a program. It builds everywhere, to be tested everywhere.

// shellBeside finds the sh of the Git for Windows that holds a file or folder,
// such as cmd\git.exe. The one in bin is preferred: it puts sed, grep and the
// like on PATH. MinGit has only the other.
func shellBeside(inGit string) string {
	for range 4 {
		for _, shell := range []string{"bin/sh.exe", "usr/bin/sh.exe"} {
			if path := filepath.Join(inGit, shell); isFile(path) {
				return path
			}
		}
		inGit = filepath.Dir(inGit)
	}
	return ""
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// behindShim returns the command line that one of npm's .cmd shims stands for,
// or nil for any other batch file.
func behindShim(shim string) []string {
	data, _ := os.ReadFile(shim) // cmd.exe will say why it cannot be read
	text, dir := strings.TrimSpace(string(data)), filepath.Dir(shim)
	start, target, _ := strings.Cut(text[strings.LastIndexByte(text, '\n')+1:], `"%dp0%\`)
	target, rest, _ := strings.Cut(target, `"`)
	if strings.TrimSpace(rest) != "%*" || strings.Contains(text, "@SET ") { // that is how a shim sets variables
		return nil
	}
	target = filepath.Join(dir, strings.ReplaceAll(target, `\`, "/"))
	_, options, interpreted := strings.Cut(start, `"%_prog%"`)
	switch {
	case start == "" && strings.EqualFold(filepath.Ext(target), ".exe"):
		return []string{target}
	case !interpreted || !strings.Contains(text, `"_prog=node"`):
		return nil
	}
	node := filepath.Join(dir, "node.exe")
	if !isFile(node) {
		node = "node"
	}
	return append(append([]string{node}, strings.Fields(options)...), target)
}

// batchLine spells a batch file and its arguments for cmd.exe /s /c. Between
// quotes that takes all as text but for three things, which nothing can escape.
func batchLine(args []string) (string, error) {
	quoted := make([]string, len(args))
	for i, arg := range args {
		if strings.ContainsAny(arg, "\"%\r\n") {
			return "", fmt.Errorf("%s is a batch file, which cannot safely be given a quote, a percent sign or a line break; name the program that it starts instead", args[0])
		}
		// Backslashes before the closing quote would escape it for the program behind.
		quoted[i] = `"` + arg + arg[len(strings.TrimRight(arg, `\`)):] + `"`
	}
	return `"` + strings.Join(quoted, " ") + `"`, nil
}
