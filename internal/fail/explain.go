package fail

import (
	"errors"

	"teamctl/gitbus"
	"teamctl/internal/git"
)

// Explain gives any error a class, a code and a hint.
func Explain(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	explained := func(c Cause, hint string) *Error {
		return &Error{Class: c.Class, Code: c.Code, Message: err.Error(), Hint: hint, cause: err}
	}
	if _, unsigned := errors.AsType[*git.SignerError](err); unsigned {
		return explained(SigningFailed, "nothing was committed; unlock your key or mend the signer until `git commit` works "+
			"without a prompt, then run this again")
	}
	switch {
	case errors.Is(err, git.ErrNoRepository):
		return explained(NoRepository, "run teamctl inside the team's repository, or pass -C DIR")
	case errors.Is(err, git.ErrDisconnected):
		return explained(WorktreeDisconnected,
			"if the repository was moved or the worktree pruned, run `teamctl doctor --fix` in the lead's checkout")
	case errors.Is(err, gitbus.ErrUnknownOutcome):
		return explained(OutcomeUnknown, "do not repeat it; run `teamctl sync` to learn whether it took effect")
	case errors.Is(err, gitbus.ErrThrottled):
		return explained(RemoteUnreachable, "nothing was changed; run it again in a minute")
	case errors.Is(err, gitbus.ErrSignIn):
		return explained(RemoteRejected, "nothing was changed; give git a credential helper, or ssh an agent and the host's key, "+
			"since no password dialog opens unattended; then run `teamctl sync`")
	case errors.Is(err, gitbus.ErrUnreachable):
		return explained(RemoteUnreachable, "nothing was changed; run it again once `teamctl sync` succeeds")
	case errors.Is(err, gitbus.ErrRejected):
		return explained(RemoteRejected, "nothing was changed; if it objects to what you wrote, such as a secret, "+
			"run the command again without that; or else settle this with whoever runs the remote, then run `teamctl sync`")
	case errors.Is(err, gitbus.ErrForged):
		return explained(Forged, "nothing of it was used. A person in any member's clone runs `teamctl sync --keep local`, "+
			"which takes it off the remote and keeps every commit before it")
	case errors.Is(err, gitbus.ErrDiverged):
		return explained(RemoteDiverged, "nothing local was discarded; run `teamctl sync` for the ways on")
	case errors.Is(err, gitbus.ErrReadOnly):
		return explained(ReadOnlyRepository, "nothing was changed; use the tools of `teamctl mcp`, "+
			"which runs outside an agent's sandbox, or have the lead run `teamctl echo step` for you")
	case errors.Is(err, gitbus.ErrDiskFull):
		return explained(DiskFull, "nothing was changed; free some space and run it again")
	case errors.Is(err, gitbus.ErrDamaged):
		return explained(Unexplained, "run `teamctl doctor --fix`, which recovers all that is whole")
	case errors.Is(err, gitbus.ErrBusy):
		return explained(Busy, "nothing was changed; run it again, and `teamctl doctor` if it keeps happening")
	}
	return explained(Unexplained, "if the cause is not plain from this, run `teamctl doctor`")
}
