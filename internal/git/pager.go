package git

import "context"

// Pager returns the shell command through which git shows long output, or "" if the user wants none.
func (r Repo) Pager(ctx context.Context) (string, error) {
	command, err := r.run(ctx, "var", "GIT_PAGER")
	if command == "cat" {
		return "", err
	}
	return command, err
}
