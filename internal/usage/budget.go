package usage

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Budgets are the limits on one clone's agents.
type Budgets struct {
	Team Budget `toml:"team,omitempty" json:"team,omitzero" help:"what a team's agents may spend in all, such as 20usd or 5M tokens"`
	Task Budget `toml:"task,omitempty" json:"task,omitzero" help:"what they may spend on one task"`
}

// InMoney reports whether either budget needs prices.
func (b Budgets) InMoney() bool { return b.Team.usd > 0 || b.Task.usd > 0 }

// Budget is a limit in money or in tokens. Its zero value is no limit.
type Budget struct {
	usd    float64
	tokens int64
}

var errBudget = errors.New("it takes an amount above zero with its unit, such as 20usd, 2.50usd, 500000tokens or 5M")

// ParseBudget reads an amount as people write it: 20usd, $2.50, 500k tokens, 5M.
func ParseBudget(text string) (Budget, error) {
	text = strings.ToLower(strings.Join(strings.Fields(text), ""))
	text, dollars := strings.CutPrefix(strings.TrimPrefix(text, "us"), "$")
	digits := strings.TrimRight(text, "abcdefghijklmnopqrstuvwxyz$")
	unit := text[len(digits):]
	// 2,50 may mean two and a half, so a comma must be followed by three digits.
	for _, group := range strings.Split(digits, ",")[1:] {
		if whole, _, _ := strings.Cut(group, "."); len(whole) != 3 {
			return Budget{}, errBudget
		}
	}
	n, err := strconv.ParseFloat(strings.NewReplacer(",", "", "_", "").Replace(digits), 64)
	if err != nil || n <= 0 || n > 1e15 {
		return Budget{}, errBudget
	}
	if unit == "usd" || unit == "$" || unit == "dollars" || dollars && unit == "" {
		return Budget{usd: n}, nil
	}
	scale := map[string]float64{"": 1, "k": 1e3, "m": 1e6, "b": 1e9}[strings.TrimSuffix(strings.TrimSuffix(unit, "tokens"), "token")]
	n = math.Round(n * scale)
	if dollars || unit == "" || n < 1 || n > 1e15 {
		return Budget{}, errBudget
	}
	return Budget{tokens: int64(n)}, nil
}

// String is the form that ParseBudget reads, or "" for no limit.
func (b Budget) String() string {
	switch {
	case b.usd > 0:
		return strconv.FormatFloat(b.usd, 'f', -1, 64) + "usd"
	case b.tokens > 0:
		return strconv.FormatInt(b.tokens, 10) + "tokens"
	}
	return ""
}

// MarshalText writes String.
func (b Budget) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// UnmarshalText is ParseBudget.
func (b *Budget) UnmarshalText(text []byte) (err error) {
	*b, err = ParseBudget(string(text))
	return err
}

// ReachedBy reports whether nothing of the budget is left.
func (b Budget) ReachedBy(s Spent) bool {
	return b.usd > 0 && s.CostUSD >= b.usd || b.tokens > 0 && s.Total >= b.tokens
}

// LeftUSD is the money that remains, which is infinite unless the budget is in money.
func (b Budget) LeftUSD(s Spent) float64 {
	if b.usd == 0 {
		return math.Inf(1)
	}
	return b.usd - s.CostUSD
}

// Raised is a budget that leaves as much again after s.
func (b Budget) Raised(s Spent) Budget {
	if b.usd > 0 {
		return Budget{usd: math.Ceil((s.CostUSD+b.usd)*100) / 100}
	}
	return Budget{tokens: s.Total + b.tokens}
}
