package mail

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/internal/team/template"
	"teamctl/internal/words"
	"teamctl/internal/words/stray"
)

// filling is a template being filled for an addressed message.
type filling struct {
	*state.View
	s     Session
	me    *state.Member
	out   *state.Outgoing
	given template.Values
	known template.Values // what the team's state says
	task  *state.Task     // the sender's, or nil
}

func (d Draft) check() error {
	if d.Template != "" {
		return state.CheckText("message", d.Body+strings.Join(d.Set, "\n"))
	}
	if len(d.Set) > 0 {
		return fail.Usage.Errorf("fields were set, but no template was named").Hintf("add --template NAME; `teamctl templates` lists them")
	}
	return state.CheckBody(d.Body)
}

// applyTemplate writes the body of an addressed message from d's template.
// d's own text, if it has any, follows the fields.
func applyTemplate(ctx context.Context, s Session, v *state.View, out *state.Outgoing, d Draft) error {
	all, err := template.All(v)
	if err != nil {
		return err
	}
	tp, err := template.Find(all, d.Template)
	if err != nil {
		return err
	}
	m := &out.Message
	if m.Kind == state.KindBroadcast && !tp.Broadcast {
		return fail.RoutineBroadcast.Errorf("the %s template is routine, and routine messages are not broadcast", tp.Name).
			Hintf("send it to whoever needs it: `teamctl send NAME --template %s`", tp.Name)
	}
	given, faults := tp.Given(d.Set)
	f := &filling{View: v, s: s, me: v.Charter.Members[s.Me()], out: out, given: given, known: template.Values{}}
	if f.task, err = v.CurrentTask(s.Me()); err != nil {
		return err
	}
	if err := fail.First(f.recall(ctx, tp), tp.Complete(given, f.known, faults)); err != nil {
		return err
	}
	m.Template, m.Body = tp.Name, tp.Render(given)
	if tp.Question && m.Question == nil {
		m.Question = &tp.Question
	}
	if state.TrimText(d.Body) != "" {
		m.Body += "\n" + d.Body
	}
	return fail.First(f.conclude(tp), state.CheckText("message", stray.Show(m.Body)))
}

// recall works out the fields that need not be typed.
func (f *filling) recall(ctx context.Context, tp template.Template) error {
	if f.task != nil {
		f.known["task"] = f.task.Title()
	}
	switch tp.Name {
	case template.Assignment.Name:
		return f.recallAssignment()
	case template.Blocker.Name:
		if m := f.out.Message; m.Kind != state.KindBroadcast {
			// A lead who is only copied in is not waited on.
			others := slices.DeleteFunc(slices.Clone(m.To), func(name state.MemberName) bool { return name == f.Charter.Lead })
			f.known["waits_on"] = cmp.Or(words.Join(others), words.Join(m.To))
		}
	case template.Investigation.Name:
		if f.task != nil {
			f.known["hypothesis"] = f.task.Subject
		}
	case template.Review.Name:
		return f.recallReview()
	default:
		return f.recallWork(ctx, tp)
	}
	return nil
}

func (f *filling) recallAssignment() error {
	open, err := f.OpenTasks()
	if err != nil {
		return err
	}
	id, _ := state.ParseTaskID(f.given["task"])
	open = slices.DeleteFunc(open, func(task *state.Task) bool {
		if f.given["task"] != "" {
			return task.ID != id
		}
		return !slices.Equal(f.out.Message.To, []state.MemberName{task.Owner})
	})
	f.known = (template.Values{})
	if len(open) == 1 {
		task := open[0]
		f.out.Message.Task = task.ID
		f.known = template.Values{"task": strconv.Itoa(int(task.ID)), "subject": task.Subject,
			"files": cmp.Or(task.Owns.String(), "none"), "requirements": task.Description}
	}
	return nil
}

// recallWork fills the fields that describe the sender's commits.
func (f *filling) recallWork(ctx context.Context, tp template.Template) error {
	held, err := f.Holding(f.me.Name)
	if err != nil {
		return err
	}
	w, err := branches.WorkOf(ctx, f.s, f.View, f.me)
	if err != nil {
		return err
	}
	k := f.known
	k["branch"], k["changes"] = string(f.me.Branch), w.ChangesPerFile()
	if w.Tip != "" && w.Tip != f.me.Start {
		k["commit"] = w.Tip.Short()
	}
	if len(w.Files) == 1 {
		k["file"] = w.Files[0]
	}
	files, err := branches.FilesChanged(f.View, held, w)
	if err != nil {
		return err
	}
	k["files"] = cmp.Or(words.Some(files), "none")
	switch {
	case tp.Own:
		for key := range k {
			if template.OwnFieldSource(key) == "" {
				delete(k, key)
			}
		}
		if f.task != nil {
			k["subject"] = f.task.Subject
		}
	case f.task != nil:
		k["status"] = "task " + f.task.Title() + " is in progress"
	default:
		k["status"], k["pending"] = held.Record(), "none"
		if held.Completed != 0 && f.given["task"] == "" {
			last, err := f.Task(held.Completed)
			if err != nil {
				return err
			}
			k["task"], k["changes"], k["notes"] = last.Title(), cmp.Or(strings.Join(last.Files, "\n"), "none"), last.Summary
		}
	}
	return nil
}

func (f *filling) recallReview() error {
	open, err := state.Findings.Open(f.View)
	if err != nil {
		return err
	}
	mine := slices.DeleteFunc(open, func(x *state.Finding) bool { return x.By != f.me.Name || x.Severity == "" || x.Severity == state.Fine })
	dimension := cmp.Or(f.given["dimension"], f.me.Dimension())
	if len(mine) > 0 && f.given["dimension"] == "" {
		var all []string
		for _, x := range mine {
			all = append(all, x.Dimension)
		}
		dimension = cmp.Or(strings.TrimPrefix(words.Join(slices.Compact(slices.Sorted(slices.Values(all)))), ", "), dimension)
	}
	f.known["target"], f.known["dimension"] = f.Charter.Target.String(), dimension
	for _, severity := range state.Gravity[:len(state.Gravity)-1] {
		count := 0
		for _, x := range mine {
			if x.Severity != severity {
				continue
			}
			count++
			if f.known["top_finding"] == "" {
				f.known["top_finding"] = fmt.Sprintf("%s (%s, finding %d): %s", x.Place, x.Severity, x.ID, safetext.Excerpt(x.Text, 300))
			}
		}
		f.known[string(severity)] = strconv.Itoa(count)
	}
	return nil
}

// conclude gives a filled message the effects that its template has.
func (f *filling) conclude(tp template.Template) error {
	m := &f.out.Message
	switch tp.Name {
	case template.Integration.Name:
		if f.me.Branch != "" {
			m.Body = strings.TrimSuffix(m.Body, "\n")
			*m = m.Hintf("\nBring it in with: teamctl pull --from %s\n", f.me.Name)
		}
	case template.Investigation.Name:
		place, _ := state.PlaceIn(f.given["evidence"])
		f.out.Finding = &state.Finding{
			Place: place, Text: f.given["evidence"], Fix: f.given["fix"],
			Hypothesis: f.given["hypothesis"], Verdict: state.Outcome(f.given["verdict"]), Confidence: f.given["confidence"],
		}
	case template.Blocker.Name:
		return f.raiseBlocker()
	}
	return nil
}

// raiseBlocker makes a filled blocker message open a wait for each member it names.
func (f *filling) raiseBlocker() error {
	m := &f.out.Message
	for name := range strings.FieldsFuncSeq(f.given["waits_on"], func(c rune) bool { return strings.ContainsRune(",; \n", c) }) {
		if name == "and" {
			continue
		}
		on, err := f.Charter.Find(name)
		if err != nil {
			unknown := fail.Explain(err)
			return unknown.Hintf("waits_on names members; for something outside the team, name the lead. %s", unknown.Hint)
		}
		if on.Name == f.me.Name {
			return fail.SelfMessage.Errorf("you cannot wait on yourself").Hintf("name who can end the wait with --set waits_on=NAME")
		}
		// Only a member who has shut down cannot be asked first.
		if !slices.Contains(m.To, on.Name) && state.IsActive(on) {
			m.To = append(m.To, on.Name)
			f.s.Notef("%s gets this too: a blocker goes first to whoever it waits on", on.Name)
		}
		f.out.Blockers = append(f.out.Blockers, state.Blocker{
			Message: m.ID, From: m.From, On: on.Name, Task: m.Task, About: safetext.Excerpt(f.given["blocker"], 200), RaisedAt: m.SentAt,
		})
	}
	return nil
}
