// Package allowlist decides whether a shell command does nothing but run commands
// that the user has allowed. It runs nothing, and knows nothing of who asks.
package allowlist

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// List holds the first words of each command that may run unasked.
type List [][]string

// mostNesting bounds what is handed to the shell parser, which recurses.
const mostNesting = 200

func parseShell(text string) (*syntax.File, error) {
	if strings.Count(text, "(")+strings.Count(text, "{")+strings.Count(text, "|")+strings.Count(text, "&") > mostNesting {
		return nil, errors.New("it is too involved to check")
	}
	// The parser and bash disagree on some of these, such as a carriage return.
	if strings.ContainsFunc(text, func(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' }) {
		return nil, errors.New("it holds a control character")
	}
	return syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(text), "")
}

// Parse reads entries such as "go test". A last word of * adds nothing, since any
// arguments may follow an entry.
func Parse(entries []string) (List, error) {
	var list List
	for _, entry := range entries {
		commands, err := Of(Prefix(entry))
		if err == nil && (len(commands) != 1 || commands[0][0] == "*") {
			err = errors.New("it is not one command")
		}
		if err != nil {
			return nil, fmt.Errorf("the entry %q cannot be used: %w", entry, err)
		}
		list = append(list, commands[0])
	}
	return list, nil
}

// Prefix is an entry without the * that may end it.
func Prefix(entry string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(entry), " *"), ":*")
}

// Of returns the list that allows each command of a script, or says why no list could.
func Of(script string) (List, error) {
	file, err := parseShell(script)
	if err != nil {
		return nil, err
	}
	return plainCommands(file.Stmts...)
}

// Parts returns each command of a script as it is written there, since agent CLIs
// match them one by one. A script that does more than run plain commands comes first
// as a whole, and of its commands those are left out into which something is substituted.
func Parts(script string) (parts []string) {
	file, err := parseShell(script)
	if err != nil {
		return []string{strings.TrimSpace(script)}
	}
	if _, err := plainCommands(file.Stmts...); err != nil {
		parts = []string{strings.TrimSpace(script)}
	}
	for _, call := range calls(file) {
		// Any arguments may follow a part, so a bare shell would allow every command.
		if words := literalWords(call); len(words) == len(call.Args) && !slices.Contains(shells, strings.Join(words, " ")) {
			parts = append(parts, script[call.Args[0].Pos().Offset():call.End().Offset()])
		}
	}
	return parts
}

var shells = []string{"sh", "bash", "zsh", "env", "xargs"}

// Missing names the programs of a script that start with none of the allowed words.
// Of git, which can do so much, it names the one command.
func Missing(script string, allowed []string) (missing []string) {
	file, err := parseShell(script)
	if err != nil {
		return nil
	}
	for _, call := range calls(file) {
		words := literalWords(call)
		line := strings.Join(words, " ") + " "
		if len(words) == 0 || slices.ContainsFunc(allowed, func(entry string) bool { return strings.HasPrefix(line, entry+" ") }) {
			continue
		}
		name := words[0]
		if name == "git" && len(words) > 1 {
			name += " " + words[1]
		}
		if !slices.Contains(missing, name) {
			missing = append(missing, name)
		}
	}
	return missing
}

// calls lists every command of a script, however deep it lies.
func calls(file *syntax.File) (found []*syntax.CallExpr) {
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			found = append(found, call)
		}
		return true
	})
	return found
}

// literalWords returns a command's words, up to the first into which something is substituted.
func literalWords(call *syntax.CallExpr) (words []string) {
	for _, arg := range call.Args {
		word, ok := literal(arg.Parts, false)
		if !ok {
			break
		}
		words = append(words, word)
	}
	return words
}

// Vet returns the script to run for a command whose every part is on the list,
// or says why it needs approval. The script is printed from what was checked,
// so bash cannot find more in it than the parser did.
func (list List) Vet(command string) (script string, err error) {
	file, err := parseShell(command)
	if err != nil {
		return "", err
	}
	commands, err := plainCommands(file.Stmts...)
	if err != nil {
		return "", err
	}
	for _, words := range commands {
		if !slices.ContainsFunc(list, func(entry []string) bool { return slices.Equal(entry, words[:min(len(entry), len(words))]) }) {
			return "", fmt.Errorf("%.60q is not on the allow-list", strings.Join(words, " "))
		}
	}
	var out strings.Builder
	err = syntax.NewPrinter().Print(&out, file)
	return out.String(), err
}

// plainCommands returns the words of each command in statements that do nothing
// but run commands, one after another or through pipes.
func plainCommands(statements ...*syntax.Stmt) ([][]string, error) {
	var commands [][]string
	for _, statement := range statements {
		if statement.Background || statement.Coprocess || statement.Disown {
			return nil, errors.New("it runs in the background")
		}
		if slices.ContainsFunc(statement.Redirs, touchesFile) {
			return nil, errors.New("it redirects to or from a file")
		}
		switch command := statement.Cmd.(type) {
		case *syntax.BinaryCmd:
			both, err := plainCommands(command.X, command.Y)
			if err != nil {
				return nil, err
			}
			commands = append(commands, both...)
		case *syntax.CallExpr:
			if len(command.Assigns) > 0 {
				return nil, errors.New("it sets a variable")
			}
			words := make([]string, len(command.Args))
			for i, word := range command.Args {
				var ok bool
				words[i], ok = literal(word.Parts, false)
				if !ok {
					return nil, errors.New("it expands a variable or another command")
				}
			}
			commands = append(commands, words)
		default:
			return nil, errors.New("it is more than a plain command")
		}
	}
	return commands, nil
}

// touchesFile is false only for 2>&1, >&2 and output to /dev/null.
func touchesFile(r *syntax.Redirect) bool {
	target := r.Word.Lit()
	if r.N != nil && r.N.Value != "1" && r.N.Value != "2" {
		return true
	}
	switch r.Op {
	case syntax.DplOut:
		return target != "1" && target != "2"
	case syntax.RdrOut, syntax.RdrAll:
		return target != "/dev/null"
	}
	return true
}

// literal returns a word without its quotes, unless bash would substitute something in it.
func literal(parts []syntax.WordPart, quoted bool) (string, bool) {
	var word strings.Builder
	for _, part := range parts {
		var text string
		var ok bool
		switch part := part.(type) {
		case *syntax.Lit:
			// Bash expands braces first, and {$,}{x} would then be a variable.
			text, ok = part.Value, quoted || !strings.Contains(part.Value, "$")
		case *syntax.SglQuoted:
			text, ok = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			text, ok = literal(part.Parts, true)
			ok = ok && !part.Dollar
		}
		if !ok {
			return "", false
		}
		word.WriteString(text)
	}
	return word.String(), true
}
