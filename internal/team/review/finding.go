package review

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/words/stray"
)

// AddFinding records a finding, of which the caller gives the place, the text,
// and a severity or a hypothesis with its verdict. The lead is told if it
// disagrees with another member's.
func AddFinding(ctx context.Context, s Session, draft state.Finding) (*state.Finding, error) {
	const usage = `teamctl findings add FILE:LINE "WHAT IS WRONG" --severity critical|high|medium|low`
	draft.Severity, draft.Verdict = state.Severity(state.FoldName(string(draft.Severity))),
		state.Outcome(state.FoldName(string(draft.Verdict)))
	var fault error
	if draft.Hypothesis != "" || draft.Verdict != "" {
		fault = fail.First(state.Want(state.TrimText(draft.Hypothesis) != "", "an empty hypothesis"),
			state.OneOf("the verdict", draft.Verdict, state.Confirmed, state.Falsified, state.Inconclusive))
	}
	if draft.Verdict == "" || draft.Severity != "" {
		fault = fail.First(fault, state.OneOf("the severity", draft.Severity, state.Gravity...))
	}
	if fault != nil {
		return nil, fail.BadFinding.Errorf("%v", fault).Hintf("run `%s`, or give --hypothesis and --verdict", usage)
	}
	if err := fail.First(
		state.RequireText("finding", draft.Text, usage),
		state.CheckText("finding", draft.Text+stray.Show(draft.File)+draft.Dimension+draft.Hypothesis+draft.Confidence+draft.Fix),
	); err != nil {
		return nil, err
	}
	var added *state.Finding
	err := s.Decide(ctx, func(t *state.Txn) error {
		added = t.AddFinding(draft)
		t.Describe(state.EventFinding, "add finding %d at %s: %s", added.ID, safetext.Excerpt(fmt.Sprint(added.Place), 80), added.Claim())
		return nil
	})
	return added, err
}

// PlaceIn reads a place. Reviewers' checkouts differ, so an absolute path is
// made relative to the caller's.
func PlaceIn(here git.Checkout, text string) (state.Place, error) {
	place, ok := state.ParsePlace(text)
	if filepath.IsAbs(place.File) {
		place.File, _ = here.Relative(place.File)
	}
	if !ok || !filepath.IsLocal(place.File) {
		return place, fail.BadPlace.Errorf("%q is not a place in the repository", safetext.Excerpt(text, 80)).
			Hintf("give FILE:LINE or FILE:FIRST-LAST from the repository's root, such as src/auth.go:42")
	}
	return place, nil
}

func gravestFirst(list []*state.Finding) []*state.Finding {
	rank := func(x *state.Finding) int {
		return (slices.Index(state.Gravity, x.Severity) + len(state.Gravity) + 1) % (len(state.Gravity) + 1)
	}
	slices.SortStableFunc(list, func(a, b *state.Finding) int { return rank(a) - rank(b) })
	return state.OrEmpty(list)
}
