package cli

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Cause is why an agent that has not crashed is not at work.
type Cause string

// The causes of a Setback. Only the first two pass by themselves.
const (
	Limited     Cause = "limited"     // a rate, usage or credit limit
	Outage      Cause = "outage"      // the provider or the network fails
	SignedOut   Cause = "signed_out"  // the provider refuses the key or the sign-in
	Asking      Cause = "asking"      // it waits at a permission prompt
	Interrupted Cause = "interrupted" // by the person at its terminal
	Refused     Cause = "refused"     // the provider will not take the request, however often it is made
	Allowance   Cause = "allowance"   // the turn has spent its Turn.MaxCostUSD
)

// Setback is the error of a turn that ended through no fault of the agent's program.
type Setback struct {
	Cause Cause     `json:"cause"`
	Until time.Time `json:"until,omitzero"` // when the provider says that it passes
	Words string    `json:"words"`          // the CLI's own
}

func (s *Setback) Error() string { return s.Words }

// Words alone must not turn a crash into an endless wait, so a number counts as
// a status only beside a word that says so.
var signs = sync.OnceValue(func() (s struct{ status, signedOut, limited, outage, opening, lost *regexp.Regexp }) {
	s.status = regexp.MustCompile(`(?i)(?:error|status|http(?:/[\d.]+)?|code|rejected)\W{1,4}([45]\d\d)\b|\b([45]\d\d)\W{1,2}(?:client error|server error|unauthorized|forbidden)`)
	s.signedOut = regexp.MustCompile(`(?i)authentication.?(error|failed|required)|failed to authenticate|(invalid|incorrect|missing|no).(x.)?api.?key|api.?key.(is.)?(not.valid|invalid|expired)|` +
		`not (logged|signed) in|(run|use) \W?(/|\w+ )login|(log|sign) ?in again|(oauth|access|refresh) token.{0,30}(expired|revoked|could not be refreshed)|` +
		`missing environment variable\W+\w*(key|token)|set an auth method|unauthenticated`)
	s.limited = regexp.MustCompile(`(?i)\brate.?limit(ed\b|.?error|.?exceeded|.?reached|s? (hit|is|was|has)\b|\b[:.,;!]\s|\W*$)|\brate_limit\b|too many requests|usage.limit|(hit|reached|exceeded) (your|the|a) (\w+ ){0,2}(rate )?limit\b|` +
		`(hour|daily|weekly|monthly|session) limit|(exceeded|exhausted) your .{0,20}(quota|capacity)|(^|[^k] |\W\W)quota.(exceeded|exhausted)|insufficient.quota|resource.?exhausted|` +
		`credit balance is too low|out of (credits|extra usage)|spend(ing)? (cap|limit)|billing_error|throttlingexception`)
	s.outage = regexp.MustCompile(`(?i)\bapi.?(connection|timeout)?.?error|overloaded|at capacity|high demand|service.?unavailable|bad gateway|gateway time.?out|internal.?server.?error|server_error|` +
		`\b(econnreset|econnrefused|etimedout|enotfound|eai_again|enetunreach|ehostunreach)\b|connection.?(error|reset|refused|failed|timed out)|network.?(error|is unreachable)|fetch failed|socket hang up|` +
		`stream disconnected|error sending request|request timed out|could not resolve host|no such host|failure in name resolution|(unable|failed) to connect|(i/o|handshake) timeout`)
	s.opening = regexp.MustCompile(`(?i)^\W*(api error|[\w.]*error:|you(.ve| have) (hit|reached|exceeded|exhausted) your|(http\S* )?429\W+too many requests\s*($|[^\w\s])|` +
		`(claude (ai )?)?(usage|rate|[\w-]*hour|daily|weekly|session).limit (reached|exceeded)\s*($|[^\w\s]))`)
	s.lost = regexp.MustCompile(`(?i)no (conversation|rollout|previous sessions) found|invalid session identifier|prompt is too long|context.(window|length)`)
	return s
})

// Diagnose reads the words with which a turn failed, and the HTTP status if
// that is known. It returns nil if they tell of no provider or network.
func Diagnose(words string, status int, now time.Time) *Setback {
	s := signs()
	if m := s.status.FindStringSubmatch(words); m != nil && status == 0 {
		status, _ = strconv.Atoi(m[1] + m[2])
	}
	setback := &Setback{Words: strings.TrimSpace(words)}
	switch {
	case status == 429 || status == 402 || status != 401 && s.limited.MatchString(words):
		setback.Cause, setback.Until = Limited, resetTime(words, now)
	case status == 401 || status == 403 || status < 500 && s.signedOut.MatchString(words):
		setback.Cause = SignedOut
	case status >= 500 || status == 408 || status == 409 || status == 499 || status == 0 && s.outage.MatchString(words):
		setback.Cause, setback.Until = Outage, resetTime(words, now)
	default:
		return nil
	}
	return setback
}

// stopped is Diagnose for words that are known to be the provider's.
func stopped(words string, status int, now time.Time) *Setback {
	if setback := Diagnose(words, status, now); setback != nil {
		return setback
	}
	return &Setback{Cause: Refused, Words: words}
}

// ConversationLost reports whether a turn failed in a way that every later turn
// of its conversation would: the CLI cannot find it, or it has outgrown the model.
func ConversationLost(err error) bool { return err != nil && signs().lost.MatchString(err.Error()) }
