package team

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// typedPattern spells a pattern so that a command reads it back as it is, and
// not as an option, a list or prose. If no spelling does, it gives a placeholder.
func typedPattern(p ownership.Pattern) string {
	escaped := strings.NewReplacer(" ", `\ `, "`", "\\`", "|", `\|`, "，", `\，`, "、", `\、`, "；", `\；`).Replace(string(p))
	for _, text := range []string{string(p), "./" + string(p), "./" + escaped, "{" + escaped + "}"} {
		// A name without a dot may be read as a folder, which still covers the file.
		read, err := ownership.Parse([]string{text}, nil)
		if err == nil && text[0] != '-' && len(read) == 1 && (read[0] == p || read[0] == p+"/**") {
			return text
		}
	}
	return "GLOB"
}

// typedSet is typedPattern for a set, as one argument.
func typedSet(set ownership.Set) string {
	texts := make([]string, len(set))
	for i, p := range set {
		body, excludes := strings.CutPrefix(string(p), "!")
		if texts[i] = typedPattern(ownership.Pattern(body)); excludes {
			texts[i] = "!" + texts[i]
		}
	}
	return words.Join(texts)
}

// howToUnstage says how to take the refused files, and no others, out of a commit.
func howToUnstage(verdicts []Verdict) string {
	const most = 100 // the next refusal names the rest
	var paths []string
	for _, d := range verdicts {
		if d.refused() && len(paths) < most {
			paths = append(paths, d.Path)
		}
	}
	return words.Sprintf("to commit the rest, first run `git restore --staged -- %s`; your edits stay", git.Pathspecs(paths))
}

// UsualRemote is the git remote for a hint to name: the team's, origin, or
// else the first there is.
func (s *Session) UsualRemote(ctx context.Context) string {
	if state, linked := s.Link(); linked {
		return state.Name
	}
	return usualRemote(ctx, s.here.Repo())
}

func usualRemote(ctx context.Context, repo git.Repo) string {
	if names, _ := repo.RemoteNames(ctx); len(names) > 0 && !slices.Contains(names, "origin") {
		return names[0]
	}
	return "origin"
}

// baseOnRemote finds where the base can be fetched from, if anywhere.
func (s *Session) baseOnRemote(ctx context.Context, v *view) (remote string, branch git.Ref) {
	followed, _ := s.here.Repo().Tracking(ctx, v.charter.Base)
	if remote = followed.Remote; remote == "" {
		remote, _ = s.remoteFor(ctx, v)
	}
	return remote, cmp.Or(followed.Branch, v.charter.Base).Ref()
}

// howToGetBase says how to give this clone the base branch.
func (s *Session) howToGetBase(ctx context.Context, v *view) string {
	create := words.Sprintf("create it with `git branch %s COMMIT`", v.charter.Base)
	if remote, theirs := s.baseOnRemote(ctx, v); remote != "" {
		return words.Sprintf("fetch it with `git fetch %s %s:%s`, or %s", remote, theirs, v.charter.Base.Ref(), create)
	}
	return create
}

// howToCatchUp says how to give the base the commit that had landed on it. The
// options overrule pull.rebase, pull.ff and merge.ff.
func (s *Session) howToCatchUp(ctx context.Context, v *view, landed git.Hash) string {
	hint := words.Sprintf("bring the work back with `git merge %s --ff --no-edit`, or drop it for good with `git merge -s ours %[1]s --no-ff --no-edit`", landed.Short())
	if remote, theirs := s.baseOnRemote(ctx, v); remote != "" {
		hint = words.Sprintf("run `git pull --no-rebase --ff --no-edit %s %s`; if it was reset, %s", remote, theirs, hint)
	}
	return words.Sprintf("with %s checked out, %s", v.charter.Base, hint)
}
