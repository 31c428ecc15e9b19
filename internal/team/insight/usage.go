package insight

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/usage"
)

// Spending sums what the agents of this clone have spent, members who have left
// included. It reads nothing of the team's branch.
func Spending(s Session) (*usage.Summary, error) {
	local, err := s.Local()
	if err != nil {
		return nil, err
	}
	members, err := os.ReadDir(clone.AgentDir(s, ""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ledgers := map[string]*usage.Ledger{}
	for _, m := range members {
		if !m.IsDir() {
			continue
		}
		if ledgers[m.Name()], err = usage.Load(clone.Ledger(s, state.MemberName(m.Name()))); err != nil {
			return nil, err
		}
	}
	spent := usage.Sum(ledgers, local.Prices)
	spent.Budgets = local.Budget
	return spent, nil
}

// Usage is Spending with the tasks' subjects. It works on a deleted team.
func Usage(ctx context.Context, s Session) (*usage.Summary, error) {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	spent, err := Spending(s)
	if err != nil {
		return nil, err
	}
	for i, line := range spent.Tasks {
		if task, err := v.Task(state.TaskID(line.ID)); err == nil {
			spent.Tasks[i].Subject = task.Subject
		}
	}
	return spent, nil
}

// LastAgent is the agent that was last started for a member in this clone. It
// works on a deleted team.
func LastAgent(ctx context.Context, s Session, name string) (*clone.Agent, error) {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	m, err := v.Charter.Find(name)
	if err != nil && state.MemberName(strings.Trim(name, "()")) == state.Reviewer {
		log := clone.AgentLog(s, state.ReviewerSeat)
		if _, missing := os.Stat(log); missing == nil {
			return &clone.Agent{Member: state.Reviewer, Log: log}, nil
		}
	}
	if err != nil {
		return nil, err
	}
	run, err := clone.AgentOf(s, m.Name)
	if run == nil && err == nil {
		return nil, fail.NoAgent.Errorf("no agent has been started for %s in this clone", m.Name).
			Hintf("start one with `teamctl spawn %s`, or see what it did with `teamctl log --member %[1]s`", m.Name)
	}
	return run, err
}
