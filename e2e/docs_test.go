package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"teamctl/internal/testing/gittest"
)

func pages(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("../docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	forContributors, _ := filepath.Glob("../docs/dev/*.md")
	paths = append(paths, forContributors...)
	texts := map[string]string{}
	for _, path := range append(paths, "../README.md", "../CONTRIBUTING.md") {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(data)
	}
	return texts
}

// The sh blocks of a page run in order, in one shell, in a new repository named app.
func TestDocExamplesRun(t *testing.T) {
	t.Parallel()
	blocks := regexp.MustCompile("(?ms)^```sh\n(.*?)^```$")
	for path, text := range pages(t) {
		var script strings.Builder
		for _, block := range blocks.FindAllStringSubmatch(text, -1) {
			script.WriteString(block[1])
		}
		if script.Len() == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			repo := gittest.Repo(t)
			app := filepath.Join(filepath.Dir(repo), "app")
			if err := os.Rename(repo, app); err != nil {
				t.Fatal(err)
			}
			shell := exec.Command("bash", "-exc", script.String())
			shell.Dir, shell.Env = app, append(os.Environ(), append(gittest.Env(t.TempDir()), "TMPDIR="+t.TempDir())...)
			if out, err := shell.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
		})
	}
}

func TestDocLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	links := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	for path, text := range pages(t) {
		for _, link := range links.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
