package commands

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// An agent runs the command in a hint as it stands, so each one in the source
// and in the manual must name a command and flags that exist.
func TestEveryQuotedCommandExists(t *testing.T) {
	quoted, root, found := regexp.MustCompile("`teamctl ([a-z][^`\n]*)`"), Tree(), 0
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, "_test.go") ||
			!strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, ".md") {
			return err
		}
		text, err := os.ReadFile(path)
		for _, match := range quoted.FindAllStringSubmatch(string(text), -1) {
			found++
			own, _, _ := strings.Cut(match[1], " -- ")
			words := strings.Fields(own)
			cmd, rest, _ := root.Find(words)
			isWord := len(rest) > 0 && regexp.MustCompile(`^[a-z]+$`).MatchString(rest[0])
			if cmd == root || cmd.HasSubCommands() && isWord && cmd.ValidateArgs(rest[:1]) != nil {
				t.Errorf("%s: %s names no command", path, match[0])
			}
			for _, flag := range regexp.MustCompile(`(?:^| )\[?--([a-z-]+)`).FindAllStringSubmatch(own, -1) {
				if flag[1] != "help" && cmd.Flag(flag[1]) == nil {
					t.Errorf("%s: %s: %s has no --%s", path, match[0], cmd.CommandPath(), flag[1])
				}
			}
		}
		return err
	})
	if err != nil || found < 100 {
		t.Fatalf("found %d commands: %v", found, err)
	}
}
