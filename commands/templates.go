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
		Long: `List the message templates, or show one's fields. Use one with send --template
NAME --set KEY=VALUE. A field is named by its key or its label, in any case, and
setting it twice gives it two lines. teamctl fills in the fields that it can.

A missing field, an unknown one or a placeholder is refused. A placeholder is a
whole value such as TBD, ... or [describe it], or a word such as <name> standing
alone. List<T>, /users/{id} and anything in backticks pass.

task assign, done and shutdown approve send the assignment, completion and
shutdown templates. Sent by hand, those only inform. The investigation template
also records a finding.

A blocker opens a wait on each member in waits_on, and goes to them too. The wait
ends when that member sends the waiter anything but a blocker, when anyone replies
to the blocker, when either member's task ends, or with teamctl unblock. If it is
still open after escalate_after, the next teamctl command tells the lead.`,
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
		Use:   "add NAME --field KEY...",
		Short: "Add a template of the team's own, or replace one",
		Long: `Add a template of the team's own, or replace one. Only the lead may. Fields named
task, subject, files, changes, commit and branch are filled from the sender's task
and branch. A team has at most 100 templates of its own, of at most 40 fields each.`,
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
