package state

import "slices"

// Outlook is what a member saw as it went idle. Other clones hear of that some
// seconds later, and what they do meanwhile would otherwise not wake it.
type Outlook struct {
	Unread int `json:"unread"`
	// Notice is set if there was no task for it to claim. It names the message that
	// announces one, however often the mark is replayed.
	Notice MessageID `json:"notice,omitempty"`
}

// OutlookOf is what a member sees now.
func (v *View) OutlookOf(m *Member) (*Outlook, error) {
	box, err := v.Mailbox(m.Name)
	if err != nil {
		return nil, err
	}
	saw := &Outlook{Unread: box.Count}
	if task, err := v.CurrentTask(m.Name); task != nil || err != nil || m.Name == v.Charter.Lead {
		return saw, err
	}
	ready, err := v.readyFor(m)
	if ready == nil {
		saw.Notice = NewMessageID(v.around.Now())
	}
	return saw, err
}

// readyFor returns a task that a member with none could claim, or nil.
func (v *View) readyFor(m *Member) (*Task, error) {
	open, err := v.OpenTasks()
	if err != nil {
		return nil, err
	}
	others, err := v.Holders(m.Name)
	if at := slices.IndexFunc(open, func(task *Task) bool { return v.ReasonToPass(m, task, others) == nil }); at >= 0 && err == nil {
		return open[at], nil
	}
	return nil, err
}

func (t *Txn) becomeIdle(saw *Outlook) error {
	box, err := t.Mailbox(t.Me.Name)
	if err != nil || box.Idle {
		return err
	}
	if saw != nil && box.Count > saw.Unread {
		box.Woken = true
	} else {
		box.Idle = true
	}
	Put(t, mailboxPath(t.Me.Name), box)
	t.Describe(EventIdle, "go idle")
	if saw == nil || saw.Notice == "" {
		return nil
	}
	if free, err := t.wantsWork(t.Me); !free || err != nil {
		return err
	}
	task, err := t.readyFor(t.Me)
	if task != nil {
		m := t.offer(t.Me.Name, task)
		m.ID, m.From, m.To, m.SentAt = saw.Notice, t.Me.Name, []MemberName{t.Me.Name}, t.Now
		t.Deliver(&m)
	}
	return err
}
