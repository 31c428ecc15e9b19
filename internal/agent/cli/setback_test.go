package cli_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/usage"
)

func TestFailuresAreToldFromCrashes(t *testing.T) {
	for cause, samples := range map[cli.Cause][]string{
		cli.Limited: {
			"API Error: 429 rate_limit_error", "exceeded retry limit, last status: 429 Too Many Requests", "litellm.RateLimitError: slow down",
			"You’ve hit your usage limit.", "You've hit your limit · resets 3am",
			"You're out of extra usage · resets 3am", "Server is temporarily limiting requests (not your usage limit)",
			"You’ve hit your usage limit. Visit the settings to purchase more credits or try again later.",
			"[API Error: You exceeded your current quota, please check your plan and billing details. limit: 50. Please retry in 9s.]",
			"[API Error: You have exhausted your daily quota on this model.]", "RESOURCE_EXHAUSTED", "error: rate limit", "HTTP/1.1 429",
		},
		cli.NoCredit: {
			"Quota exceeded. Check your plan and billing details.", "Credit balance is too low", "Your workspace is out of credits.",
			"You hit your spend cap set in your workspace.", "You've hit your monthly spend limit.", "You're out of usage credits.",
			"API Error: 400 You have reached your specified API usage limits. You will regain access on 2027-01-01 at 00:00 UTC.",
			"To use Codex with your ChatGPT plan, upgrade to Plus", "Error code: 429 insufficient_quota", "HTTP 402",
			"[API Error: Your project has exceeded its spending cap.] status 429",
			"[API Error: Quota exceeded for metric: requests, limit: 0, model: pro. Please retry in 9s.]",
		},
		cli.NewConversation: {
			"API Error: 400 prompt is too long", "No conversation found with session ID: 1", "API Error: Opus's safeguards flagged this message",
			"Codex ran out of room in the model's context window.", "This request has been flagged for possible cybersecurity risk.",
			"stream disconnected before completion: Incomplete response returned, reason: content_filter",
			"The model response was blocked due to safety settings.", "Maximum session turns exceeded",
		},
		cli.Outage: {
			"API Error: 529 Overloaded", "unexpected status 503 Service Unavailable", "API Error: Connection error.", "TypeError: fetch failed",
			"read ECONNRESET", "stream disconnected before completion", "curl: (6) Could not resolve host: api.test", "502 Bad Gateway",
			"Selected model is at capacity.", "openai.APIConnectionError", "Error code: 500",
		},
		cli.SignedOut: {
			"Failed to authenticate. API Error: 401", "Invalid API key · Please run /login", "Not logged in", "unexpected status 401 Unauthorized",
			"[API Error: API key not valid. Please pass a valid API key.] status: 400", "Missing environment variable: `OPENAI_API_KEY`.",
			"Your access token could not be refreshed. Please log out and sign in again.",
		},
		"": {
			"", "panic: index out of range [429] with length 3", `File "agent.py", line 503, in main`, "FAIL test_rate_limiter", "exit status 1",
			"internal error; agent loop died unexpectedly", "write: disk quota exceeded", "wrote 401 lines",
			"adding a rate limit to the server\nsegmentation fault",
		},
	} {
		for _, words := range samples {
			var got cli.Cause
			if s := cli.Diagnose(words, 0, time.Now()); s != nil {
				got = s.Cause
			}
			if got != cause {
				t.Errorf("%q is %q, want %q", words, got, cause)
			}
		}
	}
}

func TestTheEndOfALimitIsReadFromItsWords(t *testing.T) {
	now := time.Date(2026, 12, 30, 14, 0, 0, 0, time.FixedZone("", 3600))
	for words, want := range map[string]time.Duration{
		"retry after 15 seconds":                   15 * time.Second,
		"Retry-After: 120":                         2 * time.Minute,
		"Please try again in 6m30.5s.":             390500 * time.Millisecond,
		"try again in 250ms":                       250 * time.Millisecond,
		`"retryDelay": "34s"`:                      34 * time.Second,
		"try again in 2 days 3 hours 1 minute":     51*time.Hour + time.Minute,
		"Your quota will reset after 1h2m3s.":      3723 * time.Second,
		"or try again at 3:05 PM.":                 65 * time.Minute,
		"Try again at Jan 2nd, 2027 12:05 AM.":     58*time.Hour + 5*time.Minute,
		"resets 3am":                               13 * time.Hour,
		"resets Jan 1, 2pm (UTC)":                  49 * time.Hour,
		"resets at 14:30":                          30 * time.Minute,
		"limited until 2026-12-30T15:00:00Z":       2 * time.Hour,
		"reached|" + strconv.Itoa(1798635600+7200): 2 * time.Hour,
		"try again at 2:00 PM":                     0, // this very minute is not tomorrow's
		"try again in 900 days":                    0,
		"try again later":                          0,
	} {
		until := cli.Diagnose("usage limit: "+words, 0, now).Until
		if want == 0 && !until.IsZero() || want != 0 && until.Sub(now) != want {
			t.Errorf("%q ends at %v, want in %s", words, until, want)
		}
	}
}

// prints runs a turn of a stand-in for a CLI.
func prints(t *testing.T, cliName cli.Name, then string, lines ...string) (cli.Answer, *cli.Setback, error) {
	t.Helper()
	bin := t.TempDir()
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	script := "#!/bin/sh\ncat <<'END'\n" + strings.Join(lines, "\n") + "\nEND\n" + then
	if err := os.WriteFile(filepath.Join(bin, string(cliName)), []byte(script), 0o777); err != nil {
		t.Fatal(err)
	}
	agent := cli.Agent{Name: cliName}
	if !cli.IsBuiltin(cliName) {
		agent.Command = []string{string(cliName)}
	}
	answer, err := agent.Run(t.Context(), cli.Turn{Dir: bin})
	setback, _ := errors.AsType[*cli.Setback](err)
	return answer, setback, err
}

func TestClaudesLimitGivesItsTimeAndItsUsage(t *testing.T) {
	resets := time.Now().Add(time.Hour).Truncate(time.Second)
	epoch := strconv.FormatInt(resets.Unix(), 10)
	answer, setback, err := prints(t, cli.Claude, "exit 1",
		`{"type":"system","subtype":"init","session_id":"s"}`,
		`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":`+epoch+`}}`,
		`{"type":"result","subtype":"success","is_error":true,"result":"No more","total_cost_usd":0.5,"modelUsage":{"a.1":{"inputTokens":7},"b":{"outputTokens":2}}}`)
	if setback == nil || !setback.Until.Equal(resets) ||
		answer.Usage != (usage.Report{Tokens: usage.Tokens{Input: 7, Output: 2}, CostUSD: 0.5, Series: "s"}) {
		t.Errorf("got %+v, %+v, %v", answer, setback, err)
	}
	// Left to wait by itself, it would seem to be at work.
	_, setback, err = prints(t, cli.Claude, "sleep 600", `{"type":"system","subtype":"api_retry","usage_limit":{"resets_at":`+epoch+`}}`)
	if setback == nil || !setback.Until.Equal(resets) {
		t.Errorf("got %+v, %v", setback, err)
	}
}

func TestACommandThatOnlyTalksOfLimitsHasNotMetOne(t *testing.T) {
	for _, c := range []struct {
		says, then string
		limited    bool
	}{
		{"API Error: 429", "exit 1", true},
		{"API Error: 429", "exit 0", true},
		{"", `{ echo 'RateLimitError: 429'; yes '    at makeRequest (client.js:42:7)' | head -40; } >&2; exit 1`, true},
		{"Claude AI usage limit reached|1798587326", "exit 0", true},
		{"You've hit your limit · resets 3am", "exit 0", true},
		{"Rate limit exceeded. Try again in 20s", "exit 0", true},
		{"429 Too Many Requests", "exit 0", true},
		{"openai.RateLimitError: slow down", "exit 0", true},
		{"", "echo 'API Error: 429' >&2 | cat", true},
		{"Done", "echo 'Error: 429, retrying' >&2", false},
		{"Rate limit exceeded is now shown to the user", "exit 0", false},
		{"429 Too Many Requests is what the API now answers", "exit 0", false},
		{"I now handle HTTP 429", "exit 0", false},
		{"API Error: 429", "kill -9 $$", false},
		{"API Error: 429\nretried\nworked\npanic", "exit 2", false},
	} {
		if _, setback, err := prints(t, "mine", c.then, c.says); (setback != nil) != c.limited {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestTheProjectsOutputIsNotTheProviders(t *testing.T) {
	for output, want := range map[string]cli.Cause{
		"FAIL test_login: expected status 200, got status 401":                         cli.Crashed,
		"--- FAIL: TestThrottle (0.01s)\n    api_test.go:9: status 429\nFAIL":          cli.Crashed,
		"  1 failing\n  1) limits:\nError: 429 Too Many Requests":                      cli.Crashed,
		"E   requests.HTTPError: 401 Client Error: Unauthorized\n== 1 failed in 1s ==": cli.Crashed,
		"AssertionError: rate limit exceeded":                                          cli.Crashed,
		"not ok 3 - answers Service Unavailable":                                       cli.Crashed,
		"Error: connect ECONNREFUSED 127.0.0.1:5432":                                   cli.Crashed,
		"GET /account status 401":                                                      cli.Crashed,
		"API Error: 529 Overloaded\nFAIL shop/api":                                     cli.Crashed,
		"FAIL shop/api\nAPI Error: 529 Overloaded":                                     cli.Outage,
		"FAIL shop/api\nYou've hit your limit · resets 3am":                            cli.Limited,
		"Invalid API key · Please run /login":                                          cli.SignedOut,
		"request failed with status 429":                                               cli.Limited,
	} {
		for _, then := range []string{"exit 1", "cat <<'END' >&2\n" + output + "\nEND\nexit 1"} {
			if _, _, err := prints(t, "mine", then, output); cli.CauseOf(err) != want {
				t.Errorf("%q is %q, want %q", output, cli.CauseOf(err), want)
			}
		}
	}
}

func TestAFailureIsSortedByTheCLIsOwnFields(t *testing.T) {
	inDays := strconv.FormatInt(time.Now().Add(96*time.Hour).Unix(), 10)
	rejected := `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":` + inDays
	claude := func(kind, fields string) string {
		return `{"type":"assistant","error":"` + kind + `"}` + "\n" + `{"type":"result","is_error":true,"result":"API Error: no"` + fields + `}`
	}
	gemini := func(kind string) string {
		return `{"type":"result","status":"error","error":{"type":"` + kind + `","message":"[API Error: no]"}}`
	}
	for _, c := range []struct {
		name         cli.Name
		output, exit string
		want         cli.Cause
	}{
		{cli.Claude, rejected + `,"isUsingOverage":true}}` + "\n" + claude("unknown", `,"api_error_status":529`), "1", cli.Outage},
		{cli.Claude, rejected + `}}` + "\n" + claude("authentication_failed", ""), "1", cli.SignedOut},
		{cli.Claude, rejected + `}}` + "\n" + claude("billing_error", ""), "1", cli.Limited},
		{cli.Claude, claude("billing_error", ""), "1", cli.NoCredit},
		{cli.Claude, claude("account_on_hold", ""), "1", cli.SignedOut},
		{cli.Claude, claude("invalid_request", ""), "1", cli.NewConversation},
		{cli.Claude, claude("unknown", `,"stop_reason":"refusal"`), "1", cli.NewConversation},
		{cli.Claude, claude("model_not_found", `,"api_error_status":404`), "1", cli.Crashed},
		{cli.Claude, `{"type":"result","subtype":"error_max_budget_usd","is_error":true}`, "1", cli.Allowance},
		{cli.Codex, `{"type":"turn.failed","error":{"message":"{\"error\":{\"type\":\"invalid_request_error\"}}"}}`, "1", cli.NewConversation},
		{cli.Gemini, gemini("FatalToolExecutionError"), "54", cli.Crashed},
		{cli.Gemini, gemini("FatalAuthenticationError"), "41", cli.SignedOut},
		{cli.Gemini, gemini("FatalTurnLimitedError"), "53", cli.NewConversation},
		{cli.Gemini, gemini("Error"), "173", cli.Limited},
		{cli.Gemini, gemini("Error"), "1", cli.Outage},
		{cli.Gemini, `{"type":"error","severity":"error","message":"The model response was blocked."}` + "\n" +
			`{"type":"result","status":"error"}`, "0", cli.NewConversation},
		{"wrapper", claude("billing_error", ""), "1", cli.NoCredit},
		{"wrapper", gemini("Error"), "173", cli.Limited},
	} {
		if _, _, err := prints(t, c.name, "exit "+c.exit, c.output); cli.CauseOf(err) != c.want {
			t.Errorf("%s printed %s\nThat is %q, want %q", c.name, c.output, cli.CauseOf(err), c.want)
		}
	}
}
