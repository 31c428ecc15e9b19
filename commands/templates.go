package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/team"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/template"
	"teamctl/internal/words"
)

func (a *app) templatesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "templates [NAME]",
		Short: "List the message templates, or show one's fields",
		Example: `  teamctl templates blocker
  teamctl send bob --template blocker --set blocker="No User type" --set impact="Login cannot compile" --set options="A stub would do"`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			all := template.Builtin()
			s, err := a.openIfAny(ctx)
			if s != nil {
				all, err = mail.Templates(ctx, s)
			}
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return emit(a, all, func(p *page) { p.templates(all) })
			}
			tp, err := template.Find(all, args[0])
			if err != nil {
				return err
			}
			return emit(a, tp, func(p *page) { p.template(tp) })
		}),
	}
	cmd.AddCommand(a.templatesAddCommand(), a.templatesRemoveCommand())
	return cmd
}

func (p *page) templates(all []template.Template) {
	rows := make([][]string, len(all))
	for i, tp := range all {
		var keys []string
		for _, f := range tp.Fields {
			if f.From != "" || f.Optional {
				f.Key = "[" + f.Key + "]"
			}
			keys = append(keys, f.Key)
		}
		rows[i] = []string{tp.Name, words.Join(keys)}
	}
	p.table([]string{"TEMPLATE", "FIELDS"}, rows)
	p.heading("A [field] is optional, or filled in where the team knows it. For details run `teamctl templates NAME`.")
}

func (p *page) template(tp template.Template) {
	p.linef("%s: %s", tp.Name, tp.Title)
	rows := make([][]string, len(tp.Fields))
	for i, f := range tp.Fields {
		if f.Optional && f.From == "" {
			f.From = "(optional)"
		}
		rows[i] = []string{f.Key, f.Wanted(), f.From}
	}
	p.table([]string{"FIELD", "WHAT", "FILLED FROM"}, rows)
	p.heading("teamctl send NAME " + tp.Flags())
}

func (a *app) templatesAddCommand() *cobra.Command {
	var draft template.Template
	var fields []string
	cmd := &cobra.Command{
		Use:     "add NAME --field KEY...",
		Short:   "Add a template of the team's own, or replace one",
		Example: `  teamctl templates add deploy --field service --field 'stage=staging|production' --field 'notes?'`,
		Args:    cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			draft.Name = args[0]
			for _, field := range fields {
				draft.Fields = append(draft.Fields, template.ParseField(field))
			}
			tp, err := mail.AddTemplate(ctx, s, draft)
			if err != nil {
				return err
			}
			return emit(a, struct {
				ID string `json:"id"`
				template.Template
			}{tp.Name, tp}, func(p *page) { p.template(tp) })
		}),
	}
	cmd.Flags().StringSliceVar(&fields, "field", nil, "a field, as `KEY`, KEY=A|B for a choice, or KEY? if it is optional; repeat it for more")
	cmd.Flags().StringVar(&draft.Title, "title", "", "the message's first line, as `TEXT` (default the name)")
	cmd.Flags().BoolVar(&draft.Broadcast, "broadcast", false, "let it be broadcast")
	cmd.Flags().BoolVar(&draft.Question, "question", false, "its messages wait for an answer")
	return cmd
}

func (a *app) templatesRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME",
		Short:   "Remove a template of the team's own",
		Example: `  teamctl templates remove deploy`,
		Args:    cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			tp, err := mail.RemoveTemplate(ctx, s, args[0])
			if err != nil {
				return err
			}
			return emit(a, tp, func(p *page) { p.linef("Removed the template %s.", tp.Name) })
		}),
	}
}
