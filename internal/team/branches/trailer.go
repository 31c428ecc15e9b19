package branches

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// TaskTrailer names, in a linear history, the task that a commit is.
const TaskTrailer = "Teamctl-Task"

// TaskName is the value of that trailer.
func TaskName(team state.Name, id state.TaskID) string { return fmt.Sprintf("%s/%d", team, id) }

// LostTasks compares a rewritten base with the commit that it once had. It lists the tasks of teams
// with this name whose commits it has neither kept nor copied, as a rebase or an amend does.
// Where no commit names a task, it cannot tell.
func LostTasks(ctx context.Context, repo git.Repo, team state.Name, once, now git.Hash) (lost []state.TaskID, canTell bool, err error) {
	had, hadErr := tasksNamedIn(ctx, repo, team, once, now)
	has, err := tasksNamedIn(ctx, repo, team, now, once)
	canTell = len(had)+len(has) > 0
	for _, id := range had {
		if at := slices.Index(has, id); at >= 0 {
			has = slices.Delete(has, at, at+1)
		} else {
			lost = append(lost, id)
		}
	}
	return lost, canTell, fail.First(hadErr, err)
}

// tasksNamedIn lists a team's tasks that the commits of tip beyond another name, also in the body of a squash.
func tasksNamedIn(ctx context.Context, repo git.Repo, team state.Name, tip, known git.Hash) (ids []state.TaskID, err error) {
	prefix := fmt.Sprintf("%s: %s/", TaskTrailer, team)
	commits, err := repo.Mentioning(ctx, prefix, []git.Hash{tip}, []git.Hash{known})
	for _, c := range commits {
		for _, line := range slices.Concat(c.Trailers, strings.Split(c.Body, "\n")) {
			number, names := strings.CutPrefix(strings.TrimSpace(line), prefix)
			if id, err := state.ParseTaskID(number); names && err == nil {
				ids = append(ids, id)
			}
		}
	}
	return ids, err
}

// landingsFound says where the base has handovers that it was found to have: in
// the commit that gathered them, or else in one that names their task, as after
// a pull request was rebased or squashed. Beyond is what the base lacks of the
// gathered commits, and since is where the base was when work last landed.
func landingsFound(ctx context.Context, s Session, v *state.View, work []*state.Handover, beyond git.Graph, since, base git.Hash) (
	map[state.HandoverID]*state.Landing, error,
) {
	var named []git.Message
	if v.Charter.Linear() && len(work) > 0 {
		var err error
		earlier := append(state.CommitsOf(work), since)
		if named, err = s.Here().Repo().Mentioning(ctx, TaskTrailer+": ", []git.Hash{base}, earlier); err != nil {
			return nil, err
		}
	}
	landings := map[state.HandoverID]*state.Landing{}
	for _, h := range work {
		landing := state.Landing{}
		if h.Landing != nil {
			landing = *h.Landing
		}
		landing.Branch = v.Charter.Base
		if landing.Commit == "" || beyond.Has(landing.Commit) {
			landing.Commit, landing.Onto = commitOfTask(v, named, h.Task)
		}
		if h.Landing != nil || landing.Commit != "" {
			landings[h.ID] = &landing
		}
	}
	return landings, nil
}

// commitOfTask finds the commit that names a task, or else the task that it follows up.
func commitOfTask(v *state.View, commits []git.Message, id state.TaskID) (commit, parent git.Hash) {
	for id != 0 && len(commits) > 0 {
		line := TaskTrailer + ": " + TaskName(v.Charter.Name, id)
		for _, c := range slices.Backward(commits) { // an earlier team of the same name has had that number too
			// A host's squash lists the messages of its commits, with their trailers in its body.
			if len(c.Parents) > 0 && slices.Contains(slices.Concat(c.Trailers, strings.Split(c.Body, "\n")), line) {
				return c.Commit, c.Parents[0]
			}
		}
		task, _ := state.Tasks.Get(v, id) // one that cannot be read is not found
		if task == nil || task.Follows >= id {
			break
		}
		id = task.Follows
	}
	return "", ""
}
