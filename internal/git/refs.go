package git

import (
	"context"
	"strings"
)

// Resolve returns the commit that rev names, or the empty Hash if it names none.
func (r Repo) Resolve(ctx context.Context, rev string) (Hash, error) {
	if commit, known := r.checkout.readTip(rev); known {
		return commit, nil
	}
	out, err := r.run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", rev+"^{commit}")
	if exited(err, 1) {
		return "", nil
	}
	return Hash(out), err
}

// FullName returns the ref that a revision names, or "" if it names a bare commit.
func (r Repo) FullName(ctx context.Context, rev string) (Ref, error) {
	out, err := r.run(ctx, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", rev)
	return Ref(out), err
}

// CurrentBranch returns the branch that is checked out, or "" when HEAD is detached.
func (r Repo) CurrentBranch(ctx context.Context) (Branch, error) {
	if ref, _, known := r.checkout.readHead(); known {
		branch, _ := ref.Branch()
		return branch, nil
	}
	out, err := r.run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if exited(err, 1) {
		return "", nil
	}
	branch, _ := Ref(out).Branch()
	return branch, err
}

// Refs returns the refs that match any of the for-each-ref patterns.
func (r Repo) Refs(ctx context.Context, patterns ...Ref) (map[Ref]Hash, error) {
	args := []string{"for-each-ref", "--format=%(objectname) %(refname)", "--"}
	for _, pattern := range patterns {
		args = append(args, string(pattern))
	}
	out, err := r.run(ctx, args...)
	refs := map[Ref]Hash{}
	for _, line := range split(out, '\n') {
		hash, name, _ := strings.Cut(line, " ")
		refs[Ref(name)] = Hash(hash)
	}
	return refs, err
}

// IsAncestor reports whether ancestor is commit or one of its ancestors.
func (r Repo) IsAncestor(ctx context.Context, ancestor, commit Hash) (bool, error) {
	return r.test(ctx, "merge-base", "--is-ancestor", string(ancestor), string(commit))
}

// SetRef points ref at commit, whatever it pointed at before. It runs no hook.
func (r Repo) SetRef(ctx context.Context, ref Ref, commit Hash) error {
	return r.WithoutHooks().do(ctx, "update-ref", string(ref), string(commit))
}

// DeleteRef deletes ref if it still points at commit. It runs no hook.
func (r Repo) DeleteRef(ctx context.Context, ref Ref, commit Hash) error {
	return r.WithoutHooks().do(ctx, "update-ref", "-d", string(ref), string(commit))
}

// DeleteRefs deletes all the refs, or none if one has moved from its commit. It runs no hook.
func (r Repo) DeleteRefs(ctx context.Context, refs map[Ref]Hash) error {
	var stdin strings.Builder
	for ref, commit := range refs {
		stdin.WriteString("delete " + string(ref) + " " + string(commit) + "\n")
	}
	_, err := r.WithoutHooks().output(ctx, strings.NewReader(stdin.String()), "update-ref", "--no-deref", "--stdin")
	return err
}

// MoveRef points ref at commit if it still points at old, or does not exist
// when old is empty. It runs no hook.
func (r Repo) MoveRef(ctx context.Context, ref Ref, commit, old Hash) error {
	return r.WithoutHooks().do(ctx, "update-ref", string(ref), string(commit), string(old))
}

// CreateRefs creates all the refs, or none if one exists. It runs no hook.
func (r Repo) CreateRefs(ctx context.Context, refs map[Ref]Hash) error {
	var stdin strings.Builder
	for ref, commit := range refs {
		stdin.WriteString("create " + string(ref) + " " + string(commit) + "\n")
	}
	_, err := r.WithoutHooks().output(ctx, strings.NewReader(stdin.String()), "update-ref", "--stdin")
	return err
}
