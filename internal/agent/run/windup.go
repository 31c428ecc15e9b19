package run

import (
	"context"
	"slices"

	"teamctl/internal/agent/roster"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/announce"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

func (r *runner) pause(ctx context.Context) error {
	_, err := lifecycle.Pause(ctx, r.s)
	if err != nil && fail.Explain(err).Class == fail.Unreachable {
		return nil // the agents have ended, and a note has said so
	}
	return err
}

// windUp ends the agents of a team whose work has all landed, and then the
// team. Nothing that fails here undoes that success: the team then stays.
func (r *runner) windUp(ctx context.Context) error {
	announce.AllDone(r.s, r.last.View, r.target())
	if _, err := lifecycle.StopAgents(ctx, r.s, r.last.Charter); err != nil {
		return err
	}
	if err := r.dismissGuests(ctx); err != nil {
		r.s.Notef("the agents of other clones stay on the team: %v", err)
	}
	defer func() {
		if err := r.dismissReviewer(ctx); err != nil {
			r.s.Notef("the policy review stays on: %v", err)
		}
	}()
	if r.Keep {
		return nil
	}
	r.tell(Event{Kind: EventNote, Message: "all is done; removing the agents' worktrees"})
	if err := r.dissolve(ctx); err != nil {
		why := fail.Explain(err)
		if fail.MembersActive.Is(err) {
			r.stays = r.aim(why.Hint)
		}
		r.tell(Event{Kind: EventNote, Message: "the team stays, because " + why.Message, Hint: why.Hint})
	}
	return nil
}

// awayFrom lists the active members of other clones, but for the agents of their runs.
func awayFrom(v *state.View, here state.CloneID) []state.MemberName {
	return v.Charter.Names(func(m *state.Member) bool { return state.IsActive(m) && m.Clone != here && !m.ByRun })
}

func (r *runner) dissolve(ctx context.Context) error {
	force, err := r.shutDown(ctx)
	if err == nil {
		r.deletion, err = lifecycle.Delete(ctx, r.s, force)
	}
	if err != nil {
		return err
	}
	if others, err := clone.SeatedTeams(r.Checkout); err == nil && len(others) == 0 {
		git.RemoveSandboxMarks(r.Checkout)
	}
	if r.last != nil { // else its flags may be why it never began
		r.record.Last = r.record.Choices
	}
	r.record.Choices = Choices{}
	return r.saveRecord()
}

// shutDown asks every teammate to leave, and answers for those of this clone:
// with no task and its work saved, a member has nothing to weigh. It reports
// whether an agent has left files behind, which only a forced deletion saves.
func (r *runner) shutDown(ctx context.Context) (leftovers bool, err error) {
	v, err := r.s.ReadLocal(ctx)
	if err != nil {
		return false, err
	}
	away := awayFrom(v, r.s.Seat().Clone)
	if len(away) > 0 {
		return false, fail.MembersActive.Errorf("it has members in other clones: %s", words.Join(away)).
			Hintf("to end it, run `teamctl shutdown request --all`, then `teamctl delete`")
	}
	var agents, people []string
	for _, m := range v.Charter.Roster() {
		record, _ := clone.AgentOf(r.s, m.Name)
		isAgent := m.ByRun || record != nil
		switch {
		case m.Name == v.Charter.Lead || m.Clone != r.clone:
		case isAgent && !state.IsActive(m): // in a run that was killed
			sd, _ := v.Shutdown(m.Name)
			leftovers = leftovers || sd != nil && sd.Status == state.Forced
		case isAgent:
			agents = append(agents, string(m.Name))
			roster.ClearLocks(ctx, r.s, m.Name, m.OwnBranch())
		case state.IsActive(m):
			people = append(people, string(m.Name))
		}
	}
	// People come first: if one has work of its own, the team stays whole.
	for _, names := range [][]string{people, agents} {
		if len(names) == 0 {
			continue
		}
		requests, err := lifecycle.RequestShutdown(ctx, r.s, names, "All work has landed.")
		if err != nil {
			return false, err
		}
		for _, request := range requests {
			member, err := r.s.As(ctx, string(request.To))
			if err == nil {
				_, err = lifecycle.ApproveShutdown(ctx, member, string(request.ID), "")
			}
			if err != nil && slices.Contains(agents, string(request.To)) && fail.Explain(err).Class == fail.Refused {
				leftovers = true
				_, err = lifecycle.ForceStop(ctx, r.s, string(request.To), 0)
			}
			if err != nil {
				return false, err
			}
		}
	}
	return leftovers, nil
}
