package git

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Edit is one file's object before and after. Either is empty where there is no such file.
type Edit struct {
	Path          string
	Before, After Hash
	IsRepository  bool // After is a commit of another repository, as for a submodule
	Commit        Hash // that makes it; empty between two trees
}

func rawDiff(command ...string) []string {
	return append(command, "-z", "--raw", "--no-abbrev", "--no-renames", "--no-relative", "--ignore-submodules=none", "--no-color")
}

// Edits lists the files that differ between two commits or trees.
func (r Repo) Edits(ctx context.Context, from, to Hash) ([]Edit, error) {
	out, err := r.run(ctx, append(rawDiff("diff-tree", "-r"), string(from), string(to), "--")...)
	return parseEdits(out)[0], err
}

// EditsBeyond lists, oldest first, the edits of each commit of tip that is no ancestor
// of known. Those of a merge are the files that differ from every parent.
func (r Repo) EditsBeyond(ctx context.Context, tip Hash, known []Hash) ([][]Edit, error) {
	args := append(rawDiff("log"), "--format=%H", "--root", "--diff-merges=combined", "--no-show-signature", "--reverse", "--topo-order",
		string(tip), "--ignore-missing", "--stdin", "--")
	out, err := r.output(ctx, selecting(nil, known), args...)
	return parseEdits(string(out))[1:], err
}

// parseEdits starts with one list, and begins another at each commit.
func parseEdits(out string) [][]Edit {
	lists := [][]Edit{nil}
	existing := func(name string) Hash {
		if strings.Trim(name, "0") == "" {
			return ""
		}
		return Hash(name)
	}
	var commit Hash
	for items := split(out, 0); len(items) > 0; items = items[1:] {
		// An entry has a colon for each parent, a mode and then a name for each version, and a status. Its path follows.
		header := strings.TrimSpace(items[0])
		if Hash(header).Valid() {
			lists, commit = append(lists, nil), Hash(header)
		}
		fields, versions := strings.Fields(header), 1+strings.Count(header, ":")
		if versions == 1 || len(fields) <= 2*versions || len(items) < 2 {
			continue
		}
		items = items[1:]
		edit := Edit{
			Path: items[0], Before: existing(fields[versions]), After: existing(fields[2*versions-1]),
			IsRepository: fields[versions-1] == "160000", Commit: commit,
		}
		lists[len(lists)-1] = append(lists[len(lists)-1], edit)
	}
	return lists
}

// Blob returns the size of a file's object, and its content unless that is over the limit. The
// name is a hash or TREE:PATH. A submodule, a folder and an object that is missing have neither.
func (o *ObjectReader) Blob(name string, limit int) (size int, content string, err error) {
	return o.readUpTo("blob", name, limit)
}

// Message returns a commit's message, unless the commit is over the limit.
func (o *ObjectReader) Message(commit Hash, limit int) (string, error) {
	_, content, err := o.readUpTo("commit", string(commit), limit)
	_, message, _ := strings.Cut(content, "\n\n")
	return message, err
}

func (o *ObjectReader) readUpTo(kind, name string, limit int) (size int, content string, err error) {
	if strings.ContainsAny(name, "\r\n") {
		return 0, "", nil
	}
	if _, err := fmt.Fprintln(o.names, name); err != nil {
		return 0, "", fmt.Errorf("git cat-file ended: %w", err)
	}
	header, err := o.answer.ReadString('\n')
	if err != nil {
		return 0, "", fmt.Errorf("git cat-file ended: %w", err)
	}
	fields := strings.Fields(header)
	size, notFound := strconv.Atoi(fields[len(fields)-1])
	if notFound != nil {
		return 0, "", nil //nolint:nilerr // the line ends in "missing"
	}
	if fields[1] != kind {
		_, err = o.answer.Discard(size + 1)
		return 0, "", err
	}
	if size > limit {
		_, err = o.answer.Discard(size + 1)
		return size, "", err
	}
	data := make([]byte, size+1)
	_, err = io.ReadFull(o.answer, data)
	return size, string(data[:size]), err
}

// IgnoredUnder returns those of the paths that git would ignore if the checkout's
// .gitignore files were the given ones, by path. A folder ends in a slash.
func (c Checkout) IgnoredUnder(ctx context.Context, ignoreFiles map[string]string, paths []string) (map[string]bool, error) {
	dir, err := os.MkdirTemp("", "teamctl-ignore-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	for name, text := range ignoreFiles {
		if !filepath.IsLocal(name) {
			continue
		}
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	var stdin strings.Builder
	for _, path := range paths {
		stdin.WriteString("./" + path + "\x00") // so that a colon in front is no magic
	}
	repo := At(dir).WithEnv("GIT_DIR="+c.CommonDir, "GIT_WORK_TREE="+dir)
	out, err := repo.output(ctx, strings.NewReader(stdin.String()), "check-ignore", "--no-index", "--stdin", "-z")
	if err != nil && !exited(err, 1) {
		return nil, err
	}
	ignored := map[string]bool{}
	for _, path := range split(string(out), 0) {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return ignored, nil
}
