package planfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

var issueText = sync.OnceValue(func() (m struct{ link, ref, part, address *regexp.Regexp }) {
	const ref = `(?:https?://\S+/issues/|[\w.-]+/[\w.-]+#|#)\d+`
	const (
		verb  = `depends (?:up)?on|dependent on|dependencies|blocked[ -]by|requires|after|blocks`
		entry = `(?:[-*] (?:\[.\] )?|issues? )?` + ref + `(?:(?: \([^)\n]*\))?(?:[,&\s]|and\b)*|[^\n]*\n)`
	)
	m.link = regexp.MustCompile(`(?i)(not |n't |no longer )?\b(` + verb + `)\b[*_:\s]*((?:` + entry + `)+)`)
	m.ref = regexp.MustCompile(ref)
	m.part = regexp.MustCompile(`(?m)^\s*[-*] \[.\] (` + ref + `)`)
	m.address = regexp.MustCompile(`([\w.-]+/[\w.-]+)(?:/issues/|#)(\d+)$`)
	return m
})

// issueList is the issues of one export, by "#12" and by "owner/name#12".
type issueList map[string]*node

// nameIssue returns "owner/name#12" for an address, and "#12" for a number.
func nameIssue(ref string) string {
	if m := issueText().address.FindStringSubmatch(ref); m != nil {
		return strings.ToLower(m[1]) + "#" + m[2]
	}
	return "#" + strings.TrimPrefix(ref, "#")
}

func refOf(issue gjson.Result) string {
	return nameIssue(cmp.Or(textOf(issue, "html_url"), textOf(issue, "url"), textOf(issue, "number"), issue.Raw))
}

func (d *draft) readGitHub(src *Source, records []gjson.Result) {
	d.Format, d.Origin = GitHub, string(GitHub) // an issue is the same in any export
	records = slices.DeleteFunc(records, func(r gjson.Result) bool { return field(r, "pull_request").Exists() })
	// gh lists the newest first.
	slices.SortStableFunc(records, func(a, b gjson.Result) int { return cmp.Compare(field(a, "number").Int(), field(b, "number").Int()) })
	issues, addressed := issueList{}, false
	for _, r := range records {
		n := &node{Task: Task{Subject: textOf(r, "title"), Place: src.at(r.Index)}, body: textOf(r, "body")}
		if !field(r, "title").Exists() {
			d.faults = faultf(n.Place, "this issue has no title; export with "+
				"gh issue list --state all --limit 1000 --json number,title,body,state")
			return
		}
		address, name := cmp.Or(textOf(r, "html_url"), textOf(r, "url")), refOf(r)
		n.Key, n.label = name, name[strings.LastIndexByte(name, '#'):]
		if address == "" && !field(r, "number").Exists() {
			n.Key, n.label = keyOf(n.Subject), labelOf(n.Subject)
		} else {
			n.Issue, n.context = name, strings.TrimSpace("GitHub issue "+n.label+" "+address)
		}
		n.setStatus(textOf(r, "state"))
		if field(r, "closed").Bool() {
			n.state = finished
		}
		issues[name], issues[n.label] = d.add(n), n
		addressed = addressed || address != ""
	}
	find := func(name string) *node {
		if n := issues[name]; n != nil || addressed {
			return n
		}
		return issues[name[strings.LastIndexByte(name, '#'):]]
	}
	// What the list lacks may be closed, or open beyond its limit, or a pull request.
	lacks := func(n *node, ref string) {
		n.state, n.awaited = shelved, true
		n.why = "it waits for " + ref + ", which is not in the list; export with --state all and a higher --limit"
	}
	for at, r := range records {
		n := d.nodes[at]
		if parent := find(refOf(field(r, "parent"))); parent != nil {
			parent.adopt(n)
		}
		for _, part := range linked(r, "subIssues") {
			if child := find(refOf(part)); child != nil {
				n.adopt(child)
			}
		}
		for _, blocked := range linked(r, "blocking") {
			if later := find(refOf(blocked)); later != nil {
				d.link(later, n, "", n.Place)
			}
		}
		for _, blocker := range linked(r, "blockedBy") {
			switch status := strings.ToLower(textOf(blocker, "state")); {
			case n.state != open, status == "closed":
			case find(refOf(blocker)) != nil:
				n.waitFor(find(refOf(blocker)))
			default:
				lacks(n, refOf(blocker))
			}
		}
		for _, ref := range d.linksInBody(n, find) {
			lacks(n, ref)
		}
	}
}

func linked(issue gjson.Result, name string) []gjson.Result {
	list := field(issue, name)
	return append(elements(list), elements(field(list, "nodes"))...)
}

// linksInBody follows "Depends on #12" and a task list of issues. It returns the blockers that it cannot find.
func (d *draft) linksInBody(n *node, find func(string) *node) (absent []string) {
	if n.state != open || !strings.Contains(n.body, "#") && !strings.Contains(n.body, "/issues/") {
		return nil
	}
	m, text := issueText(), prose(n.body)
	named := map[*node]bool{n: true}
	for _, said := range m.link.FindAllStringSubmatch(text, -1) {
		verb := strings.ToLower(said[2])
		for _, ref := range m.ref.FindAllString(said[3], -1) {
			other := find(nameIssue(ref))
			switch {
			case said[1] != "", named[other]:
			case other == nil && verb != "blocks" && verb != "after":
				absent = append(absent, ref)
			case other == nil:
			case verb == "blocks":
				d.link(other, n, ref, n.Place)
			default: // "after #12" may be mere history
				n.waits = append(n.waits, edge{other, verb == "after"})
			}
			if other != nil {
				named[other] = true
			}
		}
	}
	for _, item := range m.part.FindAllStringSubmatch(text, -1) {
		if part := find(nameIssue(item[1])); part != nil && !named[part] {
			n.adopt(part)
		}
	}
	return absent
}
