// Package usage counts what agents spend, in tokens, time and money, and holds
// it against budgets. It knows no CLI's format and nothing of teams: a task is
// a number, and a member a name.
package usage

import (
	"strconv"
)

// Tokens are kinds that do not overlap, since each has its own price.
type Tokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_tokens"`
	CacheWrite int64 `json:"cache_write_tokens"`
	Output     int64 `json:"output_tokens"` // reasoning included
}

// Sum is the tokens of all kinds.
func (t Tokens) Sum() int64 { return t.Input + t.CacheRead + t.CacheWrite + t.Output }

func (t Tokens) with(o Tokens, f func(a, b int64) int64) Tokens {
	return Tokens{f(t.Input, o.Input), f(t.CacheRead, o.CacheRead), f(t.CacheWrite, o.CacheWrite), f(t.Output, o.Output)}
}

// Plus adds kind to kind.
func (t Tokens) Plus(o Tokens) Tokens { return t.with(o, func(a, b int64) int64 { return a + b }) }

// Beyond is how far each kind exceeds o's.
func (t Tokens) Beyond(o Tokens) Tokens {
	return t.with(o, func(a, b int64) int64 { return max(0, a-b) })
}

// Price is US dollars for a million tokens.
type Price struct {
	Input      float64 `toml:"input,omitzero"       help:"US dollars for a million input tokens of this model or agent, where its CLI gives no price"`
	Output     float64 `toml:"output,omitzero"      help:"the same for output tokens"`
	CacheRead  float64 `toml:"cache_read,omitzero"  help:"the same for tokens read from the cache (default: as input)"`
	CacheWrite float64 `toml:"cache_write,omitzero" help:"the same for tokens written to the cache (default: as input)"`
}

// Count writes a number of tokens to three digits, such as 1.25M.
func Count(tokens int64) string {
	n, unit := float64(tokens), ""
	for _, next := range []string{"k", "M", "B"} {
		if n >= 999.5 {
			n, unit = n/1000, next
		}
	}
	return strconv.FormatFloat(n, 'g', 3, 64) + unit
}

// Dollars writes an amount in cents, or finer if it is less than one.
func Dollars(usd float64) string {
	digits := 2
	if usd > 0 && usd < 0.00995 {
		digits = 4
	}
	return "$" + strconv.FormatFloat(usd, 'f', digits, 64)
}
