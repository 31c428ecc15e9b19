package authority

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/words/stray"
)

// message lets a message be sent, or moved to the archive as it is.
func (j *judge) message(file string) error {
	id := state.MessageID(path.Base(file))
	if !id.Valid() {
		return placed(j.byLead, file)
	}
	var old, now [2][]byte
	places := id.Paths()
	for i, place := range places {
		var before, after error
		old[i], before = read(j.before, place)
		now[i], after = read(j.after, place)
		if err := fail.First(before, after); err != nil {
			return err
		}
	}
	if old[0] != nil || old[1] != nil {
		// The lead's clone removes one that is malformed.
		return unless(j.byLead && now[0] == nil || slices.Contains(places[:], file) && old[0] != nil && now[0] == nil &&
			now[1] != nil && bytes.Equal(old[0], now[1]),
			"changes, removes or repeats the message %s", id)
	}
	at := slices.Index(places[:], file)
	if at < 0 || now[1-at] != nil {
		return placed(false, file)
	}
	m, err := state.DecodeMessage(id, file, now[at])
	if err != nil {
		return err
	}
	j.mail = append(j.mail, m)
	return fail.First(oneReading(file, now[at][:len(now[at])-len(m.Body)-len("---\n")]), j.sender(m))
}

// sender judges a new message by whom it is from and what it passes for.
func (j *judge) sender(m *state.Message) error {
	impostor := unless(j.own(m.From), "sends the message %s as %s, who is no member in the clone that signed it", m.ID, m.From)
	if j.byLead {
		// It passes on plans and blockers in their authors' names.
		if m.Kind == state.KindMessage || m.Kind == state.KindBroadcast {
			return impostor
		}
		return nil
	}
	switch m.Kind {
	case state.KindPlanApproved, state.KindPlanRejected, state.KindPlanRevoked:
		return breach("sends a verdict on a plan, which is for the lead's clone to do")
	case state.KindShutdownRequest, state.KindPlanRequest:
		earlier, before := j.before.Request(string(m.RequestID))
		r, after := j.after.Request(string(m.RequestID))
		// The rule for requests judges who may make it.
		return fail.First(before, after, unless(earlier == nil && r != nil &&
			(r.Kind == state.PlanRequest) == (m.Kind == state.KindPlanRequest) &&
			m.From == r.From && slices.Equal(m.To, []state.MemberName{r.To}) && m.Task == r.Task && m.HintSize == 0 &&
			m.Body == stray.Show(r.Letter()),
			"sends the %s %s without making that request", m.Kind, m.ID))
	case state.KindAssignment:
		task, err := state.Tasks.Get(j.after, m.Task)
		return fail.First(err, impostor, unless(task != nil && slices.Equal(m.To, []state.MemberName{task.Owner}) &&
			slices.Contains(j.paths, state.Tasks.OpenPath(m.Task)),
			"sends the assignment %s without handing a task on", m.ID))
	}
	return impostor
}

// inbox lets a clone add the mail that it sends to another's inbox, and nothing else.
func (j *judge) inbox(file string) error {
	name, err := j.memberOf(file)
	if err != nil {
		return err
	}
	old, now, err := versions[state.Mailbox](j, file)
	if err != nil || j.own(name) {
		return err
	}
	old, now = orZero(old), orZero(now)
	tampered := breach("changes the inbox of %s, other than by sending it mail", name)
	if pages := now.NextPage - old.NextPage; now.FirstPage != old.FirstPage || pages < 0 || pages > len(j.paths) || now.Idle && !old.Idle {
		return tampered
	}
	var queue, sent []state.MessageID
	for n := old.NextPage; n < now.NextPage; n++ {
		_, page, err := versions[state.BacklogPage](j, state.PagePath(name, n))
		if err != nil {
			return err
		}
		queue = append(queue, orZero(page).Unread...)
	}
	queue = append(queue, now.Unread...)
	for _, m := range j.mail {
		if slices.Contains(m.To, name) {
			sent = append(sent, m.ID)
		}
	}
	kept := min(len(old.Unread), len(queue))
	slices.Sort(sent)
	if !slices.Equal(queue[:kept], old.Unread) || !slices.Equal(slices.Sorted(slices.Values(queue[kept:])), sent) ||
		now.Count != old.Count+len(sent) {
		return tampered
	}
	return nil
}

// backlog lets a clone add to another's only the pages that inbox has judged.
func (j *judge) backlog(file string) error {
	folder, _, _ := strings.Cut(strings.TrimPrefix(file, "backlog/"), "/")
	name := state.MemberName(folder)
	n, _ := strconv.Atoi(strings.TrimSuffix(path.Base(file), ".toml"))
	if err := placed(file == state.PagePath(name, n), file); err != nil {
		return err
	}
	if _, _, err := versions[state.BacklogPage](j, file); err != nil || j.own(name) {
		return err
	}
	old, before := j.before.Mailbox(name)
	now, after := j.after.Mailbox(name)
	if err := fail.First(before, after); err != nil {
		return err
	}
	return unless(old.NextPage <= n && n < now.NextPage, "changes the unread mail of %s", name)
}

// sendKey lets a key be filed once, with the message that it sends.
func (j *judge) sendKey(file string) error {
	old, before := read(j.before, file)
	now, after := read(j.after, file)
	sent := slices.ContainsFunc(j.mail, func(m *state.Message) bool { return string(now) == string(m.ID)+"\n" })
	return fail.First(before, after, placed(strings.Count(file, "/") == 5, file),
		unless(old == nil && sent, "changes what was sent under a key"))
}

// blocker lets anybody end a wait, since anybody may answer it.
func (j *judge) blocker(file string) error {
	_, now, err := versions[state.Blocker](j, file)
	if now == nil || err != nil {
		return err
	}
	return fail.First(placed(now.Path() == file, file), unless(j.own(now.From), "raises a blocker as %s", now.From))
}

func (j *judge) scratch(file string) error {
	_, now, err := versions[state.ScratchNote](j, file)
	return fail.First(err, placed(path.Dir(file) == state.ScratchDir, file),
		unless(now != nil && j.own(now.By), "removes a scratch note, or writes one as another member"))
}
