package teamfile

import (
	"cmp"
	"slices"
	"strings"

	"teamctl/internal/agentspec"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
	"teamctl/ownership"
)

// member is a member as it was written.
type member struct {
	name, kind, branch, agent, model word
	owns                             []word
	readOnly, noWorktree             bool

	standing ownership.Set
}

func (r *reader) setLead(lead member) {
	name := lifecycle.DefaultLead
	if lead.name.text != "" {
		var err error
		name, err = state.ParseMemberName(lead.name.text)
		r.check(lead.name.place, err)
		r.file.Spec.Lead = string(name)
	}
	r.setAgent(name, lead.agent)
	r.setModel(name, lead.model)
}

func (r *reader) lead() string { return cmp.Or(r.file.Spec.Lead, string(lifecycle.DefaultLead)) }

// setAgent takes a name only: a command in a shared file would be run by whoever opens it.
func (r *reader) setAgent(name state.MemberName, agent word) {
	if agent.text == "" {
		return
	}
	parsed, err := state.ParseName(agent.text)
	if err != nil {
		r.faultf(agent.place, "agent is a name such as claude, codex or gemini, never a command; define others in the clone's configuration")
	}
	if r.file.Agents == nil {
		r.file.Agents = map[state.MemberName]string{}
	}
	r.file.Agents[name] = string(parsed)
}

func (r *reader) setModel(name state.MemberName, model word) {
	if model.text == "" {
		return
	}
	parsed, err := agentspec.ParseModel(model.text)
	if err != nil {
		r.faultf(model.place, "%v", err)
	}
	if r.file.Models == nil {
		r.file.Models = map[state.MemberName]string{}
	}
	r.file.Models[name] = parsed
}

func (r *reader) checkMembers() {
	if len(r.members) >= state.MaxMembers {
		r.faultf(r.members[state.MaxMembers-1].name.place, "a team has at most %d members", state.MaxMembers)
		r.members = r.members[:state.MaxMembers-1]
	}
	for i, m := range r.members {
		spec := r.checkMember(m)
		for _, earlier := range r.members[:i] {
			r.checkPair(earlier, m)
		}
		r.file.Spec.Members = append(r.file.Spec.Members, spec)
	}
}

func (r *reader) checkMember(m *member) lifecycle.MemberSpec {
	if strings.TrimSpace(m.name.text) == "" {
		r.faultf(m.name.place, "this member has no name")
	} else if name, err := state.ParseMemberName(m.name.text); r.check(m.name.place, err) {
		m.name.text = string(name)
		r.setAgent(name, m.agent)
		r.setModel(name, m.model)
	}
	if m.name.text == r.lead() {
		r.faultf(m.name.place, "%s is the lead, which is not listed among the members", m.name.text)
	}
	kind, err := state.ParseMemberType(cmp.Or(m.kind.text, string(lifecycle.DefaultType)))
	r.check(m.kind.place, err)
	m.kind.text, m.standing = string(kind), r.parseOwns(m.owns)
	if m.readOnly && len(m.owns) > 0 {
		r.faultf(m.owns[0].place, "%s cannot be read-only and own files", m.name.text)
	}
	if m.noWorktree && m.branch.text != "" {
		r.faultf(m.branch.place, "%s has no worktree, and so no branch", m.name.text)
	}
	return lifecycle.MemberSpec{
		Name: m.name.text, Type: m.kind.text, Owns: textsOf(m.owns), ReadOnly: m.readOnly, Branch: r.branch(m.branch), NoWorktree: m.noWorktree,
	}
}

func (r *reader) checkPair(earlier, m *member) {
	if m.name.text != "" && m.name.text == earlier.name.text {
		r.faultf(m.name.place, "the name %s is already taken at %s", m.name.text, earlier.name.place)
	}
	if m.branch.text != "" && m.branch.text == earlier.branch.text {
		r.faultf(m.branch.place, "the branch %s is already %s's", m.branch.text, earlier.name.text)
	}
	if len(m.standing) == 0 || len(earlier.standing) == 0 {
		return
	}
	path, found, err := ownership.Overlap(ownership.Of(earlier.standing), ownership.Of(m.standing))
	if r.check(m.owns[0].place, err) && found {
		r.faultf(m.owns[0].place, "%s and %s would both hold %s; narrow one (a leading ! excludes)", earlier.name.text, m.name.text, path)
	}
}

// parseOwns checks a list of patterns, blaming each fault on its own line where it can.
func (r *reader) parseOwns(words []word) ownership.Set {
	if len(words) == 0 {
		return nil
	}
	set, err := r.patterns(textsOf(words))
	if err == nil {
		return set
	}
	before := len(r.faults)
	for _, w := range words[:min(len(words), maxShown)] {
		_, err := r.patterns([]string{"**", w.text}) // alone, an exclusion would be a fault
		r.check(w.place, err)
	}
	if len(r.faults) == before {
		r.check(words[0].place, err)
	}
	return nil
}

func (r *reader) member(name string) *member {
	if i := slices.IndexFunc(r.members, func(m *member) bool { return m.name.text == name }); i >= 0 {
		return r.members[i]
	}
	return nil
}

func textsOf(words []word) []string {
	var texts []string
	for _, w := range words {
		texts = append(texts, w.text)
	}
	return texts
}
