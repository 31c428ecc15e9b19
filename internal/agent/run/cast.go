package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/supervise"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// usualSize is how many agents a team gets unless told otherwise.
const usualSize = 4

// Player is a member, and the agent that the run starts for it.
type Player struct {
	Member  state.MemberName `json:"name"`
	Agent   cli.Name         `json:"agent"`
	Model   string           `json:"model,omitempty"`
	Allow   bool             `json:"allow"`
	Command []string         `json:"command"` // of one turn
}

func (pl *Player) request() supervise.Request {
	return supervise.Request{Member: string(pl.Member), Agent: string(pl.Agent), Model: &pl.Model, Allow: &pl.Allow, Headless: new(true), ByRun: new(true), Errand: new("")}
}

// cast gives agents to the teammates that there are, and adds others up to the size.
func (p *Proposal) cast(ctx context.Context, site *site) error {
	names, taken, err := p.candidates(ctx, site)
	if err != nil {
		return err
	}
	size, usable := p.Size, max(1, flow.Width(p.Tasks))
	if size == 0 && (len(names) == 0 || site.record.Made && len(p.file.Spec.Members) == 0) {
		size = max(usualSize, len(p.Agents), len(names))
	} else if size > max(usable, len(names)) && (p.New || p.Size != site.record.Choices.Size) {
		p.Notes = append(p.Notes, fmt.Sprintf("at most %s can run side by side, so there are fewer agents than %d", words.Count(usable, "task"), size))
	}
	if size > 0 {
		names = names[:min(size, len(names))]
	}
	for n := 1; len(names) < min(size, usable, state.MaxMembers-1); n++ {
		if name := state.MemberName(fmt.Sprint("agent-", n)); !slices.Contains(taken, name) {
			names = append(names, name)
		}
	}
	for i, name := range names {
		asked := ""
		if len(p.Agents) > 0 {
			asked = p.Agents[i%len(p.Agents)]
		}
		player, err := p.player(site, name, cmp.Or(p.file.Agents[name], asked), "")
		if err != nil {
			return err
		}
		p.Players = append(p.Players, player)
	}
	for _, unused := range p.Agents[min(len(names), len(p.Agents)):] { // a slip in its name is still a slip
		name, _, _ := strings.Cut(unused, ":")
		if _, err := cli.Find(p.Local.Agents, name); err != nil {
			return err
		}
	}
	lead := state.MemberName(state.FoldName(cmp.Or(p.file.Spec.Lead, string(lifecycle.DefaultLead))))
	if site.live() {
		lead = site.view.Charter.Lead
	}
	if asked := cmp.Or(p.Lead, p.file.Agents[lead]); asked != "" {
		p.Judge, err = p.player(site, lead, asked, "judge")
	}
	return err
}

// candidates lists the teammates whom an agent may play, those with a task first, and every name in use.
func (p *Proposal) candidates(ctx context.Context, site *site) (names, taken []state.MemberName, err error) {
	var people []state.MemberName
	for _, spec := range p.file.Spec.Members {
		name := state.MemberName(state.FoldName(spec.Name))
		if taken = append(taken, name); p.file.Agents[name] == "" && len(p.file.Agents) > 0 && len(p.Agents) == 0 || spec.NoWorktree {
			people = append(people, name)
		} else if !site.live() || site.view.Charter.Members[name] == nil {
			names = append(names, name)
		}
	}
	if site.live() {
		var present []state.MemberName
		for name := range site.view.Charter.Members {
			taken = append(taken, name)
		}
		for _, m := range site.view.Charter.Roster() {
			if free, err := playable(ctx, site, m); err != nil {
				return nil, nil, err
			} else if free && !slices.Contains(people, m.Name) {
				present = append(present, m.Name)
			}
		}
		names = append(present, names...)
	}
	if p.Size > 0 && p.Size < len(names) {
		idle := func(name state.MemberName) int {
			if slices.ContainsFunc(p.Tasks, func(task *state.Task) bool { return task.Owner == name }) {
				return 0
			}
			return 1
		}
		slices.SortStableFunc(names, func(a, b state.MemberName) int { return idle(a) - idle(b) })
	}
	return names, taken, nil
}

// playable leaves out a teammate who is at work with no agent: that is a person.
func playable(ctx context.Context, site *site, m *state.Member) (bool, error) {
	seat, err := site.s.SeatOf(m.Name)
	if err != nil || seat == nil || !seat.Present() || !state.IsActive(m) || m.Name == site.view.Charter.Lead {
		return false, err
	}
	if run, err := clone.AgentOf(site.s, m.Name); run != nil || err != nil {
		return true, err
	}
	held, err := site.view.Holding(m.Name)
	if err != nil || held.Task != 0 || clone.RequireNoWorker(site.s, m.Name) != nil {
		return false, err
	}
	unsaved, err := worktree.Unsaved(ctx, seat.Checkout)
	return unsaved.Empty(), err
}

// player settles a member's agent. What is not asked for is as the member last had it.
func (p *Proposal) player(site *site, name state.MemberName, asked, errand string) (*Player, error) {
	agent, model, _ := strings.Cut(asked, ":")
	r := supervise.Request{Member: string(name), Agent: agent, Allow: p.Allow, Headless: new(true), Errand: &errand}
	if model = cmp.Or(model, p.file.Models[name], p.Model); model != "" {
		r.Model = &model
	}
	run := &clone.Agent{Member: name}
	if site.live() {
		last, err := clone.AgentOf(site.s, name)
		if err != nil {
			return nil, err
		}
		run = cmp.Or(last, run)
	}
	run.Session = "" // the command is shown as that of a new conversation
	launch, err := supervise.Sketch(p.Local, run, r)
	if err != nil {
		return nil, err
	}
	if cli.IsBuiltin(run.CLI) || run.State == "" { // any other may have given prices of its own by now
		err = supervise.RequirePrice(p.Local, run.CLI, run.Model, true)
	}
	return &Player{Member: name, Agent: run.CLI, Model: run.Model, Allow: run.Allow, Command: launch.Command()}, err
}
