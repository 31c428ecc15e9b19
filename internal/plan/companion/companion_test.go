//go:build unix

package companion

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

func TestOnlyWhatGoesWithThePlanIsCopied(t *testing.T) {
	dir, outside := gittest.Repo(t), filepath.Join(t.TempDir(), "idea.md")
	gittest.Commit(t, dir, ".gitignore", "private.md\n")
	gittest.Commit(t, dir, "api.md", "old\n")
	gittest.Commit(t, dir, "same.md", "same\n")
	for name, text := range map[string]string{
		"specs/cart/tasks.md": "plan", "specs/cart/design.md": "beside", "specs/cart/parts/a.md": "below", "specs/cart/private.md": "ignored",
		"specs/cart/contracts/api.yaml": "in a cited folder", "specs/cart/junk.log": "not cited", "specs/other.md": "elsewhere",
		"api.md": "changed", "data/rows.csv": "cited", "data/logo.png": "\x00", ".env": "KEY=1",
	} {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(outside, []byte("plan"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(outside, filepath.Join(dir, "specs/cart/link.md")); err != nil {
		t.Fatal(err)
	}
	here, err := git.Discover(dir)
	if err != nil {
		t.Fatal(err)
	}
	const text = "See [the API](../../api.md), same.md, `data/rows.csv`, data/logo.png, contracts/, private.md and .env."
	for plan, want := range map[string][]string{
		filepath.Join(dir, "specs/cart/tasks.md"): {
			Aside + "/api.md", "data/rows.csv", "specs/cart/contracts/api.yaml", "specs/cart/design.md",
			"specs/cart/parts/a.md", "specs/cart/tasks.md",
		},
		outside: {Aside + "/idea.md", "data/rows.csv"},
	} {
		copies, err := Find(t.Context(), here, plan, text)
		if err != nil || !slices.Equal(copies.Places(), want) {
			t.Errorf("%s: %v, %q", plan, err, copies.Places())
		}
	}
}

func TestACitedFileIsFoundUnlessItCouldBeSeveral(t *testing.T) {
	files := []string{"a/util.go", "b/util.go", "docs/api.md", "src/cart.go", "src/price.go"}
	got := Cited("docs/plan.md", "Edit /home/ann/shop/src/price.go:12, `cart.go` and util.go, as [here](api.md).", files)
	if want := []string{"src/price.go", "src/cart.go", "docs/api.md"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
