package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
)

// pages returns the text of each page of the manual, by its path.
func pages(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range []string{"../*.md", "../docs/*.md", "../docs/dev/*.md"} {
		paths, err := filepath.Glob(pattern)
		if err != nil || len(paths) == 0 {
			t.Fatalf("no pages match %s: %v", pattern, err)
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[filepath.ToSlash(path)] = string(data)
		}
	}
	return texts
}

// nodesOf lists a page's Markdown, in the order in which it is read.
func nodesOf(page []byte) (nodes []ast.Node) {
	_ = ast.Walk(parser.New().Parse(page), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			nodes = append(nodes, node)
		}
		return ast.WalkContinue, nil
	})
	return nodes
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page []byte) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, node := range nodesOf(page) {
		if heading, ok := node.(*ast.Heading); ok {
			title := strings.ToLower(heading.Source()[0].Str(page))
			anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(title, ""), " ", "-"))
		}
	}
	return anchors
}

func linksOf(page []byte) (links []string) {
	for _, node := range nodesOf(page) {
		switch node := node.(type) {
		case *ast.Link:
			links = append(links, node.Destination.Value(page))
		case *ast.Image:
			links = append(links, node.Destination.Value(page))
		}
	}
	return links
}

func TestDocLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	for path, page := range pages(t) {
		for _, link := range linksOf([]byte(page)) {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			if file == "" {
				file = filepath.Base(path)
			}
			target, err := os.ReadFile(filepath.Join(filepath.Dir(path), file))
			if err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(target), anchor) {
				t.Errorf("%s: %s names no heading", path, link)
			}
		}
	}
}
