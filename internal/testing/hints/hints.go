// Package hints finds the commands that the source's hints name, for tests of
// what each kind of reader is told.
package hints

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"teamctl/internal/words"
)

// Command is one that a hint names, with 7 for each value that is filled in.
type Command struct {
	words.Part
	Where  string
	InBody bool // of a message, where it would not be reworded
}

// Below lists the commands in the strings of the folders' source, tests apart.
func Below(t testing.TB, folders ...string) (found []Command) {
	t.Helper()
	files, verb := token.NewFileSet(), regexp.MustCompile(`%(\[\d\])?[a-z]`)
	add := func(node ast.Node, inBody bool) {
		literal, ok := node.(*ast.BasicLit)
		if !ok {
			return
		}
		text, _ := strconv.Unquote(literal.Value)
		if strings.HasPrefix(text, "teamctl ") && strings.HasPrefix(literal.Value, "`") { // a usage line
			text = "`" + text + "`"
		}
		for _, part := range words.Parse(verb.ReplaceAllString(text, "7")) {
			if part.Argv != nil {
				found = append(found, Command{part, files.Position(node.Pos()).String(), inBody})
			}
		}
	}
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
			if err != nil {
				return err
			}
			var body ast.Node = file.Name
			for node := range ast.Preorder(file) {
				if field, ok := node.(*ast.KeyValueExpr); ok {
					if key, ok := field.Key.(*ast.Ident); ok && key.Name == "Body" {
						body = field
					}
				}
				add(node, body.Pos() <= node.Pos() && node.End() <= body.End())
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if len(found) < 100 {
		t.Fatalf("found only %d commands", len(found))
	}
	return found
}
