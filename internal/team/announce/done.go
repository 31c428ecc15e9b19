package announce

import (
	"fmt"

	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/words"
)

// AllDone tells the person if all of a team's work has reached the target. It is
// for the process that lands the work, since only that knows the target.
func AllDone(s *team.Session, v *state.View, target progress.Target) {
	p, err := progress.Of(v, target)
	if err != nil || !p.Done() || p.Tally.Completed == 0 {
		return
	}
	where := "on " + string(v.Charter.Base)
	switch gathered := len(p.At(progress.Gathered)) > 0; {
	case gathered && target.PR:
		where = progress.Gathered.Words()
	case gathered:
		where = "on " + string(target.Into)
	}
	s.Notify(doneEvent(p, "and the work is "+where, "see how it went with `teamctl report`"))
}

// tellIfDone is AllDone for a team that nothing is landing for. Where a person
// leads it by hand, the team is done once only the merge is left.
func tellIfDone(s *team.Session, v *state.View) {
	left, err := progress.FirstLeft(v, progress.Target{})
	if err != nil || left != nil && left.Open() || clone.IsLanding(s) || clone.RunIsOn(s) {
		return
	}
	if left == nil {
		AllDone(s, v, progress.Target{})
		return
	}
	p, err := progress.Of(v, progress.Target{})
	if err != nil || clone.LedByRun(s, v.Charter) {
		return
	}
	unlanded := p.Unlanded()
	if p.Tally.Completed > 0 && len(unlanded) == len(p.At(progress.Landing)) {
		outcome := fmt.Sprintf("with %s not on %s yet", words.Count(len(unlanded), "handover"), v.Charter.Base)
		s.Notify(doneEvent(p, outcome, "land the work with `teamctl merge`"))
	}
}

// doneEvent is sent once for each number of closed tasks.
func doneEvent(p *progress.Progress, outcome, hint string) notify.Event {
	return notify.Event{
		Kind: notify.AllDone, Key: fmt.Sprint(p.Tally.Completed + p.Tally.Cancelled), Hint: hint,
		Message: fmt.Sprintf("All is done: %s completed, %s.", words.Count(p.Tally.Completed, "task"), outcome),
	}
}
