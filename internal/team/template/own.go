package template

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// OwnFieldSource says what fills a field of this key in a team's own template.
func OwnFieldSource(key string) string {
	switch key {
	case "task", "subject":
		return "your task"
	case "files", "changes", "commit", "branch":
		return "your branch"
	}
	return ""
}

// Dir is the folder of a team's own templates.
const (
	Dir          = "templates"
	maxTemplates = 100
	maxFields    = 40
)

// Path is the file of a team's own template.
func Path(name string) string { return Dir + "/" + name + ".toml" }

// Validate checks a record as it is read or written.
func (tp *Template) Validate() error {
	line := func(text string) bool {
		return len(text) <= state.MaxSubjectLength && !strings.ContainsFunc(text, unicode.IsControl)
	}
	return fail.First(
		state.Want(line(tp.Title), "the title"),
		state.Want(len(tp.Fields) > 0 && len(tp.Fields) <= maxFields, "the number of fields"),
		state.Want(state.Every(tp.Fields, func(f Field) bool { return state.ValidName(f.Key) }), "a field's key"),
		state.Want(state.Every(tp.Fields, func(f Field) bool { return line(f.Label) && line(f.About) && state.Every(f.Choices, line) }),
			"a field's text"),
	)
}

// ParseField reads a field in short form: "key", "key=a|b" for a choice, and
// "key?" for one that may be left out.
func ParseField(text string) Field {
	key, choices, _ := strings.Cut(text, "=")
	key, optional := strings.CutSuffix(strings.TrimSpace(key), "?")
	return Field{Key: key, Optional: optional, Choices: strings.FieldsFunc(choices, func(c rune) bool { return c == '|' })}
}

// Draft checks a team's own template and fills in its title and labels.
func Draft(tp Template) (Template, error) {
	const usage = "run `teamctl templates add NAME --field KEY --field 'KEY=A|B' --field 'KEY?'`"
	name, err := state.ParseNamed[string]("template's name", tp.Name)
	if err != nil {
		return tp, err
	}
	if slices.ContainsFunc(Builtin(), func(builtin Template) bool { return builtin.Name == name }) {
		return tp, fail.BadTemplate.Errorf("%s is a built-in template", name).Hintf("choose another name")
	}
	if len(tp.Fields) == 0 || len(tp.Fields) > maxFields {
		return tp, fail.BadTemplate.Errorf("the template %s needs 1 to %d fields", name, maxFields).Hintf(usage)
	}
	title := cmp.Or(strings.TrimSpace(tp.Title), asLabel(name))
	draft := Template{Name: name, Title: title, Broadcast: tp.Broadcast, Question: tp.Question, Own: true}
	for _, f := range tp.Fields {
		if f.Key, err = state.ParseNamed[string]("field's key", state.FoldKey(cmp.Or(f.Key, f.Label))); err != nil {
			return tp, err
		}
		if _, taken := draft.field(f.Key); taken {
			return tp, fail.BadTemplate.Errorf("the template %s has the field %s twice", name, f.Key).Hintf(usage)
		}
		f.Label = cmp.Or(strings.TrimSpace(f.Label), asLabel(f.Key))
		draft.Fields = append(draft.Fields, f)
	}
	if err := draft.Validate(); err != nil {
		return tp, fail.BadTemplate.Errorf("in the template %s, %v: each is one line of at most %d bytes", name, err, state.MaxSubjectLength).
			Hintf(usage)
	}
	return draft, nil
}

func asLabel(name string) string {
	return strings.ToUpper(name[:1]) + strings.ReplaceAll(state.FoldKey(name)[1:], "_", " ")
}

// All lists the built-in templates, then the team's own.
func All(v *state.View) ([]Template, error) {
	files, err := v.Snap.List(Dir)
	if err != nil {
		return nil, err
	}
	all := Builtin()
	for _, file := range files {
		name := strings.TrimSuffix(file, ".toml")
		if !state.ValidName(name) {
			continue
		}
		tp, err := state.Load[Template](v, Path(name))
		if err != nil && !v.Tolerate(err) {
			return nil, err
		}
		if tp != nil {
			tp.Name, tp.Own = name, true
			for i, f := range tp.Fields {
				tp.Fields[i].From = OwnFieldSource(f.Key)
			}
			all = append(all, *tp)
		}
	}
	return all, nil
}

// Find picks a template by its name as typed.
func Find(all []Template, name string) (Template, error) {
	var names []string
	for _, tp := range all {
		if tp.Name == state.FoldName(name) {
			return tp, nil
		}
		names = append(names, tp.Name)
	}
	return Template{}, fail.UnknownTemplate.Errorf("there is no template %q", safetext.Excerpt(name, 60)).
		Hintf("the templates are: %s", words.Join(names))
}

// Store writes a team's own template.
func Store(t *state.Txn, tp Template) error {
	state.Put(t, Path(tp.Name), &tp)
	files, err := t.Snap.List(Dir)
	if len(files) > maxTemplates {
		return fail.TooLarge.Errorf("a team has at most %d templates of its own", maxTemplates).Hintf("run `teamctl templates remove NAME`")
	}
	return err
}
