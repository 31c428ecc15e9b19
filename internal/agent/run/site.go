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
	"teamctl/internal/team/state"
)

// site is a team's name, and what the clone has under it.
type site struct {
	name   state.Name
	record *record
	s      *team.Session // nil, like view, if there has never been such a team
	view   *state.View
}

func (p *Proposal) visit(ctx context.Context, name state.Name) (*site, error) {
	st, opts := &site{name: name}, p.opts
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

func (st *site) live() bool { return st.view != nil && !st.view.Charter.Deleted() }

// woundUp reports whether a deleted team has been run to its end.
func (st *site) woundUp() bool {
	if !st.record.found || st.view == nil {
		return false
	}
	work, err := workOf(st.view, Choices{PR: true})
	return err == nil && work.finished()
}

func (st *site) close() {
	if st.s != nil {
		st.s.Close()
	}
}

// chooseTeam prefers the team that is asked for, then the one that has run this
// plan, then one that the user has made here. Failing those it finds a free name.
func (p *Proposal) chooseTeam(ctx context.Context) (*site, error) {
	asked := cmp.Or(p.opts.Team, p.file.Spec.Name)
	if p.plan == nil || asked != "" {
		return p.namedTeam(ctx, asked)
	}
	seated, err := clone.SeatedTeams(p.Checkout)
	if err != nil {
		return nil, err
	}
	var own []state.Name
	var past *site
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
			st.record = &record{Building: st.record.Building}
			return st, nil
		}
		st.close()
		name = state.Name(fmt.Sprint(nameFor(p.plan), "-", n))
	}
}

func (p *Proposal) namedTeam(ctx context.Context, asked string) (*site, error) {
	nothing := fail.NoTeam.Errorf("there is no plan, and no team here whose tasks could be run").Hintf("run `teamctl run PLAN.md`")
	name, err := team.ChooseTeam(ctx, p.Checkout, asked)
	// With no seat here, several teams are ones that have ended.
	if seated, _ := clone.SeatedTeams(p.Checkout); fail.NoTeam.Is(err) || fail.SeveralTeams.Is(err) && len(seated) == 0 {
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
		if st.record = (&record{Building: st.record.Building}); st.view != nil {
			st.record.Counted = st.view.Charter.ID
		}
	}
	return st, err
}

func (st *site) hasRun(plan *planfile.Plan) bool {
	if st.record.Origin != plan.Origin {
		return false
	}
	if st.view == nil {
		return true // the run was cut short before it had a team
	}
	all, _ := st.view.AllTasks() // a damaged task fails whatever is done next
	had := slices.Clone(st.record.Earlier)
	for _, task := range all {
		if !task.Mends && task.CreatedBy == st.view.Charter.Lead {
			had = append(had, task.Subject)
		}
	}
	return continues(plan, st.record.Plan, had, st.live())
}

// continues tells a plan that had this title and these subjects, even if it was
// edited since, from another that has taken its file.
func continues(plan *planfile.Plan, title string, had []string, live bool) bool {
	_, kept := without(plan, had)
	sameTitle := plan.Name == title
	switch {
	case len(had) == 0 || live && sameTitle && (kept > 0 || len(had) == 1):
		return true
	case plan.Format != planfile.Checklist: // an export drops what is finished
		return kept > 0
	}
	return 2*(kept+plan.Finished) > len(had) && (kept > 0 || sameTitle)
}

// inherit notes what the deleted team of this name has done, unless the base has lost it since.
func (st *site) inherit(ctx context.Context, base git.Branch) error {
	r, v := st.record, st.view
	if v == nil {
		return nil
	}
	if r.Counted != v.Charter.ID {
		work, workErr := workOf(v, Choices{PR: true}) // gathered anywhere will do
		all, allErr := v.AllTasks()
		mark, err := v.Landed()
		if err := fail.First(workErr, allErr, err); err != nil {
			return err
		}
		for _, task := range all {
			if !task.Open() && !task.Mends && !work.awaitsLanding(task.ID) {
				r.Earlier = append(r.Earlier, task.Subject)
			}
		}
		r.Counted, r.LandedIn = v.Charter.ID, cmp.Or(mark.Base, r.LandedIn)
	}
	if r.LandedIn == "" {
		return nil
	}
	repo := st.s.Here().Repo()
	tip, err := repo.Resolve(ctx, string(base.Ref()))
	if shared, _ := repo.MergeBase(ctx, r.LandedIn, tip); shared != r.LandedIn && err == nil { // it may be gone altogether
		r.Earlier, r.LandedIn = nil, ""
	}
	return fail.First(err, ctx.Err())
}

// gathered lists the branches on which the deleted team of this name has left work that its base still lacks.
func (st *site) gathered(ctx context.Context) (on []git.Branch) {
	if st.view == nil {
		return nil
	}
	mark, err := st.view.Landed()
	if err != nil {
		return nil // it only adds to a message
	}
	unlanded := branches.GroundOf(ctx, st.s, st.view).Unlanded
	for _, g := range mark.Gathered {
		if !slices.Contains(on, g.Branch) && slices.ContainsFunc(unlanded, func(h *state.Handover) bool { return slices.Contains(g.Handovers, h.ID) }) {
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
		name := ""
		for _, word := range strings.FieldsFunc(plain, func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') }) {
			if name != "" && len(name)+1+len(word) > longest {
				break
			}
			name = strings.TrimPrefix(name+"-"+word, "-")
		}
		if name != "" {
			return state.Name(name[:min(len(name), longest)])
		}
	}
	return "plan"
}

// without takes one task out of a plan for each of the subjects, and says how
// many that were. Whatever waited for one waits for what that one did.
func without(plan *planfile.Plan, subjects []string) (*planfile.Plan, int) {
	done := map[string]int{}
	for _, subject := range subjects {
		done[subject]++
	}
	rest := *plan
	rest.Tasks, rest.Skipped = nil, slices.Clone(plan.Skipped)
	standIns := make([][]int, len(plan.Tasks)) // for each task, positions in rest
	for i, task := range plan.Tasks {
		var after []int
		for _, at := range task.After {
			after = append(after, standIns[at]...)
		}
		task.After = slices.Compact(slices.Sorted(slices.Values(after)))
		if done[task.Subject]--; done[task.Subject] >= 0 {
			standIns[i], rest.Skipped = task.After, append(rest.Skipped, task)
		} else {
			standIns[i], rest.Tasks = []int{len(rest.Tasks)}, append(rest.Tasks, task)
		}
	}
	return &rest, len(plan.Tasks) - len(rest.Tasks)
}
