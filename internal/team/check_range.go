package team

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/worktree"
)

// CommitVerdict is a Verdict on one file of one commit.
type CommitVerdict struct {
	Verdict
	Commit  git.Hash   `json:"commit"`
	Subject string     `json:"subject"`
	Member  MemberName `json:"member"` // whose commit it was taken to be
}

// CheckRange audits the commits of "A..B" as done would. It needs no member and
// writes nothing, so it runs in a fresh clone, on the team's branch as fetched.
// The refusal is nil when every commit passes.
func CheckRange(ctx context.Context, opts Options, span string) (verdicts []CommitVerdict, refusal, err error) {
	named := opts.As
	opts.As, opts.Offline = "", true
	s, v, err := openOrFetched(ctx, opts)
	if err != nil {
		return nil, nil, err
	}
	defer s.Close()
	from, to, toName, err := resolveRange(ctx, s.here.Repo(), span)
	if err != nil {
		return nil, nil, err
	}
	author, err := s.rangeAuthor(ctx, v, named, toName)
	if err != nil {
		return nil, nil, err
	}
	trusted, err := s.trusted(ctx, v, cmp.Or(author, v.charter.Members[v.charter.Lead]))
	if err != nil {
		return nil, nil, err
	}
	trusted = append(trusted, from)
	changes, err := worktree.OwnChanges(ctx, s.here.Repo(), to, trusted)
	if err != nil {
		return nil, nil, err
	}
	var suspects map[git.Hash][]*Member
	if author == nil && len(changes) > 0 {
		if suspects, err = s.branchesHolding(ctx, v, trusted); err != nil {
			return nil, nil, err
		}
	}
	verdicts = []CommitVerdict{}
	for _, change := range changes {
		m, judged, err := v.judgeAsAny(suspects[change.Commit], cmp.Or(author, v.charter.Members[v.charter.Lead]), change.Paths)
		if err != nil {
			return nil, nil, err
		}
		for _, d := range judged {
			verdicts = append(verdicts, CommitVerdict{Verdict: d, Commit: change.Commit, Subject: change.Subject, Member: m.Name})
		}
		if !v.charter.commands(m) {
			refusal = fail.First(refusal, s.checkSubjects(v, []worktree.Change{change}))
		}
	}
	return verdicts, fail.First(v.rangeRefusal(verdicts), refusal), nil
}

// rangeRefusal is the refusal for the first member who broke a rule, or nil.
func (v *view) rangeRefusal(verdicts []CommitVerdict) error {
	at := slices.IndexFunc(verdicts, CommitVerdict.refused)
	if at < 0 {
		return nil
	}
	first, byPath := verdicts[at], map[string]Verdict{}
	for _, d := range verdicts {
		if d.Member == first.Member {
			byPath[d.Path] = d.Verdict
		}
	}
	theirs := slices.SortedFunc(maps.Values(byPath), func(a, b Verdict) int { return cmp.Compare(a.Path, b.Path) })
	refusal := fail.Explain(v.refusal(v.charter.Members[first.Member], theirs))
	refusal.Hint = fmt.Sprintf("take those changes out of the commits, from %s on; or %s", first.Commit.Short(), refusal.Hint)
	return refusal
}

// judgeAsAny judges paths as the first suspect who may change them all, else as
// the first suspect. With no suspects it judges them as fallback.
func (v *view) judgeAsAny(suspects []*Member, fallback *Member, paths []string) (*Member, []Verdict, error) {
	for _, m := range suspects {
		if verdicts, err := v.judge(m, paths); err != nil || !slices.ContainsFunc(verdicts, Verdict.refused) {
			return m, verdicts, err
		}
	}
	m := append(suspects, fallback)[0]
	verdicts, err := v.judge(m, paths)
	return m, verdicts, err
}

// rangeAuthor returns the member who answers for the whole range: the one
// named, the one whose branch ends it, or the teammate who asks. Else it is nil.
func (s *Session) rangeAuthor(ctx context.Context, v *view, named, end string) (*Member, error) {
	if named != "" {
		return v.charter.Find(named)
	}
	ref, err := s.here.Repo().FullName(ctx, end)
	if err != nil {
		return nil, err
	}
	if m := v.charter.onBranch(ref.Namesake()); m != nil {
		return m, nil
	}
	if me := v.charter.Members[s.me]; me != nil && !v.charter.commands(me) {
		return me, nil
	}
	return nil, nil
}

// branchesHolding says for each unaudited commit on whose branches it is, here
// or as fetched. Author names are no evidence: agents share one.
func (s *Session) branchesHolding(ctx context.Context, v *view, trusted []git.Hash) (map[git.Hash][]*Member, error) {
	refs, err := s.here.Repo().Refs(ctx, "refs/heads/", "refs/remotes/")
	if err != nil {
		return nil, err
	}
	holding := map[git.Hash][]*Member{}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		if m := v.charter.onBranch(ref.Namesake()); m != nil {
			commits, err := s.here.Repo().CommitsBeyond(ctx, refs[ref], trusted)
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
		return "", "", "", fail.First(err, fail.BadRange.Errorf("%s and %s have no commit in common in this clone", names[0], names[1]).Hintf(deepen))
	}
	return ends[0], ends[1], names[1], nil
}

// openOrFetched reads the clone's own team, or else one that is only a
// remote-tracking branch. The caller closes the session.
func openOrFetched(ctx context.Context, opts Options) (*Session, *view, error) {
	var v *view
	s, err := Open(ctx, opts)
	if fail.NoTeam.Is(err) {
		s, v, err = openFetched(ctx, opts)
	} else if err == nil {
		v, err = s.readLocalAny(ctx)
	}
	if err == nil {
		s.Become(v.charter.ID, s.me, s.seat)
		v, err = s.live(v, nil)
	}
	if err != nil && s != nil {
		s.Close()
	}
	return s, v, err
}

func openFetched(ctx context.Context, opts Options) (*Session, *view, error) {
	here, err := git.Discover(opts.Dir)
	if err != nil {
		return nil, nil, err
	}
	refs, err := here.Repo().Refs(ctx, "refs/remotes/*/teamctl/*")
	if err != nil {
		return nil, nil, err
	}
	tips := map[Name]git.Hash{}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		name := Name(strings.TrimPrefix(string(ref.Namesake().Ref()), string(Name("").Ref())))
		if validName(name) && (opts.Team == "" || foldName(opts.Team) == string(name)) && (tips[name] == "" || strings.HasPrefix(string(ref), "refs/remotes/origin/")) {
			tips[name] = refs[ref]
		}
	}
	name, err := onlyTeam(slices.Sorted(maps.Keys(tips)))
	if fail.NoTeam.Is(err) {
		err = fail.NoTeam.Errorf("this clone has no team's branch to check against").
			Hintf("run `git fetch %s 'refs/heads/teamctl/*:refs/remotes/'%[1]s'/teamctl/*'`; the lead publishes it with `teamctl remote set %[1]s`", usualRemote(ctx, here.Repo()))
	}
	if err != nil {
		return nil, nil, err
	}
	s, err := connect(opts, here, name)
	if err != nil {
		return nil, nil, err
	}
	v, err := s.ViewAt(ctx, tips[name])
	return s, v, err
}
