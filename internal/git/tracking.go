package git

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// Tracked is a branch on a remote.
type Tracked struct {
	Remote string
	Branch Branch
	Copy   Ref // the remote-tracking ref
}

// OnRemote names a branch on a remote, with its copy where git clone puts it.
func OnRemote(remote string, branch Branch) Tracked {
	return Tracked{Remote: remote, Branch: branch, Copy: Ref("refs/remotes/" + remote + "/" + string(branch))}
}

// String is the name that people use, such as origin/main.
func (t Tracked) String() string { return t.Remote + "/" + string(t.Branch) }

// Tracking returns the branch on a remote that a local one follows, or the zero Tracked.
func (r Repo) Tracking(ctx context.Context, branch Branch) (Tracked, error) {
	f, err := r.follows(ctx, branch)
	if !f.configured || f.remote == "." {
		return Tracked{}, err
	}
	return Tracked{Remote: f.remote, Branch: f.theirs, Copy: f.tracking}, err
}

// Track makes a local branch follow one on a remote.
func (r Repo) Track(ctx context.Context, branch Branch, upstream Tracked) error {
	c, err := Discover(r.dir)
	if err != nil {
		return err
	}
	file := filepath.Join(c.CommonDir, "config")
	if err := r.editConfig(ctx, file, "branch."+string(branch)+".merge", string(upstream.Branch.Ref())); err != nil {
		return err
	}
	return r.editConfig(ctx, file, "branch."+string(branch)+".remote", upstream.Remote)
}

// FetchBranch updates the copy of a branch, as a plain git fetch would. A failure
// of the exchange is a *TransportError.
func (r Remote) FetchBranch(ctx context.Context, t Tracked) error {
	return r.anchored().fetch(ctx, "fetch.showForcedUpdates=false", []string{"+" + string(t.Branch.Ref()) + ":" + string(t.Copy)})
}

// PushBranch fast-forwards a branch on the remote, with the user's pre-push
// hooks. A failure of the exchange is a *TransportError.
func (r Remote) PushBranch(ctx context.Context, local, theirs Branch) error {
	return r.pushBranches(ctx, "--", r.name, string(local.Ref())+":"+string(theirs.Ref()))
}

// PushCommit is PushBranch for a commit.
func (r Remote) PushCommit(ctx context.Context, commit Hash, theirs Branch) error {
	return r.pushBranches(ctx, "--", r.name, string(commit)+":"+string(theirs.Ref()))
}

// ReplaceBranch is PushBranch for a branch that need not fast-forward, provided
// that the remote still has it at old.
func (r Remote) ReplaceBranch(ctx context.Context, local, theirs Branch, old Hash) error {
	return r.pushBranches(ctx, lease(theirs, old), "--", r.name, string(local.Ref())+":"+string(theirs.Ref()))
}

// DeleteBranches deletes those of the branches that the remote still has at these commits.
func (r Remote) DeleteBranches(ctx context.Context, tips map[Branch]Hash) error {
	var leases, specs []string
	for branch, tip := range tips {
		leases, specs = append(leases, lease(branch, tip)), append(specs, ":"+string(branch.Ref()))
	}
	return r.pushBranches(ctx, slices.Concat(leases, []string{"--", r.name}, specs)...)
}

func lease(branch Branch, tip Hash) string {
	return "--force-with-lease=" + string(branch.Ref()) + ":" + string(tip)
}

func (r Remote) pushBranches(ctx context.Context, args ...string) error {
	done, err := r.anchored().talk(ctx, "", append([]string{"push", "--porcelain", "--progress"}, args...)...)
	if err != nil || done.failure == nil {
		return err
	}
	switch {
	case strings.Contains(done.stdout, "[rejected]"):
		done.failure.Mishap = Stale
	case done.failure.Throttled:
	case strings.Contains(done.stderr, "failed to push some refs"):
		done.failure.Mishap = Refused
	}
	done.failure.Words = strings.TrimSpace(done.failure.Words + rejections(done.stdout))
	return done.failure
}

// rejections gives each ref that a porcelain push has failed on, and why, after a newline.
func rejections(stdout string) (reasons string) {
	for _, line := range split(stdout, '\n') {
		if fields := strings.Split(line, "\t"); len(fields) == 3 && fields[0] == "!" {
			_, target, _ := strings.Cut(fields[1], ":")
			reasons += "\n" + target + " " + fields[2]
		}
	}
	return reasons
}

// Addresses returns where a remote is pushed to, and every address of every remote, as they are configured.
func (r Repo) Addresses(ctx context.Context, remote string) (pushedTo string, all []string, err error) {
	out, err := r.run(ctx, "config", "-z", "--get-regexp", `^remote\..*\.(push)?url$`)
	if err != nil && !exited(err, 1) {
		return "", nil, err
	}
	for _, entry := range split(out, 0) {
		key, address, _ := strings.Cut(entry, "\n")
		all = append(all, address)
		if key == "remote."+remote+".pushurl" || key == "remote."+remote+".url" && pushedTo == "" {
			pushedTo = address
		}
	}
	return pushedTo, all, nil
}

// PushRemote returns the remote that the user's configuration names for pushing a branch, or "".
func (r Repo) PushRemote(ctx context.Context, branch Branch) (string, error) {
	for _, key := range []string{"branch." + string(branch) + ".pushRemote", "remote.pushDefault"} {
		if remote, err := r.run(ctx, "config", "--get", key); !exited(err, 1) {
			return remote, err
		}
	}
	return "", nil
}

// Rehearse runs the user's pre-push hook as a push of these refs would, and sends
// nothing. A refusal, like a failure of the exchange, is a *TransportError.
func (r Remote) Rehearse(ctx context.Context, refs map[Ref]Hash) error {
	args := []string{"-c", "remote." + r.name + ".mirror=false",
		"push", "--dry-run", "--no-signed", "--no-follow-tags", "--recurse-submodules=no", "--", r.name}
	for ref, commit := range refs {
		args = append(args, "+"+string(commit)+":"+string(ref))
	}
	r.repo = r.repo.WithEnv("GIT_LFS_SKIP_PUSH=1") // the hook of Git LFS would upload, even in a dry run
	done, err := r.anchored().talk(ctx, "", args...)
	if err != nil || done.failure == nil {
		return err
	}
	if strings.Contains(done.stderr, "failed to push some refs") {
		done.failure.Mishap, done.failure.SignIn, done.failure.Throttled = Refused, false, false
		done.failure.Words = strings.TrimSpace(done.stdout + done.failure.Words)
	}
	return done.failure
}
