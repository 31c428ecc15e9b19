package git_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
)

func TestIgnoreCaseAgreesWithGit(t *testing.T) {
	for _, text := range []string{
		"[core]\n\tbare = false\n",
		"[core]\n\tignorecase = true\n",
		"\ufeff[Core]\r\n  IgnoreCase = Yes ; set by init\r\n",
		"[core] ignorecase\n",
		"[core]\nignorecase = \"on\"\n[core]\nignorecase = 0\n",
		"[core]\n# ignorecase = true\n",
		"[core \"other\"]\nignorecase = true\n",
		"[core]\nignorecase =\n",
	} {
		dir := t.TempDir()
		gittest.Write(t, dir, "config", text)
		want := gittest.Run(t, dir, "config", "--file=config", "--type=bool", "--default=false", "core.ignorecase") == "true"
		if got := (git.Checkout{CommonDir: dir}).IgnoreCase(); got != want {
			t.Errorf("%q: got %v, git says %v", text, got, want)
		}
	}
}

// When this fails, go-git's parser may be able to replace ours.
func TestGoGitCannotReadAConfigFileAsGitDoes(t *testing.T) {
	decode := func(text string) (*config.Config, error) {
		decoded := config.New()
		return decoded, config.NewDecoder(strings.NewReader(text)).Decode(decoded)
	}
	on, _ := decode("[core]\nignorecase\n")
	if off, _ := decode("[core]\nignorecase =\n"); !reflect.DeepEqual(on, off) {
		t.Error("it tells a key without a value, which is true, from an empty one, which is false")
	}
	for _, text := range []string{"[core] ignorecase\n", "[branch.main]\nremote = origin\n[core]\nignorecase\n"} {
		dir := t.TempDir()
		gittest.Write(t, dir, "config", text)
		gittest.Run(t, dir, "config", "--file=config", "core.ignorecase")
		if _, err := decode(text); err == nil || !(git.Checkout{CommonDir: dir}).IgnoreCase() {
			t.Errorf("%q: go-git reads it, or we do not", text)
		}
	}
}
