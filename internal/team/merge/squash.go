package merge

import (
	"context"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// wordSquash writes the message of the one commit that a batch lands as, given those that it stands for.
func (m *merger) wordSquash(ctx context.Context, b *batch, commits []git.Message) (string, error) {
	convention, err := m.readConvention(ctx)
	if err != nil {
		return "", err
	}
	fresh := slices.DeleteFunc(slices.Clone(b.adds), m.gathered.has)
	own := slices.DeleteFunc(slices.Clone(fresh), func(h *state.Handover) bool { return !b.owns(h) })
	s := squash{team: m.s.Team(), title: b.Subject}
	for _, id := range state.TasksOf(slices.Concat(own, fresh)) {
		// One that cannot be read is only not named.
		if task, _ := state.Tasks.Get(m.v, id); task != nil && task.Status == state.Completed {
			s.tasks = append(s.tasks, task)
		}
	}
	for _, h := range own {
		s.notes = append(s.notes, h.Summary)
	}
	if len(s.tasks) > 0 && s.tasks[0].ID != b.Task && len(own) > 0 {
		s.title = s.tasks[0].Subject // the task itself was gathered earlier
	}
	history := git.Graph{}
	for _, commit := range commits {
		history[commit.Commit] = commit.Parents
	}
	mark, err := m.v.Landed()
	if err != nil {
		return "", err
	}
	made := map[git.Hash]bool{}
	for _, g := range mark.Gathered {
		made[g.Commit] = true
	}
	leading := firstTasksPart(history, own, fresh)
	for _, commit := range commits {
		// Work that was built on a gathered branch has the commits that were made there for other tasks.
		if len(commit.Parents) > 1 || made[commit.Commit] {
			continue
		}
		s.all = append(s.all, commit)
		if leading.Has(commit.Commit) {
			s.leading = append(s.leading, commit)
		}
	}
	return s.message(convention), nil
}

// firstTasksPart picks from a history the commits of the task with which own
// begins, without those of other tasks that it was built on.
func firstTasksPart(history git.Graph, own, all []*state.Handover) git.Graph {
	part := git.Graph{}
	for i, h := range all {
		if len(own) == 0 || h.Task != own[0].Task {
			continue
		}
		beneath := history.From(state.CommitsOf(all[:i])...)
		for commit, parents := range history.From(h.Commit) {
			if !beneath.Has(commit) {
				part[commit] = parents
			}
		}
	}
	return part
}

// readConvention goes by the policy, and else by the base's latest commits.
func (m *merger) readConvention(ctx context.Context) (convention, error) {
	if m.v.Charter.Policy.ConventionalCommits == state.Require {
		return convention{known: true, conventional: true}, nil
	}
	if m.convention == nil {
		const sample = 40
		subjects, err := m.s.Here().Repo().Subjects(ctx, m.base, sample)
		if err != nil {
			return convention{}, err
		}
		m.convention = new(conventionOf(subjects))
	}
	return *m.convention, nil
}
