package git

import "context"

// AsAgent returns a Repo whose commands, like an agent's, have no terminal to
// ask at. All that they start ends with them.
func (r Repo) AsAgent() Repo {
	r.detached, r.supervised = true, true
	return r.WithEnv(noPrompts()...).WithEnv(noAskpass()...)
}

// TrySigner has the user's signer sign a copy of a commit, which nothing keeps, if commits
// are signed here. If it cannot, the error is a *SignerError.
func (r Repo) TrySigner(ctx context.Context, like Hash) error {
	_, err := r.CommitTree(ctx, NewCommit{Tree: like + "^{tree}", Message: "trial", Shared: true})
	return err
}

// TryPreCommit runs the pre-commit hook, if there is one, on what is staged.
func (r Repo) TryPreCommit(ctx context.Context) error {
	return r.do(ctx, "hook", "run", "--ignore-missing", "pre-commit")
}

// TryPush signs in as a push of a commit would, and sends nothing. A failure of the exchange is a *TransportError.
func (r Remote) TryPush(ctx context.Context, commit Hash, theirs Branch) error {
	return r.pushBranches(ctx, "--dry-run", "--no-verify", "--", r.name, string(commit)+":"+string(theirs.Ref()))
}
