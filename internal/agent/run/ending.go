package run

import (
	"context"
	"maps"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/announce"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/words"
)

func (c *conductor) pause(ctx context.Context) error {
	_, err := lifecycle.Pause(ctx, c.s)
	if err != nil && fail.Explain(err).Class == fail.Unreachable {
		return nil // the agents have ended, and a note has said so
	}
	return err
}

// windUp ends the agents of a team whose work has all landed, and then the
// team. Nothing that fails here undoes that success: the team then stays.
func (c *conductor) windUp(ctx context.Context) error {
	announce.AllDone(c.s, c.last.View, progress.Target{Into: c.Into, PR: c.PR})
	if _, err := lifecycle.StopAgents(ctx, c.s, c.last.Charter); err != nil || c.Keep {
		return err
	}
	if err := c.dissolve(ctx); err != nil {
		why := fail.Explain(err)
		if fail.MembersActive.Is(err) {
			c.stays = c.aim(why.Hint)
		}
		c.tell(Event{Kind: EventNote, Message: "the team stays, because " + why.Message, Hint: why.Hint})
	}
	return nil
}

// awayFrom lists the active members of other clones.
func awayFrom(v *state.View, here state.CloneID) []state.MemberName {
	return v.Charter.Names(func(m *state.Member) bool { return state.IsActive(m) && m.Clone != here })
}

func (c *conductor) dissolve(ctx context.Context) error {
	force, err := c.shutDown(ctx)
	if err == nil {
		c.deletion, err = lifecycle.Delete(ctx, c.s, force)
	}
	if err != nil {
		return err
	}
	if c.Into != "" && c.last != nil {
		c.dropGathered(ctx)
	}
	c.record.Choices = Choices{}
	return c.saveRecord()
}

// dropGathered deletes the tasks' branches whose commits are all on the branch of Into.
func (c *conductor) dropGathered(ctx context.Context) {
	d, repo, members := c.deletion, c.Checkout.Repo(), slices.Collect(maps.Values(c.last.Charter.Members))
	into, _ := repo.Resolve(ctx, string(c.Into.Ref())) // whatever fails here keeps the branch
	d.KeptBranches = slices.DeleteFunc(d.KeptBranches, func(branch git.Branch) bool {
		if branch == c.Into || !slices.ContainsFunc(members, func(m *state.Member) bool { return m.TaskOn(branch) != 0 }) {
			return false
		}
		tip, _ := repo.Resolve(ctx, string(branch.Ref()))
		if gathered, _ := repo.IsAncestor(ctx, tip, into); !gathered || repo.DeleteBranches(ctx, []git.Branch{branch}) != nil {
			return false
		}
		d.RemovedBranches = append(d.RemovedBranches, branch)
		return true
	})
}

// shutDown asks every teammate to leave, and answers for those of this clone:
// with no task and its work saved, a member has nothing to weigh. It reports
// whether an agent has left files behind, which only a forced deletion saves.
func (c *conductor) shutDown(ctx context.Context) (leftovers bool, err error) {
	v, err := c.s.ReadLocal(ctx)
	if err != nil {
		return false, err
	}
	away := awayFrom(v, c.s.Seat().Clone)
	if len(away) > 0 {
		return false, fail.MembersActive.Errorf("it has members in other clones: %s", words.Join(away)).Hintf("to end it, run `teamctl shutdown request --all`, then `teamctl delete`")
	}
	var agents, people []string
	for _, m := range v.Charter.Roster() {
		switch run, _ := clone.AgentOf(c.s, m.Name); {
		case m.Name == v.Charter.Lead:
		case run != nil && !state.IsActive(m): // in a run that was killed
			sd, _ := v.Shutdown(m.Name)
			leftovers = leftovers || sd != nil && sd.Status == state.Forced
		case run != nil:
			agents = append(agents, string(m.Name))
			c.clearLocks(ctx, m.Name, m.OwnBranch())
		case state.IsActive(m):
			people = append(people, string(m.Name))
		}
	}
	// People come first: if one has work of its own, the team stays whole.
	for _, names := range [][]string{people, agents} {
		if len(names) == 0 {
			continue
		}
		requests, err := lifecycle.RequestShutdown(ctx, c.s, names, "All work has landed.")
		if err != nil {
			return false, err
		}
		for _, r := range requests {
			member, err := c.s.As(ctx, string(r.To))
			if err == nil {
				_, err = lifecycle.ApproveShutdown(ctx, member, string(r.ID), "")
			}
			if err != nil && slices.Contains(agents, string(r.To)) && fail.Explain(err).Class == fail.Refused {
				leftovers = true
				_, err = lifecycle.ForceStop(ctx, c.s, string(r.To), 0)
			}
			if err != nil {
				return false, err
			}
		}
	}
	return leftovers, nil
}
