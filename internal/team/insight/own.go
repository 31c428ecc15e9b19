package insight

import (
	"context"
	"slices"

	"teamctl/internal/team/checkout"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/ownership"
)

// Tenure is the way in which files are held.
type Tenure string

// The tenures of a Stake.
const (
	TenureStanding Tenure = "standing" // for life
	TenureAbsorbed Tenure = "absorbed" // kept by the lead, and left out of every task
	TenureTask     Tenure = "task"
	TenureTaken    Tenure = "taken"   // by own take or own give, until the member's next done
	TenureShared   Tenure = "shared"  // by the policy; everyone may commit them
	TenureAwaited  Tenure = "awaited" // by a pending task
	TenureQueued   Tenure = "queued"  // by a member in the queue
)

// Stake is patterns that someone holds or waits for.
type Stake struct {
	Owner    state.MemberName `json:"owner"`
	Tenure   Tenure           `json:"tenure"`
	Task     state.TaskID     `json:"task,omitempty"`
	Patterns ownership.Set    `json:"patterns"`
	Except   []ownership.Set  `json:"except"` // given away since
}

// Files is the stake's patterns as people read them.
func (s Stake) Files() string { return s.grant().String() }

func (s Stake) grant() state.Grant { return state.Grant{Patterns: s.Patterns, Except: s.Except} }

// Stakes lists who holds which patterns, and which pending tasks wait for some.
func Stakes(ctx context.Context, s Session) ([]Stake, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	return stakes(v)
}

func stakes(v *state.View) ([]Stake, error) {
	stakes := []Stake{}
	add := func(owner state.MemberName, tenure Tenure, task state.TaskID, g state.Grant) {
		if len(g.Patterns) > 0 {
			stakes = append(stakes, Stake{Owner: owner, Tenure: tenure, Task: task, Patterns: g.Patterns, Except: state.OrEmpty(g.Except)})
		}
	}
	for _, m := range v.Charter.Roster() {
		if m.Stopped {
			continue
		}
		task, err := v.CurrentTask(m.Name)
		if err != nil {
			return nil, err
		}
		add(m.Name, TenureStanding, 0, state.Grant{Patterns: m.Owns})
		for _, g := range m.Absorbed {
			add(m.Name, TenureAbsorbed, 0, g)
		}
		for _, g := range v.Held[m.Name].Grants {
			tenure := TenureTaken
			if task != nil && slices.Equal(g.Patterns, task.Owns) {
				tenure = TenureTask
			}
			add(m.Name, tenure, v.Held[m.Name].Task, g)
		}
	}
	add("", TenureShared, 0, state.Grant{Patterns: v.Charter.Policy.Shared})
	waits, err := queue.Waits(v)
	if err != nil {
		return nil, err
	}
	for _, w := range waits {
		for _, g := range w.Grants() {
			add(w.Member, TenureQueued, w.Task, g)
		}
	}
	open, err := v.OpenTasks()
	for _, task := range open {
		if task.Status == state.Pending {
			add(task.Owner, TenureAwaited, task.ID, state.Grant{Patterns: task.Owns})
		}
	}
	return stakes, err
}

// Ownership explains who may change one path.
type Ownership struct {
	state.Verdict          // for the caller
	Stakes        []Stake  `json:"stakes"`   // every one whose patterns match
	Changed       []string `json:"unlanded"` // the unlanded work that changed it
}

// Who explains each file, given by its absolute path. A folder stands for the files in it.
func Who(ctx context.Context, s Session, files []string) ([]Ownership, error) {
	paths, err := checkout.PathsIn(ctx, s, files)
	if err != nil {
		return nil, err
	}
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	me := v.Charter.Members[s.Me()]
	if me == nil {
		me = v.Charter.Members[v.Charter.Lead]
	}
	verdicts, err := v.Judge(me, paths)
	if err != nil {
		return nil, err
	}
	stakes, err := stakes(v)
	if err != nil {
		return nil, err
	}
	unlanded, err := state.Handovers.Open(v)
	answers := make([]Ownership, len(paths))
	for i, path := range paths {
		answers[i] = Ownership{Verdict: verdicts[i], Changed: []string{}, Stakes: slices.DeleteFunc(slices.Clone(stakes), func(s Stake) bool {
			return !v.Fold(state.RegionOf([]state.Grant{s.grant()})).Match(path)
		})}
		for _, h := range unlanded {
			if work := state.DescribeWork([]*state.Handover{h}); slices.Contains(h.Files, path) && !slices.Contains(answers[i].Changed, work) {
				answers[i].Changed = append(answers[i].Changed, work)
			}
		}
	}
	return answers, err
}
