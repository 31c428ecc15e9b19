package mail

import (
	"context"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/team/template"
)

// Templates lists the built-in templates, then the team's own.
func Templates(ctx context.Context, s Session) ([]template.Template, error) {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	return template.All(v)
}

// AddTemplate stores a template of the team's own, replacing one of its name.
func AddTemplate(ctx context.Context, s Session, tp template.Template) (template.Template, error) {
	tp, err := template.Draft(tp)
	if err != nil {
		return tp, err
	}
	return tp, s.DecideAsLead(ctx, "add a template", func(t *state.Txn) error {
		t.Describe(state.EventTemplate, "add template %s", tp.Name)
		return template.Store(t, tp)
	})
}

// RemoveTemplate removes a template of the team's own.
func RemoveTemplate(ctx context.Context, s Session, name string) (removed template.Template, err error) {
	err = s.DecideAsLead(ctx, "remove a template", func(t *state.Txn) error {
		all, err := template.All(t.View)
		if err == nil {
			removed, err = template.Find(all, name)
		}
		if err != nil {
			return err
		}
		if !removed.Own {
			return fail.BadTemplate.Errorf("%s is a built-in template", removed.Name).Hintf("see the team's own with `teamctl templates`")
		}
		t.Remove(template.Path(removed.Name))
		t.Describe(state.EventTemplate, "remove template %s", removed.Name)
		return nil
	})
	return removed, err
}
