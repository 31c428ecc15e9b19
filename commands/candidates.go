package commands

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/agent/cli"
	"teamctl/internal/git"
	"teamctl/internal/plan/teamfile"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
	"teamctl/internal/team/template"
)

// candidate is a value that a shell can offer, and a few words on it.
type candidate struct{ value, about string }

func (c candidate) completion(head string) cobra.Completion {
	// In bash, cobra's script never matches a described value that has a comma.
	if c.about == "" || head != "" {
		return head + c.value
	}
	return cobra.CompletionWithDesc(head+c.value, safetext.Excerpt(c.about, 50))
}

// each makes a candidate of every item. A shell has no way to show an error, so
// the callers pass on whatever they could read.
func each[T any](items []T, describe func(T) candidate) []candidate {
	found := make([]candidate, len(items))
	for i, item := range items {
		found[i] = describe(item)
	}
	return found
}

func bare[T ~string](value T) candidate { return candidate{value: string(value)} }

func distinct(found []candidate) []candidate {
	slices.SortFunc(found, func(a, b candidate) int { return strings.Compare(a.value, b.value) })
	return slices.Compact(found)
}

// candidates lists what one word of a placeholder stands for.
func (a *app) candidates(ctx context.Context, s slot, word string) []candidate {
	noun, _, _ := strings.Cut(s.command, " ")
	switch {
	case word == strings.ToLower(word):
		return []candidate{bare(word)}
	case word == "TEAM" && (s.flag != "" || noun != "init"):
		teams, _ := team.Stored(ctx, a.dir)
		return each(teams, bare)
	case word == "REMOTE":
		remotes, _ := git.At(a.dir).RemoteNames(ctx)
		return each(remotes, bare)
	case word == "BRANCH" || word == "BASE" || word == "A":
		return a.branches(ctx)
	case word == "KEY" && noun == "config":
		policy, _ := a.settings(ctx, lifecycle.ScopeTeam)
		local, _ := a.settings(ctx, lifecycle.ScopeLocal)
		return each(append(policy, local...), func(s lifecycle.Setting) candidate { return candidate{s.Key, s.Help} })
	case word == "AGENT":
		local, _ := clone.LocalAt(a.dir)
		return each(cli.Names(local.Agents), bare)
	case word == "NAME" && s.flag == "" && noun == "presets":
		return each(teamfile.Presets(), func(p teamfile.Preset) candidate { return bare(p.Name) })
	case s.flag != "as" && noun == "init", s.flag == "" && strings.HasSuffix(s.command, "add") && word == "NAME":
		return nil // these take new names
	}
	session, err := a.open(ctx)
	if err != nil {
		return nil
	}
	switch word {
	case "NAME", "NAMES", "MEMBER", "PROVIDER":
		if s.flag == "template" || s.flag == "" && noun == "templates" {
			templates, _ := mail.Templates(ctx, session)
			return each(templates, func(t template.Template) candidate { return candidate{t.Name, t.Title} })
		}
		return memberCandidates(ctx, session, s)
	case "TYPE":
		members, _ := insight.Members(ctx, session)
		return distinct(each(members, func(m *insight.MemberInfo) candidate { return bare(m.Type) }))
	case "KIND":
		return kindCandidates(ctx, session)
	case "ID", "IDS":
		return idCandidates(ctx, session, s)
	}
	return nil
}

func (a *app) branches(ctx context.Context) []candidate {
	refs, _ := git.At(a.dir).Refs(ctx, "refs/heads/")
	var found []candidate
	for ref := range refs {
		if branch, _ := ref.Branch(); !strings.HasPrefix(string(ref), string(state.Name("").Ref())) {
			found = append(found, bare(branch))
		}
	}
	return distinct(found)
}

// kindCandidates lists the kinds of event and message that the team has had lately.
func kindCandidates(ctx context.Context, session *team.Session) []candidate {
	entries, _ := insight.Log(ctx, session, insight.LogFilter{Limit: 200})
	var found []candidate
	for _, e := range entries {
		found = append(append(found, bare(e.Event)), each(e.Messages, func(m *state.Message) candidate { return bare(m.Kind) })...)
	}
	return distinct(found)
}

func memberCandidates(ctx context.Context, session *team.Session, s slot) []candidate {
	members, _ := insight.Members(ctx, session)
	if s.flag == "" && (s.command == "send" || s.command == "shutdown request") {
		members = slices.DeleteFunc(members, func(m *insight.MemberInfo) bool { return m.Name == session.Me() || m.State == insight.ShutDown })
	}
	return each(members, func(m *insight.MemberInfo) candidate {
		return candidate{string(m.Name), role(m) + ", " + string(m.State)}
	})
}
