package git

import (
	"context"
	"os"
	"strings"
)

// CommitFiles commits the files as they are in the checkout, running its hooks.
// Whatever else is staged stays so, unless a merge is being concluded, which
// git allows only whole.
func (r Repo) CommitFiles(ctx context.Context, message string, paths []string, merging bool) (Hash, error) {
	list := strings.Join(paths, "\x00") + "\x00"
	if len(paths) > 0 {
		// Unlike git add, this accepts a file that is already gone from the index too.
		if _, err := r.output(ctx, strings.NewReader(list), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	args := []string{"commit", "--quiet", "--message", message}
	if !merging {
		args = append(args, "--pathspec-from-file=-", "--pathspec-file-nul")
		list = ":(literal)" + strings.Join(paths, "\x00:(literal)")
	}
	if _, err := r.output(ctx, strings.NewReader(list), args...); err != nil {
		return "", err
	}
	return r.Resolve(ctx, "HEAD")
}

// NewCommit describes a commit for CommitTree.
type NewCommit struct {
	Tree    Hash
	Parents []Hash
	Author  string // the name only; the address is the user's, when git knows one
	Message string
	Shared  bool // it may be pushed, so it is signed where commit.gpgsign asks and a key is at hand
}

// HasIdentity reports whether git knows whom to commit as.
func (r Repo) HasIdentity(ctx context.Context) bool {
	_, noAuthor := r.run(ctx, "var", "GIT_AUTHOR_IDENT")
	_, noCommitter := r.run(ctx, "var", "GIT_COMMITTER_IDENT")
	return noAuthor == nil && noCommitter == nil
}

// CommitTree stores a commit and moves no ref. It works where git has no identity.
func (r Repo) CommitTree(ctx context.Context, c NewCommit) (Hash, error) {
	out, err := r.run(ctx, "config", "-z", "--type=bool-or-str", "--get-regexp", `^(user\.(name|email)|commit\.gpgsign)$`)
	if err != nil && !exited(err, 1) {
		return "", err
	}
	config := map[string]string{}
	for _, entry := range split(out, 0) {
		key, value, _ := strings.Cut(entry, "\n")
		config[key] = value
	}
	if c.Author == "" {
		c.Author = "teamctl"
	}
	var args []string
	if config["user.name"] == "" {
		args = append(args, "-c", "user.name="+c.Author)
	}
	if config["user.email"] == "" && os.Getenv("EMAIL") == "" {
		args = append(args, "-c", "user.email="+c.Author+"@teamctl.invalid")
	}
	args = append(args, "commit-tree", string(c.Tree))
	for _, parent := range c.Parents {
		args = append(args, "-p", string(parent))
	}
	r = r.WithEnv("GIT_AUTHOR_NAME=" + c.Author)
	commit := func(signing string) (Hash, error) {
		out, err := r.output(ctx, strings.NewReader(c.Message+"\n"), append(args, signing)...)
		return Hash(strings.TrimSpace(string(out))), err
	}
	if c.Shared && config["commit.gpgsign"] == "true" {
		if signed, err := commit("-S"); err == nil {
			return signed, nil
		}
	}
	return commit("--no-gpg-sign")
}
