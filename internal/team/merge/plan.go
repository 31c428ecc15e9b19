package merge

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// planMerge orders the finished work so that each batch follows what it was built on.
func planMerge(ctx context.Context, s Session, v *state.View, open []*state.Handover, start git.Hash) ([]*batch, error) {
	history, err := s.Here().Repo().Beyond(ctx, state.CommitsOf(open), string(start))
	if err != nil {
		return nil, err
	}
	byTask, completed := map[state.TaskID][]*state.Handover{}, map[state.TaskID]*state.Task{}
	for _, h := range open {
		if h.Task == 0 {
			continue
		}
		byTask[h.Task] = append(byTask[h.Task], h)
		if len(byTask[h.Task]) > 1 {
			continue
		}
		task, err := state.Tasks.Get(v, h.Task)
		if err != nil && !v.Tolerate(err) {
			return nil, err
		}
		if task != nil && task.Status == state.Completed {
			completed[h.Task] = task
		}
	}
	// A task lands whole, and with the follow-ups that mend it.
	kin := func(h *state.Handover) (kin []*state.Handover) {
		for _, id := range append([]state.TaskID{h.Task}, h.FollowUps...) {
			if completed[id] != nil {
				kin = append(kin, byTask[id]...)
			}
		}
		return kin
	}
	byCommit := map[git.Hash][]*state.Handover{}
	for _, h := range open {
		byCommit[h.Commit] = append(byCommit[h.Commit], h)
	}
	var batches []*batch
	placed := map[state.HandoverID]bool{}
	for _, h := range open {
		b := &batch{own: closure([]*state.Handover{h}, kin)}
		// Whoever handed over last answers for the batch.
		b.Landing = &Landing{Task: b.own[0].Task, Author: b.last().Member}
		author := v.Charter.Members[h.Member]
		switch task := completed[h.Task]; {
		case placed[h.ID]:
			continue
		case task != nil:
			b.Subject = task.Subject
		case h.Task == 0 && (h.Cause != state.EventShare || author == nil || author.Stopped):
			b.Subject = subjectOf(h)
		default:
			continue
		}
		for _, own := range b.own {
			placed[own.ID] = true
		}
		seen := git.Graph{}
		b.all = closure(b.own, func(h *state.Handover) []*state.Handover {
			related := kin(h)
			if !seen.Has(h.Commit) {
				below := history.From(h.Commit)
				maps.Copy(seen, below)
				for commit := range below {
					related = append(related, byCommit[commit]...)
				}
			}
			return related
		})
		batches = append(batches, b)
	}
	// What a batch was built on is a part of it, and so sorts before it.
	slices.SortStableFunc(batches, func(a, b *batch) int {
		return cmp.Or(cmp.Compare(a.all[len(a.all)-1].ID, b.all[len(b.all)-1].ID), cmp.Compare(len(a.all), len(b.all)))
	})
	return batches, nil
}

// closure returns the handovers with all that related leads to, in order.
func closure(start []*state.Handover, related func(*state.Handover) []*state.Handover) []*state.Handover {
	found := map[state.HandoverID]*state.Handover{}
	for todo := slices.Clone(start); len(todo) > 0; todo = todo[1:] {
		if h := todo[0]; found[h.ID] == nil {
			found[h.ID], todo = h, append(todo, related(h)...)
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *state.Handover) int { return cmp.Compare(a.ID, b.ID) })
}

// subjectOf names work that has no task.
func subjectOf(h *state.Handover) string {
	return firstLine(cmp.Or(h.Summary, "commits handed over without a task"))
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
