package team

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/stray"
)

// FindingID is a finding's number, from 1.
type FindingID int

// Severity is how much a finding matters.
type Severity string

// Outcome is the verdict on a hypothesis.
type Outcome string

// FindingStatus is what has been done about a finding.
type FindingStatus string

// The severities, verdicts and statuses of a finding.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
	Fine     Severity = "none" // the reviewer looked, and holds that the place is right

	Confirmed    Outcome = "confirmed"
	Falsified    Outcome = "falsified"
	Inconclusive Outcome = "inconclusive"

	FindingOpen      FindingStatus = "open"
	FindingResolved  FindingStatus = "resolved"
	FindingDismissed FindingStatus = "dismissed"
)

var gravity = []Severity{Critical, High, Medium, Low, Fine}

// The mail and the events of reviews.
const (
	KindDisagreement Kind = "disagreement"

	EventFinding   Event = "finding"
	EventResolve   Event = "resolve"
	EventSynthesis Event = "synthesis"
)

// Finding is what a reviewer saw at a place, or an investigator's verdict on a
// hypothesis with its evidence.
type Finding struct {
	ID     FindingID     `toml:"id"     json:"id"`
	By     MemberName    `toml:"by"     json:"by"`
	At     time.Time     `toml:"at"     json:"at"`
	Status FindingStatus `toml:"status" json:"status"`
	Place
	Severity   Severity `toml:"severity,omitempty"   json:"severity,omitempty"`
	Dimension  string   `toml:"dimension,omitempty"  json:"dimension,omitempty"`
	Hypothesis string   `toml:"hypothesis,omitempty" json:"hypothesis,omitempty"`
	Verdict    Outcome  `toml:"verdict,omitempty"    json:"verdict,omitempty"`
	Confidence string   `toml:"confidence,omitempty" json:"confidence,omitempty"`
	Text       string   `toml:"text"                 json:"text"`
	Fix        string   `toml:"fix,omitempty"        json:"fix,omitempty"`

	Disputes   []FindingID `toml:"disputes,omitempty"    json:"disputes,omitempty"`  // the findings that it disagrees with
	Synthesis  int         `toml:"synthesis,omitzero"    json:"synthesis,omitempty"` // the one that settled its disputes
	ResolvedBy MemberName  `toml:"resolved_by,omitempty" json:"resolved_by,omitempty"`
	Resolution string      `toml:"resolution,omitempty"  json:"resolution,omitempty"`
}

var findings = table[FindingID, Finding, *Finding]{dir: "findings"}

func (x *Finding) number() FindingID { return x.ID }

func (x *Finding) validate() error {
	return fail.First(
		want(x.ID > 0, "id"),
		want(validName(x.By), "by"),
		want(validName(x.Status), "status"),
		want(validOrEmpty(x.Severity), "severity"),
		want(validOrEmpty(x.Verdict), "verdict"),
		want(validOrEmpty(x.ResolvedBy), "resolved_by"),
	)
}

// Claim is what a finding asserts, in a few words: its severity or its verdict.
func (x *Finding) Claim() string {
	if x.Verdict == "" {
		return string(x.Severity)
	}
	return fmt.Sprintf("%s %q", x.Verdict, safetext.Excerpt(x.Hypothesis, 120))
}

// disagrees reports whether two members rate one place differently, or come to
// opposite verdicts on one hypothesis.
func (x *Finding) disagrees(y *Finding) bool {
	hypothesis := func(f *Finding) string { return foldKey(strings.TrimRight(f.Hypothesis, ".?! ")) }
	opposite := x.Verdict == Confirmed && y.Verdict == Falsified || x.Verdict == Falsified && y.Verdict == Confirmed
	return x.By != y.By && (opposite && hypothesis(x) == hypothesis(y) ||
		x.Severity != "" && y.Severity != "" && x.Severity != y.Severity && x.touches(y.Place))
}

// dimension is what a member named like "security-reviewer" looks for.
func (m *Member) dimension() string {
	if dimension, ok := strings.CutSuffix(string(m.Name), "-reviewer"); ok {
		return dimension
	}
	return ""
}

// AddFinding records a finding, of which the caller gives the place, the text,
// and a severity or a hypothesis with its verdict. The lead is told if it
// disagrees with another member's.
func (s *Session) AddFinding(ctx context.Context, draft Finding) (*Finding, error) {
	const usage = `teamctl findings add FILE:LINE "WHAT IS WRONG" --severity critical|high|medium|low`
	draft.Severity, draft.Verdict = Severity(foldName(string(draft.Severity))), Outcome(foldName(string(draft.Verdict)))
	var fault error
	if draft.Hypothesis != "" || draft.Verdict != "" {
		fault = fail.First(want(trimText(draft.Hypothesis) != "", "an empty hypothesis"), oneOf("the verdict", draft.Verdict, Confirmed, Falsified, Inconclusive))
	}
	if draft.Verdict == "" || draft.Severity != "" {
		fault = fail.First(fault, oneOf("the severity", draft.Severity, gravity...))
	}
	if fault != nil {
		return nil, fail.BadFinding.Errorf("%v", fault).Hintf("run `%s`, or give --hypothesis and --verdict", usage)
	}
	if err := fail.First(
		requireText("finding", draft.Text, usage),
		checkText("finding", draft.Text+stray.Show(draft.File)+draft.Dimension+draft.Hypothesis+draft.Confidence+draft.Fix),
	); err != nil {
		return nil, err
	}
	var added *Finding
	err := s.decide(ctx, func(t *txn) error {
		added = t.addFinding(draft)
		t.describe(EventFinding, "add finding %d at %s: %s", added.ID, safetext.Excerpt(fmt.Sprint(added.Place), 80), added.Claim())
		return nil
	})
	return added, err
}

func (t *txn) addFinding(x Finding) *Finding {
	open, err := findings.open(t.view)
	t.fail(err)
	x.ID, x.By, x.At, x.Status, x.Dimension = findings.next(t), t.me.Name, t.now, FindingOpen, cmp.Or(x.Dimension, t.me.dimension())
	var sides strings.Builder
	for _, other := range open {
		if x.disagrees(other) {
			x.Disputes, other.Disputes, other.Synthesis = append(x.Disputes, other.ID), append(other.Disputes, x.ID), 0
			findings.put(t, other)
			sides.WriteString(other.Entry())
		}
	}
	findings.put(t, &x)
	if len(x.Disputes) > 0 {
		t.tell(t.charter.Lead, Message{Kind: KindDisagreement, Body: fmt.Sprintf(
			"These findings disagree:\n%s%sSettle it, keeping both sides, with: teamctl findings synthesize TEXT\n", &sides, x.Entry())})
	}
	return &x
}

// Entry is a finding as mail and syntheses list it.
func (x *Finding) Entry() string {
	lines := []string{fmt.Sprintf("- finding %d by %s at %s: %s, %s", x.ID, x.By, x.Place, x.Claim(), x.Status), x.Text}
	for _, part := range [][2]string{{"Confidence", x.Confidence}, {"Fix", x.Fix}, {"Resolution", x.Resolution}} {
		if part[1] != "" {
			lines = append(lines, part[0]+": "+part[1])
		}
	}
	return strings.ReplaceAll(strings.TrimSpace(strings.Join(lines, "\n")), "\n", "\n  ") + "\n"
}

func gravestFirst(list []*Finding) []*Finding {
	rank := func(x *Finding) int {
		return (slices.Index(gravity, x.Severity) + len(gravity) + 1) % (len(gravity) + 1)
	}
	slices.SortStableFunc(list, func(a, b *Finding) int { return rank(a) - rank(b) })
	return orEmpty(list)
}
