package teamfile

import (
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"teamctl/internal/git"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
	"teamctl/internal/team/template"
)

func (r *reader) readTOML(path, text string) {
	root := r.parseTOML(path, text)
	if root == nil {
		return
	}
	if len(root.parts) == 0 {
		r.faultf(root.place, "it is empty")
	}
	var name, base word
	var lead member
	r.table(root, "the team", keys{
		"name": r.word(&name),
		"base": r.word(&base),
		"lead": func(v *value) {
			if v.kind == unstable.Table {
				r.table(v, "the lead", keys{"name": r.word(&lead.name), "agent": r.word(&lead.agent), "model": r.word(&lead.model)})
			} else {
				r.word(&lead.name)(v)
			}
		},
		"policy":    r.readPolicy,
		"members":   r.readMembers,
		"tasks":     r.readTasks,
		"templates": r.readTemplates,
	})
	if name.line > 0 {
		parsed, err := state.ParseName(name.text)
		r.check(name.place, err)
		r.file.Spec.Name = string(parsed)
	}
	r.file.Spec.Base = r.branch(base)
	r.setLead(lead)
}

func (r *reader) branch(w word) git.Branch {
	branch := git.Branch(strings.TrimSpace(w.text))
	if branch != "" && !branch.Valid() {
		r.faultf(w.place, "%.60q cannot be a branch's name", w.text)
	}
	return branch
}

// readMembers reads both [[members]] with a name and [members.NAME].
func (r *reader) readMembers(list *value) {
	if !r.expect(list, "[[members]] tables", unstable.Array, unstable.Table) {
		return
	}
	for _, v := range list.parts {
		m := &member{name: word{place: v.place}}
		if list.kind == unstable.Table {
			if v.kind != unstable.Table {
				r.faultf(list.place, "write [[members]], with two brackets, above each member")
				return
			}
			m.name.text = v.key
		}
		if v.kind == unstable.String { // members = ["alice", "bob:tester"], as for --member
			name, kind, _ := strings.Cut(v.text, ":")
			m.name.text, m.kind = name, word{v.place, kind}
		} else {
			r.table(v, "a member", keys{
				"name": r.word(&m.name), "type": r.word(&m.kind), "owns": r.words(&m.owns), "read_only": r.flag(&m.readOnly),
				"branch": r.word(&m.branch), "agent": r.word(&m.agent), "model": r.word(&m.model), "no_worktree": r.flag(&m.noWorktree),
			})
		}
		r.members = append(r.members, m)
	}
}

func (r *reader) readTasks(list *value) {
	if !r.expect(list, "[[tasks]] tables, with two brackets", unstable.Array) {
		return
	}
	for _, v := range list.parts {
		t := &task{subject: word{place: v.place}}
		r.table(v, "a task", keys{
			"id": r.word(&t.id), "subject": r.word(&t.subject), "description": r.word(&t.description), "owns": r.words(&t.owns),
			"after": r.words(&t.after), "plan": r.flag(&t.plan), "assign": r.word(&t.assign), "for": r.word(&t.forType),
		})
		r.tasks = append(r.tasks, t)
	}
}

func (r *reader) readPolicy(table *value) {
	policy := state.DefaultPolicy()
	known := keys{}
	for _, key := range lifecycle.PolicyKeys() {
		known[key] = func(v *value) {
			var texts []string
			for _, item := range v.items() {
				if r.expect(item, "a value or a list of values", unstable.String, unstable.Integer, unstable.Bool) {
					texts = append(texts, item.text)
				}
			}
			// A copy keeps one bad value from being blamed on the keys after it.
			if changed := policy; r.check(v.place, changed.Set(key, texts, r.patterns)) {
				policy, r.file.Stated = changed, append(r.file.Stated, key)
			}
		}
	}
	r.table(table, "the policy", known)
	r.file.Spec.Policy = &policy
}

func (r *reader) readTemplates(table *value) {
	if !r.expect(table, "[templates.NAME] tables", unstable.Table) {
		return
	}
	for _, v := range table.parts {
		var title word
		tp := template.Template{Name: v.key}
		r.table(v, "a template", keys{
			"title":     r.word(&title),
			"broadcast": r.flag(&tp.Broadcast),
			"question":  r.flag(&tp.Question),
			"fields": func(list *value) {
				for _, item := range list.items() {
					tp.Fields = append(tp.Fields, r.readField(item))
				}
			},
		})
		tp.Title = title.text
		tp, err := template.Draft(tp)
		r.check(v.place, err)
		r.file.Spec.Templates = append(r.file.Spec.Templates, tp)
	}
}

func (r *reader) readField(v *value) (field template.Field) {
	if v.kind == unstable.String {
		return template.ParseField(v.text)
	}
	var key, label, about word
	var choices []word
	r.table(v, "a field", keys{
		"key": r.word(&key), "label": r.word(&label), "about": r.word(&about), "choices": r.words(&choices), "optional": r.flag(&field.Optional),
	})
	field.Key, field.Label, field.About = key.text, label.text, about.text
	for _, choice := range choices {
		field.Choices = append(field.Choices, choice.text)
	}
	return field
}
