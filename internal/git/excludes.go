package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// ExcludesFile returns the user's own file of patterns to ignore, which need not exist.
func (r Repo) ExcludesFile(ctx context.Context) (string, error) {
	file, err := r.run(ctx, "config", "--type=path", "--get", "core.excludesFile")
	switch {
	case exited(err, 1):
		home, _ := os.UserHomeDir() // without one, git has no such file either
		return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore"), nil
	case err == nil && !filepath.IsAbs(file):
		file = filepath.Join(r.dir, file)
	}
	return file, err
}

// ExcludesConfig is a configuration file that sets core.excludesFile.
func ExcludesConfig(file string) []byte {
	return fmt.Appendf(nil, "[core]\n\texcludesFile = %s\n", ConfigValue(filepath.ToSlash(file)))
}

// IncludeConfig is a configuration file that takes in another, if that exists.
func IncludeConfig(file string) []byte {
	return fmt.Appendf(nil, "[include]\n\tpath = %s\n", ConfigValue(filepath.ToSlash(file)))
}
