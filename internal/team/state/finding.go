package state

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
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

// Gravity lists the severities, gravest first.
var Gravity = []Severity{Critical, High, Medium, Low, Fine}

// Finding is what a reviewer saw at a place, or an investigator's verdict on a
// hypothesis with its evidence.
type Finding struct {
	ID     FindingID     `toml:"id"     json:"id"`
	By     MemberName    `toml:"by"     json:"by"`
	At     time.Time     `toml:"at"     json:"at"`
	Status FindingStatus `toml:"status" json:"status"`
	Task   TaskID        `toml:"task,omitzero" json:"task,omitempty"` // on whose work run's reviewer has made it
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

// Findings is the table of findings.
var Findings = table[FindingID, Finding, *Finding]{Dir: "findings"}

func (x *Finding) number() FindingID { return x.ID }

// Validate checks a record as it is read or written.
func (x *Finding) Validate() error {
	return fail.First(
		Want(x.ID > 0, "id"),
		Want(ValidName(x.By), "by"),
		Want(ValidName(x.Status), "status"),
		Want(validOrEmpty(x.Severity), "severity"),
		Want(validOrEmpty(x.Verdict), "verdict"),
		Want(validOrEmpty(x.ResolvedBy), "resolved_by"),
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
	hypothesis := func(f *Finding) string { return FoldKey(strings.TrimRight(f.Hypothesis, ".?! ")) }
	opposite := x.Verdict == Confirmed && y.Verdict == Falsified || x.Verdict == Falsified && y.Verdict == Confirmed
	return x.By != y.By && (opposite && hypothesis(x) == hypothesis(y) ||
		x.Severity != "" && y.Severity != "" && x.Severity != y.Severity && x.touches(y.Place))
}

// AddFinding records a finding, and tells the lead if it disagrees with another.
func (t *Txn) AddFinding(x Finding) *Finding {
	open, err := Findings.Open(t.View)
	t.Fail(err)
	x.ID, x.By, x.At, x.Status, x.Dimension = Findings.Next(t), t.Me.Name, t.Now, FindingOpen, cmp.Or(x.Dimension, t.Me.Dimension())
	var sides strings.Builder
	for _, other := range open {
		if x.disagrees(other) {
			x.Disputes, other.Disputes, other.Synthesis = append(x.Disputes, other.ID), append(other.Disputes, x.ID), 0
			Findings.Put(t, other)
			sides.WriteString(other.Entry())
		}
	}
	Findings.Put(t, &x)
	if len(x.Disputes) > 0 {
		t.Tell(t.Charter.Lead, Message{Kind: KindDisagreement, Body: fmt.Sprintf(
			"These findings disagree:\n%s%s", &sides, x.Entry())}.
			Hintf("Settle it, keeping both sides, with: teamctl findings synthesize TEXT\n"))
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
