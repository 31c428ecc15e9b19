// Package report writes a team's life as one HTML page that needs no other
// file, no network and no script. It is given a Review and a Chronicle, and reads nothing.
package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"maps"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"teamctl/internal/team/insight"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
	"teamctl/internal/usage"
)

//go:embed page.css
var stylesheet string

// page is a chronicle with what has been worked out from it.
type page struct {
	*insight.Chronicle
	review   *recap.Review
	members  []*state.Member // unlike the roster, with those who were removed
	byTask   spans[state.TaskID]
	byMember spans[state.MemberName]
	messages int
	refusals []*state.Message
}

// Write writes the page. Its times are in the local zone.
func Write(out io.Writer, r *recap.Review, c *insight.Chronicle) error {
	p := page{Chronicle: c, review: r}
	p.members = slices.SortedFunc(maps.Values(c.Charter.Members), func(a, b *state.Member) int { return cmp.Compare(a.Order, b.Order) })
	p.byTask, p.byMember = replay(c)
	for _, moment := range c.Moments {
		for _, m := range moment.Messages {
			p.messages++
			if m.Kind == state.KindViolation {
				p.refusals = append(p.refusals, m)
			}
		}
	}
	return h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(g.Attr("http-equiv", "Content-Security-Policy"), h.Content("default-src 'none'; style-src 'unsafe-inline'")),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(textf("Team %s", c.Charter.Name)),
			h.StyleEl(g.Raw(stylesheet)),
		),
		h.Body(
			p.header(),
			section("What needs you", "Nothing needs you.", !r.NeedsPerson(), p.forPerson()),
			g.If(len(r.LeftOut) > 0, section("Left out of the run", "", false, h.Ul(h.Class("card needs"), g.Map(r.LeftOut, leftOut)))),
			section("Changes", "No tasks.", len(r.Tasks) == 0, g.Map(r.Tasks, changes)),
			section("Timeline", "", false, p.teamwork(), p.timeline(), legend()),
			section("Task graph", "No tasks.", len(c.Tasks) == 0, p.graph()),
			section("Where the time went", "No tasks.", len(c.Tasks) == 0, p.accounts()),
			g.If(len(p.Usage.Members) > 0, section("What the agents spent", "", false, p.spending())),
			section("Plans", "No plan was submitted.", len(c.Plans) == 0, g.Map(c.Plans, p.plan)),
			section("Refused commits", "The guard refused nothing.", len(p.refusals) == 0, g.Map(p.refusals, refusal)),
		),
	)).Render(out)
}

func (p page) header() g.Node {
	var added, deleted int
	for _, task := range p.review.Tasks {
		more, less := task.Lines()
		added, deleted = added+more, deleted+less
	}
	cost := p.Usage.Total
	state := badge(state.Approved, "live")
	if p.Charter.Deleted() {
		state = badge("", "finished")
	}
	return h.Header(
		h.H1(textf("Team %s ", p.Charter.Name), state),
		h.P(
			textf("%s. Led by %s, ", p.review.Tally(), p.Charter.Lead),
			textf("from %s to %s %s.", when(p.Charter.CreatedAt), when(p.End), p.End.Local().Format("MST")),
		),
		h.Dl(
			figure("Tasks landed", textf("%d ", len(p.review.Landed)), h.Small(textf("of %d", len(p.review.Tasks)))),
			figure("Lines", counts(added, deleted)),
			figure("Time", text(length(p.End.Sub(p.Charter.CreatedAt)))),
			g.If(cost.Total > 0, figure("Cost", textf("%s ", cost.Cost()), h.Small(textf("%s tokens", usage.Count(cost.Total))))),
		),
	)
}

// teamwork has the figures of how the members have got on.
func (p page) teamwork() g.Node {
	var total spent
	for _, task := range p.Tasks {
		total.add(p.byTask[task.ID])
	}
	return h.Dl(h.Class("teamwork"),
		figure("Members", textf("%d", len(p.members))),
		figure("Messages", textf("%d", p.messages)),
		figure("Blocked, all tasks", text(length(total.Blocked))),
		figure("For approval", text(length(total.Approval))),
	)
}

func figure(label string, value ...g.Node) g.Node { return h.Div(h.Dt(text(label)), h.Dd(value...)) }

func (p page) plan(r *state.Request) g.Node {
	waited := cmp.Or(r.AnsweredAt, p.End).Sub(r.AskedAt)
	return card(
		h.H3(badge(r.Status, string(r.Status)), textf(" %s of %s for task #%d ", r.ID, r.From, r.Task),
			h.Small(textf("%s · waited %s", when(r.AskedAt), length(waited)))),
		verbatim(r.Body),
		g.If(r.Answer != "", h.BlockQuote(h.Small(textf("%s answered", r.To)), verbatim(r.Answer))),
	)
}

func refusal(m *state.Message) g.Node {
	who := string(m.From)
	if m.Task != 0 {
		who += fmt.Sprintf(" on task #%d", m.Task)
	}
	return card(h.H3(badge("refused", "refused"), textf(" %s ", who), h.Small(text(when(m.SentAt)))), verbatim(m.Body))
}
