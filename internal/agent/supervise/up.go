package supervise

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"teamctl/internal/agent/roster"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/plan/teamfile"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
)

// Up is what it takes to get from here to the running team of a file.
type Up struct {
	Team     state.Name
	Init     bool
	Resume   bool
	Add      []lifecycle.MemberSpec // in the file, and not yet on the team
	Requests []Request
	Plans    []*Launch // one for each request, to be shown

	opts    team.Options
	spec    lifecycle.Spec
	members []lifecycle.MemberSpec // those that are to be added or started
}

// PlanUp compares a team file with the clone, and changes nothing. The request
// holds the options for every agent, and the agent for teammates that name none.
func PlanUp(ctx context.Context, opts team.Options, file *teamfile.File, common Request) (*Up, error) {
	if file.Spec.Name == "" {
		return nil, fail.Usage.Errorf("the team needs a name").Hintf(`add name = "TEAM" to the file, or pass --team TEAM`)
	}
	name, err := state.ParseName(file.Spec.Name)
	if err != nil {
		return nil, err
	}
	if opts.Agent != "" {
		return nil, fail.PersonOnly.Errorf("an agent may not bring a team up").
			Hintf("ask the person leading the team to run it in their own terminal")
	}
	opts.Team = string(name)
	up := &Up{Team: name, opts: opts, spec: file.Spec}
	here, err := git.Discover(opts.Dir)
	if err != nil {
		return nil, err
	}
	local, err := clone.LoadLocal(here)
	if err != nil {
		return nil, err
	}
	s, standing, err := openLive(ctx, opts)
	if err != nil {
		return nil, err
	}
	charter := &state.Charter{}
	up.Init, up.Resume = s == nil, standing.Paused
	if s != nil {
		defer s.Close()
		if charter, err = s.Charter(ctx); err != nil {
			return nil, err
		}
	}
	lead := lifecycle.MemberSpec{Name: cmp.Or(file.Spec.Lead, string(lifecycle.DefaultLead))}
	for i, spec := range slices.Concat([]lifecycle.MemberSpec{lead}, file.Spec.Members) {
		name := state.MemberName(strings.ToLower(spec.Name))
		member := charter.Members[name]
		if member == nil && i > 0 && !up.Init {
			up.Add, up.members = append(up.Add, spec), append(up.members, spec)
		}
		var run *clone.Agent
		if member != nil {
			if run, err = clone.AgentOf(s, name); err != nil {
				return nil, err
			}
		}
		r := common
		r.Member, r.Agent = string(name), file.Agents[name]
		if model, named := file.Models[name]; named {
			r.Model = &model
		}
		if i > 0 {
			r.Agent = cmp.Or(r.Agent, common.Agent)
		}
		wanted := r.Agent != "" || run != nil || i > 0 && len(file.Agents) == 0
		if !wanted || member != nil && member.Stopped || run.Running() {
			continue
		}
		plan, err := Sketch(local, cmp.Or(run, &clone.Agent{Member: name}), r)
		if err != nil {
			return nil, err
		}
		plan.Beside(here)
		if member != nil && i > 0 {
			up.members = append(up.members, spec)
		}
		r.Agent = string(plan.Agent.Name) // what was shown is what runs
		up.Requests, up.Plans = append(up.Requests, r), append(up.Plans, plan)
	}
	return up, nil
}

// openLive returns a nil session if the team has yet to be made.
func openLive(ctx context.Context, opts team.Options) (*team.Session, insight.Standing, error) {
	var standing insight.Standing
	s, err := team.Open(ctx, opts)
	if err == nil {
		if standing, err = insight.ReadStanding(ctx, s); err == nil {
			return s, standing, nil
		}
		s.Close()
	}
	if fail.NoTeam.Is(err) || fail.TeamDeleted.Is(err) {
		err = nil
	}
	return nil, standing, err
}

// Prepare does all but start the agents, and returns the session to start them in.
func (up *Up) Prepare(ctx context.Context) (*team.Session, error) {
	if up.Init {
		return lifecycle.Init(ctx, up.opts, up.spec)
	}
	s, err := team.Open(ctx, up.opts)
	if err != nil {
		return nil, err
	}
	return s, roster.Fill(ctx, s, up.members)
}
