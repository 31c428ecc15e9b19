package team

import (
	"errors"
	"fmt"

	"teamctl/gitbus"
	"teamctl/internal/git"
	"teamctl/internal/words"
)

// Class says what kind of outcome an Error is. Front ends map it to exit codes.
type Class int

// The classes of Error.
const (
	Failure     Class = iota // something broke
	BadInput                 // the request itself is wrong
	Refused                  // a team rule forbids it
	Nothing                  // there was nothing to take or to wait for
	Unreachable              // the remote did not answer
)

// Code names the cause of an Error for programs. Codes never change.
type Code string

// Codes that front ends tell apart.
const (
	CodeNoRepository Code = "no_repository"
	CodeNoTeam       Code = "no_team"
	CodeNotAMember   Code = "not_a_member"
	CodeTeamDeleted  Code = "team_deleted"
	CodeReadOnlyGit  Code = "read_only_repository"
	CodeDamaged      Code = "damaged_record"
)

// Error is an outcome that names its cause and the next command.
type Error struct {
	Class   Class  `json:"-"`
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
	cause   error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the lower layer's error, if there was one.
func (e *Error) Unwrap() error { return e.cause }

// Errorf makes an Error. Give it a hint with Hintf.
func Errorf(class Class, code Code, format string, args ...any) *Error {
	return &Error{Class: class, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Hintf sets what to do next, and returns e.
func (e *Error) Hintf(format string, args ...any) *Error {
	e.Hint = words.Sprintf(format, args...)
	return e
}

func refuse(code Code, format string, args ...any) *Error {
	return Errorf(Refused, code, format, args...)
}

func invalid(code Code, format string, args ...any) *Error {
	return Errorf(BadInput, code, format, args...)
}

// HasCode reports whether err, once explained, has the code.
func HasCode(err error, code Code) bool { return err != nil && Explain(err).Code == code }

// Explain gives any error a class, a code and a hint.
func Explain(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	explained := func(class Class, code Code, hint string) *Error {
		return &Error{Class: class, Code: code, Message: err.Error(), Hint: hint, cause: err}
	}
	switch {
	case errors.Is(err, git.ErrNoRepository):
		return explained(BadInput, CodeNoRepository, "run teamctl inside the team's repository, or pass -C DIR")
	case errors.Is(err, git.ErrDisconnected):
		return explained(Failure, "worktree_disconnected", "if the repository was moved or the worktree pruned, run `teamctl doctor --fix` in the lead's checkout")
	case errors.Is(err, gitbus.ErrUnknownOutcome):
		return explained(Unreachable, "outcome_unknown", "do not repeat it; run `teamctl sync` to learn whether it took effect")
	case errors.Is(err, gitbus.ErrUnreachable):
		return explained(Unreachable, "remote_unreachable", "nothing was changed; run it again once `teamctl sync` succeeds")
	case errors.Is(err, gitbus.ErrRejected):
		return explained(Failure, "remote_rejected", "nothing was changed; settle this with whoever runs the remote, then run `teamctl sync`")
	case errors.Is(err, gitbus.ErrDiverged):
		return explained(Failure, "remote_diverged", "nothing local was discarded; run `teamctl sync` for the ways on")
	case errors.Is(err, gitbus.ErrReadOnly):
		return explained(Failure, CodeReadOnlyGit, "nothing was changed; use the tools of `teamctl mcp`, which runs outside an agent's sandbox, or have the lead run `teamctl echo step` for you")
	case errors.Is(err, gitbus.ErrDiskFull):
		return explained(Failure, "disk_full", "nothing was changed; free some space and run it again")
	case errors.Is(err, gitbus.ErrDamaged):
		return explained(Failure, "failure", "run `teamctl doctor --fix`, which recovers all that is whole")
	case errors.Is(err, gitbus.ErrBusy):
		return explained(Failure, "busy", "nothing was changed; run it again, and `teamctl doctor` if it keeps happening")
	}
	return explained(Failure, "failure", "if the cause is not plain from this, run `teamctl doctor`")
}
