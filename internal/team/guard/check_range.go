package guard

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// CommitVerdict is a Verdict on one file of one commit.
type CommitVerdict struct {
	state.Verdict
	Commit  git.Hash         `json:"commit"`
	Subject string           `json:"subject"`
	Member  state.MemberName `json:"member"` // whose commit it was taken to be
}

// CheckRange audits the commits of "A..B" as done would. It needs no member and
// writes nothing, so it runs in a fresh clone, on the team's branch as fetched.
// The refusal is nil when every commit passes.
func CheckRange(ctx context.Context, opts team.Options, span string) (verdicts []CommitVerdict, refusal, err error) {
	named := opts.As
	opts.As, opts.Offline = "", true
	s, v, err := openOrFetched(ctx, opts)
	if err != nil {
		return nil, nil, err
	}
	defer s.Close()
	from, to, toName, err := resolveRange(ctx, s.Here().Repo(), span)
	if err != nil {
		return nil, nil, err
	}
	author, err := rangeAuthor(ctx, s, v, named, toName)
	if err != nil {
		return nil, nil, err
	}
	trusted, err := branches.Trusted(ctx, s, v, cmp.Or(author, v.Charter.Members[v.Charter.Lead]))
	if err != nil {
		return nil, nil, err
	}
	trusted = append(trusted, from)
	changes, err := worktree.OwnChanges(ctx, s.Here().Repo(), to, trusted)
	if err != nil {
		return nil, nil, err
	}
	var suspects map[git.Hash][]*state.Member
	if author == nil && len(changes) > 0 {
		if suspects, err = branchesHolding(ctx, s, v, trusted); err != nil {
			return nil, nil, err
		}
	}
	verdicts = []CommitVerdict{}
	for _, change := range changes {
		m, judged, err := judgeAsAny(v, suspects[change.Commit], cmp.Or(author, v.Charter.Members[v.Charter.Lead]), change.Paths)
		if err != nil {
			return nil, nil, err
		}
		for _, d := range judged {
			verdicts = append(verdicts, CommitVerdict{Verdict: d, Commit: change.Commit, Subject: change.Subject, Member: m.Name})
		}
		if !v.Charter.Commands(m) {
			refusal = fail.First(refusal, branches.CheckSubjects(s, v, []worktree.Change{change}))
		}
	}
	return verdicts, fail.First(rangeRefusal(v, verdicts), refusal), nil
}

// rangeRefusal is the refusal for the first member who broke a rule, or nil.
func rangeRefusal(v *state.View, verdicts []CommitVerdict) error {
	at := slices.IndexFunc(verdicts, CommitVerdict.Refused)
	if at < 0 {
		return nil
	}
	first, byPath := verdicts[at], map[string]state.Verdict{}
	for _, d := range verdicts {
		if d.Member == first.Member {
			byPath[d.Path] = d.Verdict
		}
	}
	theirs := slices.SortedFunc(maps.Values(byPath), func(a, b state.Verdict) int { return cmp.Compare(a.Path, b.Path) })
	refusal := fail.Explain(v.Refusal(v.Charter.Members[first.Member], theirs))
	refusal.Hint = fmt.Sprintf("take those changes out of the commits, from %s on; or %s", first.Commit.Short(), refusal.Hint)
	return refusal
}

// judgeAsAny judges paths as the first suspect who may change them all, else as
// the first suspect. With no suspects it judges them as fallback.
func judgeAsAny(v *state.View, suspects []*state.Member, fallback *state.Member, paths []string) (*state.Member, []state.Verdict, error) {
	for _, m := range suspects {
		if verdicts, err := v.JudgeCommits(m, paths); err != nil || !slices.ContainsFunc(verdicts, state.Verdict.Refused) {
			return m, verdicts, err
		}
	}
	m := append(suspects, fallback)[0]
	verdicts, err := v.JudgeCommits(m, paths)
	return m, verdicts, err
}

// rangeAuthor returns the member who answers for the whole range: the one
// named, the one whose branch ends it, or the teammate who asks. Else it is nil.
func rangeAuthor(ctx context.Context, s Session, v *state.View, named, end string) (*state.Member, error) {
	if named != "" {
		return v.Charter.Find(named)
	}
	ref, err := s.Here().Repo().FullName(ctx, end)
	if err != nil {
		return nil, err
	}
	if m := v.Charter.OnBranch(ref.Namesake()); m != nil {
		return m, nil
	}
	if me := v.Charter.Members[s.Me()]; me != nil && !v.Charter.Commands(me) {
		return me, nil
	}
	return nil, nil
}

// branchesHolding says for each unaudited commit on whose branches it is, here
// or as fetched. Author names are no evidence: agents share one.
func branchesHolding(ctx context.Context, s Session, v *state.View, trusted []git.Hash) (map[git.Hash][]*state.Member, error) {
	refs, err := s.Here().Repo().Refs(ctx, "refs/heads/", "refs/remotes/")
	if err != nil {
		return nil, err
	}
	holding := map[git.Hash][]*state.Member{}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		if m := v.Charter.OnBranch(ref.Namesake()); m != nil {
			commits, err := s.Here().Repo().CommitsBeyond(ctx, refs[ref], trusted)
			if err != nil {
				return nil, err
			}
			for _, c := range commits {
				holding[c.Commit] = append(holding[c.Commit], m)
			}
		}
	}
	return holding, nil
}

// resolveRange reads A..B or A...B, in which a side left out is HEAD.
func resolveRange(ctx context.Context, repo git.Repo, span string) (from, to git.Hash, toName string, err error) {
	const deepen = "in a CI job, fetch the whole history of all branches (`git fetch --unshallow`, or fetch-depth: 0)"
	a, b, ok := strings.Cut(span, "..")
	if !ok {
		return "", "", "", fail.BadRange.Errorf("%q is not a range", span).Hintf("pass --range A..B, such as origin/main..HEAD")
	}
	names := [2]string{cmp.Or(a, "HEAD"), cmp.Or(strings.TrimPrefix(b, "."), "HEAD")}
	var ends [2]git.Hash
	for i, name := range names {
		if ends[i], err = repo.Resolve(ctx, name); ends[i] == "" {
			return "", "", "", fail.First(err, fail.BadRange.Errorf("%q names no commit in this clone", name).Hintf("check the name; %s", deepen))
		}
	}
	if common, err := repo.MergeBase(ctx, ends[0], ends[1]); common == "" {
		return "", "", "", fail.First(err, fail.BadRange.Errorf("%s and %s have no commit in common in this clone", names[0], names[1]).
			Hintf(deepen))
	}
	return ends[0], ends[1], names[1], nil
}

// openOrFetched reads the clone's own team, or else one that is only a
// remote-tracking branch. The caller closes the session.
func openOrFetched(ctx context.Context, opts team.Options) (*team.Session, *state.View, error) {
	var v *state.View
	s, err := team.Open(ctx, opts)
	if fail.NoTeam.Is(err) {
		s, v, err = openFetched(ctx, opts)
	} else if err == nil {
		v, err = s.ReadLocalAny(ctx)
	}
	if err == nil {
		s.Become(v.Charter.ID, s.Me(), s.Seat())
		v, err = s.Live(v, nil)
	}
	if err != nil && s != nil {
		s.Close()
	}
	return s, v, err
}

func openFetched(ctx context.Context, opts team.Options) (*team.Session, *state.View, error) {
	here, err := git.Discover(opts.Dir)
	if err != nil {
		return nil, nil, err
	}
	refs, err := here.Repo().Refs(ctx, "refs/remotes/*/teamctl/*")
	if err != nil {
		return nil, nil, err
	}
	tips := map[state.Name]git.Hash{}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		name := state.Name(strings.TrimPrefix(string(ref.Namesake().Ref()), string(state.Name("").Ref())))
		if state.ValidName(name) && (opts.Team == "" || state.FoldName(opts.Team) == string(name)) &&
			(tips[name] == "" || strings.HasPrefix(string(ref), "refs/remotes/origin/")) {
			tips[name] = refs[ref]
		}
	}
	name, err := team.OnlyTeam(slices.Sorted(maps.Keys(tips)))
	if fail.NoTeam.Is(err) {
		err = fail.NoTeam.Errorf("this clone has no team's branch to check against").
			Hintf("run `git fetch %s 'refs/heads/teamctl/*:refs/remotes/'%[1]s'/teamctl/*'`; the lead publishes it with `teamctl remote set %[1]s`", team.UsualRemoteOf(ctx, here.Repo()))
	}
	if err != nil {
		return nil, nil, err
	}
	s, err := team.Connect(opts, here, name)
	if err != nil {
		return nil, nil, err
	}
	v, err := s.ViewAt(ctx, tips[name])
	return s, v, err
}
