package run

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
)

// storedTeam is a team's name, and what the clone has under it.
type storedTeam struct {
	name   state.Name
	here   git.Checkout
	record *record
	s      *team.Session // nil, like view, if there has never been such a team
	view   *state.View
}

func (p *Proposal) visit(ctx context.Context, name state.Name) (*storedTeam, error) {
	st, opts := &storedTeam{name: name, here: p.Checkout}, p.opts
	opts.Team = string(name)
	var err error
	if st.record, err = readRecord(p.Checkout, name); err != nil {
		return nil, err
	}
	if st.s, err = team.OpenAt(ctx, opts, p.Checkout); fail.NoTeam.Is(err) {
		return st, nil
	} else if err != nil {
		return nil, err
	}
	if st.view, err = st.s.ReadLocalAny(ctx); err != nil {
		st.close()
		return nil, err
	}
	return st, nil
}

func (st *storedTeam) live() bool { return st.view != nil && !st.view.Charter.Deleted() }

// woundUp reports whether a deleted team has been run to its end.
func (st *storedTeam) woundUp() bool {
	if !st.record.found || st.view == nil {
		return false
	}
	left, err := progress.FirstLeft(st.view, progress.AnyBranch)
	return err == nil && left == nil
}

func (st *storedTeam) close() {
	if st.s != nil {
		st.s.Close()
	}
}

// chooseTeam prefers the team that is asked for, then the one that has run this
// plan, then one that the user has made here. Failing those it finds a free name.
func (p *Proposal) chooseTeam(ctx context.Context) (*storedTeam, error) {
	asked := cmp.Or(p.opts.Team, p.file.Spec.Name)
	if p.plan == nil || asked != "" {
		return p.namedTeam(ctx, asked)
	}
	seated, err := clone.SeatedTeams(p.Checkout)
	if err != nil {
		return nil, err
	}
	var own []state.Name
	var past *storedTeam
	known, _ := os.ReadDir(clone.StateDir(p.Checkout, "")) // there is none before the first team
	for _, entry := range known {
		name := state.Name(entry.Name())
		r, err := readRecord(p.Checkout, name)
		if err != nil || !slices.Contains(seated, name) && r.Origin != p.plan.Origin {
			continue // another plan's trouble stops only that plan
		}
		st, err := p.visit(ctx, name)
		if err != nil {
			return nil, err
		}
		switch ours := st.hasRun(p.plan); {
		case ours && st.live():
			return st, nil
		case ours:
			past = st
		case st.live() && !r.Made:
			own = append(own, name)
		}
		st.close()
	}
	if len(own) > 0 {
		name, err := team.OnlyTeam(own)
		if err != nil {
			return nil, err
		}
		return p.visit(ctx, name)
	}
	if past != nil {
		return p.visit(ctx, past.name)
	}
	for n, name := 2, nameFor(p.plan); ; n++ {
		st, err := p.visit(ctx, name)
		if err != nil {
			return nil, err
		}
		if st.view == nil {
			st.record = &record{}
			return st, nil
		}
		st.close()
		name = state.Name(fmt.Sprint(nameFor(p.plan), "-", n))
	}
}

func (p *Proposal) namedTeam(ctx context.Context, asked string) (*storedTeam, error) {
	nothing := fail.NoTeam.Errorf("there is no plan, and no team here whose tasks could be run").
		Hintf("run `teamctl run PLAN.md`")
	name, err := team.ChooseTeam(ctx, p.Checkout, asked)
	// With no seat here, several teams are ones that have ended.
	if seated, _ := clone.SeatedTeams(p.Checkout); fail.NoTeam.Is(err) || fail.SeveralTeams.Is(err) && len(seated) == 0 {
		if last := p.lastWithRepeats(ctx, asked); last != nil {
			return last, nil
		}
		return nil, nothing
	} else if err != nil {
		return nil, err
	}
	st, err := p.visit(ctx, name)
	switch {
	case err != nil || st.live():
	case p.plan == nil && st.woundUp():
	case p.plan == nil:
		st.close()
		return nil, nothing
	case !st.hasRun(p.plan):
		// The branch is about to be another plan's, and nothing on it counts.
		st.record = &record{}
		if st.view != nil {
			st.record.Counted = st.view.Charter.ID
		}
	}
	return st, err
}

// lastWithRepeats returns the team that ran last, if no other is asked for and a task of it is to be done again.
func (p *Proposal) lastWithRepeats(ctx context.Context, asked string) *storedTeam {
	if asked != "" {
		return nil
	}
	s, err := recap.Open(ctx, p.opts)
	if err != nil {
		return nil
	}
	defer s.Close()
	v, err := s.ReadLocalAny(ctx)
	if err != nil {
		return nil
	}
	st, err := p.visit(ctx, v.Charter.Name)
	if err != nil {
		return nil
	}
	if !st.live() && st.woundUp() {
		if due, _ := st.awaitsRepeats(); due { // without it the caller asks for a plan
			return st
		}
	}
	st.close()
	return nil
}

// gathered lists the branches on which the deleted team of this name has left work that its base still lacks.
func (st *storedTeam) gathered(ctx context.Context) (on []git.Branch) {
	if st.view == nil {
		return nil
	}
	mark, err := st.view.Landed()
	if err != nil {
		return nil // it only adds to a message
	}
	landed := branches.ReadLandedWork(ctx, st.s, st.view)
	unlanded := landed.Unlanded
	// It may have added nothing to an earlier team's branch.
	if stack := mark.Stack; stack != nil && !mark.Gathers(stack.Branch) && !landed.Has(ctx, stack.Tip) {
		on = append(on, stack.Branch)
	}
	for _, g := range mark.Gathered {
		gathers := func(h *state.Handover) bool { return slices.Contains(g.Handovers, h.ID) }
		if !slices.Contains(on, g.Branch) && slices.ContainsFunc(unlanded, gathers) {
			on = append(on, g.Branch)
		}
	}
	return on
}

// nameFor makes a team's name of a plan's title, or else of its file's name.
func nameFor(plan *planfile.Plan) state.Name {
	const longest = 24
	for _, text := range []string{plan.Name, strings.TrimSuffix(filepath.Base(plan.Origin), filepath.Ext(plan.Origin))} {
		plain := strings.Map(func(c rune) rune {
			if unicode.Is(unicode.Mn, c) {
				return -1
			}
			return unicode.ToLower(c)
		}, norm.NFD.String(text))
		title := strings.FieldsFunc(plain, func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') })
		if name := strings.Join(opening(title, longest), "-"); name != "" {
			return state.Name(name[:min(len(name), longest)])
		}
	}
	return "plan"
}

var stopWords = strings.Fields(`a about after all an and any are as at be before between but by each every for from in into is its my
	of on onto or our over per so some than that the their these this to under via when which while with without your`)

// opening returns as many of a title's words as fit, and at least one. It cuts before a stop word where it can, and never after one.
func opening(title []string, longest int) []string {
	fit := len(title)
	for fit > 1 && len(strings.Join(title[:fit], "-")) > longest {
		fit--
	}
	if fit == len(title) {
		return title
	}
	isStop := func(at int) bool { return slices.Contains(stopWords, title[at]) }
	for end := fit; end >= 2; end-- {
		if isStop(end) && !isStop(end-1) {
			return title[:end]
		}
	}
	for fit > 1 && isStop(fit-1) {
		fit--
	}
	return title[:fit]
}
