package board

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"teamctl/internal/safetext"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/ui/tint"
	"teamctl/internal/words"
)

// scene is one reading of the team, indexed for making rows.
type scene struct {
	*insight.Overview
	me     state.MemberName
	now    time.Time
	opened map[state.MessageID]bool
	task   map[state.TaskID]*state.Task
	asked  map[state.MemberName]*state.Request // awaiting a verdict
	acted  map[state.MemberName]time.Time
}

func newScene(o *insight.Overview, me state.MemberName, now time.Time, opened map[state.MessageID]bool) *scene {
	s := &scene{
		Overview: o, me: me, now: now, opened: opened,
		task: map[state.TaskID]*state.Task{}, asked: map[state.MemberName]*state.Request{}, acted: map[state.MemberName]time.Time{},
	}
	for _, task := range slices.Concat(o.Closed, o.Tasks) {
		s.task[task.ID] = task
	}
	for _, r := range o.Requests {
		if r.Kind != state.ShutdownRequest {
			s.asked[r.From] = r
		}
	}
	for _, e := range o.Feed {
		s.acted[e.Author] = e.Time
	}
	return s
}

// seen is a member's last sign of life. From another clone, only operations show.
func (s *scene) seen(m *insight.MemberInfo) time.Time {
	if acted := s.acted[m.Name]; acted.After(m.LastSeen) {
		return acted
	}
	return m.LastSeen
}

func (s *scene) halted(member state.MemberName) *clone.Agent {
	if at := slices.IndexFunc(s.Halted, func(agent *clone.Agent) bool { return agent.Member == member }); at >= 0 {
		return s.Halted[at]
	}
	return nil
}

func (s *scene) age(then time.Time) cell {
	switch {
	case then.IsZero():
		return cell{}
	case s.now.Sub(then) < 2*heartbeat:
		return cell{"now", tint.Faint}
	}
	return cell{words.Roughly(s.now.Sub(then)), tint.Faint}
}

func (s *scene) when(then time.Time) string {
	if then.IsZero() {
		return ""
	}
	return fmt.Sprintf("%s ago, at %s", words.Roughly(s.now.Sub(then)), then.Local().Format(time.DateTime))
}

func name(member state.MemberName) cell { return cell{string(member), tint.OfName(string(member))} }

func taskTitle(task *state.Task) string { return fmt.Sprintf("#%d %s", task.ID, task.Subject) }

// excerpt is as much of a text as the widest row could show.
func excerpt(text string) string { return safetext.Excerpt(text, 240) }

// gist is a message's excerpt. Every report of a refusal opens with the same words, which it skips.
func gist(m *state.Message) string {
	if _, cause, found := strings.Cut(m.Body, ": "); found && m.Kind == state.KindViolation {
		return excerpt(cause)
	}
	return excerpt(m.Body)
}

// tally counts words in the order they first come, as "3 working", "1 idle".
func tally(words []string) []string {
	var parts []string
	counts := map[string]int{}
	for _, word := range words {
		counts[word]++
		if counts[word] == 1 {
			parts = append(parts, word)
		}
	}
	for i, word := range parts {
		parts[i] = fmt.Sprintf("%d %s", counts[word], word)
	}
	return parts
}
