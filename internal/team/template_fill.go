package team

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/stray"
	"teamctl/internal/words"
)

// filling is a template being filled for an addressed message.
type filling struct {
	*view
	s     *Session
	me    *Member
	out   *outgoing
	given values
	known values // what the team's state says
	task  *Task  // the sender's, or nil
}

func (d Draft) check() error {
	if d.Template != "" {
		return checkText("message", d.Body+strings.Join(d.Set, "\n"))
	}
	if len(d.Set) > 0 {
		return fail.Usage.Errorf("fields were set, but no template was named").Hintf("add --template NAME; `teamctl templates` lists them")
	}
	return checkBody(d.Body)
}

// applyTemplate writes the body of an addressed message from d's template.
// d's own text, if it has any, follows the fields.
func (s *Session) applyTemplate(ctx context.Context, v *view, out *outgoing, d Draft) error {
	all, err := v.templates()
	if err != nil {
		return err
	}
	tp, err := FindTemplate(all, d.Template)
	if err != nil {
		return err
	}
	m := &out.Message
	if m.Kind == KindBroadcast && !tp.Broadcast {
		return fail.RoutineBroadcast.Errorf("the %s template is routine, and routine messages are not broadcast", tp.Name).
			Hintf("send it to whoever needs it: `teamctl send NAME --template %s`", tp.Name)
	}
	given, faults := tp.given(d.Set)
	f := &filling{view: v, s: s, me: v.charter.Members[s.me], out: out, given: given, known: values{}}
	if f.task, err = v.currentTask(s.me); err != nil {
		return err
	}
	if err := fail.First(f.recall(ctx, tp), tp.complete(given, f.known, faults)); err != nil {
		return err
	}
	m.Template, m.Body = tp.Name, tp.render(given)
	if trimText(d.Body) != "" {
		m.Body += "\n" + d.Body
	}
	return fail.First(f.conclude(tp), checkText("message", stray.Show(m.Body)))
}

// recall works out the fields that need not be typed.
func (f *filling) recall(ctx context.Context, tp Template) error {
	if f.task != nil {
		f.known["task"] = f.task.title()
	}
	switch tp.Name {
	case assignmentTemplate.Name:
		return f.recallAssignment()
	case blockerTemplate.Name:
		if m := f.out.Message; m.Kind != KindBroadcast {
			// A lead who is only copied in is not waited on.
			others := slices.DeleteFunc(slices.Clone(m.To), func(name MemberName) bool { return name == f.charter.Lead })
			f.known["waits_on"] = cmp.Or(words.Join(others), words.Join(m.To))
		}
	case investigationTemplate.Name:
		if f.task != nil {
			f.known["hypothesis"] = f.task.Subject
		}
	case reviewTemplate.Name:
		return f.recallReview()
	default:
		return f.recallWork(ctx, tp)
	}
	return nil
}

func (task *Task) title() string { return fmt.Sprintf("%d (%s)", task.ID, task.Subject) }

func (f *filling) recallAssignment() error {
	open, err := f.openTasks()
	if err != nil {
		return err
	}
	id, _ := ParseTaskID(f.given["task"])
	open = slices.DeleteFunc(open, func(task *Task) bool {
		if f.given["task"] != "" {
			return task.ID != id
		}
		return !slices.Equal(f.out.Message.To, []MemberName{task.Owner})
	})
	if f.known = (values{}); len(open) == 1 {
		task := open[0]
		f.out.Message.Task = task.ID
		f.known = values{"task": strconv.Itoa(int(task.ID)), "subject": task.Subject, "files": cmp.Or(task.Owns.String(), "none"), "requirements": task.Description}
	}
	return nil
}

// ownFieldSource says what fills a field of this key in a team's own template.
func ownFieldSource(key string) string {
	switch key {
	case "task", "subject":
		return "your task"
	case "files", "changes", "commit", "branch":
		return "your branch"
	}
	return ""
}

// recallWork fills the fields that describe the sender's commits.
func (f *filling) recallWork(ctx context.Context, tp Template) error {
	held, err := f.holding(f.me.Name)
	if err != nil {
		return err
	}
	w, err := f.s.workOf(ctx, f.view, f.me)
	if err != nil {
		return err
	}
	k := f.known
	k["branch"], k["changes"] = string(f.me.Branch), w.changesPerFile()
	if w.tip != "" && w.tip != f.me.Start {
		k["commit"] = w.tip.Short()
	}
	if len(w.files) == 1 {
		k["file"] = w.files[0]
	}
	files, err := f.filesChanged(held, w)
	if err != nil {
		return err
	}
	k["files"] = cmp.Or(words.Some(files), "none")
	switch {
	case tp.Own:
		for key := range k {
			if ownFieldSource(key) == "" {
				delete(k, key)
			}
		}
		if f.task != nil {
			k["subject"] = f.task.Subject
		}
	case f.task != nil:
		k["status"] = "task " + f.task.title() + " is in progress"
	default:
		k["status"], k["pending"] = held.record(), "none"
		if held.Completed != 0 && f.given["task"] == "" {
			last, err := f.view.task(held.Completed)
			if err != nil {
				return err
			}
			k["task"], k["changes"], k["notes"] = last.title(), cmp.Or(strings.Join(last.Files, "\n"), "none"), last.Summary
		}
	}
	return nil
}

func (f *filling) recallReview() error {
	open, err := findings.open(f.view)
	if err != nil {
		return err
	}
	mine := slices.DeleteFunc(open, func(x *Finding) bool { return x.By != f.me.Name || x.Severity == "" || x.Severity == Fine })
	dimension := cmp.Or(f.given["dimension"], f.me.dimension())
	if len(mine) > 0 && f.given["dimension"] == "" {
		var all []string
		for _, x := range mine {
			all = append(all, x.Dimension)
		}
		dimension = cmp.Or(strings.TrimPrefix(words.Join(slices.Compact(slices.Sorted(slices.Values(all)))), ", "), dimension)
	}
	f.known["target"], f.known["dimension"] = f.charter.Target.String(), dimension
	for _, severity := range gravity[:len(gravity)-1] {
		count := 0
		for _, x := range mine {
			if x.Severity != severity {
				continue
			}
			if count++; f.known["top_finding"] == "" {
				f.known["top_finding"] = fmt.Sprintf("%s (%s, finding %d): %s", x.Place, x.Severity, x.ID, safetext.Excerpt(x.Text, 300))
			}
		}
		f.known[string(severity)] = strconv.Itoa(count)
	}
	return nil
}

// conclude gives a filled message the effects that its template has.
func (f *filling) conclude(tp Template) error {
	m := &f.out.Message
	switch tp.Name {
	case integrationTemplate.Name:
		if f.me.Branch != "" {
			m.Body = strings.TrimSuffix(m.Body, "\n") + fmt.Sprintf("\nBring it in with: teamctl pull --from %s\n", f.me.Name)
		}
	case investigationTemplate.Name:
		place, _ := placeIn(f.given["evidence"])
		f.out.Finding = &Finding{
			Place: place, Text: f.given["evidence"], Fix: f.given["fix"],
			Hypothesis: f.given["hypothesis"], Verdict: Outcome(f.given["verdict"]), Confidence: f.given["confidence"],
		}
	case blockerTemplate.Name:
		return f.raiseBlocker()
	}
	return nil
}
