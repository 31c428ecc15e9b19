package git

import (
	"cmp"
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
	if err := r.commit(ctx, strings.NewReader(list), args...); err != nil {
		return "", err
	}
	return r.Resolve(ctx, "HEAD")
}

// NewCommit describes a commit for CommitTree.
type NewCommit struct {
	Tree    Hash
	Parents []Hash
	Author  string // the name only; the address is the user's, when git knows one
	ByUser  bool   // the user is the author, and Author only stands in where git knows no name
	Message string
	Shared  bool // it may be pushed, so it is signed where commit.gpgsign asks
}

// HasIdentity reports whether git knows whom to commit as.
func (r Repo) HasIdentity(ctx context.Context) bool {
	_, noAuthor := r.run(ctx, "var", "GIT_AUTHOR_IDENT")
	_, noCommitter := r.run(ctx, "var", "GIT_COMMITTER_IDENT")
	return noAuthor == nil && noCommitter == nil
}

// commitConfig is what git's configuration says about new commits.
type commitConfig struct{ hasName, hasEmail, signs bool }

func (r Repo) commitConfig(ctx context.Context) (commitConfig, error) {
	out, err := r.run(ctx, "config", "-z", "--type=bool-or-str", "--get-regexp", `^(user\.(name|email)|commit\.gpgsign)$`)
	if err != nil && !exited(err, 1) {
		return commitConfig{}, err
	}
	config := map[string]string{}
	for _, entry := range split(out, 0) {
		key, value, _ := strings.Cut(entry, "\n")
		config[key] = value
	}
	return commitConfig{
		hasName:  config["user.name"] != "",
		hasEmail: config["user.email"] != "" || os.Getenv("EMAIL") != "",
		signs:    config["commit.gpgsign"] == "true",
	}, nil
}

// CommitTree stores a commit and moves no ref. It works where git has no identity.
// If it is to be signed and cannot be, the error is a *SignerError.
func (r Repo) CommitTree(ctx context.Context, c NewCommit) (Hash, error) {
	config, err := r.commitConfig(ctx)
	if err != nil {
		return "", err
	}
	author := cmp.Or(c.Author, "teamctl")
	var args []string
	if !config.hasName {
		args = append(args, "-c", "user.name="+author)
	}
	if !config.hasEmail {
		args = append(args, "-c", "user.email="+author+"@teamctl.invalid")
	}
	args = append(args, "commit-tree", string(c.Tree))
	for _, parent := range c.Parents {
		args = append(args, "-p", string(parent))
	}
	if !c.ByUser {
		r = r.WithEnv("GIT_AUTHOR_NAME=" + author)
	}
	if c.Shared && config.signs {
		return r.signTree(ctx, c.Message+"\n", args)
	}
	out, err := r.output(ctx, strings.NewReader(c.Message+"\n"), append(args, "--no-gpg-sign")...)
	return Hash(strings.TrimSpace(string(out))), err
}
