package cli

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Cause says what a turn that has failed calls for.
type Cause string

// The causes.
const (
	Limited         Cause = "limited"    // a rate or usage limit: wait until Setback.Until, or else back off
	Outage          Cause = "outage"     // the provider or the network fails: back off
	NewConversation Cause = "refused"    // this one is refused, too long or lost, however often it is tried
	SignedOut       Cause = "signed_out" // a person must sign in
	NoCredit        Cause = "no_credit"  // a person must pay, or raise a spending cap
	Crashed         Cause = "crashed"    // anything else; no Setback has this cause

	Allowance   Cause = "allowance"   // the turn has spent its Turn.MaxCostUSD
	Asking      Cause = "asking"      // it waits at a permission prompt in its terminal
	Interrupted Cause = "interrupted" // by the person at its terminal
)

// Setback is the error of a turn that ended through no fault of the agent's program.
type Setback struct {
	Cause Cause     `json:"cause"`
	Until time.Time `json:"until,omitzero"` // when the provider says that it passes
	Words string    `json:"words"`          // the CLI's own
}

func (s *Setback) Error() string { return s.Words }

// CauseOf sorts the error of a turn. It is empty for nil.
func CauseOf(err error) Cause {
	if setback, ok := errors.AsType[*Setback](err); ok {
		return setback.Cause
	}
	if err != nil {
		return Crashed
	}
	return ""
}

// phrases matches any of several patterns, in either letter case. It is compiled
// when first needed, since teamctl starts on every tool call.
func phrases(patterns ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + strings.Join(patterns, "|")) })
}

// The words of the providers and their CLIs. One table serves all, since a custom
// command or an ACP agent may wrap any of them.
var (
	// A number counts as a status only beside a word that says so.
	statusWords = phrases(
		`(?:error|status|http(?:/[\d.]+)?|code|rejected)\W{1,4}([45]\d\d)\b`,
		`\b([45]\d\d)\W{1,2}(?:client error|server error|unauthorized|forbidden)`)
	creditWords = phrases(
		`credit balance (is )?too low`, `out of (usage credits|credits|extra usage|usage\b)`, `billing_error`, `payment required`,
		`insufficient.(quota|credits?|balance|funds|g1_credits)`, `quota exceeded\. check your plan`,
		`spend(ing)?.(cap|limit)`, `your specified (workspace )?api usage limits`, `credits are depleted`,
		`(extra usage|usage credits) (is |are )?required`, `(needs|requires) usage credits`, `chatgpt plan, upgrade to`)
	limitWords = phrases(
		`\brate.?limit(ed\b|.?error|.?exceeded|.?reached|s? (hit|is|was|has)\b|\b[:.,;!]\s|\W*$)`, `\brate_limit\b`,
		`too many requests`, `usage.limit`, `(hit|reached|exceeded) (your|the|a) (\w+ ){0,2}(rate )?limit\b`,
		`(hour|daily|weekly|monthly|session) limit`, `(exceeded|exhausted) your .{0,20}(quota|capacity)`,
		`(^|[^k] |\W\W)quota.(exceeded|exhausted)`, `resource.?exhausted`, `throttlingexception`, `temporarily limiting requests`)
	signInWords = phrases(
		`authentication.?(error|failed|required)`, `failed to authenticate`, `unauthenticated`,
		`(invalid|incorrect|missing|no).(x.)?api.?key`, `api.?key.(is.)?(not.valid|invalid|expired)`,
		`not (logged|signed) in`, `(run|use) \W?(/|\w+ )login`, `(log|sign) ?in again`, `login expired`,
		`(oauth|access|refresh) token.{0,30}(expired|revoked|could not be refreshed)`,
		`missing environment variable\W+\w*(key|token)`, `set an auth method`,
		`account is on hold`, `organization has (been )?disabled`)
	conversationWords = phrases(
		`no (conversation|rollout|previous sessions) found`, `invalid session identifier`,
		`prompt is too long`, `context.(window|length)`, `request too large\W+max`, `input token count.{0,20} exceeds`,
		`autocompact is thrashing`, `maximum session turns exceeded`, `reached max session turns`,
		`safeguards flagged`, `violat\w+ our usage polic`, `flagged for possible`, `misalignment policy`, `reason: content_filter`,
		`model response was (blocked|truncated)`, `image poisoning`, `not represent a valid image`, `invalid_prompt`)
	outageWords = phrases(
		`\bapi.?(connection|timeout)?.?error`, `overloaded`, `at capacity`, `capacity is unavailable`, `high (demand|load)`,
		`service.?unavailable`, `bad gateway`, `gateway time.?out`, `internal.?server.?error`, `server_error`,
		`\b(econnreset|econnrefused|etimedout|enotfound|eai_again|enetunreach|ehostunreach)\b`,
		`connection.?(error|reset|refused|failed|timed out)`, `network.?(error|is unreachable)`, `fetch failed`, `socket hang up`,
		`stream disconnected`, `error sending request`, `request timed out`, `(i/o|handshake) timeout`, `transient api issue`,
		`could not resolve host`, `no such host`, `failure in name resolution`, `(unable|failed) to connect`)
	// Google words a quota that the plan lacks as a limit of zero, and still names a time to retry.
	noQuotaWords = phrases(`quota.*limit: ?0([^\d.]|$)`)
)

// Diagnose reads words that are known to be a CLI's account of why its turn failed,
// and the HTTP status if that is known. It returns nil for a crash.
func Diagnose(words string, status int, now time.Time) *Setback {
	if m := statusWords().FindStringSubmatch(words); m != nil && status == 0 {
		status, _ = strconv.Atoi(m[1] + m[2])
	}
	until := resetTime(words, now)
	unpaid := status == http.StatusPaymentRequired || creditWords().MatchString(words)
	passing := status >= 500 || slices.Contains([]int{408, 409, 499}, status)
	setback := &Setback{Words: strings.TrimSpace(words)}
	switch {
	case unpaid && until.IsZero(), noQuotaWords().MatchString(words):
		setback.Cause = NoCredit
	case unpaid, status == http.StatusTooManyRequests:
		setback.Cause, setback.Until = Limited, until
	case conversationWords().MatchString(words), status == http.StatusRequestEntityTooLarge:
		setback.Cause = NewConversation
	case status != http.StatusUnauthorized && limitWords().MatchString(words):
		setback.Cause, setback.Until = Limited, until
	case status == http.StatusUnauthorized, status == http.StatusForbidden, !passing && signInWords().MatchString(words):
		setback.Cause = SignedOut
	case passing, status == 0 && outageWords().MatchString(words):
		setback.Cause, setback.Until = Outage, until
	default:
		return nil
	}
	return setback
}

// diagnoseRequest is Diagnose for a status that comes from the CLI's own fields. A
// request that the provider finds bad holds the whole conversation, so the next would be too.
func diagnoseRequest(words string, status int, now time.Time) *Setback {
	setback := Diagnose(words, status, now)
	if setback == nil && (status == http.StatusBadRequest || status == http.StatusUnprocessableEntity) {
		return &Setback{Cause: NewConversation, Words: words}
	}
	return setback
}
