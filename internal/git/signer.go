package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"teamctl/internal/sys/awake"
)

// SignerError means that commit.gpgsign asks for a signature, and the user's
// signer gave none. No commit was made.
type SignerError struct {
	Words string // git's, or how long the signer was silent
}

func (e *SignerError) Error() string {
	return "commit.gpgsign is on, and the commit could not be signed: " + e.Words
}

// signerPatience leaves a person time to type a passphrase or touch a key.
func signerPatience() time.Duration {
	if !unattended.Load() && term.IsTerminal(int(os.Stderr.Fd())) {
		return 2 * time.Minute
	}
	return 20 * time.Second
}

// signing runs a git command that calls the signer. When its time is up it ends
// both, since git does not pass a signal on.
func (r Repo) signing(ctx context.Context, patience time.Duration, stdin io.Reader, args ...string) ([]byte, error) {
	limited, cancel := awake.WithTimeout(ctx, patience)
	defer cancel()
	r.supervised = true
	out, err := r.output(limited, stdin, args...)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, &SignerError{fmt.Sprintf("the signer gave no answer in %s, as when it waits for a passphrase", patience)}
	}
	return out, err
}

// signTree runs commit-tree, which has nothing else to fail on but the signer.
func (r Repo) signTree(ctx context.Context, message string, args []string) (Hash, error) {
	out, err := r.signing(ctx, signerPatience(), strings.NewReader(message), append(args, "-S")...)
	if failure, ok := errors.AsType[*Error](err); ok {
		return "", &SignerError{strings.Join(strings.Fields(failure.Stderr), " ")}
	}
	return Hash(strings.TrimSpace(string(out))), err
}

// commit runs `git commit`, within a limit if it signs.
func (r Repo) commit(ctx context.Context, stdin io.Reader, args ...string) error {
	config, err := r.commitConfig(ctx)
	if err != nil {
		return err
	}
	if !config.signs {
		_, err := r.output(ctx, stdin, args...)
		return err
	}
	// Hooks may be slow, so the signer is first tried alone, on a commit that nothing keeps.
	empty, err := r.output(ctx, strings.NewReader(""), "mktree")
	if err != nil {
		return err
	}
	if _, err := r.CommitTree(ctx, NewCommit{Tree: Hash(strings.TrimSpace(string(empty))), Message: "trial", Shared: true}); err != nil {
		return err
	}
	const withHooks = time.Hour
	_, err = r.signing(ctx, withHooks, stdin, args...)
	return err
}
