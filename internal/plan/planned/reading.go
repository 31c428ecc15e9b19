package planned

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A Reading is one question to the planner: about a whole source, or about what has changed in one.
type Reading struct {
	source  *Source
	kept    *Plan  // what stands of an earlier plan, in the lines of this source; nil if nothing does
	dropped []Task // the earlier tasks whose lines have changed
	asked   []bool // for each line, whether it is to be planned
}

// FirstReading asks about all of a source.
func FirstReading(s *Source) *Reading { return &Reading{source: s, asked: s.everything()} }

// Reread keeps of an earlier plan what the changes to its source leave standing, and asks about the rest.
func Reread(earlier *Plan, before, now *Source) *Reading {
	m := matchLines(before, now)
	r := &Reading{source: now, asked: m.isNew()}
	r.kept = &Plan{Title: earlier.Title, Purpose: earlier.Purpose, Shared: earlier.Shared}
	brief, _ := m.follow(earlier.Brief)
	r.kept.Brief = now.linesAcrossBlanks(brief)
	var loose []int // what is left of the lines of all that has changed
	for _, t := range earlier.Tasks {
		lines, intact := m.follow(t.Lines)
		if !intact {
			r.dropped, loose = append(r.dropped, t), append(loose, lines...)
			continue
		}
		wasOpen := slices.ContainsFunc(t.Lines.within(before), func(at int) bool { return before.lines[at].Open })
		isOpen := slices.ContainsFunc(lines, func(at int) bool { return now.lines[at].Open })
		t.Lines, t.Ticked = now.linesAcrossBlanks(lines), t.Ticked || wasOpen && !isOpen
		r.kept.Tasks = append(r.kept.Tasks, t)
	}
	for _, o := range earlier.LeftOut {
		lines, intact := m.follow(o.Lines)
		if !intact {
			loose = append(loose, lines...)
			continue
		}
		o.Lines = now.linesAcrossBlanks(lines)
		r.kept.LeftOut = append(r.kept.LeftOut, o)
	}
	for _, at := range loose {
		r.asked[at] = true
	}
	if len(r.kept.Tasks) == 0 && r.NeedsPlanner() { // another plan has taken the file's place
		r.kept, r.asked = nil, now.everything()
	}
	return r
}

// NeedsPlanner reports whether any words are to be planned. Ticking a box, or deleting a whole task, needs none.
func (r *Reading) NeedsPlanner() bool {
	for at, asked := range r.asked {
		if asked && (r.source.says(at) || r.source.lines[at].Heading) {
			return true
		}
	}
	return r.kept == nil
}

// IsPartial reports whether some of an earlier plan stands.
func (r *Reading) IsPartial() bool { return r.kept != nil }

// Kept returns the plan of a Reading that needs no planner.
func (r *Reading) Kept() *Plan { return r.merge(&Plan{}) }

// Accept turns the planner's answer into the whole plan, or says all that is wrong with it.
func (r *Reading) Accept(answer string) (*Plan, error) {
	var given Plan
	if err := json.Unmarshal([]byte(answer), &given); err != nil {
		return nil, fmt.Errorf("it is not the JSON object that was asked for: %w", err)
	}
	plan := r.merge(&given)
	f := plan.check(r.source)
	for _, t := range given.Tasks {
		for _, id := range t.Before {
			if _, known := plan.positions()[id]; !known {
				f.addf("task %q is before %q, which is no task's id", t.ID, id)
			}
		}
	}
	if len(f) == 0 { // its lines can be read
		f = given.checkAnswer(r.source, r.asked)
	}
	if len(f) > 0 {
		return nil, f.err()
	}
	// Words that the planner has passed over go into the brief, so that none is lost.
	brief := plan.Brief.within(r.source)
	for at, covered := range plan.covered(r.source) {
		if !covered && r.asked[at] && r.source.says(at) {
			brief = append(brief, at)
		}
	}
	plan.Brief = r.source.linesAcrossBlanks(brief)
	return plan, nil
}

// merge adds an answer to what was kept.
func (r *Reading) merge(given *Plan) *Plan {
	plan := *given
	plan.Source = r.source.Digest()
	if r.kept == nil {
		return &plan
	}
	plan.Title = r.kept.Title // which names its team
	if strings.TrimSpace(plan.Purpose) == "" {
		plan.Purpose = r.kept.Purpose
	}
	if strings.TrimSpace(plan.Shared) == "" {
		plan.Shared = r.kept.Shared
	}
	plan.Brief = Lines(strings.Trim(string(r.kept.Brief+", "+given.Brief), ", "))
	plan.LeftOut = slices.Concat(r.kept.LeftOut, given.LeftOut)
	plan.Tasks = slices.Concat(r.kept.Tasks, given.Tasks)
	positions := plan.positions()
	for i := range r.kept.Tasks {
		t := &plan.Tasks[i]
		t.After = r.standIns(t.After, positions)
		for _, added := range given.Tasks {
			if slices.Contains(added.Before, t.ID) && !slices.Contains(t.After, added.ID) {
				t.After = append(t.After, added.ID)
			}
		}
	}
	return &plan
}

// standIns replaces each task that has gone by those that it waited for.
func (r *Reading) standIns(ids []string, present map[string]int) []string {
	after, seen := []string{}, map[string]bool{}
	for ids = slices.Clone(ids); len(ids) > 0; ids = ids[1:] {
		id := ids[0]
		if seen[id] {
			continue
		}
		seen[id] = true
		if _, isPresent := present[id]; isPresent {
			after = append(after, id)
		} else if at := slices.IndexFunc(r.dropped, func(t Task) bool { return t.ID == id }); at >= 0 {
			ids = append(ids, r.dropped[at].After...)
		}
	}
	return after
}

// A lineMatch says where each line of an earlier text is now.
type lineMatch struct {
	before, now *Source
	to          map[int]int
	old         []bool // for each line of now
}

// matchLines takes a line to be the same if it has the same words under the same
// heading, unless it has been unticked. "Write tests" under another heading is new.
func matchLines(before, now *Source) *lineMatch {
	m := &lineMatch{before: before, now: now, to: map[int]int{}, old: make([]bool, len(now.lines))}
	free := map[string][]int{}
	for at, name := range now.lineNames() {
		free[name] = append(free[name], at)
	}
	for from, name := range before.lineNames() {
		was := before.lines[from]
		candidates := free[name]
		// Of two like boxes, the ticked one is the one that was there before.
		n := slices.IndexFunc(candidates, func(at int) bool { return now.lines[at].Ticked })
		if was.Blank || len(candidates) == 0 || n < 0 && was.Ticked {
			continue
		}
		n = max(n, 0)
		m.to[from], m.old[candidates[n]] = candidates[n], true
		free[name] = slices.Delete(candidates, n, n+1)
	}
	return m
}

// lineNames gives each line its words, after those of the heading above it and of the item that it is a detail of.
func (s *Source) lineNames() []string {
	names := make([]string, len(s.lines))
	heading, item := "", ""
	for at, l := range s.lines {
		isIndented := strings.TrimLeft(l.Text, " \t") != l.Text
		switch {
		case l.Heading:
			heading, item = l.Words(), ""
		case !isIndented && !l.Blank:
			item = l.Words()
		}
		names[at] = heading + "\n" + item + "\n" + l.Words()
	}
	return names
}

func (m *lineMatch) isNew() []bool {
	isNew := make([]bool, len(m.old))
	for at, old := range m.old {
		isNew[at] = !old && !m.now.lines[at].Blank
	}
	return isNew
}

// follow returns where some lines are now, and whether all are still there with nothing new among them.
func (m *lineMatch) follow(lines Lines) (positions []int, intact bool) {
	spans, _ := lines.spans(m.before)
	intact = true
	for _, sp := range spans {
		var found []int
		for from := sp.from; from < sp.to; from++ {
			if at, ok := m.to[from]; ok {
				found = append(found, at)
			} else if !m.before.lines[from].Blank {
				intact = false
			}
		}
		for n := 1; n < len(found); n++ {
			for at := found[n-1] + 1; at < found[n]; at++ {
				intact = intact && (m.old[at] || m.now.lines[at].Blank)
			}
		}
		positions = append(positions, found...)
	}
	return positions, intact
}
