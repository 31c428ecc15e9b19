package git

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CommandLine is a git command as someone else has typed it.
type CommandLine struct {
	Options [][]string // git's own, which precede the command, each with its value if that is a separate word
	Name    string     // such as commit; empty if there is none
	Args    []string
}

// ParseCommandLine splits git's arguments at the command. Git accepts no
// abbreviation of its own options, only of a command's.
func ParseCommandLine(args []string) CommandLine {
	takesValue := []string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--super-prefix", "--config-env",
		"--attr-source", "--shallow-file"}
	var line CommandLine
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		size := 1
		if slices.Contains(takesValue, args[0]) && len(args) > 1 {
			size = 2
		}
		line.Options = append(line.Options, args[:size])
		args = args[size:]
	}
	if len(args) > 0 {
		line.Name, line.Args = args[0], args[1:]
	}
	return line
}

// Words puts the command line together again.
func (l CommandLine) Words() []string {
	if l.Name == "" {
		return slices.Concat(l.Options...)
	}
	return l.With(append([]string{l.Name}, l.Args...)...)
}

// With returns another command under the same options.
func (l CommandLine) With(command ...string) []string {
	return append(slices.Concat(l.Options...), command...)
}

// splitOption returns the name and the value of one of git's own options.
func splitOption(option []string) (name, value string) {
	if len(option) > 1 {
		return option[0], option[1]
	}
	name, value, _ = strings.Cut(option[0], "=")
	return name, value
}

// Without drops those of git's own options that match.
func (l CommandLine) Without(drop func(name, value string) bool) CommandLine {
	l.Options = slices.DeleteFunc(slices.Clone(l.Options), func(option []string) bool { return drop(splitOption(option)) })
	return l
}

// Path is where a path among the arguments leads, after every -C.
func (l CommandLine) Path(path string) string {
	dir, _ := os.Getwd() // git fails by itself without one
	enter := func(next string) {
		if filepath.IsAbs(next) {
			dir = next
		} else {
			dir = filepath.Join(RealPath(dir), next)
		}
	}
	for _, option := range l.Options {
		if name, value := splitOption(option); name == "-C" {
			enter(value)
		}
	}
	enter(path)
	return RealPath(dir)
}

// Checkout finds the checkout on whose HEAD and index the command would act.
func (l CommandLine) Checkout() (Checkout, error) {
	gitDir := os.Getenv("GIT_DIR")
	for _, option := range l.Options {
		if name, value := splitOption(option); name == "--git-dir" {
			gitDir = value
		}
	}
	c, err := Discover(l.Path(cmp.Or(gitDir, ".")))
	if err != nil || c.Root != "" || c.GitDir == c.CommonDir {
		return c, err
	}
	dotGit, err := readPointer(filepath.Join(c.GitDir, "gitdir"), "")
	c.Root = RealPath(filepath.Dir(dotGit))
	return c, err
}

// Has reports whether the command is given a long option, in full or abbreviated
// down to shortest, or any of the short ones, alone or in a bundle. A bundle ends
// at a letter of takesValue, after which the value follows.
func (l CommandLine) Has(long, shortest, letters, takesValue string) bool {
	for _, arg := range l.beforePaths() {
		name, _, _ := strings.Cut(arg, "=")
		switch {
		case strings.HasPrefix(arg, "--"):
			if strings.HasPrefix(long, name) && strings.HasPrefix(name, shortest) {
				return true
			}
		case strings.HasPrefix(arg, "-"):
			if at := strings.IndexAny(arg, letters+takesValue); at >= 0 && strings.Contains(letters, arg[at:at+1]) {
				return true
			}
		}
	}
	return false
}

func (l CommandLine) beforePaths() []string {
	if at := slices.Index(l.Args, "--"); at >= 0 {
		return l.Args[:at]
	}
	return l.Args
}

// Operands lists the arguments that are no options. An option's value is among
// them if it is a separate word.
func (l CommandLine) Operands() []string {
	before := l.beforePaths()
	operands := slices.DeleteFunc(slices.Clone(before), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	return append(operands, l.Args[min(len(before)+1, len(l.Args)):]...)
}

// SplitAlias cuts an alias into words as git does: at spaces outside quotes, with
// a backslash escaping the next character except in single quotes.
func SplitAlias(alias string) []string {
	var words []string
	var word strings.Builder
	var quote rune
	var begun, escaped bool
	for _, c := range alias {
		switch {
		case escaped:
			word.WriteRune(c)
			escaped = false
		case c == '\\' && quote != '\'':
			escaped, begun = true, true
		case c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote, begun = c, true
		case quote == 0 && strings.ContainsRune(" \t\r\n", c):
			if begun {
				words = append(words, word.String())
			}
			word.Reset()
			begun = false
		default:
			word.WriteRune(c)
			begun = true
		}
	}
	if begun {
		words = append(words, word.String())
	}
	return words
}
