package ops

import (
	"context"

	"teamctl/internal/team/review"
	"teamctl/internal/team/state"
)

// FindingInput is the input of FindingsAdd.
type FindingInput struct {
	Place      string         `json:"place"                cli:"arg"          jsonschema:"FILE:LINE or FILE:FIRST-LAST"`
	Text       string         `json:"text"                 cli:"arg"          text:"file"`
	Severity   state.Severity `json:"severity,omitempty"   cli:"--severity"   help:"the SEVERITY: critical, high, medium, low, or none if the place is right" jsonschema:"critical, high, medium, low or none"`
	Dimension  string         `json:"dimension,omitempty"  cli:"--dimension"  help:"what you were looking for, as TEXT"`
	Hypothesis string         `json:"hypothesis,omitempty" cli:"--hypothesis" help:"the TEXT of the hypothesis that this is evidence on"`
	Verdict    state.Outcome  `json:"verdict,omitempty"    cli:"--verdict"    help:"the VERDICT: confirmed, falsified or inconclusive" jsonschema:"on the hypothesis: confirmed, falsified or inconclusive"`
	Confidence string         `json:"confidence,omitempty" cli:"--confidence" help:"how sure you are, as TEXT"`
	Fix        string         `json:"fix,omitempty"        cli:"--fix"        help:"what to change, as TEXT"`
}

// FindingsAdd records a finding.
func FindingsAdd() Op[FindingInput, *state.Finding] {
	return Define(Spec{Name: "findings_add", For: ReadOnly, About: "Record what your review found at a place."},
		func(ctx context.Context, c Caller, in FindingInput) (*state.Finding, error) {
			place, err := review.PlaceIn(c.Here(), in.Place)
			if err != nil {
				return nil, err
			}
			return review.AddFinding(ctx, c.Session, state.Finding{
				Place: place, Text: in.Text, Severity: in.Severity, Dimension: in.Dimension,
				Hypothesis: in.Hypothesis, Verdict: in.Verdict, Confidence: in.Confidence, Fix: in.Fix,
			})
		})
}
