package doctor

import (
	"context"
	"slices"

	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
)

// Options say whom and what to examine.
type Options struct {
	Team    team.Options
	Member  string // only what concerns this member
	Symptom string // only what could explain this
	Fix     bool   // apply the safe fixes
}

// mostRounds lets one fix uncover another: a repaired bus can be read for
// malformed records, and then for the team's own troubles.
const mostRounds = 4

// Run returns the findings, causes first; none for a healthy team. With Fix,
// those that a second examination no longer finds are marked Fixed.
func Run(ctx context.Context, opts Options) ([]*Finding, error) {
	report := []*Finding{}
	var tried []*Finding
	for round := 1; ; round++ {
		found, applied, err := visit(ctx, opts, func(f *Finding) bool {
			return opts.Fix && f.Safe && round <= mostRounds && !slices.ContainsFunc(tried, f.same)
		})
		if err != nil {
			return nil, err
		}
		tried = append(tried, applied...)
		if len(applied) > 0 {
			continue
		}
		for _, f := range tried {
			if at := slices.IndexFunc(found, f.same); at >= 0 {
				found[at].Outcome = f.Outcome
			} else {
				f.Fixed, report = true, append(report, f)
			}
		}
		return append(report, found...), nil
	}
}

// exam is one look at a team.
type exam struct {
	Options
	session *team.Session
	*insight.Evidence
	asked bool // the user says that something is wrong, so nothing is given time to clear by itself
	found []*Finding
}

func (e *exam) report(f *Finding) { e.found = append(e.found, f) }

// visit examines the team, and applies the fixes that due picks.
func visit(ctx context.Context, opts Options, due func(*Finding) bool) (found, applied []*Finding, err error) {
	wanted := Scenarios()
	if opts.Symptom != "" {
		if wanted, err = scenariosFor(opts.Symptom); err != nil {
			return nil, nil, err
		}
	}
	store, err := lifecycle.OpenStore(ctx, opts.Team)
	if err != nil {
		return nil, nil, err
	}
	defer store.Close()
	e := &exam{Options: opts, asked: opts.Member != "" || opts.Symptom != ""}
	readable, err := e.examineStore(ctx, store)
	if err != nil {
		return nil, nil, err
	}
	// No other answer could be trusted from a branch that cannot be read.
	if readable {
		if e.session, err = team.Open(ctx, opts.Team); err != nil {
			return nil, nil, err
		}
		defer e.session.Close()
		if err := e.examineTeam(ctx, wanted); err != nil {
			return nil, nil, err
		}
	}
	for _, f := range e.found {
		if due(f) {
			if err := f.apply(ctx); err != nil {
				f.Outcome = "not fixed: " + err.Error()
			}
			applied = append(applied, f)
		}
	}
	return e.found, applied, ctx.Err()
}

func (e *exam) examineTeam(ctx context.Context, wanted []Scenario) (err error) {
	if e.Evidence, err = insight.GatherEvidence(ctx, e.session); err != nil {
		return err
	}
	var only state.MemberName
	if e.Member != "" {
		m, err := e.Charter.Find(e.Member)
		if err != nil {
			return err
		}
		only = m.Name
	}
	e.examineKeys()
	e.examinePause()
	e.examineRun()
	e.examineLanding()
	e.examineFailures()
	e.findDeadlocks()
	e.examineFiles()
	for _, m := range e.Members {
		if e.examineCheckout(ctx, m) {
			e.examineReach(m)
		}
		e.examinePlan(m)
		e.examineShutdown(m)
		e.examineBroadcasts(m)
	}
	e.found = slices.DeleteFunc(e.found, func(f *Finding) bool { return !slices.Contains(wanted, f.Scenario) })
	// Silence is a symptom, so it is judged once its possible causes are known.
	if slices.Contains(wanted, Unresponsive) {
		for _, m := range e.Members {
			e.examineSilence(m)
		}
	}
	slices.SortStableFunc(e.found, func(a, b *Finding) int {
		return slices.Index(Scenarios(), a.Scenario) - slices.Index(Scenarios(), b.Scenario)
	})
	if e.asked {
		e.narrow(only)
	}
	return nil
}

// narrow keeps the one scenario that fits best.
func (e *exam) narrow(only state.MemberName) {
	e.found = slices.DeleteFunc(e.found, func(f *Finding) bool { return only != "" && !slices.Contains(f.Members, only) })
	if len(e.found) > 0 {
		best := e.found[0].Scenario
		e.found = slices.DeleteFunc(e.found, func(f *Finding) bool { return f.Scenario != best })
	}
}

// explained reports whether a finding of one of these scenarios concerns the member.
func (e *exam) explained(name state.MemberName, by ...Scenario) bool {
	return slices.ContainsFunc(e.found, func(f *Finding) bool { return slices.Contains(by, f.Scenario) && slices.Contains(f.Members, name) })
}
