package gitbus

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"teamctl/gitbus/internal/disk"
	"teamctl/gitbus/internal/object"
	"teamctl/gitbus/internal/store"
	"teamctl/internal/git"
)

// The failures that a caller can act on, to be matched with errors.Is.
var (
	// ErrUnreachable means that the remote did not answer. Nothing was changed.
	ErrUnreachable = errors.New("the remote cannot be reached")
	// ErrThrottled is the ErrUnreachable of a server that asks to be left alone.
	ErrThrottled error = &variety{"the remote is limiting requests", ErrUnreachable}
	// ErrSignIn is the ErrRejected of a server that wants other credentials.
	ErrSignIn error = &variety{"signing in to the remote failed", ErrRejected}
	// ErrUnknownOutcome means that a change may or may not have been made.
	ErrUnknownOutcome = errors.New("the outcome is unknown")
	// ErrRejected means that the remote refused. The error holds its words.
	ErrRejected = errors.New("the remote refused")
	// ErrDiverged means that the remote's branch was rewritten or deleted.
	ErrDiverged = errors.New("the remote no longer has this history")
	// ErrForged means that Options.Verify has refused a commit on the remote. The
	// local branch has what came before it.
	ErrForged = errors.New("the remote has a forgery")
	// ErrCannotSign is for Options.Sign to wrap while this clone can sign nothing.
	// The outbox then waits, where another error would bounce it.
	ErrCannotSign = errors.New("this clone cannot sign")
	// ErrReadOnly means that the repository may not be written.
	ErrReadOnly = errors.New("the repository is read-only")
	// ErrDiskFull means that there was no room to write.
	ErrDiskFull = errors.New("the disk is full")
	// ErrBusy means that a bounded wait for other writers ran out.
	ErrBusy = disk.ErrBusy
	// ErrTooLarge means that a file is over 16 MiB. Reading one is ErrDamaged too.
	ErrTooLarge = object.ErrTooLarge
	// ErrDamaged means that part of the branch is missing or unreadable.
	ErrDamaged = errors.New("the branch is damaged")
)

// variety is a failure that also matches a more general one.
type variety struct {
	text string
	of   error
}

func (v *variety) Error() string { return v.text }
func (v *variety) Unwrap() error { return v.of }

// explain names the cause of a failure to write this repository.
func explain(err error) error {
	var cause error
	switch {
	case err == nil:
		return nil
	case errors.Is(err, store.ErrUnflushed):
		cause = ErrUnknownOutcome
	case disk.Full(err), git.Says(err, "No space left on device", "Disk quota exceeded", "Out of diskspace"):
		cause = ErrDiskFull
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS),
		git.Says(err, "Read-only file system", "Permission denied", "insufficient permission", "Operation not permitted"):
		cause = ErrReadOnly
	default:
		return err
	}
	return fmt.Errorf("%w: %w", cause, err)
}
