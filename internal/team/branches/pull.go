package branches

import (
	"context"
	"errors"
	"fmt"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// Pulled is what came into a branch.
type Pulled struct {
	Branch git.Branch `json:"branch"`
	Merged []git.Hash `json:"merged"` // the commits that it lacked
	Files  []string   `json:"files"`  // what they changed there

	// The files whose uncommitted changes were merged with what came in.
	Carried []string `json:"carried,omitempty"`
	// The files that have got back others' changes, which the branch's commits took back by accident.
	Restored []string `json:"restored,omitempty"`
	// The files that hold markers: of either or, where the team shares files, of a merge that is yet to be committed.
	Conflicts []string `json:"conflicts,omitempty"`
	Unmarked  []string `json:"unmarked,omitempty"` // those of a merge in which git could set none
	Next      string   `json:"next,omitempty"`     // what to do about them
}

// Pull brings the base, the branch's upstream and the work that the caller
// builds on into its branch, and with from that teammate's commits so far. An
// unreachable remote is a note: what this clone has still comes in. Where the
// team shares files, a conflict is left in the worktree for the caller to settle.
func Pull(ctx context.Context, s Session, from string) (*Pulled, error) {
	return pull(ctx, s, from, false)
}

// pull needs the remote, and starts no merge that it cannot finish, if it is for a push.
func pull(ctx context.Context, s Session, from string, forPush bool) (*Pulled, error) {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	branch := me.Branch
	if branch == "" {
		if err := v.Charter.RequireCommand(me, "bring commits into this checkout, which is not a teammate's own"); err != nil {
			return nil, err
		}
		if branch, err = s.Here().Repo().CurrentBranch(ctx); branch == "" || s.Here().Root == "" {
			return nil, fail.First(err, fail.WrongBranch.Errorf("no branch is checked out here").Hintf("run `git switch BRANCH` first"))
		}
	}
	if from == "" && !forPush {
		// Settling out of turn would be in vain.
		if err := LineOf(s, v).Await(ctx, nil); err != nil {
			return nil, err
		}
	}
	if err := FetchUpstreams(ctx, s, v.Charter.Base, branch); err != nil {
		if forPush || fail.Explain(err).Class != fail.Unreachable {
			return nil, err
		}
		s.Notef("going on with what this clone has: %v", err)
	}
	request := Intake{Member: me.Name, Pull: true, Settles: v.Charter.Shares() && !forPush, Carries: !forPush}
	if from != "" {
		if request.Also, err = share(ctx, s, v, from); err != nil {
			return nil, err
		}
	}
	defer Tidy(ctx, s)
	pulled, err := TakeIn(ctx, s, request)
	if err != nil {
		return nil, reportConflict(ctx, s, v, err)
	}
	return pulled, nil
}

// permittedUpstream returns the tip of what a branch follows, if anything. It
// refuses commits that someone else pushed there and a teammate could not have
// made itself.
func permittedUpstream(
	ctx context.Context, s Session, v *state.View, me *state.Member, branch git.Branch, tip git.Hash,
) ([]git.Hash, error) {
	repo := s.Here().Repo()
	followed, err := repo.Tracking(ctx, branch)
	if err != nil || followed.Remote == "" {
		return nil, err
	}
	upstream, err := repo.Resolve(ctx, string(followed.Copy))
	if err != nil || upstream == "" || upstream == tip || me.Branch == "" {
		return state.NonEmpty(upstream), err
	}
	return state.NonEmpty(upstream), permitCommits(ctx, s, v, me, followed.String(), upstream, tip)
}

// permitCommits refuses what theirs has beyond tip, unless it is trusted or me could have made it.
func permitCommits(ctx context.Context, s Session, v *state.View, me *state.Member, name string, theirs, tip git.Hash) error {
	changes, err := OwnChanges(ctx, s, v, me, theirs, tip)
	if err != nil {
		return err
	}
	if err := v.Permit(me, PathsOf(changes)); err != nil {
		refusal := fail.Explain(err)
		refusal.Message = name + " has commits that cannot come in: " + refusal.Message
		return refusal
	}
	return nil
}

// reportConflict explains a failed pull, and tells the lead of a real conflict
// once, unless conflicts are their authors' to settle.
func reportConflict(ctx context.Context, s Session, v *state.View, err error) error {
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok && !conflict.Uncommitted && !v.Charter.Shares() {
		body := fmt.Sprintf("I cannot bring %s into my branch: %v", conflict.Commit.Short(), conflict)
		if err := s.TellLeadOnce(ctx, v, state.Message{Kind: state.KindNotice, Body: body}, conflict.Paths...); err != nil {
			s.Notef("the lead could not be told: %v", err)
		}
	}
	return ExplainConflict(err, "teamctl pull")
}
