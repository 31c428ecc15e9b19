package insight

import (
	"context"
	"slices"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/remote"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/team/state/queue"
	"teamctl/ownership"
)

// MemberState is whether a member is at work.
type MemberState string

// The states of a member. Idle never means that its task is done.
const (
	Active   MemberState = "active"
	Idle     MemberState = "idle"
	Down     MemberState = "down" // its agent has ended, and nobody has carried on
	ShutDown MemberState = "shutdown"
)

// MemberInfo is a member as others see it.
type MemberInfo struct {
	Name     state.MemberName `json:"name"`
	Type     state.MemberType `json:"type"`
	State    MemberState      `json:"state"`
	Worktree string           `json:"worktree"` // empty if it has none in this clone
	Branch   git.Branch       `json:"branch"`
	Start    git.Hash         `json:"start,omitempty"`
	Team     state.Name       `json:"team"`
	Lead     bool             `json:"lead"`
	ReadOnly bool             `json:"read_only"`
	Local    bool             `json:"local"` // it belongs to this clone
	Owns     ownership.Set    `json:"owns"`  // standing patterns
	Holds    string           `json:"holds"` // all that it holds now, in words
	Task     state.TaskID     `json:"task,omitempty"`
	Unread   int              `json:"unread"`
	LastSeen time.Time        `json:"last_seen,omitzero"`
	Agent    *clone.Agent     `json:"agent,omitempty"` // the one last spawned for it in this clone
	Woken    bool             `json:"-"`               // mail ended its idleness, and it has read none since
}

func memberInfo(s Session, v *state.View, m *state.Member, seat *clone.Seat) (*MemberInfo, error) {
	info := &MemberInfo{
		Name: m.Name, Type: m.Type, State: Active, Branch: m.Branch, Start: m.Start, Team: s.Team(), Lead: m.Name == v.Charter.Lead,
		ReadOnly: m.ReadOnly, Local: s.Seat() != nil && m.Clone == s.Seat().Clone, Owns: state.OrEmpty(m.Owns),
		LastSeen: clone.LastSeen(s, m.Name),
	}
	if seat != nil {
		info.Worktree = seat.Checkout.Repo().Dir()
	}
	info.Agent, _ = clone.AgentOf(s, m.Name) // doctor explains a record that cannot be read
	if m.Founder {
		info.Branch = v.Charter.Base
	}
	if box, err := v.Mailbox(m.Name); err == nil {
		info.Unread, info.Woken = box.Count, box.Woken
		if box.Idle {
			info.State = Idle
		}
	} else if !v.Tolerate(err) {
		return nil, err
	}
	if grants, err := v.GrantsOf(m); err == nil {
		info.Task, info.Holds = v.Held[m.Name].Task, state.DescribeGrants(grants)
	} else if !v.Tolerate(err) {
		return nil, err
	}
	if info.Agent.Down() && !carriedOn(s, info) {
		info.State = Down
	}
	if m.Stopped {
		info.State = ShutDown
	}
	return info, nil
}

// carriedOn reports whether someone has acted as a member since its agent went
// down. The time of a kill may be unknown, and then only the caller is sure to have.
func carriedOn(s Session, m *MemberInfo) bool {
	return m.LastSeen.After(m.Agent.Since.Add(clone.StartupTime)) && (!m.Agent.Crashed() || m.Agent.Crashes > 0 || m.Name == s.Me())
}

func members(s Session, v *state.View) ([]*MemberInfo, error) {
	seats, err := s.Seats()
	if err != nil {
		return nil, err
	}
	var members []*MemberInfo
	for _, m := range v.Charter.Roster() {
		info, err := memberInfo(s, v, m, seats[m.Name])
		if err != nil {
			return nil, err
		}
		members = append(members, info)
	}
	return members, nil
}

// Members lists the team in the order it joined.
func Members(ctx context.Context, s Session) ([]*MemberInfo, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	return members(s, v)
}

// Member describes one member; with an empty name, the caller.
func Member(ctx context.Context, s Session, name string) (*MemberInfo, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	m, err := s.Self(v)
	if name != "" {
		m, err = v.Charter.Find(name)
	}
	if err != nil {
		return nil, err
	}
	seat, err := s.SeatOf(m.Name)
	if err != nil {
		return nil, err
	}
	return memberInfo(s, v, m, seat)
}

// Status is all that is open on a team.
type Status struct {
	Team     state.Name       `json:"team"`
	Lead     state.MemberName `json:"lead"`
	Base     git.Branch       `json:"base"`
	Paused   bool             `json:"paused"`
	CarryOn  []string         `json:"-"` // the command that ends the pause
	Members  []*MemberInfo    `json:"members"`
	Tasks    []*state.Task    `json:"tasks"` // the open ones
	Counts   TaskCounts       `json:"counts"`
	Requests []*state.Request `json:"requests"` // the open ones
	Unlanded int              `json:"unlanded"` // handovers that are not on the base yet
	Remote   *remote.Status   `json:"remote,omitempty"`
	Waits    []queue.Wait     `json:"waits"` // for files, first in line first
	HeldUp   []HeldUp         `json:"held_up,omitempty"`
	Queue
}

// HeldUp is a task that waits for something that its status does not show.
type HeldUp struct {
	Task  state.TaskID   `json:"task"`
	Stage progress.Stage `json:"stage"`
	Why   string         `json:"why"`
	Hint  string         `json:"hint,omitempty"` // for the lead
}

// heldUp leaves out the stages that another part of the status shows.
func heldUp(p *progress.Progress) (all []HeldUp) {
	shown := []progress.Stage{
		progress.Blocked, progress.Ready, progress.Working, progress.WithLead, progress.PlanWaiting, progress.NeedsFiles,
		progress.Landing, progress.Gathered,
	}
	for _, item := range p.Items {
		if !slices.Contains(shown, item.Stage) {
			all = append(all, HeldUp{Task: item.ID(), Stage: item.Stage, Why: item.Why, Hint: item.Hint})
		}
	}
	return all
}

// readProgress makes do with the open tasks if another record is malformed.
func readProgress(v *state.View) (*progress.Progress, error) {
	p, err := progress.Of(v, progress.AnyBranch)
	if !v.Tolerate(err) {
		return p, err
	}
	p = &progress.Progress{}
	open, err := v.OpenTasks()
	for _, task := range open {
		p.Items = append(p.Items, &progress.Item{Task: task, Stage: progress.Ready})
	}
	return p, err
}

// TaskCounts is how many tasks there are of each status.
type TaskCounts struct {
	Pending    int `json:"pending"`
	InProgress int `json:"in_progress"`
	Completed  int `json:"completed"`
	Cancelled  int `json:"cancelled"`
}

// ReadStatus reads what is open, and of what is closed only the tasks with unlanded work.
func ReadStatus(ctx context.Context, s Session) (*Status, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	st := &Status{Team: s.Team(), Lead: v.Charter.Lead, Base: v.Charter.Base, Paused: v.Pauses().Current()}
	if st.Paused {
		st.CarryOn = clone.CarryOn(s, st.Team, v.Charter)
	}
	if st.Members, err = members(s, v); err != nil {
		return nil, err
	}
	p, err := readProgress(v)
	if err != nil {
		return nil, err
	}
	for _, item := range p.Items {
		if item.Open() {
			st.Tasks = append(st.Tasks, item.Task)
		}
	}
	st.HeldUp = heldUp(p)
	st.Counts.Completed, st.Counts.Cancelled = p.Tally.Completed, p.Tally.Cancelled
	if st.Waits, err = queue.Waits(v); err != nil && !v.Tolerate(err) {
		return nil, err
	}
	if st.Requests, err = state.Requests.Open(v); err != nil {
		return nil, err
	}
	permissions, err := clone.OpenPermissions(s, v.Charter)
	if err != nil {
		return nil, err
	}
	st.Requests = append(st.Requests, permissions...)
	if st.Remote, err = remote.StatusIn(s, v); err != nil {
		return nil, err
	}
	unlanded, err := state.Handovers.OpenNumbers(v)
	if err != nil {
		return nil, err
	}
	if st.Queue, err = readQueue(s, v, unlanded, p); err != nil {
		return nil, err
	}
	for _, task := range st.Tasks {
		if task.Status == state.Pending {
			st.Counts.Pending++
		} else {
			st.Counts.InProgress++
		}
	}
	st.Tasks, st.Requests, st.Unlanded = state.OrEmpty(st.Tasks), state.OrEmpty(st.Requests), len(unlanded)
	return st, nil
}
