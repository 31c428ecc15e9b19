package cli

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"teamctl/internal/usage"
)

// eventStream follows the JSON lines that a headless CLI prints. No two of the
// CLIs give one type of line different meanings, so it reads all three.
type eventStream struct {
	began  func(session string)
	giveUp func(*Setback) // ends a CLI that would wait or retry where nobody sees it

	answer   Answer
	finished bool
	failure  string
	status   int       // of the request that failed, where the CLI gives it
	resets   time.Time // the end of the limit that the CLI last met
	retrying *Setback  // what the CLI is trying to get past by itself
	spent    bool      // it has reached Turn.MaxCostUSD
	perTurn  bool      // this Claude Code is too old to keep running totals

	complained string // the end of standard error, of a command that exited 0
}

// parseRecord returns nothing for a line that is no JSON object.
func parseRecord(line []byte) gjson.Result {
	if len(line) == 0 || line[0] != '{' || !gjson.ValidBytes(line) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(line)
}

func (s *eventStream) note(line []byte) {
	const unexplained = "the turn failed"
	e := parseRecord(line)
	if !e.Exists() {
		return
	}
	switch e.Get("type").Str {
	case "system", "init", "thread.started":
		s.noteSystem(e)
	case "rate_limit_event":
		if s.resets = (time.Time{}); e.Get("rate_limit_info.status").Str == "rejected" {
			s.resets = time.Unix(e.Get("rate_limit_info.resetsAt").Int(), 0)
		}
	case "assistant":
		if s.retrying = nil; e.Get("error").Exists() {
			s.status = claudeStatus(e)
		}
	case "item.completed":
		if e.Get("item.type").Str == "agent_message" {
			s.answer.Text = e.Get("item.text").Str
		}
	case "message":
		if e.Get("role").Str == "assistant" && len(s.answer.Text) < LongestLine {
			s.answer.Text += e.Get("content").Str
		}
	case "tool_use":
		s.answer.Text = ""
	case "turn.completed":
		s.finished = true
		s.answer.Usage = usage.Report{Tokens: codexTokens(e.Get("usage")), Series: s.answer.Session}
	case "turn.failed":
		s.failure = cmp.Or(e.Get("error.message").Str, unexplained)
	case "result":
		s.noteUsage(e)
		s.finished, s.spent = true, e.Get("subtype").Str == "error_max_budget_usd"
		if e.Get("is_error").Bool() || e.Get("status").Str == "error" {
			s.failure = cmp.Or(e.Get("error.message").Str, e.Get("result").Str, e.Get("errors.0").Str, unexplained)
			s.status = cmp.Or(s.status, claudeStatus(e))
		} else if text := e.Get("result"); text.Exists() {
			s.answer.Text = text.Str
		}
	}
}

func (s *eventStream) noteSystem(e gjson.Result) {
	s.answer.Model = cmp.Or(s.answer.Model, e.Get("model").Str)
	if session := cmp.Or(e.Get("session_id").Str, e.Get("thread_id").Str); session != "" && session != s.answer.Session {
		s.answer.Session = session
		s.began(session)
	}
	v := make([]int, 3)
	if _, err := fmt.Sscanf(e.Get("claude_code_version").Str, "%d.%d.%d", &v[0], &v[1], &v[2]); err == nil {
		s.perTurn = slices.Compare(v, []int{2, 1, 277}) < 0
	}
	if e.Get("subtype").Str != "api_retry" {
		return
	}
	status := claudeStatus(e)
	s.retrying = Diagnose(fmt.Sprintf("API error %d (%s)", status, e.Get("error").Str), status, time.Now())
	if resets := e.Get("usage_limit.resets_at"); resets.Exists() {
		s.giveUp(&Setback{Cause: Limited, Until: believable(time.Unix(resets.Int(), 0), time.Now()), Words: "its usage limit is reached"})
	} else if s.retrying != nil && s.retrying.Cause == SignedOut && e.Get("attempt").Int() > 1 {
		s.giveUp(s.retrying) // one retry may renew a sign-in; the other nine take minutes
	}
}

func (s *eventStream) noteUsage(result gjson.Result) {
	if stats := result.Get("stats"); stats.Exists() {
		s.answer.Usage = usage.Report{Tokens: geminiTokens(stats.Get("input_tokens"), stats.Get("cached"), stats.Get("output_tokens"), stats.Get("total_tokens"))}
		return
	}
	s.answer.Usage = usage.Report{Tokens: claudeTotal(result), CostUSD: max(0, result.Get("total_cost_usd").Num)}
	if !s.perTurn {
		s.answer.Usage.Series = cmp.Or(result.Get("session_id").Str, s.answer.Session)
	}
}

// setback explains the failure that the CLI reported, or is nil.
func (s *eventStream) setback(now time.Time) *Setback {
	switch {
	case s.spent:
		return &Setback{Cause: Allowance, Words: s.failure}
	case !s.resets.IsZero():
		until := believable(s.resets, now)
		if until.IsZero() {
			until = resetTime(s.failure, now)
		}
		return &Setback{Cause: Limited, Until: until, Words: cmp.Or(s.failure, "its usage limit is reached")}
	}
	return Diagnose(s.failure, s.status, now)
}

// claudeStatus is the HTTP status that a record of an API error amounts to.
func claudeStatus(e gjson.Result) int {
	switch e.Get("error").Str {
	case "billing_error":
		return 402
	case "rate_limit":
		return 429
	case "authentication_failed":
		return 401
	case "overloaded", "server_error":
		return cmp.Or(int(e.Get("error_status").Int()), 500)
	}
	return int(cmp.Or(e.Get("api_error_status").Int(), e.Get("apiErrorStatus").Int(), e.Get("error_status").Int()))
}

func count(n gjson.Result) int64 { return max(0, n.Int()) }

// claudeTotal sums the models of a result, which takes in helpers and housekeeping.
func claudeTotal(result gjson.Result) (total usage.Tokens) {
	for _, m := range result.Get("modelUsage.@values").Array() {
		total = total.Plus(usage.Tokens{
			Input: count(m.Get("inputTokens")), Output: count(m.Get("outputTokens")),
			CacheRead: count(m.Get("cacheReadInputTokens")), CacheWrite: count(m.Get("cacheCreationInputTokens")),
		})
	}
	if !result.Get("modelUsage").Exists() {
		return claudeTokens(result.Get("usage"))
	}
	return total
}

func claudeTokens(u gjson.Result) usage.Tokens {
	return usage.Tokens{
		Input: count(u.Get("input_tokens")), Output: count(u.Get("output_tokens")),
		CacheRead: count(u.Get("cache_read_input_tokens")), CacheWrite: count(u.Get("cache_creation_input_tokens")),
	}
}

// Codex's input includes the cache, and its output the reasoning.
func codexTokens(u gjson.Result) usage.Tokens {
	t := usage.Tokens{CacheRead: count(u.Get("cached_input_tokens")), CacheWrite: count(u.Get("cache_write_input_tokens")), Output: count(u.Get("output_tokens"))}
	t.Input = max(0, count(u.Get("input_tokens"))-t.CacheRead-t.CacheWrite)
	return t
}

// Gemini's input includes the cache, and only its total has the reasoning.
func geminiTokens(input, cached, output, total gjson.Result) usage.Tokens {
	return usage.Tokens{Input: max(0, count(input)-count(cached)), CacheRead: count(cached), Output: max(count(output), count(total)-count(input))}
}
