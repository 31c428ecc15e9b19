package doctor

import (
	"strconv"

	"teamctl/internal/team/clone"
	"teamctl/internal/words"
)

// examineLanding looks for what keeps finished work from the base.
func (e *exam) examineLanding() {
	now := e.session.Now()
	if m := clone.MergingNow(e.session); m != nil && m.Check != nil {
		if running := now.Sub(m.Check.Since); e.asked || running > e.Charter.Policy.StaleAfter {
			f := newFinding(SlowCheck, "", "nothing can land while the check of %s runs, as it has for %s", m.Check.Of, words.Roughly(running)).
				cite("teamctl merge", "%s", m.Describe(now))
			if m.Check.Limit > 0 {
				f.cite("merge.timeout", "it is ended after %s", words.Span(m.Check.Limit))
			}
			e.report(f.prescribe("If it hangs, end the merge, which loses nothing, and set merge.timeout before the next.",
				"kill", strconv.Itoa(m.PID)))
		}
	}
	if broken := clone.BreakageNow(e.session); broken != nil {
		e.report(newFinding(BrokenBase, "", "nothing can land, because the check fails on %s as it is", broken.Branch).
			cite("the last merge", "%s", broken).
			prescribe("Mend it with a commit or a task, then merge again. Nothing was sent back.", "teamctl", "merge"))
	}
}
