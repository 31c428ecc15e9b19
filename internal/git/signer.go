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

// SignatureFor signs the text of a commit as the user's git would. Git has no command
// for that alone, so the commit is made again, and the signature is taken out of it.
func (r Repo) SignatureFor(ctx context.Context, unsigned []byte) (string, error) {
	head, message, _ := strings.Cut(string(unsigned), "\n\n")
	if !strings.HasPrefix(head, "tree ") {
		return "", &SignerError{"only commits are signed for an agent"}
	}
	args := []string{"commit-tree"}
	for _, line := range strings.Split(head, "\n") {
		field, value, _ := strings.Cut(line, " ")
		name, rest, _ := strings.Cut(value, " <")
		email, date, _ := strings.Cut(rest, "> ")
		switch role := "GIT_" + strings.ToUpper(field); {
		case field == "author" || field == "committer":
			r = r.WithEnv(role+"_NAME="+name, role+"_EMAIL="+email, role+"_DATE=@"+date)
		case strings.HasPrefix(value, "-"): // no object, but an option
		case field == "tree":
			args = append(args, value)
		case field == "parent":
			args = append(args, "-p", value)
		}
	}
	commit, err := r.signTree(ctx, message, args)
	if err != nil {
		return "", err
	}
	signed, err := r.output(ctx, nil, "cat-file", "commit", string(commit))
	if err != nil {
		return "", err
	}
	// The signature is the last field, and its further lines are indented.
	field, sameHead := strings.CutPrefix(string(signed), head+"\ngpgsig")
	field, sameMessage := strings.CutSuffix(field, "\n"+message)
	if !sameHead || !sameMessage {
		return "", &SignerError{"it has fields that git commit-tree does not write"}
	}
	_, signature, _ := strings.Cut(field, " ")
	return strings.ReplaceAll(signature, "\n ", "\n"), nil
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
