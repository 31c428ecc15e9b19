package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/notary"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/words"
)

// A run that joins adds this clone's agents to a team that is led elsewhere. It
// lands nothing and judges nothing. The user's checkout is no member of that team,
// so the run reads as an onlooker, and acts through each agent's own worktree.

// proposeJoining fetches the team, and changes no checkout.
func (p *Proposal) proposeJoining(ctx context.Context, r Request) error {
	s, err := lifecycle.Visit(ctx, p.opts, lifecycle.JoinSpec{Team: r.Join, Remote: r.Remote})
	if err != nil {
		return err
	}
	defer s.Close()
	v, err := s.ReadLocalAny(ctx)
	if err != nil {
		return err
	}
	p.Joining, p.Team, p.opts.Team, p.Base = true, s.Team(), string(s.Team()), v.Charter.Base
	if p.clone, err = cloneID(ctx, p.Checkout); err != nil {
		return err
	}
	if v.Charter.Members[v.Charter.Lead].Clone == p.clone {
		return fail.Usage.Errorf("team %s is led from this clone", p.Team).
			Hintf("run `teamctl run --team %s`, or join from another clone", p.Team)
	}
	if err := refuseSecond(ctx, s); err != nil {
		return err
	}
	if p.record, err = readRecord(p.Checkout, p.Team); err != nil {
		return err
	}
	p.Choices = r.over(p.record.Choices)
	p.Lead, p.Into, p.PR, p.Push = "", "", false, false
	if p.settings, err = clone.OverridesOf(p.Checkout, p.Team); err != nil {
		return err
	}
	left, err := progress.Of(v, progress.AnyBranch)
	if err != nil || v.Charter.Deleted() {
		return err
	}
	p.Tasks = left.OpenTasks()
	link, _ := s.Link()
	if p.startAt, err = startOnRemote(ctx, s, git.OnRemote(link.Name, p.Base)); err != nil {
		return err
	}
	if err := p.settleSettings(ctx); err != nil {
		return err
	}
	names := p.namesInClone(v.Charter, left)
	if err := requireAdmitted(s, v.Charter, names); err != nil {
		return err
	}
	return p.assignTo(&storedTeam{name: p.Team, record: p.record, s: s, view: v}, names)
}

func cloneID(ctx context.Context, c git.Checkout) (state.CloneID, error) {
	unlock, err := clone.LockSeats(ctx, c)
	if err != nil {
		return "", err
	}
	defer unlock()
	return clone.ID(c)
}

// startOnRemote returns the base as the remote has it. This clone's own may have commits that are not meant to leave it.
func startOnRemote(ctx context.Context, s *team.Session, base git.Tracked) (git.Hash, error) {
	if err := branches.FetchBranch(ctx, s, base); err != nil {
		return "", err
	}
	tip, err := s.Here().Repo().Resolve(ctx, string(base.Copy))
	if tip == "" && err == nil {
		err = fail.NoBase.Errorf("%s has no branch %s for the agents to start from", base.Remote, base.Branch).
			Hintf("have the lead run `git push %s %s`, and run this again", base.Remote, base.Branch)
	}
	return tip, err
}

// namesInClone lists the agents that this clone has on the team, and more up to
// the size. The names are the same each time, and tell nothing of the machine.
func (p *Proposal) namesInClone(charter *state.Charter, left *progress.Progress) []state.MemberName {
	names := charter.Names(func(m *state.Member) bool { return state.IsActive(m) && m.ByRun && m.Clone == p.clone })
	size := min(cmp.Or(p.Size, max(mostUnasked, len(p.Agents))), flow.Width(p.Tasks))
	for i, name := range slices.Backward(names) {
		if len(names) > size && left.HeldBy(name) == nil {
			names = slices.Delete(names, i, i+1)
		}
	}
	room := state.MaxMembers - len(charter.Members)
	for n := 1; len(names) < size && room > 0; n++ {
		name := state.MemberName(fmt.Sprintf("agent-%.4s-%d", p.clone, n))
		if charter.Members[name] == nil {
			names = append(names, name)
			room--
		}
	}
	return names
}

// requireAdmitted gives the one command by which the lead of a signed team admits all of these.
func requireAdmitted(s *team.Session, charter *state.Charter, names []state.MemberName) error {
	if !charter.Signed() {
		return nil
	}
	mine, err := s.Notary().Key()
	if err != nil {
		return err
	}
	key := *cmp.Or(charter.Key(mine.Fingerprint()), &state.Key{})
	var missing []string
	for _, name := range names {
		if charter.Members[name] == nil && !key.Spend(name, cmp.Or(key.Clone, "any"), false) {
			missing = append(missing, string(name))
		}
	}
	if len(missing) == 0 {
		return nil
	}
	refusal := notary.NotAdmitted(charter, mine.Fingerprint(), names[0], false)
	if key.Revoked {
		return refusal
	}
	return refusal.Hintf("compare the lead's key with what the lead sees, have the lead run `teamctl remote admit %s %s` in its own clone, "+
		"and run this again", mine.Fingerprint(), missing)
}

// join adds the agents that the team lacks, each with a worktree.
func (r *runner) join(ctx context.Context) error {
	v, err := r.s.ReadLocalAny(ctx)
	if err != nil {
		return err
	}
	r.told = v.Bookmark()
	for _, a := range r.agents {
		seat, err := r.s.SeatOf(a.Member)
		if err != nil {
			return err
		}
		m := v.Charter.Members[a.Member]
		if m != nil && seat.Usable() {
			continue
		}
		spec := lifecycle.JoinSpec{MemberSpec: a.spec(), Team: string(r.Team), Takeover: m != nil} // which gives it a worktree again
		spec.Start = r.startAt
		if spec.Path, err = checkout.DefaultPath(r.s, a.Member); err != nil {
			return err
		}
		joined, err := lifecycle.JoinTeam(ctx, r.opts, spec)
		if err != nil {
			return err
		}
		joined.Close()
	}
	return nil
}

// as calls do with the session in which an agent is started and stopped.
func (r *runner) as(ctx context.Context, name state.MemberName, do func(*team.Session) error) error {
	if !r.Joining {
		return do(r.s)
	}
	seat, err := r.s.SeatOf(name)
	if err != nil {
		return err
	}
	if !seat.Usable() {
		return fail.WorktreeMissing.Errorf("the worktree of %s is gone", name).Hintf("run the same command again, which makes it anew")
	}
	s, err := team.OpenAt(ctx, r.opts, seat.Checkout)
	if err != nil {
		return err
	}
	defer s.Close()
	return do(s)
}

// leave ends this clone's agents. If the team has no more use for them it removes
// their worktrees. Otherwise it hands their tasks back, unless the whole team is paused.
func (r *runner) leave(ctx context.Context, stop recap.Stop) error {
	v, err := r.s.ReadLocalAny(ctx)
	if err != nil {
		return err
	}
	for _, a := range r.agents {
		if _, err := clone.PauseAgent(ctx, r.s, a.Member); err != nil {
			return err
		}
	}
	ours := v.Charter.Names(func(m *state.Member) bool { return m.ByRun && m.Clone == r.clone && state.IsActive(m) })
	if v.Charter.Deleted() || len(ours) == 0 {
		err := r.cleanUp(ctx, v.Charter)
		if fail.TeamDeleted.Is(err) { // the lead has gone on to end the team meanwhile
			err = r.cleanUp(ctx, v.Charter)
		}
		return err
	}
	if stop == recap.Done {
		r.stays = words.Sprintf("once the lead has ended the team, `teamctl run --join %s` removes them", r.Team)
	}
	for _, name := range ours {
		if v.Pauses().Current() || stop == recap.Done {
			break
		}
		err := r.as(ctx, name, func(s *team.Session) error {
			_, err := flow.HandBack(ctx, s, flow.Lapse{Why: "its machine has left the run", Down: true})
			return err
		})
		if err != nil {
			r.s.Notef("the lead takes any task of %s back after stale_after, since it could not be handed back: %v", name, err)
		}
	}
	return nil
}

// cleanUp removes the worktrees of agents who are off the team, and keeps whatever they have not handed over.
func (r *runner) cleanUp(ctx context.Context, charter *state.Charter) error {
	seats, err := r.s.Seats()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(seats)) {
		if m := charter.Members[name]; m != nil && m.ByRun && seats[name].Usable() {
			return r.as(ctx, name, func(s *team.Session) error {
				synced, err := lifecycle.Sync(ctx, s, "")
				if err == nil {
					r.deletion, r.cleanedUp = synced.Deletion, true
				}
				return err
			})
		}
	}
	r.cleanedUp = true
	return nil
}
