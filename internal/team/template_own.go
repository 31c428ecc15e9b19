package team

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/words"
)

// EventTemplate is a change to the team's own templates.
const EventTemplate Event = "template"

const (
	templatesDir = "templates"
	maxTemplates = 100
	maxFields    = 40
)

func templatePath(name string) string { return templatesDir + "/" + name + ".toml" }

func (tp *Template) validate() error {
	line := func(text string) bool {
		return len(text) <= maxSubjectLength && !strings.ContainsFunc(text, unicode.IsControl)
	}
	return fail.First(
		want(line(tp.Title), "the title"),
		want(len(tp.Fields) > 0 && len(tp.Fields) <= maxFields, "the number of fields"),
		want(every(tp.Fields, func(f Field) bool { return validName(f.Key) }), "a field's key"),
		want(every(tp.Fields, func(f Field) bool { return line(f.Label) && line(f.About) && every(f.Choices, line) }), "a field's text"),
	)
}

// ParseField reads a field in short form: "key", "key=a|b" for a choice, and
// "key?" for one that may be left out.
func ParseField(text string) Field {
	key, choices, _ := strings.Cut(text, "=")
	key, optional := strings.CutSuffix(strings.TrimSpace(key), "?")
	return Field{Key: key, Optional: optional, Choices: strings.FieldsFunc(choices, func(c rune) bool { return c == '|' })}
}

// DraftTemplate checks a team's own template and fills in its title and labels.
func DraftTemplate(tp Template) (Template, error) {
	const usage = "run `teamctl templates add NAME --field KEY --field 'KEY=A|B' --field 'KEY?'`"
	name, err := parseName[string]("template's name", tp.Name)
	if err != nil {
		return tp, err
	}
	if slices.ContainsFunc(BuiltinTemplates(), func(builtin Template) bool { return builtin.Name == name }) {
		return tp, fail.BadTemplate.Errorf("%s is a built-in template", name).Hintf("choose another name")
	}
	if len(tp.Fields) == 0 || len(tp.Fields) > maxFields {
		return tp, fail.BadTemplate.Errorf("the template %s needs 1 to %d fields", name, maxFields).Hintf(usage)
	}
	draft := Template{Name: name, Title: cmp.Or(strings.TrimSpace(tp.Title), asLabel(name)), Broadcast: tp.Broadcast, Own: true}
	for _, f := range tp.Fields {
		if f.Key, err = parseName[string]("field's key", foldKey(cmp.Or(f.Key, f.Label))); err != nil {
			return tp, err
		}
		if _, taken := draft.field(f.Key); taken {
			return tp, fail.BadTemplate.Errorf("the template %s has the field %s twice", name, f.Key).Hintf(usage)
		}
		f.Label = cmp.Or(strings.TrimSpace(f.Label), asLabel(f.Key))
		draft.Fields = append(draft.Fields, f)
	}
	if err := draft.validate(); err != nil {
		return tp, fail.BadTemplate.Errorf("in the template %s, %v: each is one line of at most %d bytes", name, err, maxSubjectLength).Hintf(usage)
	}
	return draft, nil
}

func asLabel(name string) string {
	return strings.ToUpper(name[:1]) + strings.ReplaceAll(foldKey(name)[1:], "_", " ")
}

// templates lists the built-in templates, then the team's own.
func (v *view) templates() ([]Template, error) {
	files, err := v.snap.List(templatesDir)
	if err != nil {
		return nil, err
	}
	all := BuiltinTemplates()
	for _, file := range files {
		name := strings.TrimSuffix(file, ".toml")
		if !validName(name) {
			continue
		}
		tp, err := load[Template](v, templatePath(name))
		if err != nil && !v.tolerate(err) {
			return nil, err
		}
		if tp != nil {
			tp.Name, tp.Own = name, true
			for i, f := range tp.Fields {
				tp.Fields[i].From = ownFieldSource(f.Key)
			}
			all = append(all, *tp)
		}
	}
	return all, nil
}

// FindTemplate picks a template by its name as typed.
func FindTemplate(all []Template, name string) (Template, error) {
	var names []string
	for _, tp := range all {
		if tp.Name == foldName(name) {
			return tp, nil
		}
		names = append(names, tp.Name)
	}
	return Template{}, fail.UnknownTemplate.Errorf("there is no template %q", safetext.Excerpt(name, 60)).Hintf("the templates are: %s", words.Join(names))
}

// Templates lists the built-in templates, then the team's own.
func (s *Session) Templates(ctx context.Context) ([]Template, error) {
	v, err := s.readAny(ctx)
	if err != nil {
		return nil, err
	}
	return v.templates()
}

// AddTemplate stores a template of the team's own, replacing one of its name.
func (s *Session) AddTemplate(ctx context.Context, tp Template) (Template, error) {
	tp, err := DraftTemplate(tp)
	if err != nil {
		return tp, err
	}
	return tp, s.decideAsLead(ctx, "add a template", func(t *txn) error {
		t.describe(EventTemplate, "add template %s", tp.Name)
		return t.storeTemplate(tp)
	})
}

func (t *txn) storeTemplate(tp Template) error {
	put(t, templatePath(tp.Name), &tp)
	files, err := t.snap.List(templatesDir)
	if len(files) > maxTemplates {
		return fail.OverLimit.Errorf("a team has at most %d templates of its own", maxTemplates).Hintf("run `teamctl templates remove NAME`")
	}
	return err
}

// RemoveTemplate removes a template of the team's own.
func (s *Session) RemoveTemplate(ctx context.Context, name string) (removed Template, err error) {
	err = s.decideAsLead(ctx, "remove a template", func(t *txn) error {
		all, err := t.templates()
		if err == nil {
			removed, err = FindTemplate(all, name)
		}
		if err != nil {
			return err
		}
		if !removed.Own {
			return fail.BadTemplate.Errorf("%s is a built-in template", removed.Name).Hintf("see the team's own with `teamctl templates`")
		}
		t.remove(templatePath(removed.Name))
		t.describe(EventTemplate, "remove template %s", removed.Name)
		return nil
	})
	return removed, err
}
