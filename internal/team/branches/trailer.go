package branches

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// TaskTrailer names, in a linear history, the task that a commit is.
const TaskTrailer = "Teamctl-Task"

// TaskName is the value of that trailer.
func TaskName(team state.Name, id state.TaskID) string { return fmt.Sprintf("%s/%d", team, id) }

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
