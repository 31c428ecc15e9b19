package state

import (
	"slices"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/words"
)

// HandoverID is a handover's number, from 1.
type HandoverID int

// Handover records audited commits leaving a member's hands. It stays open
// until they have landed on the base.
type Handover struct {
	ID        HandoverID `toml:"id"`
	Member    MemberName `toml:"member"`
	Previous  HandoverID `toml:"previous,omitzero"` // the same member's
	Task      TaskID     `toml:"task,omitzero"`
	Cause     Event      `toml:"cause"`
	Commit    git.Hash   `toml:"commit"`
	From      []git.Hash `toml:"from,omitempty"` // the commits directly beneath its own; the first release leaves it out
	At        time.Time  `toml:"at"`
	Files     []string   `toml:"files"`
	Free      []string   `toml:"free,omitempty"`       // those of Files that the policy opened to it, though it did not hold them
	Summary   string     `toml:"summary,omitempty"`    // of work without a task
	FollowUps []TaskID   `toml:"follow_ups,omitempty"` // tasks that must end before it lands, and land with it
	LandedIn  git.Hash   `toml:"landed_in,omitempty"`
	Landing   *Landing   `toml:"landing,omitempty"` // once it has landed or is gathered
	Grants    []Grant    `toml:"grants,omitempty"`  // what the member held when they were audited
}

// Handovers is the table of handovers. The open ones have not landed.
var Handovers = table[HandoverID, Handover, *Handover]{Dir: "handovers"}

func (h *Handover) number() HandoverID { return h.ID }

// Validate checks a record as it is read or written.
func (h *Handover) Validate() error {
	return fail.First(
		Want(h.ID > 0, "id"),
		Want(h.Previous < h.ID, "previous"),
		Want(ValidName(h.Member), "member"),
		Want(ValidName(h.Cause), "cause"),
		Want(h.Commit.Valid(), "commit"),
		Want(Every(h.From, git.Hash.Valid), "from"),
		Want(h.LandedIn == "" || h.LandedIn.Valid(), "landed_in"),
		Want(h.Landing == nil || h.Landing.valid(), "landing"),
		Want(Every(h.Grants, Grant.Valid), "a pattern"),
	)
}

// ExclusiveFiles lists the changed files that the member held alone.
func (h *Handover) ExclusiveFiles() []string {
	return slices.DeleteFunc(slices.Clone(h.Files), func(path string) bool { return slices.Contains(h.Free, path) })
}

// FilesOf lists the files that any of the handovers change, sorted.
func FilesOf(work []*Handover) []string {
	var files []string
	for _, h := range work {
		files = append(files, h.Files...)
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

// NeededWork lists the unlanded handovers that m's task and files build on.
func (v *View) NeededWork(m *Member) ([]*Handover, error) {
	unlanded, err := Handovers.Open(v)
	if err != nil || len(unlanded) == 0 {
		return nil, err
	}
	region, err := v.Region(m)
	if err != nil {
		return nil, err
	}
	task, err := v.CurrentTask(m.Name)
	var sources []TaskID
	if task != nil {
		sources, err = v.sources(task)
	}
	return slices.DeleteFunc(unlanded, func(h *Handover) bool {
		wanted := func(id TaskID) bool { return id == h.Task || slices.Contains(h.FollowUps, id) }
		return !slices.ContainsFunc(sources, wanted) && !slices.ContainsFunc(h.Files, region.Match)
	}), err
}

// sources lists a task and those whose work it starts from. A dependency's
// commits contain its own dependencies', unless it made none: then they are
// followed. So are follow-ups, without which a dependency is known to be wrong.
func (v *View) sources(task *Task) ([]TaskID, error) {
	ids := append([]TaskID{task.ID}, task.After...)
	for i := 1; i < len(ids); i++ {
		dependency, err := Tasks.Get(v, ids[i])
		if dependency == nil || dependency.Open() {
			if err != nil && !v.Tolerate(err) {
				return nil, err
			}
			continue
		}
		further := dependency.FollowUps
		if len(dependency.Files) == 0 {
			further = slices.Concat(further, dependency.After)
		}
		for _, id := range further {
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids, nil
}

// DescribeWork names handovers by their tasks, or their authors where they have none.
func DescribeWork(work []*Handover) string {
	var parts []string
	if ids := TasksOf(work); len(ids) > 0 {
		parts = append(parts, "task "+words.Join(ids))
	}
	for _, h := range work {
		if part := string(h.Member) + "'s commits"; h.Task == 0 && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " and ")
}

// TasksOf lists the tasks that handovers belong to.
func TasksOf(work []*Handover) []TaskID {
	ids := []TaskID{}
	for _, h := range work {
		if h.Task != 0 && !slices.Contains(ids, h.Task) {
			ids = append(ids, h.Task)
		}
	}
	return ids
}

// CommitsOf lists the commits of handovers.
func CommitsOf(work []*Handover) []git.Hash {
	commits := make([]git.Hash, len(work))
	for i, h := range work {
		commits[i] = h.Commit
	}
	return commits
}
