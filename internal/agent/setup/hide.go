package setup

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"teamctl/internal/agent/cli"
	"teamctl/internal/git"
	"teamctl/internal/words"
)

// filterName is the git filter that takes teamctl's entries out of a settings
// file on its way into git. Unlike marking the file unchanged, this leaves the
// user's own edits visible, and lets merges change the file.
const filterName = "teamctl"

// hide keeps an edit out of git status: a new file is ignored, and one that git
// already sees is filtered.
func (e edit) hide(ctx context.Context, cliName cli.Name, binary string) error {
	ignored, err := e.checkout.Repo().Ignores(ctx, e.path)
	switch {
	case err != nil || ignored:
		return err
	case e.before == nil:
		return addRule(infoFile(e.checkout, "exclude"), cliName, git.IgnoreRule(e.path))
	}
	// An editor's git may have another PATH, and the binary may move.
	word := strings.ReplaceAll(words.Quote(filepath.ToSlash(binary)), "%", "%%")
	if err := e.checkout.SetCleanFilter(ctx, filterName, "t="+word+`; test -x "$t" || t=teamctl; "$t" hook clean %f`); err != nil {
		return err
	}
	return addRule(infoFile(e.checkout, "attributes"), cliName, strconv.Quote("/"+e.path)+" filter="+filterName)
}

func unhide(ctx context.Context, c git.Checkout, cliName cli.Name) error {
	if _, err := dropRules(infoFile(c, "exclude"), cliName); err != nil {
		return err
	}
	left, err := dropRules(infoFile(c, "attributes"), cliName)
	if err != nil || strings.Contains(left, " filter="+filterName+"\n") {
		return err
	}
	return c.SetCleanFilter(ctx, filterName, "")
}

// Clean is the filter: it returns the content of the file at path without what
// setup added. What it cannot read passes unchanged.
func Clean(ctx context.Context, c git.Checkout, path string, content []byte) ([]byte, error) {
	for _, cliName := range cli.Builtin() {
		for _, file := range cli.For(cliName).Traits().Files {
			if resolved, _ := c.Relative(filepath.Join(c.Root, file.Path)); resolved != path {
				continue
			}
			committed, err := c.Repo().IndexVersion(ctx, path)
			if err != nil {
				return nil, err
			}
			if stripped, err := file.Strip(content, committed); err == nil && stripped != nil {
				content = stripped
			}
		}
	}
	return content, nil
}

func infoFile(c git.Checkout, name string) string { return filepath.Join(c.CommonDir, "info", name) }

// ruleHeading stands above each line that setup adds to a file of git's.
func ruleHeading(cliName cli.Name) string { return "# teamctl setup " + string(cliName) + "\n" }

func addRule(path string, cliName cli.Name, rule string) error {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	lines := []byte(ruleHeading(cliName) + rule + "\n")
	if bytes.Contains(text, lines) {
		return nil
	}
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	return write(path, append(text, lines...))
}

func dropRules(path string, cliName cli.Name) (left string, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	parts := strings.Split(string(text), ruleHeading(cliName))
	left = parts[0]
	if len(parts) == 1 {
		return left, nil
	}
	for _, part := range parts[1:] {
		_, afterRule, _ := strings.Cut(part, "\n")
		left += afterRule
	}
	return left, write(path, []byte(left))
}
