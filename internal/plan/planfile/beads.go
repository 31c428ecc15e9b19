package planfile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

func (d *draft) readBeads(src *source, records []gjson.Result) {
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
		n := d.add(&node{Task: Task{Key: i.id, Subject: textOf(i.Result, "title"), Place: src.at(i.Index)}, label: i.id, context: "Beads issue " + i.id})
		n.body = paragraphs(textOf(i.Result, "description"), section("Design:", textOf(i.Result, "design")),
			section("Acceptance criteria:", textOf(i.Result, "acceptance_criteria")), section("Notes:", textOf(i.Result, "notes")))
		n.state, n.why = beadState(i.Result)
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
				n.state, n.why = shelved, "it waits for "+id
			case kind == "conditional-blocks" && target != nil && target.state != finished:
				n.state, n.why = shelved, "it runs only if "+id+" fails"
			case kind == "waits-for" && target != nil:
				gathering = append(gathering, [2]*node{n, target})
			default:
				d.link(n, target, id, n.Place)
			}
		}
	}
	for _, pair := range gathering {
		for _, part := range pair[1].children {
			if part != pair[0] {
				pair[0].waitFor(part)
			}
		}
	}
}

// beadState also shelves the records that `bd ready` never offers as work.
func beadState(issue gjson.Result) (state, string) {
	status, kind := strings.ToLower(textOf(issue, "status")), textOf(issue, "issue_type")
	switch stands, why := stateOf(status); {
	case stands != open:
		return stands, why
	case kind == "molecule":
		return joint, ""
	case slices.Contains([]string{"gate", "message", "merge-request", "agent", "role", "rig", "event"}, kind):
		return shelved, "of type " + kind
	case status == "pinned", field(issue, "pinned").Bool(), field(issue, "is_template").Bool(), field(issue, "ephemeral").Bool():
		return shelved, "not a work item"
	case field(issue, "defer_until").Time().After(time.Now()):
		return shelved, "deferred"
	}
	return open, ""
}
