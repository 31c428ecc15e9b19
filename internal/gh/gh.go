// Package gh is the only code that runs the GitHub CLI. Signing in, finding the
// repository and paging are left to that. It knows nothing of teams.
package gh

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os/exec"
	"strings"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/sys/awake"
	"teamctl/internal/sys/proc"
)

// patience is how long one call may take.
const patience = 2 * time.Minute

// Client runs gh in a checkout.
type Client struct{ Dir string }

// Installed reports whether gh is on PATH.
func Installed() bool {
	_, err := exec.LookPath("gh")
	return err == nil
}

func (c Client) run(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	limited, cancel := awake.WithTimeout(ctx, patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(limited, "gh", args...)
	// Whatever the user's terminal settings, the output is for a program.
	cmd.Env = append(git.Environ(), "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_FORCE_TTY=", "CLICOLOR_FORCE=0", "NO_COLOR=1")
	cmd.Dir = c.Dir
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := proc.Run(cmd); err != nil {
		return nil, fmt.Errorf("gh %s %s: %s (%w)", args[0], args[1], strings.TrimSpace(stderr.String()), cmp.Or(limited.Err(), err))
	}
	return stdout.Bytes(), nil
}

// ask returns each JSON document that gh prints.
func ask[T any](ctx context.Context, c Client, args ...string) (pages []T, err error) {
	out, err := c.run(ctx, "", args...)
	decoder := json.NewDecoder(bytes.NewReader(out))
	for err == nil && decoder.More() {
		var page T
		if err := decoder.Decode(&page); err != nil {
			return nil, fmt.Errorf("gh %s %s gave no JSON: %w", args[0], args[1], err)
		}
		pages = append(pages, page)
	}
	return pages, err
}

// Try finds out whether gh is signed in, and can read the checkout's pull requests.
func (c Client) Try(ctx context.Context) error {
	_, err := c.run(ctx, "", "pr", "list", "--limit", "1", "--json", "number")
	return err
}

// api starts the arguments of a request about a pull request. Unlike gh's other
// commands, api does not take the host from the checkout.
func api(pr *PullRequest, args ...string) []string {
	args = append([]string{"api"}, args...)
	if address, err := url.Parse(pr.URL); err == nil && address.Host != "" {
		args = append(args, "--hostname", address.Host)
	}
	return args
}
