package team

import (
	"context"
	"errors"
	"fmt"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/worktree"
)

// Pulled is what came into a branch.
type Pulled struct {
	Branch git.Branch `json:"branch"`
	Merged []git.Hash `json:"merged"` // the commits that it lacked
	Files  []string   `json:"files"`  // what they changed there
}

// Pull brings the base, the branch's upstream and the work that the caller
// builds on into its branch, and with from that teammate's commits so far. An
// unreachable remote is a note: what this clone has still comes in.
func (s *Session) Pull(ctx context.Context, from string) (*Pulled, error) {
	return s.pull(ctx, from, func(err error) error {
		s.notef("going on with what this clone has: %v", err)
		return nil
	})
}

func (s *Session) pull(ctx context.Context, from string, unreachable func(error) error) (*Pulled, error) {
	v, me, err := s.readAsActor(ctx)
	if err != nil {
		return nil, err
	}
	pulled, repo := &Pulled{Branch: me.Branch}, s.here.Repo()
	if me.Branch == "" {
		if err := v.charter.requireCommand(me, "bring commits into this checkout, which is not a teammate's own"); err != nil {
			return nil, err
		}
		if pulled.Branch, err = repo.CurrentBranch(ctx); pulled.Branch == "" || s.here.Root == "" {
			return nil, fail.First(err, fail.WrongBranch.Errorf("no branch is checked out here").Hintf("run `git switch BRANCH` first"))
		}
	}
	if err := s.fetchUpstreams(ctx, v.charter.Base, pulled.Branch); err != nil {
		if fail.Explain(err).Class != fail.Unreachable {
			return nil, err
		}
		if err := unreachable(err); err != nil {
			return nil, err
		}
	}
	if v, err = s.afterParking(ctx, v, me); err != nil {
		return nil, explainConflict(err, "teamctl pull")
	}
	before, err := repo.Resolve(ctx, string(pulled.Branch.Ref()))
	if before == "" {
		return nil, fail.First(err, fail.WrongBranch.Errorf("the branch %s does not exist", pulled.Branch).Hintf("run `teamctl doctor`"))
	}
	also, err := s.permittedUpstream(ctx, v, me, pulled.Branch, before)
	if err != nil {
		return nil, err
	}
	if from != "" {
		shared, err := s.share(ctx, v, from)
		if err != nil {
			return nil, err
		}
		also = append(also, shared...)
	}
	if v, err = s.readLocal(ctx); err != nil {
		return nil, err
	}
	if me.Branch == "" {
		var work []*handover
		if work, err = v.neededWork(me); err == nil {
			pulled.Merged, err = s.bringIn(ctx, v, me, s.here, pulled.Branch, append(also, commitsOf(work)...))
		}
	} else {
		pulled.Merged, err = s.takeIn(ctx, v, me, also...)
	}
	if err != nil {
		return nil, s.reportConflict(ctx, v, err)
	}
	if len(pulled.Merged) > 0 {
		pulled.Files, err = repo.ChangedPaths(ctx, before, git.Hash(pulled.Branch.Ref()))
	}
	pulled.Merged, pulled.Files = orEmpty(pulled.Merged), orEmpty(pulled.Files)
	return pulled, err
}

// permittedUpstream returns the tip of what a branch follows, if anything. It
// refuses commits that someone else pushed there and a teammate could not have
// made itself.
func (s *Session) permittedUpstream(ctx context.Context, v *view, me *Member, branch git.Branch, tip git.Hash) ([]git.Hash, error) {
	repo := s.here.Repo()
	followed, err := repo.Tracking(ctx, branch)
	if err != nil || followed.Remote == "" {
		return nil, err
	}
	upstream, err := repo.Resolve(ctx, string(followed.Copy))
	if err != nil || upstream == "" || upstream == tip || me.Branch == "" {
		return known(upstream), err
	}
	trusted, err := s.trusted(ctx, v, me)
	if err != nil {
		return nil, err
	}
	changes, err := worktree.OwnChanges(ctx, repo, upstream, append(trusted, tip))
	if err != nil {
		return nil, err
	}
	if err := v.permit(me, pathsOf(changes)); err != nil {
		refusal := fail.Explain(err)
		refusal.Message = followed.String() + " has commits that cannot come in: " + refusal.Message
		return nil, refusal
	}
	return known(upstream), nil
}

// reportConflict explains a failed pull, and tells the lead of a real conflict once.
func (s *Session) reportConflict(ctx context.Context, v *view, err error) error {
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok && !conflict.Uncommitted {
		body := fmt.Sprintf("I cannot bring %s into my branch: %v", conflict.Commit.Short(), conflict)
		if err := s.tellLeadOnce(ctx, v, Message{Kind: KindNotice, Body: body}, conflict.Paths...); err != nil {
			s.notef("the lead could not be told: %v", err)
		}
	}
	return explainConflict(err, "teamctl pull")
}
