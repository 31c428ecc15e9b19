package usage_test

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"teamctl/internal/usage"
)

func input(n int64) usage.Tokens { return usage.Tokens{Input: n} }

func sum(l *usage.Ledger, prices usage.Prices) *usage.Summary {
	return usage.Sum(map[string]*usage.Ledger{"alice": l}, prices)
}

func TestARunningTotalCountsOnce(t *testing.T) {
	var ledger usage.Ledger
	c := ledger.Conversation("claude", "s")
	// It is resumed, crashes with zeros, is resumed, and is cleared.
	for task, total := range []int64{100, 250, 0, 300, 40} {
		c.Take(usage.Report{Tokens: input(total), CostUSD: float64(total) / 100, Series: "s"})
		c.Count(usage.Report{}, time.Second, []int{task + 1})
	}
	s := sum(&ledger, nil)
	if s.Total.Total != 340 || s.Total.CostUSD != 3.4 || s.Total.Seconds != 5 || s.Task(2).Total != 150 || s.Task(4).CostUSD != 0.5 {
		t.Errorf("got %+v", s)
	}
}

func TestATurnsPriceFollowsItsTokensToTheirTasks(t *testing.T) {
	var ledger usage.Ledger
	c := ledger.Conversation("claude", "s")
	c.Count(usage.Report{Tokens: input(10)}, 0, nil)
	c.Count(usage.Report{Tokens: input(30)}, 0, []int{1})
	if s := sum(&ledger, nil).Total; s.Unpriced != 30 || s.Cost() != "no price" {
		t.Errorf("in mid-turn: %+v", s)
	}
	c.Take(usage.Report{Tokens: input(40), CostUSD: 4, Series: "s"})
	c.Count(usage.Report{Tokens: input(40)}, 0, []int{2})
	if s := sum(&ledger, usage.Prices{"claude": {Input: 1e6}}); s.Task(1).CostUSD != 3 || s.Task(2).CostUSD != 1 || len(s.Tasks) != 2 {
		t.Errorf("got %+v", s)
	}
}

func TestAKilledTurnIsNotPassedOffAsPriced(t *testing.T) {
	var ledger usage.Ledger
	c := ledger.Conversation("claude", "s")
	c.Count(usage.Report{Tokens: input(30)}, 0, []int{1})
	c.EndTurn()
	c.Take(usage.Report{Tokens: input(10), CostUSD: 1, Series: "s"})
	c.Count(usage.Report{Tokens: input(40)}, 0, []int{2})
	if s := sum(&ledger, nil); s.Total.Cost() != "at least $1.00" || s.Task(1).Unpriced != 30 || s.Task(2).CostUSD != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestPricesComeByModelAndThenByAgent(t *testing.T) {
	var ledger usage.Ledger
	c := ledger.Conversation("codex", "s")
	c.Model = "big"
	c.Count(usage.Report{Tokens: usage.Tokens{Input: 1e6, CacheRead: 1e6, Output: 1e6}}, 0, nil)
	for want, prices := range map[string]usage.Prices{
		"no price": {"other": {Input: 1}},
		"$12.00":   {"codex": {Input: 1, Output: 10}},
		"$22.50":   {"codex": {Input: 1}, "big": {Input: 2, CacheRead: 0.5, Output: 20}},
	} {
		if got := sum(&ledger, prices).Total.Cost(); got != want {
			t.Errorf("%v gives %s, want %s", prices, got, want)
		}
	}
}

func TestLateOrMissingSourcesLoseAndDoubleNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ledger := &usage.Ledger{}
		var served, transcript int64
		for range rapid.IntRange(1, 20).Draw(t, "turns") {
			served += rapid.Int64Range(0, 1000).Draw(t, "tokens")
			c := ledger.Conversation("codex", "s")
			if rapid.Bool().Draw(t, "recorded") {
				transcript = served
			}
			if rapid.Bool().Draw(t, "reported") {
				c.Take(usage.Report{Tokens: input(served), Series: "s"})
			}
			c.Count(usage.Report{Tokens: input(transcript)}, 0, rapid.SliceOfN(rapid.IntRange(1, 3), 0, 3).Draw(t, "tasks"))
			stored, _ := json.Marshal(ledger)
			ledger = (&usage.Ledger{})
			if json.Unmarshal(stored, ledger) != nil {
				t.Fatal("it cannot be read back")
			}
		}
		ledger.Conversation("codex", "s").Count(usage.Report{Tokens: input(served)}, 0, nil)
		if got := sum(ledger, nil).Total.Total; got != served {
			t.Fatalf("counted %d of %d", got, served)
		}
	})
}

func TestBudgetsAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"20usd": "20usd", " 20 USD ": "20usd", "$2.50": "2.5usd", "US$1,000": "1000usd", "0.05$": "0.05usd",
		"500k tokens": "500000tokens", "1.5M": "1500000tokens", "2,000,000 Tokens": "2000000tokens", "1_000tokens": "1000tokens",
		"20": "", "": "", "0usd": "", "-1usd": "", "2,50usd": "", "20eur": "", "$5k": "", "nanusd": "", "1e99usd": "", "0.1tokens": "",
	} {
		if got, err := usage.ParseBudget(text); got.String() != want || (err != nil) != (want == "") {
			t.Errorf("%q is %q (%v), want %q", text, got, err, want)
		}
	}
	b, _ := usage.ParseBudget("1k")
	if b.ReachedBy(usage.Spent{Total: 999, CostUSD: 5000}) || !b.ReachedBy(usage.Spent{Total: 1000}) ||
		!math.IsInf(b.LeftUSD(usage.Spent{}), 1) {
		t.Error("a budget in tokens is not reached at its last token alone")
	}
}

func TestARunningCostCountsOnceBesideTokensOfEachTurn(t *testing.T) {
	c := new(usage.Ledger).Conversation("any", "s1")
	for _, cost := range []float64{1, 0, 3} {
		c.Take(usage.Report{Tokens: usage.Tokens{Input: 10}, CostUSD: cost, Series: "s1", TurnTokens: true})
	}
	if c.Reported.Tokens.Input != 30 || c.Reported.CostUSD != 3 {
		t.Errorf("%+v", c.Reported)
	}
}
