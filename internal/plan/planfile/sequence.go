package planfile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var referenceText = sync.OnceValue(func() (m struct{ needs, byTitle, rule, ref *regexp.Regexp }) {
	const (
		marks = "[*_`]*"
		id    = `(?:T\d{1,2}-\d{3}|T(?:ASK-|-)?\d+[a-z]?(?:\.\d+)?|US-\d+|\d+(?:\.\d+)*)\b`
		list  = `(?:(?:(?:tasks?|steps?|phases?|milestones?)\s+|#)?` + id +
			`(?:` + marks + `\s*(?:,\s*and|[,/&+–—-]|and|to|through|\.\.)\s*` + marks + `)?)+`
		verb = `depends(?: on)?|dependent on|dependenc(?:y|ies)|deps|blocked by|prerequisites?|requires|needs|after`
		spec = `T\d+[a-z]?\b(?:\s*(?:,\s*and|[,/&+–—-]|and)\s*T\d+[a-z]?\b)*`
		link = `(?:(?:must (?:be )?complete[d]? )?(before|blocks?|→|->)|depends? on|requires?|after)`
	)
	m.needs = regexp.MustCompile(`(?im)(not |n't |no )?(^[\s*_-]*|\(\s*|[;,.]\s+)?\b(` + verb + ")\\b[*_:\\s`]*(" + list + `)` +
		`(` + marks + `\s*(?:[).;]|$))?`)
	m.rule = regexp.MustCompile(`(` + spec + `)[)*]*(?: \([^()]*\))?:? ` + link + ` (?:[a-z ]{1,24}\()?(` + spec + `)`)
	m.byTitle = regexp.MustCompile(`(?i)\((?:depends on|blocked by|after|needs|requires):? ([^()]+)\)`)
	m.ref = regexp.MustCompile(`(?i)(?:([–—-]|to|through|\.\.)\s*)?(?:(step|phase|milestone)s?\s+)?(` + id + `)`)
	return m
})

// order makes the items wait as the format means them to. Each is a step, but
// for neighbours that run side by side, and a step waits for the one before.
func (doc *document) order() {
	byID := doc.itemsByID()
	// What is put off keeps its place in the file, and holds nothing up.
	inLine := slices.DeleteFunc(slices.Clone(doc.items), func(it *item) bool { return it.state == shelved && !it.awaited })
	for i := 1; i < len(inLine); i++ {
		it, before := inLine[i], inLine[i-1]
		it.step = before.step
		if together := it.parallel && before.parallel && it.group == before.group; !together {
			it.step++
		}
	}

	// An item that names one of a later step leaves its own, and ends that one.
	moved := map[*item]int{}
	for _, it := range inLine {
		for _, target := range doc.needs(it, byID) {
			it.waitFor(target.node)
			if target.step > it.step && target.state == open {
				moved[it] = max(moved[it], target.step)
			}
		}
	}
	steps := make([][]*node, len(inLine))
	for _, it := range inLine {
		at := max(it.step, moved[it])
		steps[at] = append(steps[at], it.node)
	}
	starts := make([]*node, len(steps)+1)
	for i, step := range steps {
		starts[i+1] = starts[i]
		if len(step) > 0 {
			starts[i+1] = doc.join(step...)
		}
	}
	for _, it := range inLine {
		it.waitFor(starts[it.step])
	}
	if doc.Format == SpecKit {
		doc.applyRules(byID, moved)
	}
}

// itemsByID finds an item by its own ID, and else by that of a step within it.
func (doc *document) itemsByID() map[string]*item {
	byID := map[string]*item{}
	for _, own := range []bool{true, false} {
		for _, it := range doc.items {
			ids := it.ids[1:]
			if own {
				ids = it.ids[:1]
			}
			for _, id := range ids {
				if id != "" && byID[id] == nil {
					byID[id] = it
				}
			}
		}
	}
	return byID
}

// itemTitled returns the first item that has these words before any remark in brackets, or nil.
func (doc *document) itemTitled(title string) *item {
	if doc.byTitle == nil {
		doc.byTitle = map[string]*item{}
		for _, it := range slices.Backward(doc.items) {
			words, _, _ := strings.Cut(it.plain, "(")
			doc.byTitle[plainWords(words)] = it
		}
		delete(doc.byTitle, "")
	}
	return doc.byTitle[plainWords(title)]
}

// needs returns the items that an open one says it depends on.
func (doc *document) needs(it *item, byID map[string]*item) (targets []*item) {
	if it.state != open {
		return nil
	}
	if said := referenceText().byTitle.FindStringSubmatch(it.Subject); said != nil {
		if target := doc.itemTitled(said[1]); target != nil && target != it {
			targets = append(targets, target)
		}
	}
	if len(byID) == 0 {
		return targets
	}
	for _, said := range referenceText().needs.FindAllStringSubmatch(it.Subject+"\n"+prose(it.body), -1) {
		denied, opensClause, endsClause := said[1] != "", said[2] != "", said[5] != ""
		verb, list := strings.ToLower(said[3]), strings.ToLower(said[4])
		firm := strings.HasPrefix(verb, "dep") || verb == "blocked by"
		// "After 3 tries" and "needs 2 workers" name no task.
		isBareNumber := strings.ContainsAny(list[:1], "#0123456789")
		if denied || isBareNumber && (!endsClause || !firm && !opensClause) {
			continue
		}
		// "After step 3" within a task is about its own steps, and a phase may be another plan's.
		ofHeadings := !isBareNumber && list[0] != 't' && list[0] != 'u'
		if ofHeadings && !firm {
			continue
		}
		found, unknown := doc.resolve(list, byID)
		if unknown != "" && !ofHeadings && (firm || list[0] == 't' && doc.Format == SpecKit && opensClause) {
			doc.link(it.node, nil, strings.ToUpper(unknown), it.Place)
		}
		// Its steps may name each other, and "Run this after T012" in T012 is a slip.
		if !firm || len(it.ids) > 1 {
			found = slices.DeleteFunc(found, func(target *item) bool { return target == it })
		}
		// A remark in passing, such as "this changes after Task 3", does not overturn the order of the file.
		if standsAlone := opensClause && endsClause; !firm && !standsAlone {
			found = slices.DeleteFunc(found, func(target *item) bool { return target.index > it.index })
		}
		targets = append(targets, found...)
	}
	return targets
}

// resolve reads "T003, T005-T008", and returns the first id that no item has.
func (doc *document) resolve(list string, byID map[string]*item) (found []*item, unknown string) {
	word := ""
	for _, ref := range referenceText().ref.FindAllStringSubmatch(strings.ToLower(list), -1) {
		if ref[2] != "" {
			word = ref[2] + " "
		}
		endsRange, id := ref[1] != "", word+ref[3]
		target := byID[id]
		if n, err := strconv.Atoi(strings.TrimPrefix(id, "t")); target == nil && err == nil && doc.Format == SpecKit {
			target = byID["t"+strconv.Itoa(1000 + n)[1:]]
		}
		switch last := len(found) - 1; {
		case target == nil && unknown == "":
			unknown = id
		case target == nil:
		case endsRange && last >= 0 && found[last].index < target.index:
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
	for _, l := range doc.around() {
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
				if moved[it] == 0 && it.state != shelved && !slices.Contains(later[:min(len(later), MaxAfter)], it) {
					joints[it.step].waitFor(it.node)
				}
			}
			for _, it := range later {
				if joint := joints[it.step]; joint != nil && it.state == open {
					it.waits = append(it.waits, edge{joint, true})
				}
			}
			if len(earlier) == 0 || len(later) == 0 {
				continue
			}
			if first, second := earlier[0], later[0]; first.step > second.step && first.state == open && second.state == open {
				doc.notef("%s: %.60q goes against the order of the tasks, which is kept; write it in the task, as in \"(depends on %s)\"",
					at, rule[0], first.label)
			}
		}
	}
}
