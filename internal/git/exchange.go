package git

import (
	"context"
	"strings"

	"teamctl/internal/sys/fault"
)

// Push moves the remote's ref from one commit to another, and only from there.
// An empty from means that it must not exist. The other refs are set, or with
// the empty Hash deleted, in the same transaction. No local hook runs, and
// ref's remote-tracking ref stays. A failure of the exchange is a *TransportError.
func (r Remote) Push(ctx context.Context, ref Ref, from, to Hash, others map[Ref]Hash) error {
	lease := "--force-with-lease=" + string(ref) + ":" + string(from)
	if fault.Disabled("compare-and-swap") {
		lease = "--force"
	}
	args := append(r.untracked(ref),
		"-c", "remote."+r.name+".mirror=false", "-c", "push.negotiate=false", "-c", "push.autoSetupRemote=false",
		"push", "--porcelain", "--progress", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no", lease,
	)
	if len(others) > 0 {
		args = append(args, "--atomic")
	}
	args = append(args, "--", r.name, string(to)+":"+string(ref))
	for other, hash := range others {
		args = append(args, "+"+string(hash)+":"+string(other))
	}
	done, err := r.talk(ctx, "", args...)
	if err != nil || done.failure == nil {
		return err
	}

	reasons := rejections(done.stdout)
	failure := done.failure
	failure.Words = strings.TrimSpace(failure.Words + reasons)
	switch {
	case strings.Contains(reasons, "[rejected] (stale info)"):
		failure.Mishap = Stale
	case failure.Throttled:
	case strings.Contains(reasons, "[remote rejected]") && containsAny(reasons, " declined", "(deny ", " denied"):
		failure.Mishap, failure.SignIn = Refused, false
	case strings.Contains(reasons, "[remote rejected]") && containsAny(failure.Words, "cannot lock", "failed to lock"):
		failure.Mishap = Locked
	case strings.Contains(reasons, "[remote rejected]"):
		failure.Mishap = NotUpdated
	case containsAny(done.stderr, " objects: ", "Total ") && !containsAny(done.stderr, "HTTP 401", "HTTP 403", "HTTP 413"):
		// Git prints these before it sends the pack, without which the server does nothing.
		failure.Mishap = Unanswered
	case strings.Contains(done.stderr, "RPC failed; HTTP 4"):
		failure.Mishap = Refused
	}
	return failure
}

// untracked keeps a push of ref from updating its remote-tracking ref, whose
// lock would make a fetch of the user's fail. Git heeds a negative refspec there
// only beside a plain one of the same name.
func (r Remote) untracked(ref Ref) []string {
	key := "remote." + r.name + ".fetch="
	return []string{"-c", key + string(ref), "-c", key + "^" + string(ref)}
}

// Fetch copies the remote's refs to local ones, whatever those held. A pair may
// end in /*. It writes no other ref and no FETCH_HEAD. A failure of the exchange
// is a *TransportError, and a failure to store what came is an *Error.
func (r Remote) Fetch(ctx context.Context, refs map[Ref]Ref) error {
	var wanted []string
	for remote, local := range refs {
		wanted = append(wanted, "+"+string(remote)+":"+string(local))
	}
	// Small fetches stay loose, so that packs do not pile up.
	return r.fetch(ctx, "fetch.unpackLimit=2000", wanted, "--no-filter")
}

// Refetch fetches all of ref's history, as if this repository had none of it,
// and writes no ref.
func (r Remote) Refetch(ctx context.Context, ref Ref) error {
	return r.fetch(ctx, "fetch.unpackLimit=1", []string{string(ref)}, "--no-filter", "--refetch")
}

// FetchObjects fetches objects that a partial clone has left out. Of a tree it
// brings no blobs.
func (r Remote) FetchObjects(ctx context.Context, objects []Hash) error {
	var wanted []string
	for _, hash := range objects {
		wanted = append(wanted, string(hash))
	}
	return r.fetch(ctx, "fetch.negotiationAlgorithm=noop", wanted, "--filter=blob:none")
}

func (r Remote) fetch(ctx context.Context, setting string, wanted []string, flags ...string) error {
	args := flushed("-c", setting, "fetch", "--progress", "--no-tags", "--no-prune", "--refmap=", "--no-write-fetch-head",
		"--recurse-submodules=no", "--no-auto-gc", "--no-write-commit-graph", "--stdin")
	done, err := r.talk(ctx, strings.Join(wanted, "\n")+"\n", append(append(args, flags...), "--", r.name)...)
	switch {
	case err != nil || done.failure == nil:
		return err
	case strings.Contains(done.stderr, "couldn't find remote ref"):
		done.failure.Mishap = NoSuchRef
	case containsAny(done.stderr, "cannot lock ref", "unable to update local ref", "No space left on device", "Out of diskspace",
		"Disk quota exceeded", "Read-only file system", "insufficient permission"):
		return &Error{Args: []string{"fetch"}, ExitCode: 1, Stderr: done.failure.Words}
	}
	return done.failure
}
