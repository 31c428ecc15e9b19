package echoback

import (
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

const (
	nextWords     = "Reply with your next action.\n"
	shutDownWords = "You have shut down at the lead's request, and your work is saved. Send no more actions.\n"
)

func carriedOut(format string, args ...any) entry {
	return entry{Status: OK, Text: words.Sprintf(format, args...)}
}

func waitingFor(request state.RequestID, format string, args ...any) entry {
	return entry{Status: Waiting, Request: request, Text: words.Sprintf(format, args...)}
}

// concernsWorker tells a refusal of the action from trouble that only the lead can mend.
func concernsWorker(err error) bool {
	switch e := fail.Explain(err); e.Code {
	case fail.BadConfig.Code, fail.OtherClone.Code, fail.TeamDeleted.Code:
		return false
	case fail.CheckFailed.Code:
		return true
	default:
		return e.Class == fail.Refused || e.Class == fail.BadInput
	}
}

// changedNothing recognises the failures after which the bus is known to be as it was.
func changedNothing(err error) bool {
	return fail.RemoteUnreachable.Is(err) || fail.RemoteRejected.Is(err) || fail.Busy.Is(err)
}

// refusal words an error for the worker.
func refusal(err error) entry {
	e := fail.Explain(err)
	hint := words.Reader(asAction).Reword(e.Hint)
	if e.Code == fail.NoTaskHeld.Code { // the hint is to claim one
		hint = "if you have something to report, relay it to the lead"
	}
	return entry{Status: Refused, Code: e.Code, Text: safetext.Block(e.Message) + "\nNext: " + safetext.Block(hint)}
}

// words is an outcome as the worker reads it.
func (e entry) words() string {
	heading := "[" + string(e.Status) + "] "
	switch {
	case e.Action != nil:
		heading += e.Action.String() + "\n"
	case e.Status == Invalid:
		heading += "Nothing was run: "
	}
	return heading + strings.TrimSuffix(e.Text, "\n") + "\n"
}
