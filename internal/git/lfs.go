package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// UploadLFS sends the remote the Git LFS objects of commits and their
// ancestors, as the pre-push hook of Git LFS would. It does nothing in a
// repository that stores none. A failure is a *TransportError.
func (r Remote) UploadLFS(ctx context.Context, commonDir string, commits []Hash) error {
	if len(commits) == 0 || (ConfigFile{"skip": os.Getenv("GIT_LFS_SKIP_PUSH")}).Bool("skip") {
		return nil
	}
	storage, err := r.repo.run(ctx, "config", "--default=lfs", "lfs.storage")
	if err != nil {
		return err
	}
	if !filepath.IsAbs(storage) {
		storage = filepath.Join(commonDir, storage)
	}
	if stored, _ := os.ReadDir(filepath.Join(storage, "objects")); len(stored) == 0 {
		return nil
	}
	// File locks are for the push that lands the work to check. An object that is
	// not here belongs to a commit that came from the remote and was never checked out.
	args := []string{"-c", "lfs.locksverify=false", "-c", "lfs.allowincompletepush=true", "-c", "lfs.forceprogress=true",
		"lfs", "push", r.name}
	for _, commit := range commits {
		args = append(args, string(commit))
	}
	done, err := r.talk(ctx, "", args...)
	if err != nil || done.failure == nil || strings.Contains(done.stderr, "'lfs' is not a git command") {
		return err
	}
	failure := done.failure
	if !failure.TimedOut && !failure.Throttled && !containsAny(done.stderr, "dial tcp", "ssh: ", "connection reset", "EOF") {
		failure.Mishap = Refused
	}
	failure.Words = strings.TrimSpace("Git LFS could not upload the files of these commits: " + failure.Words + "\n" + words(done.stdout))
	return failure
}
