// Package run takes a plan to landed code. It does the part of leading that
// needs no model: it makes the team, starts an agent whenever there is work for
// it, lands what is finished, passes judgements on, and winds the team up. All
// that it goes by is on the team's branch or in the clone, so it can be killed
// at any moment and started again. It knows no flags and prints nothing.
//
// Propose says what a run would do, and Carry does it. All of its judgement is in
// Decide, a pure function; loop.go looks, asks it, and carries out its steps.
package run

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"teamctl/internal/agent/preflight"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/plan/teamfile"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/remote"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
)

// Request asks for a run.
type Request struct {
	Plan *planfile.Plan // nil runs the open tasks of the checkout's team
	File *teamfile.File // nil unless the plan is a team file
	Choices
	Settings clone.Overrides // local settings for this team alone
	Join     string          // the team of another clone's run, to add agents to
	Keep     bool            // the team stays when all has landed
	Asks     bool            // a person will be shown the proposal, and asked

	reading reading
}

// Proposal is what a run would do. Making one changes nothing.
type Proposal struct {
	Team     state.Name          `json:"team"`
	New      bool                `json:"new_team"`
	Joining  bool                `json:"joining,omitempty"` // the team is led from another clone
	Base     git.Branch          `json:"base"`
	Tasks    []*state.Task       `json:"tasks"`               // the open ones, with those still to be imported
	Unlanded int                 `json:"unlanded"`            // how many are completed, and have yet to land
	Earlier  int                 `json:"earlier"`             // how many of the plan's tasks an earlier team has done
	LeftOut  []planfile.Omission `json:"left_out"`            // the plan's open items that get no task
	PlanFile string              `json:"plan_file,omitempty"` // the planner's reading, which may be edited
	Copies   []string            `json:"copies"`              // the uncommitted files that go with the plan, and that the agents get
	Players  []*Player           `json:"agents"`
	Judge    *Player             `json:"lead_agent,omitempty"`
	Reviewer *Player             `json:"reviewer,omitempty"`
	Notes    []string            `json:"notes"`
	Warnings []preflight.Warning `json:"warnings"`         // once Inspect has looked
	Grants   []string            `json:"grants,omitempty"` // the agents that get --allow if the person agrees
	Commands

	Choices  `json:"-"`
	Keep     bool               `json:"-"`
	Away     []state.MemberName `json:"-"` // the members in other clones, for whom the team stays
	Gathered []git.Branch       `json:"-"` // where an earlier team has left work that the base lacks
	Checkout git.Checkout       `json:"-"`
	Local    clone.Local        `json:"-"` // with the request's settings in place

	opts     team.Options
	plan     *planfile.Plan
	file     *teamfile.File
	reading  reading
	settings clone.Overrides
	given    clone.Overrides // those of them that the request has
	answers  clone.Answers
	asks     bool
	record   *record
	clone    state.CloneID // this one
	startAt  git.Hash      // where the agents of a run that joins begin
	over     bool          // its team has been wound up, and the plan has nothing new
}

// Idle reports whether no agent would be started, and nothing landed.
func (p *Proposal) Idle() bool { return len(p.Tasks) == 0 && p.Unlanded == 0 }

// Propose compares a request with the clone.
func Propose(ctx context.Context, opts team.Options, r Request) (*Proposal, error) {
	here, err := personsCheckout(opts)
	if err != nil {
		return nil, err
	}
	p := &Proposal{
		Tasks: []*state.Task{}, Players: []*Player{}, LeftOut: []planfile.Omission{}, Notes: []string{}, Warnings: []preflight.Warning{},
		Keep: r.Keep, Checkout: here, opts: opts, PlanFile: r.reading.file(), Copies: r.reading.copies.Names(),
		plan: r.Plan, reading: r.reading, file: cmp.Or(r.File, &teamfile.File{}), settings: clone.Overrides{},
		given: r.Settings, asks: r.Asks,
	}
	if r.Join != "" {
		return p, p.proposeJoining(ctx, r)
	}
	stored, err := p.chooseTeam(ctx)
	if err != nil {
		return nil, err
	}
	defer stored.close()
	p.Team, p.opts.Team = stored.name, string(stored.name)
	p.New, p.record = !stored.live(), stored.record
	p.Choices = r.over(stored.record.Choices)
	if p.New && p.plan == nil {
		if p.plan, err = p.planOfRepeats(stored); err != nil {
			return nil, err
		}
	}
	switch {
	case !p.New:
		err = p.carryOn(ctx, stored)
	case p.plan == nil:
		p.Base, p.over = stored.view.Charter.Base, true
	default:
		err = p.startAfresh(ctx, stored)
	}
	if err != nil {
		return nil, err
	}
	if p.plan != nil {
		p.LeftOut = state.OrEmpty(p.plan.LeftOut)
	}
	if err := p.settleSettings(ctx); err != nil {
		return nil, err
	}
	switch {
	case p.Into != "" && (!p.Into.Valid() || p.Into == p.Base || p.Into.Ref() == p.Team.Ref()):
		return nil, fail.BadBranch.Errorf("work cannot be gathered on %q", p.Into).
			Hintf("pass --into a branch of its own, such as review/%s", p.Team)
	case p.Idle() && (p.New || !p.PR): // a review may yet bring work
		return p, nil
	case p.Remote != "":
		if _, err := remote.ChooseIn(ctx, here, p.Remote); err != nil {
			return nil, err
		}
	case p.PR || p.Push:
		if remotes, err := here.Repo().RemoteNames(ctx); len(remotes) == 0 {
			return nil, fail.First(err, fail.NoRemote.Errorf("there is no remote to push to").
				Hintf("add one with `git remote add origin URL`, or leave out --pr and --push"))
		}
	}
	if err := p.assignAgents(ctx, stored); err != nil {
		return nil, err
	}
	return p, p.assignReviewer(stored)
}

// settleSettings adds the request's settings to the team's own, and then those that neither has.
func (p *Proposal) settleSettings(ctx context.Context) error {
	maps.Copy(p.settings, p.given)
	if err := p.loadSettings(); err != nil {
		return err
	}
	return p.settleCommands(ctx)
}

// loadSettings puts the team's own settings over the clone's.
func (p *Proposal) loadSettings() (err error) {
	if p.Local, err = clone.LoadLocal(p.Checkout); err == nil {
		p.Local, err = p.settings.Over(p.Local)
	}
	return err
}

func personsCheckout(opts team.Options) (git.Checkout, error) {
	if opts.Agent != "" {
		return git.Checkout{}, fail.PersonOnly.Errorf("an agent may not start a run").
			Hintf("ask the person leading the team to run it in their own terminal")
	}
	return git.Discover(opts.Dir)
}

// startAfresh proposes a new team for what earlier ones have left of the plan.
func (p *Proposal) startAfresh(ctx context.Context, stored *storedTeam) (err error) {
	p.Base = p.file.Spec.Base
	if p.Base == "" {
		if p.Base, err = p.Checkout.Repo().CurrentBranch(ctx); err != nil {
			return err
		}
	}
	if tip, err := p.Checkout.Repo().Resolve(ctx, string(p.Base.Ref())); p.Base == "" || tip == "" {
		return fail.First(err, fail.NoBase.Errorf("there is no branch with a commit for the work to land on").
			Hintf("run `git switch -c BRANCH`; in a new repository, commit first"))
	}
	if err := stored.inherit(ctx, p.Base); err != nil {
		return err
	}
	if err := p.keepWhatIsLeft(stored.record); err != nil {
		return err
	}
	p.Gathered = stored.gathered(ctx)
	patterns, err := team.PatternsAt(ctx, p.opts.Dir)
	if err != nil {
		return err
	}
	draft, err := flow.DraftImport(p.plan, patterns)
	if err == nil {
		p.Tasks, p.over = draft.Added, len(draft.Added) == 0 && stored.view != nil
	}
	return err
}

// carryOn proposes the open tasks of a team that exists, and those that the plan adds.
func (p *Proposal) carryOn(ctx context.Context, stored *storedTeam) error {
	v, me, err := stored.s.ReadAsActor(ctx)
	if err != nil {
		return err
	}
	if err := fail.First(v.Charter.RequireLead(me, "start a run"), refuseSecond(ctx, stored.s)); err != nil {
		return err
	}
	stored.view, p.Base, p.Away = v, v.Charter.Base, awayFrom(v, me.Clone)
	if p.settings, err = clone.OverridesOf(p.Checkout, p.Team); err != nil {
		return err
	}
	left, err := progress.Of(v, p.target())
	if err != nil {
		return err
	}
	p.Tasks, p.Unlanded = left.OpenTasks(), len(left.Unlanded())
	if p.plan != nil {
		if err := p.keepWhatIsLeft(stored.record); err != nil {
			return err
		}
		imported, err := flow.Import(ctx, stored.s, p.plan, true)
		if err != nil {
			return err
		}
		p.Tasks = imported.OpenAfter(p.Tasks)
	}
	p.Tasks = state.OrEmpty(p.Tasks)
	return nil
}

// spec is the team to make, without its teammates and tasks.
func (p *Proposal) spec() lifecycle.Spec {
	spec := p.file.Spec
	policy := *cmp.Or(spec.Policy, new(state.DefaultPolicy()))
	if !slices.Contains(p.file.Stated, "unowned") {
		policy.Unowned = state.UnownedShare
	}
	if !slices.Contains(p.file.Stated, "branches") {
		policy.Branches = state.BranchPerTask
	}
	if !slices.Contains(p.file.Stated, "history") {
		policy.History = state.HistoryLinear
	}
	if !slices.Contains(p.file.Stated, "gate") {
		policy.Gate = true
	}
	policy.Review = p.Reviewer != nil
	spec.Name, spec.Base, spec.Policy, spec.Members, spec.Tasks = string(p.Team), p.Base, &policy, nil, nil
	return spec
}
