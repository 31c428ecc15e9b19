package team

import (
	"cmp"
	"context"
	"slices"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/words"
)

// EventInit is the first operation of a team.
const EventInit Event = "init"

// DefaultLead is the lead's name unless another is given.
const DefaultLead MemberName = "team-lead"

// Spec is a whole team as a user gives it.
type Spec struct {
	Name    string
	Lead    string     // default DefaultLead
	Base    git.Branch // default the current branch
	Policy  *Policy    // default DefaultPolicy
	Members []MemberSpec
	Tasks   []TaskSpec // numbered from 1 in this order, which is what their After refers to

	Templates []Template // from DraftTemplate
	Target    string     // BASE..HEAD, the work that the read-only members start at
}

// Init starts a team in the checkout at opts.Dir, all or nothing, and returns
// the lead's session.
func Init(ctx context.Context, opts Options, spec Spec) (*Session, error) {
	name, err := ParseName(spec.Name)
	if err != nil {
		return nil, err
	}
	here, err := git.Discover(opts.Dir)
	if err != nil {
		return nil, err
	}
	s, err := connect(opts, here, name)
	if err != nil {
		return nil, err
	}
	if err := s.found(ctx, spec); err != nil {
		s.Close()
		return nil, err
	}
	s.showLife()
	return s, nil
}

func (s *Session) found(ctx context.Context, spec Spec) error {
	if len(spec.Members) >= MaxMembers {
		return fail.TooLarge.Errorf("%d teammates and a lead are over the limit of %d members", len(spec.Members), MaxMembers).Hintf("split them into several teams")
	}
	charter, err := s.draftCharter(ctx, spec)
	if err != nil {
		return err
	}
	if err := s.aim(ctx, charter, &spec); err != nil {
		return err
	}
	drafts := make([]*Task, len(spec.Tasks))
	patterns := s.bulkPatternReader(ctx)
	for i, task := range spec.Tasks {
		if drafts[i], err = draftTask(task, patterns); err != nil {
			return err
		}
	}
	patterns.report()
	site, err := s.openSite(ctx)
	if err != nil {
		return err
	}
	defer site.close()
	if err := s.requireRoomForBus(ctx); err != nil {
		return err
	}
	if err := s.refuseExisting(ctx); err != nil {
		return err
	}
	s.Become(charter.ID, charter.Lead, nil)
	charter.Members[s.me].Clone = site.clone
	recruits := make([]*recruit, len(spec.Members))
	for i, member := range spec.Members {
		if recruits[i], err = site.recruit(ctx, member); err != nil {
			return err
		}
	}
	found := func(tx *gitbus.Tx) error { return s.writeTeam(tx, charter, recruits, drafts, spec) }
	// A rehearsal finds every fault in the spec before any worktree is made.
	if err := s.rehearse(ctx, found); err != nil {
		return err
	}
	s.Become(s.id, s.me, &Seat{Checkout: s.here, Team: s.team, TeamID: s.id, Member: s.me, Clone: site.clone, Home: true})
	if err := site.seat(ctx, s.seat); err != nil {
		return err
	}
	for _, r := range recruits {
		if err := site.house(ctx, r); err != nil {
			return err
		}
	}
	_, err = s.bus.Update(ctx, found)
	if remote, linked := s.Link(); linked && err == nil {
		s.notef("the team is published on %s, like the earlier team %s; `teamctl remote unset` keeps it to this clone from now on", remote.Name, s.team)
	}
	return site.keepUnless(err)
}

func (s *Session) draftCharter(ctx context.Context, spec Spec) (*Charter, error) {
	lead, err := ParseMemberName(cmp.Or(spec.Lead, string(DefaultLead)))
	if err != nil {
		return nil, err
	}
	charter := &Charter{
		Format: Format, ID: ID(randomID(12)), Name: s.team, Lead: lead, Base: spec.Base, CreatedAt: s.Now(), Policy: DefaultPolicy(),
		Members: map[MemberName]*Member{lead: {Name: lead, Type: "lead", Founder: true}},
	}
	if spec.Policy != nil {
		charter.Policy = *spec.Policy
	}
	charter.Policy.IgnoreCase = charter.Policy.IgnoreCase || s.here.IgnoreCase()
	if err := charter.Policy.validate(); err != nil {
		return nil, fail.BadPolicy.Errorf("%v", err).Hintf("correct the policy, then run this again")
	}
	repo := s.here.Repo()
	if charter.Base == "" {
		if charter.Base, err = repo.CurrentBranch(ctx); err != nil {
			return nil, err
		}
		if charter.Base == "" {
			return nil, fail.NoBase.Errorf("HEAD is detached, so there is no branch for the team's work to land on").Hintf("pass --base BRANCH, or run `git switch -c BRANCH`")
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
func (s *Session) refuseExisting(ctx context.Context) error {
	v, err := s.readLocalAny(ctx)
	switch {
	case fail.NoTeam.Is(err):
		if err := s.refusePublished(ctx); err != nil {
			return err
		}
	case err != nil:
		return err
	case !v.charter.Deleted():
		return teamExists(s.team)
	default:
		seats, err := allSeats(s.here, s.team)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(seats, func(seat *Seat) bool { return seat.TeamID == v.charter.ID }) {
			return fail.TeamExists.Errorf("the deleted team %s has not been cleaned up in this clone", s.team).Hintf("run `teamctl delete --team %s` first", s.team)
		}
	}
	others, err := seatedTeams(s.here)
	for _, other := range others {
		if seat, _ := readSeat(s.here, other); seat != nil && !seat.Home {
			return fail.WrongCheckout.Errorf("this checkout is %s's on team %s", seat.Member, other).Hintf("start the team from the repository's own checkout")
		}
	}
	return err
}

func teamExists(name Name) error {
	return fail.TeamExists.Errorf("team %s already exists", name).Hintf("see it with `teamctl status --team %s`, or choose another name", name)
}

// writeTeam replaces whatever a deleted team of this name left on the branch.
func (s *Session) writeTeam(tx *gitbus.Tx, charter *Charter, recruits []*recruit, drafts []*Task, spec Spec) error {
	if v, err := s.viewOf(tx.Snapshot); err == nil && !v.charter.Deleted() {
		return teamExists(s.team)
	}
	t := s.emptyView(tx.Snapshot).begin(tx, charter.Members[charter.Lead], s.Now())
	return t.run(func(t *txn) error {
		leftovers, err := t.snap.List("")
		t.fail(err)
		for _, name := range leftovers {
			t.remove(name)
		}
		t.charter = charter
		put(t, charterPath, charter)
		for _, r := range recruits {
			if err := t.enrol(r.member, nil); err != nil {
				return err
			}
		}
		for i, draft := range drafts {
			if err := t.createTask(new(*draft), spec.Tasks[i].Assign); err != nil {
				return err
			}
		}
		for i := range drafts {
			task, err := t.task(TaskID(i + 1))
			if err = fail.First(t.err, err); err == nil {
				err = t.refuseCycle(task)
			}
			if err != nil {
				return err
			}
			if spec.Tasks[i].Completed {
				t.closeTask(task, Completed)
			}
		}
		for _, template := range spec.Templates {
			if err := t.storeTemplate(template); err != nil {
				return err
			}
		}
		t.describe(EventInit, "start team %s with %s", s.team, words.Join(t.charter.names(active)))
		return nil
	})
}
