package team

import (
	"context"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/words"
)

// EventLand is handed-over work reaching the base.
const EventLand Event = "land"

// landed stands for every handover that has left the open table, so that
// nothing has to read the closed ones. Its commits are pinned: another clone can
// build on landed work before the base has been pushed.
type landed struct {
	Base git.Hash `toml:"base,omitempty"` // the base when work was last found there
	// Tip has the files of Base and descends from all landed work. It differs
	// from Base only after a squash or a rebase.
	Tip git.Hash `toml:"tip,omitempty"`
	// What `merge --into` has made, by which a squashed pull request is recognised.
	Gathered []gathering `toml:"gathered,omitempty"`
}

type gathering struct {
	Branch    git.Branch   `toml:"branch"`
	Commit    git.Hash     `toml:"commit"`
	Handovers []HandoverID `toml:"handovers"`
}

const landedPath = "landed.toml"

func (l *landed) validate() error {
	return fail.First(
		want(l.Base == "" && l.Tip == "" || l.Base.Valid() && l.Tip.Valid(), "base or tip"),
		want(every(l.Gathered, func(g gathering) bool { return g.Branch.Valid() && g.Commit.Valid() }), "gathered"),
	)
}

func (v *view) landed() (*landed, error) { return loadOrZero[landed](v, landedPath) }

// bridge is Tip if the base itself does not descend from the landed work.
func (l *landed) bridge() git.Hash {
	if l.Tip == l.Base {
		return ""
	}
	return l.Tip
}

// baseTip is the commit that work builds on and lands on: the base, or its
// upstream where that is ahead. Only the lead's clone moves the base, so in
// other clones the upstream always counts. It is empty if this clone has neither.
func (s *Session) baseTip(ctx context.Context, v *view) (git.Hash, error) {
	tips, err := s.here.Repo().BranchAndUpstream(ctx, v.charter.Base)
	if err != nil || len(tips) == 0 {
		return "", err
	}
	local, upstream := tips[0], tips[len(tips)-1]
	if local == upstream || !s.inLeadsClone(v) {
		return upstream, nil
	}
	if ahead, err := s.here.Repo().IsAncestor(ctx, local, upstream); err != nil || ahead {
		return upstream, err
	}
	return local, nil
}

func (s *Session) inLeadsClone(v *view) bool {
	return s.seat == nil || v.charter.Members[v.charter.Lead].Clone == s.seat.Clone
}

// describeWork names handovers by their tasks, or their authors where they have none.
func describeWork(work []*handover) string {
	var parts []string
	if ids := tasksOf(work); len(ids) > 0 {
		parts = append(parts, "task "+words.Join(ids))
	}
	for _, h := range work {
		if part := string(h.Member) + "'s commits"; h.Task == 0 && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " and ")
}

func tasksOf(work []*handover) []TaskID {
	ids := []TaskID{}
	for _, h := range work {
		if h.Task != 0 && !slices.Contains(ids, h.Task) {
			ids = append(ids, h.Task)
		}
	}
	return ids
}

func commitsOf(work []*handover) []git.Hash {
	commits := make([]git.Hash, len(work))
	for i, h := range work {
		commits[i] = h.Commit
	}
	return commits
}

// known drops the empty hashes.
func known(commits ...git.Hash) []git.Hash {
	return slices.DeleteFunc(commits, func(commit git.Hash) bool { return commit == "" })
}
