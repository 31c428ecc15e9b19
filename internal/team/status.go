package team

import (
	"context"
	"time"

	"teamctl/internal/git"
	"teamctl/ownership"
)

// MemberState is whether a member is at work.
type MemberState string

// The states of a member. Idle never means that its task is done.
const (
	Active   MemberState = "active"
	Idle     MemberState = "idle"
	ShutDown MemberState = "shutdown"
)

// MemberInfo is a member as others see it.
type MemberInfo struct {
	Name     MemberName    `json:"name"`
	Type     MemberType    `json:"type"`
	State    MemberState   `json:"state"`
	Worktree string        `json:"worktree"` // empty if it has none in this clone
	Branch   git.Branch    `json:"branch"`
	Start    git.Hash      `json:"start,omitempty"`
	Team     Name          `json:"team"`
	Lead     bool          `json:"lead"`
	ReadOnly bool          `json:"read_only"`
	Local    bool          `json:"local"` // it belongs to this clone
	Owns     ownership.Set `json:"owns"`  // standing patterns
	Holds    string        `json:"holds"` // all that it holds now, in words
	Task     TaskID        `json:"task,omitempty"`
	Unread   int           `json:"unread"`
	LastSeen time.Time     `json:"last_seen,omitzero"`
	Agent    *Run          `json:"agent,omitempty"` // the one last spawned for it in this clone
	Woken    bool          `json:"-"`               // mail ended its idleness, and it has read none since
}

func (s *Session) memberInfo(v *view, m *Member, seat *Seat) (*MemberInfo, error) {
	info := &MemberInfo{
		Name: m.Name, Type: m.Type, State: Active, Branch: m.Branch, Start: m.Start, Team: s.team, Lead: m.Name == v.charter.Lead,
		ReadOnly: m.ReadOnly, Local: s.seat != nil && m.Clone == s.seat.Clone, Owns: orEmpty(m.Owns), LastSeen: s.lastSeen(m.Name),
	}
	if seat != nil {
		info.Worktree = seat.Checkout.Repo().Dir()
	}
	info.Agent, _ = s.RunOf(m.Name) // doctor explains a record that cannot be read
	if m.Founder {
		info.Branch = v.charter.Base
	}
	if box, err := v.mailbox(m.Name); err == nil {
		info.Unread, info.Woken = box.Count, box.Woken
		if box.Idle {
			info.State = Idle
		}
	} else if !v.tolerate(err) {
		return nil, err
	}
	if grants, err := v.grantsOf(m); err == nil {
		info.Task, info.Holds = v.held[m.Name].Task, describeGrants(grants)
	} else if !v.tolerate(err) {
		return nil, err
	}
	if m.Stopped {
		info.State = ShutDown
	}
	return info, nil
}

func (s *Session) members(v *view) ([]*MemberInfo, error) {
	seats, err := s.Seats()
	if err != nil {
		return nil, err
	}
	var members []*MemberInfo
	for _, m := range v.charter.Roster() {
		info, err := s.memberInfo(v, m, seats[m.Name])
		if err != nil {
			return nil, err
		}
		members = append(members, info)
	}
	return members, nil
}

// Members lists the team in the order it joined.
func (s *Session) Members(ctx context.Context) ([]*MemberInfo, error) {
	v, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	return s.members(v)
}

// Member describes one member; with an empty name, the caller.
func (s *Session) Member(ctx context.Context, name string) (*MemberInfo, error) {
	v, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	m, err := s.self(v)
	if name != "" {
		m, err = v.charter.Find(name)
	}
	if err != nil {
		return nil, err
	}
	seat, err := s.SeatOf(m.Name)
	if err != nil {
		return nil, err
	}
	return s.memberInfo(v, m, seat)
}

// Status is all that is open on a team.
type Status struct {
	Team     Name          `json:"team"`
	Lead     MemberName    `json:"lead"`
	Base     git.Branch    `json:"base"`
	Paused   bool          `json:"paused"`
	Members  []*MemberInfo `json:"members"`
	Tasks    []*Task       `json:"tasks"` // the open ones
	Counts   TaskCounts    `json:"counts"`
	Requests []*Request    `json:"requests"` // the open ones
	Unlanded int           `json:"unlanded"` // handovers that are not on the base yet
	Remote   *RemoteStatus `json:"remote,omitempty"`
}

// TaskCounts is how many tasks there are of each status.
type TaskCounts struct {
	Pending    int `json:"pending"`
	InProgress int `json:"in_progress"`
	Completed  int `json:"completed"`
	Cancelled  int `json:"cancelled"`
}

// Status reads what is open, and nothing that is closed.
func (s *Session) Status(ctx context.Context) (*Status, error) {
	v, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	st := &Status{Team: s.team, Lead: v.charter.Lead, Base: v.charter.Base, Paused: v.pauses().current()}
	if st.Members, err = s.members(v); err != nil {
		return nil, err
	}
	if st.Tasks, err = v.openTasks(); err != nil {
		return nil, err
	}
	if st.Requests, err = requests.open(v); err != nil {
		return nil, err
	}
	permissions, err := s.openPermissions(v.charter)
	if err != nil {
		return nil, err
	}
	st.Requests = append(st.Requests, permissions...)
	if st.Remote, err = s.remoteIn(v); err != nil {
		return nil, err
	}
	unlanded, err := handovers.openNumbers(v)
	if err != nil {
		return nil, err
	}
	if closed, err := loadOrZero[tally](v, tallyPath); err == nil {
		st.Counts.Completed, st.Counts.Cancelled = closed.Completed, closed.Cancelled
	} else if !v.tolerate(err) {
		return nil, err
	}
	for _, task := range st.Tasks {
		if task.Status == Pending {
			st.Counts.Pending++
		} else {
			st.Counts.InProgress++
		}
	}
	st.Tasks, st.Requests, st.Unlanded = orEmpty(st.Tasks), orEmpty(st.Requests), len(unlanded)
	return st, nil
}
