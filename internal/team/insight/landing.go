package insight

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/words"
)

// Queue is how finished work stands on its way to the base. All but Gathered is
// known only in the clone that merges.
type Queue struct {
	Gathered []Gathered      `json:"gathered,omitempty"`
	Watching bool            `json:"merge_watching,omitempty"` // a process lands work as it is completed
	Merging  *clone.Merging  `json:"merging,omitempty"`
	Broken   *clone.Breakage `json:"base_broken,omitempty"`
	// Awaited is the open tasks for which the unlanded work waits, if all of it does.
	Awaited []state.TaskID `json:"-"`
}

// Gathered is unlanded work that waits on a branch for its pull request.
type Gathered struct {
	Branch    git.Branch `json:"branch"`
	Handovers int        `json:"handovers"`
}

func readQueue(s Session, v *state.View, unlanded []state.HandoverID, p *progress.Progress) (Queue, error) {
	q := Queue{Watching: clone.IsLanding(s), Merging: clone.MergingNow(s)}
	if len(unlanded) == 0 {
		return q, nil
	}
	q.Broken = clone.BreakageNow(s)
	mark, err := v.Landed()
	if v.Tolerate(err) {
		return q, nil
	} else if err != nil {
		return q, err
	}
	// A handover counts for the first branch that got it.
	counted := map[state.HandoverID]bool{}
	for _, g := range mark.Gathered {
		for _, id := range g.Handovers {
			if _, open := slices.BinarySearch(unlanded, id); !open || counted[id] {
				continue
			}
			at := slices.IndexFunc(q.Gathered, func(o Gathered) bool { return o.Branch == g.Branch })
			counted[id] = true
			if at < 0 {
				at, q.Gathered = len(q.Gathered), append(q.Gathered, Gathered{Branch: g.Branch})
			}
			q.Gathered[at].Handovers++
		}
	}
	rest := slices.DeleteFunc(slices.Clone(unlanded), func(id state.HandoverID) bool { return counted[id] })
	q.Awaited = awaited(v, rest, p)
	return q, nil
}

// awaited lists the open tasks that the handovers are a part of, or are mended or reviewed by.
// It is empty if one waits for none, and reads no further then.
func awaited(v *state.View, unlanded []state.HandoverID, p *progress.Progress) (ids []state.TaskID) {
	for h, err := range state.Handovers.Each(v, unlanded) {
		if err != nil {
			return nil
		}
		at := slices.IndexFunc(p.Items, func(item *progress.Item) bool {
			if h.Task != 0 {
				return item.ID() == h.Task
			}
			return item.Task == nil && item.Work[0].ID == h.ID
		})
		switch {
		case at >= 0 && p.Items[at].Open():
			ids = append(ids, h.Task)
		case at >= 0 && len(p.Items[at].Tasks) > 0:
			ids = append(ids, p.Items[at].Tasks...)
		default:
			return nil
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// CodeLines says where the unlanded work is, and what it waits for.
func (st *Status) CodeLines(now time.Time) (lines []string) {
	left, branches := st.Unlanded, make([]string, len(st.Gathered))
	for i, g := range st.Gathered {
		left, branches[i] = left-g.Handovers, string(g.Branch)
	}
	if gathered := st.Unlanded - left; gathered > 0 {
		lines = append(lines, fmt.Sprintf("%s gathered on %s, waiting for a pull request to reach %s",
			words.Count(gathered, "handover"), words.Some(branches), st.Base))
	}
	if left > 0 {
		line := fmt.Sprintf("%s not on %s yet", words.Count(left, "handover"), st.Base)
		switch {
		case len(st.Awaited) > 0:
			line += ", waiting for task " + words.Join(st.Awaited)
		case st.Watching || st.Merging != nil:
		case len(branches) == 1 && !strings.HasPrefix(branches[0], fmt.Sprintf("review/%s-task-", st.Team)):
			line += ": " + words.Command("teamctl merge --into %s", branches[0])
		case len(branches) > 0:
			line += ": teamctl merge --pr"
		default:
			line += ": teamctl merge"
		}
		lines = append(lines, line)
	}
	if st.Broken != nil {
		lines = append(lines, st.Broken.String())
	}
	if st.Merging != nil {
		lines = append(lines, "a merge is running: "+st.Merging.Describe(now))
	} else if st.Watching {
		lines = append(lines, "work lands as it is completed: a merge is watching")
	}
	return lines
}
