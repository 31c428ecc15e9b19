package report

import (
	"fmt"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"teamctl/internal/git"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/safetext"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
	"teamctl/internal/ui/tint"
	"teamctl/internal/words"
)

// PatchBytes is how much of the tasks' diffs a page holds, so that a browser still opens it at once.
const PatchBytes = 2 << 20

// shortPatch is the most lines of a diff that is open when the page loads.
const shortPatch = 40

// forPerson lists what a person should answer or read, the most pressing first.
func (p page) forPerson() g.Node {
	r := p.review
	return h.Ul(h.Class("card needs"),
		g.Map(r.Left, func(left recap.Left) g.Node {
			return item("refused", "left", taskLink(left.ID, left.Subject), textf(": %s", left.Why), hint(left.Hint))
		}),
		g.If(r.Unchecked, item("refused", "unchecked", text("The work has landed with no check."))),
		g.Map(r.Flags, func(f state.RaisedFlag) g.Node {
			return item(flagStyle(f), "flag", taskLink(f.Task, ""), text(f.String()))
		}),
		g.Map(r.Proposed, func(task state.ProposedTask) g.Node {
			return item("pending", "proposal", isolated(task.Subject), h.Small(textf(" by %s", task.By)), quoted(task.Description))
		}),
		g.Map(r.Caveats(), func(verdict state.WorkVerdict) g.Node {
			return item("blocked", "finding", taskLink(verdict.Task, ""), h.Small(textf("from %s", verdict.By)), g.Map(verdict.Findings, quoted))
		}),
		g.Map(r.Remarks, func(remark insight.Remark) g.Node {
			return item("blocked", string(remark.Kind), taskLink(remark.Task, ""), h.Small(textf("from %s", remark.From)), quoted(remark.Text))
		}),
		g.Map(r.Refused, func(refused clone.Refused) g.Node {
			return item("blocked", "refused", h.Code(isolated(refused.What())), h.Small(textf(" %s", refused.Often())), hint(refused.Remedy()))
		}),
		g.Map(r.Leftovers, func(l recap.Leftover) g.Node {
			return item("", "kept", textf("%s: %s, in ", l.Member, l.What), h.Code(text(l.Where)))
		}),
	)
}

func leftOut(o planfile.Omission) g.Node {
	return item("", "left out", isolated(o.Subject), g.If(o.Place != "", h.Small(textf(" %s", o.Place))), textf(": %s", o.Why))
}

func item(style, kind string, content ...g.Node) g.Node {
	return h.Li(h.Div(badge(style, kind)), h.Div(content...))
}

func flagStyle(f state.RaisedFlag) string {
	if f.Status == state.FlagPassed || f.Status == state.FlagMended {
		return "blocked"
	}
	return "refused"
}

// quoted shows somebody's own text, if there is any.
func quoted(body string) g.Node { return g.If(body != "", h.BlockQuote(verbatim(body))) }

func hint(next string) g.Node { return g.If(next != "", h.Div(h.Small(text(next)))) }

// taskLink leads to the task's card. It is only the subject for work that had no task.
func taskLink(id state.TaskID, subject string) g.Node {
	if id == 0 {
		return isolated(subject)
	}
	return g.Group{h.A(h.Href(fmt.Sprint("#task-", id)), textf("#%d", id)), text(" "), isolated(subject)}
}

func changes(task *recap.Task) g.Node {
	fact := func(label, value string) g.Node {
		return g.If(value != "", h.Span(h.Small(textf("%s ", label)), text(value)))
	}
	return h.Div(h.Class("card change"), h.ID(fmt.Sprint("task-", task.ID)),
		h.H3(badge(task.Stage, strings.ReplaceAll(task.Stage.Words(), "_", " ")), h.Span(textf(" #%d ", task.ID)), isolated(task.Subject)),
		h.P(h.Class("facts"),
			fact("commit", task.Commit.Short()), fact("by", string(task.By)), fact("check", string(task.Check)),
			fact("verdict", task.Verdict), fact("cost", task.Usage.Brief())),
		quoted(task.Summary),
		g.Map(task.FollowUps, func(next recap.FollowUp) g.Node {
			return h.BlockQuote(h.Small(textf("follow-up #%d: %s", next.ID, next.Subject)), g.If(next.Summary != "", verbatim(next.Summary)))
		}),
		g.Map(task.Verdicts, findings),
		g.If(task.Description != "", h.Details(h.Summary(text("The task")), verbatim(task.Description))),
		g.Iff(len(task.Files) > 0, func() g.Node { return diff(task) }),
	)
}

func findings(verdict state.WorkVerdict) g.Node {
	return g.Map(verdict.Findings, func(finding string) g.Node {
		return h.BlockQuote(h.Class("finding"), h.Small(textf("%s: %s", verdict.By, verdict.Verdict)), verbatim(finding))
	})
}

func diff(task *recap.Task) g.Node {
	added, deleted := task.Lines()
	var lines g.Group
	for line := range strings.Lines(safetext.Block(task.Patch)) {
		if kind := lineKinds[tint.OfPatch(line)]; kind != "" {
			lines = append(lines, h.Span(h.Class(kind), g.Text(line)))
		} else {
			lines = append(lines, g.Text(line))
		}
	}
	return h.Details(g.If(len(lines) <= shortPatch, g.Attr("open")),
		h.Summary(textf("%s, ", words.Count(len(task.Files), "file")), counts(added, deleted)),
		h.Ul(h.Class("files"), g.Map(task.Files, changedFile)),
		g.If(len(lines) > 0, h.Pre(h.Class("patch"), lines)),
		g.If(task.Cut, h.P(h.Class("none"), textf("The diff is too long for this page. teamctl review %d shows it.", task.ID))),
	)
}

func changedFile(file git.FileStat) g.Node {
	size := counts(file.Added, file.Deleted)
	if file.Binary {
		size = h.Small(text("binary"))
	}
	return h.Li(g.If(file.From != "", g.Group{isolated(file.From), text(" → ")}), isolated(file.Path), text(" "), size)
}

func counts(added, deleted int) g.Node {
	return g.Group{h.Ins(textf("+%d", added)), text(" "), h.Del(textf("−%d", deleted))}
}

// lineKinds has the class of a line of a patch by its colour in a terminal.
var lineKinds = map[tint.Tint]string{tint.Strong: "file", tint.Faint: "meta", tint.Busy: "meta", tint.Good: "added", tint.Bad: "removed"}
