package words_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var (
	openCommand = regexp.MustCompile("`(git|teamctl) [^`]*$")
	filledIn    = regexp.MustCompile("`(git|teamctl) [^`]*%[^%d][^`]*`")
	inQuotes    = regexp.MustCompile("`(git|teamctl) [^`'\"]*(('[^`']*'|\"[^`\"]*\")[^`'\"]*)*('[^`']*|\"[^`\"]*)%[^%d]")
	formatters  = regexp.MustCompile(`^(words\.Sprintf|.*\.(Hintf|Notef|notef|NoteOnce|linef|hintf|cite)|newFinding|carriedOut|waitingFor)$`)
	quoters     = regexp.MustCompile(`^words\.(Quote|Shell)\(`)
)

// bypass says how a node of source puts a value in a command without the formatter.
func bypass(node ast.Node) string {
	switch node := node.(type) {
	case *ast.BinaryExpr:
		left := node.X
		if sum, ok := left.(*ast.BinaryExpr); ok {
			left = sum.Y
		}
		if openCommand.MatchString(literal(left)) && literal(node.Y) == "" {
			return "builds a command with +"
		}
	case *ast.CallExpr:
		var format string
		for _, arg := range node.Args {
			if format != "" && quoters.MatchString(types.ExprString(arg)) {
				return "quotes what the formatter quotes again"
			}
			if text := literal(arg); filledIn.MatchString(text) {
				format = text
			}
		}
		if format != "" && !formatters.MatchString(types.ExprString(node.Fun)) {
			return "fills in a command without words.Sprintf"
		}
		if inQuotes.MatchString(format) {
			return "has an argument inside quotes"
		}
	case *ast.BasicLit:
		if strings.Contains(literal(node), `'\''`) {
			return "quotes for a shell by itself"
		}
	}
	return ""
}

// literal is the text of a string, or of a sum of strings, in an expression.
func literal(expr ast.Expr) (text string) {
	switch expr := expr.(type) {
	case *ast.BasicLit:
		text, _ = strconv.Unquote(expr.Value)
	case *ast.BinaryExpr:
		text = literal(expr.X) + literal(expr.Y)
	}
	return text
}

func TestTheCheckSeesEachBypass(t *testing.T) {
	for source, bad := range map[string]bool{
		"\"run `git switch \" + branch + \"`\"":        true,
		"fmt.Sprintf(\"run `git switch %s`\", b)":      true,
		"e.Hintf(\"run `git add '%s'`\", b)":           true,
		"e.Hintf(\"`git add %s`\", words.Quote(b))":    true,
		"strings.ReplaceAll(b, \"'\", `'\\''`)":        true,
		"e.Hintf(\"run `git fetch 'a/*' %s` now\", b)": false,
	} {
		expr, err := parser.ParseExpr(source)
		if err != nil {
			t.Fatal(err)
		}
		found := false
		for node := range ast.Preorder(expr) {
			found = found || bypass(node) != ""
		}
		if found != bad {
			t.Errorf("%s is a bypass: %t", source, found)
		}
	}
}

func TestNoCommandIsBuiltAroundTheFormatter(t *testing.T) {
	files := token.NewFileSet()
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") || filepath.Base(filepath.Dir(path)) == "words" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if fault := bypass(node); fault != "" {
				t.Errorf("%s %s", files.Position(node.Pos()), fault)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
