package planfile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var referenceText = sync.OnceValue(func() (m struct{ needs, rule, ref *regexp.Regexp }) {
	const (
		id   = `(?:T\d{1,2}-\d{3}|T(?:ASK-|-)?\d+[a-z]?(?:\.\d+)?|\d+(?:\.\d+)*)\b`
		list = `(?:(?:tasks?\s+|#)?` + id + `(?:[*_` + "`" + `]*\s*(?:,\s*and|[,/&+–—-]|and|to|through|\.\.)\s*[*_` + "`" + `]*)?)+`
		spec = `T\d+[a-z]?\b(?:\s*(?:,\s*and|[,/&+–—-]|and)\s*T\d+[a-z]?\b)*`
	)
	m.needs = regexp.MustCompile(`(?im)(not |n't |no )?(^[\s*_-]*|\(\s*|[;,.]\s+)?\b(depends(?: on)?|dependent on|dependenc(?:y|ies)|deps|blocked by|prerequisites?|requires|needs|after)\b[*_:\s` + "`" + `]*(` + list + `)([*_` + "`" + `]*\s*(?:[).;]|$))?`)
	m.rule = regexp.MustCompile(`(` + spec + `)[)*]*(?: \([^()]*\))?:? (?:(?:must (?:be )?complete[d]? )?(before|blocks?|→|->)|depends? on|requires?|after) (?:[a-z ]{1,24}\()?(` + spec + `)`)
	m.ref = regexp.MustCompile(`(?i)(?:([–—-]|to|through|\.\.)\s*)?(` + id + `)`)
	return m
})

// order makes the items wait as the format means them to. In a checklist a
// heading is one step. In spec-kit's tasks each is a step, but for a run of [P].
func (doc *document) order() {
	byID := map[string]*item{}
	of := map[*node]*item{}
	for _, it := range doc.items {
		if of[it.node] = it; byID[it.id] == nil && it.id != "" {
			byID[it.id] = it
		}
	}
	var outer []*item
	for _, it := range doc.items {
		if it.parent == nil {
			outer = append(outer, it)
		}
	}
	doc.number(outer)
	for _, it := range doc.items {
		if it.parent != nil {
			it.step = of[it.parent].step
		}
	}

	// An item that names one of a later step leaves its own, and ends that one.
	var steps [][]*node
	late := map[int][]*node{}
	moved := map[*item]int{}
	for _, it := range doc.items {
		top := it
		for top.parent != nil {
			top = of[top.parent]
		}
		for _, target := range doc.needs(it, byID) {
			if it.waitFor(target.node); target.step > it.step && target.state == open {
				moved[top] = max(moved[top], target.step)
			}
		}
	}
	for _, it := range outer {
		if it.step == len(steps) {
			steps = append(steps, nil)
		}
		if to := moved[it]; to > 0 {
			late[to] = append(late[to], it.node)
		} else {
			steps[it.step] = append(steps[it.step], it.node)
		}
	}
	starts := make([]*node, len(steps)+1)
	for i, step := range steps {
		if step = append(step, late[i]...); len(step) == 0 {
			step = starts[i : i+1]
		}
		starts[i+1] = doc.join(step...)
	}
	for _, it := range outer {
		it.waitFor(starts[it.step])
	}
	if doc.Format == SpecKit {
		doc.orderParts(of)
		doc.applyRules(byID, moved)
	}
}

// number gives siblings their steps.
func (doc *document) number(items []*item) {
	for i, it := range items[min(1, len(items)):] {
		before := items[i]
		together := doc.Format == Checklist && !doc.headed || it.parallel && before.parallel
		if it.step = before.step; !together || it.phase != before.phase {
			it.step++
		}
	}
}

// orderParts chains the numbered parts of a spec-kit task, but for those marked [P].
func (doc *document) orderParts(of map[*node]*item) {
	for _, whole := range doc.items {
		var start *node
		var step []*node
		for i, part := range whole.children {
			if i > 0 && (!of[part].parallel || !of[whole.children[i-1]].parallel) {
				start, step = doc.join(step...), nil
			}
			if start != nil {
				part.waits = append(part.waits, edge{start, true})
			}
			step = append(step, part)
		}
	}
}

// needs returns the items that an open one says it depends on.
func (doc *document) needs(it *item, byID map[string]*item) (targets []*item) {
	if it.state != open || len(byID) == 0 {
		return nil
	}
	for _, said := range referenceText().needs.FindAllStringSubmatch(it.Subject+"\n"+prose(it.body), -1) {
		verb, list := strings.ToLower(said[3]), strings.ToLower(said[4])
		// "After 3 tries" and "needs 2 workers" name no task.
		firm := strings.HasPrefix(verb, "dep") || verb == "blocked by"
		if said[1] != "" || list[0] != 't' && (said[5] == "" || !firm && said[2] == "") {
			continue
		}
		found, unknown := doc.resolve(list, byID)
		if unknown != "" && (firm || list[0] == 't' && doc.Format == SpecKit && said[2] != "") {
			doc.link(it.node, nil, strings.ToUpper(unknown), it.Place)
		}
		if !firm { // "Run this after T012" in T012 is a slip, and no cycle
			found = slices.DeleteFunc(found, func(target *item) bool { return target == it })
		}
		targets = append(targets, found...)
	}
	return targets
}

// resolve reads "T003, T005-T008", and returns the first id that no item has.
func (doc *document) resolve(list string, byID map[string]*item) (found []*item, unknown string) {
	for _, ref := range referenceText().ref.FindAllStringSubmatch(strings.ToLower(list), -1) {
		target := byID[ref[2]]
		if n, err := strconv.Atoi(strings.TrimPrefix(ref[2], "t")); target == nil && err == nil && doc.Format == SpecKit {
			target = byID["t"+strconv.Itoa(1000 + n)[1:]]
		}
		switch last := len(found) - 1; {
		case target == nil && unknown == "":
			unknown = ref[2]
		case target == nil:
		case ref[1] != "" && last >= 0 && found[last].index < target.index:
			found = append(found, doc.items[found[last].index+1:target.index+1]...)
		default:
			found = append(found, target)
		}
	}
	return found, unknown
}

// applyRules reads lines such as "T008 blocks T009, T015" in the text around
// the tasks. Only within a step do they say anything new.
func (doc *document) applyRules(byID map[string]*item, moved map[*item]int) {
	for _, l := range doc.around {
		for _, rule := range referenceText().rule.FindAllStringSubmatch(l.raw, -1) {
			earlier, missing := doc.resolve(rule[3], byID)
			later, unknown := doc.resolve(rule[1], byID)
			if rule[2] != "" {
				earlier, later = later, earlier
			}
			at := Place{doc.path, l.number}
			if missing != "" || unknown != "" {
				doc.notef("%s: %.60q names a task that is not in the plan", at, rule[0])
			}
			joints := map[int]*node{}
			for _, it := range earlier {
				if joints[it.step] == nil {
					joints[it.step] = doc.join()
				}
				if moved[it] == 0 && !slices.Contains(later[:min(len(later), MaxAfter)], it) {
					joints[it.step].waitFor(it.node)
				}
			}
			for _, it := range later {
				if joint := joints[it.step]; joint != nil && it.state == open {
					it.waits = append(it.waits, edge{joint, true})
				}
			}
			if len(earlier) > 0 && len(later) > 0 && earlier[0].step > later[0].step && earlier[0].state == open && later[0].state == open {
				doc.notef("%s: %.60q goes against the order of the tasks, which is kept; write it in the task, as in \"(depends on %s)\"", at, rule[0], earlier[0].label)
			}
		}
	}
}
