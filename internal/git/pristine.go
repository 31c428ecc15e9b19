package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
)

// AsCheckedOut returns those of the index's regular files whose bytes are what
// a checkout writes, or what is stored. Git can call such a file modified all
// the same: it compares after converting the file, and what was committed before
// an attribute or a filter applied does not survive that.
func (c Checkout) AsCheckedOut(ctx context.Context, files map[string]Hash) ([]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	var paths, same, rest []string
	var lines strings.Builder
	for path := range files {
		paths = append(paths, path)
		lines.WriteString(quoted(path) + "\n")
	}
	r := c.Repo().WithoutHooks()
	// A file that goes meanwhile ends the list early, and the rest count as changed.
	out, _ := r.output(ctx, strings.NewReader(lines.String()), "hash-object", "--no-filters", "--stdin-paths")
	for i, hash := range hashesIn(string(out)) {
		if hash == files[paths[i]] {
			same = append(same, paths[i])
		} else {
			rest = append(rest, paths[i])
		}
	}
	if len(rest) == 0 {
		return same, ctx.Err()
	}
	fresh, err := os.MkdirTemp("", "teamctl-")
	if err != nil {
		return same, nil // a sandbox may allow no writing; they count as changed then
	}
	defer os.RemoveAll(fresh)
	// So does a file whose filter fails.
	_, _ = r.WithEnv("GIT_LFS_SKIP_SMUDGE=1").output(ctx, strings.NewReader(strings.Join(rest, "\x00")+"\x00"),
		"checkout-index", "--prefix="+filepath.ToSlash(fresh)+"/", "-z", "--stdin")
	for _, path := range rest {
		if sameBytes(filepath.Join(fresh, path), filepath.Join(c.Root, path)) {
			same = append(same, path)
		}
	}
	return same, ctx.Err()
}

func sameBytes(a, b string) bool {
	first, err := os.Lstat(a)
	if second, otherErr := os.Lstat(b); err != nil || otherErr != nil || first.Size() != second.Size() {
		return false
	}
	one, err := os.ReadFile(a)
	other, otherErr := os.ReadFile(b)
	return err == nil && otherErr == nil && bytes.Equal(one, other)
}

// quoted spells a path for a git command that reads one on each line.
func quoted(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(path) + `"`
}

// IgnoreRule is the pattern, as in .gitignore, for exactly one path.
func IgnoreRule(path string) string {
	return "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?").Replace(path)
}

// Extras lists what is not tracked, ignored or not, and a folder without a tracked
// file as one entry.
func (r Repo) Extras(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "ls-files", "-z", "--others", "--directory")
	return split(out, 0), err
}
