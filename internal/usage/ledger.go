package usage

import (
	"cmp"
	"slices"
	"time"
)

// Report is what a CLI says of its usage at the end of a turn.
type Report struct {
	Tokens  Tokens  `json:"tokens"`
	CostUSD float64 `json:"cost_usd,omitempty"` // zero if it gives no price
	// Series names the running total that the figures are. If it is empty they
	// are the turn's alone.
	Series string `json:"series,omitempty"`
	// TurnTokens says that only the cost is that running total.
	TurnTokens bool `json:"turn_tokens,omitempty"`
}

// Ledger is all that one member's agents have spent. It holds the figures
// together with how far their sources have been counted, so whoever stores it
// in one step counts nothing twice, however it is killed.
type Ledger struct {
	Conversations []*Conversation `json:"conversations"`
	// The task that was being spent on, and how far the team's history had been searched for later ones.
	Task int    `json:"task,omitempty"`
	Seen string `json:"seen,omitempty"`
}

// Conversation is counted from two sources, which tell of the same requests:
// the CLI's reports and its transcript. Either may lag, so the larger counts.
type Conversation struct {
	ID    string `json:"id"`
	Agent string `json:"agent"`
	Model string `json:"model,omitempty"`

	Tasks map[int]*line `json:"tasks"` // zero is for what was spent with no task
	// Loose is what this turn spent before it had a task. Its first one takes it.
	Loose line `json:"loose,omitzero"`

	Last     Report `json:"last,omitzero"`
	Reported Report `json:"reported,omitzero"` // all reports, with running totals counted once
	Counted  Report `json:"counted,omitzero"`
}

type line struct {
	Tokens   Tokens        `json:"tokens,omitzero"`
	Unpriced Tokens        `json:"unpriced,omitzero"` // those of Tokens for which the CLI has given no price
	Open     Tokens        `json:"open,omitzero"`     // those of Unpriced whose turn has yet to end
	CostUSD  float64       `json:"cost_usd,omitempty"`
	Time     time.Duration `json:"time,omitempty"`
}

func (l *line) add(o line) {
	*l = line{l.Tokens.Plus(o.Tokens), l.Unpriced.Plus(o.Unpriced), l.Open.Plus(o.Open), l.CostUSD + o.CostUSD, l.Time + o.Time}
}

// Conversation finds a conversation, or begins one, and makes it the latest.
func (l *Ledger) Conversation(agent, id string) *Conversation {
	c := &Conversation{ID: id, Agent: agent, Tasks: map[int]*line{}}
	if at := slices.IndexFunc(l.Conversations, func(c *Conversation) bool { return c.ID == id && c.Agent == agent }); at >= 0 {
		c = l.Conversations[at]
		l.Conversations = slices.Delete(l.Conversations, at, at+1)
	}
	l.Conversations = append(l.Conversations, c)
	return c
}

// Take notes a report, for the next Count.
func (c *Conversation) Take(r Report) {
	if r.Tokens.Sum() == 0 && r.CostUSD == 0 {
		return // a CLI that crashes may report zeros, and then go on from where it was
	}
	var before Report
	if r.TurnTokens && r.Series == c.Last.Series {
		c.Last.Tokens, r.CostUSD = Tokens{}, cmp.Or(r.CostUSD, c.Last.CostUSD)
	}
	// A total that has fallen has started again.
	if r.Series != "" && r.Series == c.Last.Series && r.Tokens.Sum() >= c.Last.Tokens.Sum() && r.CostUSD >= c.Last.CostUSD {
		before = c.Last
	}
	c.Reported.Tokens = c.Reported.Tokens.Plus(r.Tokens.Beyond(before.Tokens))
	c.Reported.CostUSD += r.CostUSD - before.CostUSD
	c.Last = r
}

// Count books what is new in the reports, or in the transcript's total, and the
// time that has passed. The tasks that were held meanwhile share it equally.
// It reports whether tokens or money were spent.
func (c *Conversation) Count(transcript Report, passed time.Duration, tasks []int) bool {
	fresh := c.Reported.Tokens.Plus(transcript.Tokens.Beyond(c.Reported.Tokens)).Beyond(c.Counted.Tokens)
	cost := max(0, max(c.Reported.CostUSD, transcript.CostUSD)-c.Counted.CostUSD)
	c.Counted.Tokens, c.Counted.CostUSD = c.Counted.Tokens.Plus(fresh), c.Counted.CostUSD+cost

	lines := []*line{&c.Loose}
	if len(tasks) > 0 {
		c.settleLoose(tasks[0])
		lines = nil
	}
	for _, task := range tasks {
		lines = append(lines, c.line(task))
	}
	left := fresh
	for i, l := range lines {
		share := left.with(left, func(n, _ int64) int64 { return n / int64(len(lines)-i) })
		left = left.Beyond(share)
		l.add(line{Tokens: share, Unpriced: share, Open: share, Time: passed / time.Duration(len(lines))})
	}
	// Two sources may round one sum differently.
	if cost > 1e-9 {
		c.price(cost, lines)
	}
	return fresh.Sum() > 0 || cost > 1e-9
}

// price spreads a cost over the tokens of this turn, or else over current.
func (c *Conversation) price(cost float64, current []*line) {
	all, open := []*line{&c.Loose}, c.Loose.Open.Sum()
	for _, l := range c.Tasks {
		all, open = append(all, l), open+l.Open.Sum()
	}
	if open == 0 {
		for _, l := range current {
			l.CostUSD += cost / float64(len(current))
		}
		return
	}
	for _, l := range all {
		l.CostUSD += cost * float64(l.Open.Sum()) / float64(open)
		l.Unpriced, l.Open = l.Unpriced.Beyond(l.Open), Tokens{}
	}
}

// EndTurn books to no task what a turn spent that never had one. What has no
// price by now gets none from the CLI, which leaves a killed turn out of its total.
func (c *Conversation) EndTurn() {
	c.settleLoose(0)
	for _, l := range c.Tasks {
		l.Open = Tokens{}
	}
}

func (c *Conversation) settleLoose(task int) {
	if c.Loose != (line{}) {
		c.line(task).add(c.Loose)
		c.Loose = line{}
	}
}

func (c *Conversation) line(task int) *line {
	if c.Tasks[task] == nil {
		c.Tasks[task] = &line{}
	}
	return c.Tasks[task]
}
