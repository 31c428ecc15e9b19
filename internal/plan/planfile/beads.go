package planfile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

func (d *draft) readBeads(src *Source, records []gjson.Result) {
	d.Format, d.Origin = Beads, string(Beads) // an issue is the same in any export
	type issue struct {
		gjson.Result
		id       string
		priority int64
		created  time.Time
	}
	var issues []issue
	seen := map[string]int{}
	for _, r := range records {
		if kind := textOf(r, "_type"); kind != "" && kind != "issue" || field(r, "_schema").Exists() {
			continue
		}
		next := issue{r, textOf(r, "id"), field(r, "priority").Int(), field(r, "created_at").Time()}
		if next.id == "" {
			d.faultf(src.at(r.Index), "this issue has no id")
		} else if at, again := seen[next.id]; !again {
			seen[next.id], issues = len(issues), append(issues, next)
		} else if !field(r, "updated_at").Time().Before(field(issues[at].Result, "updated_at").Time()) { // a merge kept both versions
			issues[at] = next
		}
	}
	slices.SortStableFunc(issues, func(a, b issue) int { return cmp.Or(cmp.Compare(a.priority, b.priority), a.created.Compare(b.created)) })

	byID := map[string]*node{}
	for _, i := range issues {
		n := d.add(&node{Task: Task{Key: i.id, Subject: textOf(i.Result, "title"), Place: src.at(i.Index)}, label: i.id})
		n.context = "Beads issue " + i.id
		n.body = paragraphs(textOf(i.Result, "description"), titled("Design:", textOf(i.Result, "design")),
			titled("Acceptance criteria:", textOf(i.Result, "acceptance_criteria")), titled("Notes:", textOf(i.Result, "notes")))
		n.setBeadStatus(i.Result)
		byID[i.id] = n
	}
	var gathering [][2]*node
	for at, i := range issues {
		n := d.nodes[at]
		for _, link := range elements(field(i.Result, "dependencies")) {
			id := cmp.Or(textOf(link, "depends_on_id"), textOf(link, "id"), link.Str)
			target := byID[id]
			switch kind := cmp.Or(textOf(link, "type"), textOf(link, "dependency_type"), "blocks"); {
			case kind == "parent-child" && target != nil:
				target.adopt(n)
			case n.state != open, id == "", kind != "blocks" && kind != "waits-for" && kind != "conditional-blocks":
			case strings.HasPrefix(id, "external:"):
				n.state, n.why, n.awaited = shelved, "it waits for "+id, true
			case kind == "conditional-blocks" && target != nil && target.state != finished:
				n.state, n.why = shelved, "it runs only if "+id+" fails"
			case kind == "waits-for" && target != nil:
				gathering = append(gathering, [2]*node{n, target})
			default:
				d.link(n, target, id, n.Place)
			}
		}
	}
	// An export may show a child only by its ID: shop-1.2 is under shop-1.
	for _, i := range issues {
		if dot := strings.LastIndexByte(i.id, '.'); dot > 0 && byID[i.id[:dot]] != nil && strings.Trim(i.id[dot+1:], "0123456789") == "" {
			byID[i.id[:dot]].adopt(byID[i.id])
		}
	}
	d.leaveBegunToOthers()
	for _, pair := range gathering {
		for _, part := range pair[1].children {
			if part != pair[0] {
				pair[0].waitFor(part)
			}
		}
	}
}

// setBeadStatus shelves all that `bd ready` does not offer as work.
func (n *node) setBeadStatus(issue gjson.Result) {
	status, kind := strings.ToLower(textOf(issue, "status")), textOf(issue, "issue_type")
	n.setStatus(status)
	switch {
	case n.state != open:
	case kind == "molecule":
		n.state = joint
	case slices.Contains([]string{"gate", "message", "merge-request", "agent", "role", "rig", "event"}, kind):
		n.state, n.why = shelved, "it is of the type "+kind
	case status == "pinned", field(issue, "pinned").Bool(), field(issue, "is_template").Bool(), field(issue, "ephemeral").Bool():
		n.state, n.why = shelved, "it is no item of work"
	case field(issue, "defer_until").Time().After(time.Now()):
		n.setStatus("deferred")
	case !n.begun && status != "open" && status != "":
		n.state, n.why, n.awaited = shelved, "its status is "+cut(oneLine(status), 40)+", not open", true
	}
}
