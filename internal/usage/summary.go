package usage

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"teamctl/internal/sys/whole"
	"teamctl/internal/words"
)

// Load reads a stored Ledger. A missing file is an empty one.
func Load(path string) (*Ledger, error) {
	ledger := &Ledger{}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, ledger)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return ledger, nil
}

// Save stores a Ledger in one step, making its folder if need be.
func (l *Ledger) Save(path string) error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return whole.File{Data: data, Flush: true}.Replace(path)
}

// Prices are the user's own, by the name of a model or else of an agent.
type Prices map[string]Price

// For returns the price of an agent's tokens, if the user has given one.
func (p Prices) For(agent, model string) (Price, bool) {
	price := cmp.Or(p[model], p[strings.ToLower(model)], p[agent])
	return price, price != Price{}
}

func (p Price) of(t Tokens) float64 {
	return (float64(t.Input)*p.Input + float64(t.Output)*p.Output +
		float64(t.CacheRead)*cmp.Or(p.CacheRead, p.Input) + float64(t.CacheWrite)*cmp.Or(p.CacheWrite, p.Input)) / 1e6
}

// Spent is a sum of usage.
type Spent struct {
	Tokens
	Total    int64   `json:"tokens"`
	Unpriced int64   `json:"unpriced_tokens"` // those that CostUSD leaves out
	CostUSD  float64 `json:"cost_usd"`
	Seconds  float64 `json:"seconds"` // in turns
}

// Add adds to the sum.
func (s *Spent) Add(o Spent) {
	round := func(x, steps float64) float64 { return math.Round(x*steps) / steps }
	*s = Spent{s.Plus(o.Tokens), s.Total + o.Total, s.Unpriced + o.Unpriced, round(s.CostUSD+o.CostUSD, 1e9), round(s.Seconds+o.Seconds, 1e3)}
}

// Duration is how long the turns took, in words.
func (s Spent) Duration() string {
	return words.Span(time.Duration(math.Round(s.Seconds)) * time.Second)
}

// Cost is the money in words, which never pass a part off as the whole.
func (s Spent) Cost() string {
	switch {
	case s.CostUSD == 0:
		return "no price"
	case s.Unpriced > 0:
		return "at least " + Dollars(s.CostUSD)
	}
	return Dollars(s.CostUSD)
}

// Brief is the money if all of it is known, or else the tokens, and empty if nothing was reported.
func (s Spent) Brief() string {
	switch {
	case s.Total == 0:
		return ""
	case s.CostUSD == 0 || s.Unpriced > 0:
		return Count(s.Total) + " tokens"
	}
	return Dollars(s.CostUSD)
}

func (s Spent) String() string { return Count(s.Total) + " tokens, " + s.Cost() }

// Summary is what a team's agents have spent.
type Summary struct {
	Total   Spent         `json:"total"`
	Members []MemberSpent `json:"members"`
	Tasks   []TaskSpent   `json:"tasks"` // in order
	Budgets Budgets       `json:"budgets"`

	priced map[string]bool
}

// MemberSpent is one member's part.
type MemberSpent struct {
	Name  string `json:"name"`
	Agent string `json:"agent"` // its latest
	Model string `json:"model,omitempty"`
	Spent
}

// TaskSpent is one task's part. ID is zero for what was spent on none.
type TaskSpent struct {
	ID      int    `json:"id"`
	Subject string `json:"subject,omitempty"`
	Spent
}

// Sum adds up members' ledgers.
func Sum(ledgers map[string]*Ledger, prices Prices) *Summary {
	summary := &Summary{Members: []MemberSpent{}, Tasks: []TaskSpent{}, priced: map[string]bool{}}
	tasks := map[int]Spent{}
	for _, name := range slices.Sorted(maps.Keys(ledgers)) {
		member := MemberSpent{Name: name}
		for _, c := range ledgers[name].Conversations {
			member.Agent, member.Model = c.Agent, c.Model
			summary.priced[c.Agent] = summary.priced[c.Agent] || c.Counted.CostUSD > 0
			price, priced := prices.For(c.Agent, c.Model)
			book := func(id int, l line) {
				spent := Spent{Tokens: l.Tokens, Total: l.Tokens.Sum(), CostUSD: l.CostUSD + price.of(l.Unpriced), Seconds: l.Time.Seconds()}
				if !priced {
					spent.Unpriced = l.Unpriced.Sum()
				}
				task := tasks[id]
				task.Add(spent)
				member.Add(spent)
				tasks[id] = task
			}
			for id, l := range c.Tasks {
				book(id, *l)
			}
			if c.Loose != (line{}) {
				book(0, c.Loose)
			}
		}
		if member.Agent != "" {
			summary.Total.Add(member.Spent)
			summary.Members = append(summary.Members, member)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(tasks)) {
		summary.Tasks = append(summary.Tasks, TaskSpent{ID: id, Spent: tasks[id]})
	}
	return summary
}

// Task is what was spent on one task.
func (s *Summary) Task(id int) Spent {
	if at, found := slices.BinarySearchFunc(s.Tasks, id, func(t TaskSpent, id int) int { return t.ID - id }); found {
		return s.Tasks[at].Spent
	}
	return Spent{}
}

// Member is what one member's agents have spent.
func (s *Summary) Member(name string) Spent {
	if at := slices.IndexFunc(s.Members, func(m MemberSpent) bool { return m.Name == name }); at >= 0 {
		return s.Members[at].Spent
	}
	return Spent{}
}

// Priced reports whether an agent of this name has given a price of its own.
func (s *Summary) Priced(agent string) bool { return s.priced[agent] }
