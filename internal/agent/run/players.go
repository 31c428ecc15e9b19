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

// mostUnasked is how many agents a team gets at most, unless told otherwise.
const mostUnasked = 4

// Player is a member, and the agent that the run starts for it.
type Player struct {
	Member  state.MemberName `json:"name"`
	Agent   cli.Name         `json:"agent"`
	Model   string           `json:"model,omitempty"`
	Allow   bool             `json:"allow"`
	Command []string         `json:"command"` // of one turn
	// May says in words what a teammate with Allow may do. It goes on from "NAME may".
	May string `json:"may,omitempty"`

	allowCmd []string
	lack     *cli.Obstacle // what keeps it from a sandbox or from ordinary work

	memberType state.MemberType // of a member that is still to be added; empty for the default
	readOnly   bool
}

func (pl *Player) request() supervise.Request {
	return supervise.Request{
		Member: string(pl.Member), Agent: string(pl.Agent), Model: &pl.Model, Allow: &pl.Allow, AllowCmd: pl.allowCmd,
		Headless: new(true), ByRun: new(true), Errand: new(""),
	}
}

// spec is its member, for a team that lacks it.
func (pl *Player) spec() lifecycle.MemberSpec {
	return lifecycle.MemberSpec{Name: string(pl.Member), Type: string(pl.memberType), ReadOnly: pl.readOnly, ByRun: true}
}

// member returns its member, or the one that it will be once there is work for it.
func (pl *Player) member(charter *state.Charter) *state.Member {
	if m := charter.Members[pl.Member]; m != nil {
		return m
	}
	return &state.Member{Name: pl.Member, Type: cmp.Or(pl.memberType, lifecycle.DefaultType), ReadOnly: pl.readOnly, ByRun: true}
}

// assignAgents gives agents to the teammates that there are, and adds others up to the size.
func (p *Proposal) assignAgents(ctx context.Context, stored *storedTeam) error {
	names, err := p.teammates(ctx, stored)
	if err != nil {
		return err
	}
	if err := p.assignTo(stored, p.fitToSize(stored, names)); err != nil {
		return err
	}
	lead := state.MemberName(state.FoldName(cmp.Or(p.file.Spec.Lead, string(lifecycle.DefaultLead))))
	if stored.live() {
		lead = stored.view.Charter.Lead
	}
	if asked := cmp.Or(p.Lead, p.file.Agents[lead]); asked != "" {
		p.Judge, err = p.player(stored, lead, asked, "judge")
	}
	return err
}

// assignTo deals the agents out to these teammates.
func (p *Proposal) assignTo(stored *storedTeam, names []state.MemberName) error {
	for i, name := range names {
		asked := ""
		if len(p.Agents) > 0 {
			asked = p.Agents[i%len(p.Agents)]
		}
		player, err := p.player(stored, name, cmp.Or(p.file.Agents[name], asked), "")
		if err != nil {
			return err
		}
		p.Players = append(p.Players, player)
	}
	for _, unused := range p.Agents[min(len(p.Players), len(p.Agents)):] { // a slip in its name is still a slip
		name, _, _ := strings.Cut(unused, ":")
		if _, err := cli.Find(p.Local.Agents, name); err != nil {
			return err
		}
	}
	return nil
}

// fitToSize drops teammates, or adds some. One who has a task is never dropped, since nobody else could finish it.
func (p *Proposal) fitToSize(stored *storedTeam, names []state.MemberName) []state.MemberName {
	size, usable := p.Size, max(1, flow.Width(p.Tasks))
	choosesSize := len(names) == 0 || stored.record.Made && len(p.file.Spec.Members) == 0
	sizeIsNew := p.New || p.Size != stored.record.Choices.Size
	switch {
	case size == 0 && choosesSize:
		size = p.usualSize(len(names))
	case size == 0:
		return names
	case size > max(usable, len(names)) && sizeIsNew:
		p.notef("at most %s can run side by side, so there are fewer agents than %d", words.Count(usable, "task"), size)
	}

	var busy, free []state.MemberName
	for _, name := range names {
		if slices.ContainsFunc(p.Tasks, func(task *state.Task) bool { return task.Owner == name }) {
			busy = append(busy, name)
		} else {
			free = append(free, name)
		}
	}
	if len(busy) > size {
		p.notef("there are more agents than %d, because %s have tasks", size, words.Join(busy))
	}
	dropped := free[min(len(free), max(0, size-len(busy))):]
	names = slices.DeleteFunc(names, func(name state.MemberName) bool { return slices.Contains(dropped, name) })

	for n := 1; len(names) < min(size, usable, state.MaxMembers-1); n++ {
		if name := state.MemberName(fmt.Sprint("agent-", n)); !p.nameTaken(stored, name) {
			names = append(names, name)
		}
	}
	return names
}

// usualSize is how many agents a team gets unless told otherwise. Each one that --agent lists is wanted.
func (p *Proposal) usualSize(present int) int {
	if len(p.Agents) > 1 {
		return max(mostUnasked, len(p.Agents), present)
	}
	size, why := agentsThatPay(p.Tasks, mostUnasked)
	if why != "" && size >= present && len(p.Tasks) > 0 {
		p.notef("%s", why)
	}
	return max(size, present)
}

func (p *Proposal) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *Proposal) nameTaken(stored *storedTeam, name state.MemberName) bool {
	inFile := func(spec lifecycle.MemberSpec) bool { return state.FoldName(spec.Name) == string(name) }
	return slices.ContainsFunc(p.file.Spec.Members, inFile) || stored.live() && stored.view.Charter.Members[name] != nil
}

// teammates lists those of the team and of its file whom an agent may play.
func (p *Proposal) teammates(ctx context.Context, stored *storedTeam) (names []state.MemberName, err error) {
	var people, absent []state.MemberName
	onlyNamedOnes := len(p.file.Agents) > 0 && len(p.Agents) == 0
	for _, spec := range p.file.Spec.Members {
		name := state.MemberName(state.FoldName(spec.Name))
		switch {
		case spec.NoWorktree || onlyNamedOnes && p.file.Agents[name] == "":
			people = append(people, name)
		case !stored.live() || stored.view.Charter.Members[name] == nil:
			absent = append(absent, name)
		}
	}
	if !stored.live() {
		return absent, nil
	}
	for _, m := range stored.view.Charter.Roster() {
		free, err := stored.playable(ctx, m)
		if err != nil {
			return nil, err
		}
		if free && !slices.Contains(people, m.Name) {
			names = append(names, m.Name)
		}
	}
	return append(names, absent...), nil
}

// playable reports whether an agent of this clone may play a teammate. One that has
// had an agent may, whatever has become of its worktree. One who is at work without is a person.
func (st *storedTeam) playable(ctx context.Context, m *state.Member) (bool, error) {
	if !state.IsActive(m) || m.Name == st.view.Charter.Lead || m.Clone != st.s.Seat().Clone {
		return false, nil
	}
	record, err := clone.AgentOf(st.s, m.Name)
	if err != nil || m.ByRun || record != nil {
		return true, err
	}
	seat, err := st.s.SeatOf(m.Name)
	if err != nil || seat == nil || !seat.Present() {
		return false, err
	}
	held, err := st.view.Holding(m.Name)
	if err != nil || held.Task != 0 || clone.RequireNoWorker(st.s, m.Name) != nil {
		return false, err
	}
	unsaved, err := worktree.Unsaved(ctx, seat.Checkout)
	return unsaved.Empty(), err
}

// player settles a member's agent. What is not asked for is as the member last had it.
func (p *Proposal) player(stored *storedTeam, name state.MemberName, asked, errand string) (*Player, error) {
	agent, model, _ := strings.Cut(asked, ":")
	r := supervise.Request{Member: string(name), Agent: agent, Allow: p.Allow, Headless: new(true), Errand: &errand}
	if errand == "" {
		r.AllowCmd = p.AllowCmd
	}
	model = cmp.Or(model, p.file.Models[name], p.Model)
	if model != "" {
		r.Model = &model
	}
	record := &clone.Agent{Member: name}
	if stored.live() {
		last, err := clone.AgentOf(stored.s, name)
		if err != nil {
			return nil, err
		}
		record = cmp.Or(last, record)
	}
	record.Session = "" // the command is shown as that of a new conversation
	program, err := cli.Find(p.Local.Agents, cmp.Or(agent, string(record.CLI), cli.Default(p.Local.Spawn.Agent)))
	if err != nil {
		return nil, err
	}
	if !record.Allow || record.CLI != program.Name {
		r.Allow = p.allowFor(program)
	}
	launch, err := supervise.Sketch(p.Local, record, r)
	if err != nil {
		return nil, err
	}
	if cli.IsBuiltin(record.CLI) || record.State == "" { // any other may have given prices of its own by now
		err = supervise.RequirePrice(p.Local, record.CLI, record.Model, true)
	}
	launch.Beside(p.Checkout)
	confined := launch.Confinement()
	return &Player{
		Member: name, Agent: record.CLI, Model: record.Model, Allow: record.Allow, Command: launch.Command(),
		May: confined.May, allowCmd: r.AllowCmd, lack: confined.Lack,
	}, err
}
