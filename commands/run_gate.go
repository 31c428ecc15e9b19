package commands

import (
	"cmp"

	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
)

// gateRecord writes what the gate and the reviewer have found. A plain approval needs no line.
func (p *page) gateRecord(record state.GateRecord) {
	section(p, "Unchanged:", record.Unchanged, func(task state.UnchangedTask) {
		p.linef("%d %s, says %s: %s", task.ID, task.Subject, task.By, safetext.Excerpt(task.Reason, longestSummary))
	})
	section(p, "Flags:", record.Flags, func(f state.RaisedFlag) {
		p.linef("%s %s", cmp.Or(number(f.Task), "-"), f)
	})
	var remarkable []state.WorkVerdict
	for _, v := range record.Verdicts {
		if len(v.Findings) > 0 {
			remarkable = append(remarkable, v)
		}
	}
	section(p, "Findings:", remarkable, func(v state.WorkVerdict) {
		subject, verdict := "Task "+cmp.Or(number(v.Task), "-"), "approved"
		if v.Whole {
			subject = "The whole change"
		}
		if v.Verdict == state.VerdictChanges {
			verdict = "sent back"
		}
		p.linef("%s was %s by %s:", subject, verdict, v.By)
		for _, finding := range v.Findings {
			p.linef("  %s", safetext.Excerpt(finding, longestSummary))
		}
	})
	section(p, "Proposed by the agents, and not started:", record.Proposed, func(task state.ProposedTask) {
		p.linef("%d %s, by %s", task.ID, task.Subject, task.By)
		if task.Description != "" {
			p.linef("  %s", safetext.Excerpt(task.Description, longestSummary))
		}
	})
}
