package lifecycle

import (
	"cmp"
	"context"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/remote"
	"teamctl/internal/team/state"
	"teamctl/internal/team/template"
	"teamctl/internal/words"
)

// DefaultLead is the lead's name unless another is given.
const DefaultLead state.MemberName = "team-lead"

// Spec is a whole team as a user gives it.
type Spec struct {
	Name    string
	Lead    string        // default DefaultLead
	Base    git.Branch    // default the current branch
	Policy  *state.Policy // default DefaultPolicy
	Members []MemberSpec
	Tasks   []flow.TaskSpec // numbered from 1 in this order, which is what their After refers to

	Templates []template.Template // from DraftTemplate
	Target    string              // BASE..HEAD, the work that the read-only members start at
}

// Init starts a team in the checkout at opts.Dir, all or nothing, and returns
// the lead's session.
func Init(ctx context.Context, opts team.Options, spec Spec) (*team.Session, error) {
	name, err := state.ParseName(spec.Name)
	if err != nil {
		return nil, err
	}
	here, err := git.Discover(opts.Dir)
	if err != nil {
		return nil, err
	}
	undo, err := makeWay(ctx, opts, here, name)
	if err != nil {
		return nil, err
	}
	s, err := team.Connect(opts, here, name)
	if err != nil {
		return nil, err
	}
	if err := found(ctx, s, spec); err != nil {
		s.Close()
		undo()
		return nil, err
	}
	clone.ShowLife(s)
	return s, nil
}

func found(ctx context.Context, s *team.Session, spec Spec) error {
	if len(spec.Members) >= state.MaxMembers {
		return fail.TooLarge.Errorf("%d teammates and a lead are over the limit of %d members", len(spec.Members), state.MaxMembers).
			Hintf("split them into several teams")
	}
	charter, err := draftCharter(ctx, s, spec)
	if err != nil {
		return err
	}
	if err := aim(ctx, s, charter, &spec); err != nil {
		return err
	}
	drafts := make([]*state.Task, len(spec.Tasks))
	patterns := s.BulkPatternReader(ctx)
	for i, task := range spec.Tasks {
		if drafts[i], err = flow.DraftTask(task, patterns); err != nil {
			return err
		}
	}
	patterns.Report()
	site, err := openSite(ctx, s)
	if err != nil {
		return err
	}
	defer site.close()
	if err := requireRoomForBus(ctx, s); err != nil {
		return err
	}
	if err := refuseExisting(ctx, s); err != nil {
		return err
	}
	s.Become(charter.ID, charter.Lead, nil)
	charter.Members[s.Me()].Clone = site.clone
	recruits := make([]*recruit, len(spec.Members))
	for i, member := range spec.Members {
		if recruits[i], err = site.recruit(ctx, charter.Base, member); err != nil {
			return err
		}
	}
	found := func(tx *gitbus.Tx) error { return writeTeam(s, tx, charter, recruits, drafts, spec) }
	// A rehearsal finds every fault in the spec before any worktree is made.
	if err := s.Rehearse(ctx, found); err != nil {
		return err
	}
	s.Become(s.ID(), s.Me(), &clone.Seat{Checkout: s.Here(), Team: s.Team(), TeamID: s.ID(), Member: s.Me(), Clone: site.clone, Home: true})
	if err := site.seat(ctx, s.Seat()); err != nil {
		return err
	}
	var starts []git.Hash
	for _, r := range recruits {
		if err := site.house(ctx, r); err != nil {
			return err
		}
		starts = append(starts, r.member.Start)
	}
	if _, err = s.Bus().Update(ctx, found); err == nil {
		branches.NoteStarts(ctx, s, charter.Base, starts...)
	}
	return site.keepUnless(err)
}

func draftCharter(ctx context.Context, s *team.Session, spec Spec) (*state.Charter, error) {
	lead, err := state.ParseMemberName(cmp.Or(spec.Lead, string(DefaultLead)))
	if err != nil {
		return nil, err
	}
	charter := &state.Charter{
		ID: state.ID(state.RandomID(12)), Name: s.Team(), Lead: lead, Base: spec.Base, CreatedAt: s.Now(), Policy: state.DefaultPolicy(),
		Members: map[state.MemberName]*state.Member{lead: {Name: lead, Type: "lead", Founder: true}},
	}
	if spec.Policy != nil {
		charter.Policy = *spec.Policy
	}
	charter.Policy.IgnoreCase = charter.Policy.IgnoreCase || s.Here().IgnoreCase()
	if err := charter.Policy.Validate(); err != nil {
		return nil, fail.BadPolicy.Errorf("%v", err).Hintf("correct the policy, then run this again")
	}
	repo := s.Here().Repo()
	if charter.Base == "" {
		if charter.Base, err = repo.CurrentBranch(ctx); err != nil {
			return nil, err
		}
		if charter.Base == "" {
			return nil, fail.NoBase.Errorf("HEAD is detached, so there is no branch for the team's work to land on").
				Hintf("pass --base BRANCH, or run `git switch -c BRANCH`")
		}
	}
	var tip git.Hash
	if charter.Base.Valid() {
		tip, err = repo.Resolve(ctx, string(charter.Base.Ref()))
	}
	if tip == "" && err == nil {
		return nil, fail.NoBase.Errorf("the base %q is not a branch with a commit", charter.Base).
			Hintf("pass --base with a branch from `git branch`; in a new repository, commit first")
	}
	return charter, err
}

// refuseExisting refuses a checkout that is a teammate's, or still seated on a
// deleted team of this name.
func refuseExisting(ctx context.Context, s *team.Session) error {
	v, err := s.ReadLocalAny(ctx)
	switch {
	case fail.NoTeam.Is(err):
		if err := remote.RefusePublished(ctx, s); err != nil {
			return err
		}
	case err != nil:
		return err
	case !v.Charter.Deleted():
		return teamExists(s.Team())
	default:
		return fail.TeamExists.Errorf("the deleted team %s has not been cleaned up in this clone", s.Team()).
			Hintf("run `teamctl delete --team %s` first", s.Team())
	}
	others, err := clone.SeatedTeams(s.Here())
	for _, other := range others {
		if seat, _ := clone.ReadSeat(s.Here(), other); seat != nil && !seat.Home {
			return fail.WrongCheckout.Errorf("this checkout is %s's on team %s", seat.Member, other).
				Hintf("start the team from the repository's own checkout")
		}
	}
	return err
}

func teamExists(name state.Name) error {
	return fail.TeamExists.Errorf("team %s already exists", name).Hintf("see it with `teamctl status --team %s`, or choose another name", name)
}

// writeTeam makes the first commit of a team's branch.
func writeTeam(s *team.Session, tx *gitbus.Tx, charter *state.Charter, recruits []*recruit, drafts []*state.Task, spec Spec) error {
	if _, err := s.ViewOf(tx.Snapshot); err == nil {
		return teamExists(s.Team())
	}
	t := s.EmptyView(tx.Snapshot).Begin(tx, charter.Members[charter.Lead], s.Now())
	return t.Run(func(t *state.Txn) error {
		t.PutCharter(charter)
		for _, r := range recruits {
			if err := enrol(t, r.member, nil); err != nil {
				return err
			}
		}
		for i, draft := range drafts {
			if err := flow.CreateTask(t, new(*draft), spec.Tasks[i].Assign); err != nil {
				return err
			}
		}
		for i := range drafts {
			task, err := t.Task(state.TaskID(i + 1))
			if err = fail.First(t.Err, err); err == nil {
				err = flow.RefuseCycle(t.View, task)
			}
			if err != nil {
				return err
			}
			if spec.Tasks[i].Completed {
				t.CloseTask(task, state.Completed)
			}
		}
		for _, tp := range spec.Templates {
			if err := template.Store(t, tp); err != nil {
				return err
			}
		}
		t.Describe(state.EventInit, "start team %s with %s", s.Team(), words.Join(t.Charter.Names(state.IsActive)))
		return nil
	})
}
