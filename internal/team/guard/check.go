package guard

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/filequeue"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
)

// CheckFiles is Check for absolute paths. A folder stands for the files in it.
func CheckFiles(ctx context.Context, s Session, files []string) (verdicts []state.Verdict, refusal, err error) {
	paths, err := checkout.PathsIn(ctx, s, files)
	if err != nil {
		return nil, nil, err
	}
	return Check(ctx, s, paths)
}

// CheckStaged is Check for what the pre-commit hook would judge. It tells nobody.
func CheckStaged(ctx context.Context, s Session) (verdicts []state.Verdict, refusal, err error) {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return nil, nil, err
	}
	me, err := s.Self(v)
	if err != nil {
		return nil, nil, err
	}
	paths, err := aboutToCommit(ctx, s, v, me)
	if err != nil {
		return nil, nil, err
	}
	return Check(ctx, s, paths)
}

// Check says for each path, relative to the root, whether the caller may change
// it. The refusal is nil when it may change them all. It never waits for the
// network and tells nobody.
func Check(ctx context.Context, s Session, paths []string) (verdicts []state.Verdict, refusal, err error) {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return nil, nil, err
	}
	me, err := s.Self(v)
	if err != nil {
		return nil, nil, err
	}
	if verdicts, err = v.Judge(me, paths); err != nil {
		return nil, nil, err
	}
	if v.Charter.Shares() && slices.ContainsFunc(verdicts, state.Verdict.Refused) {
		own := s.Here()
		if seat, _ := s.SeatOf(me.Name); seat != nil { // a member can be driven from another checkout
			own = seat.Checkout
		}
		conflicts, err := branches.Settling(ctx, own)
		if err != nil {
			return nil, nil, err
		}
		for i, d := range verdicts {
			verdicts[i].Allowed = d.Allowed || slices.Contains(conflicts, d.Path)
		}
	}
	refusal = queue.Refusal(v, me, verdicts)
	if refusal != nil {
		return verdicts, refusal, nil
	}
	if err = filequeue.RequireCurrent(ctx, s, v, me, paths); fail.NotPulled.Is(err) {
		return verdicts, err, nil
	}
	return verdicts, nil, err
}
