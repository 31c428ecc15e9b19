package commands

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/ops"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
)

// serve makes cmd the command of an operation: its flags and arguments come from
// the operation's input, and show writes the result as text. Each adjust may
// change the input first, with what only a command line has.
func serve[In, Out any](
	a *app, op ops.Op[In, Out], cmd *cobra.Command, show func(p *page, in In, out Out), adjust ...func(context.Context, *In) error,
) *cobra.Command {
	read := bind(a, op, cmd)
	if isRelayed(op.Spec) {
		a.offerRelayed(op.Name, func(ctx context.Context, fields inputFields) error {
			in, err := inputFrom[In](fields)
			if err != nil {
				return err
			}
			return perform(ctx, a, op, in, show)
		})
	}
	cmd.RunE = a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
		in, err := read(ctx, args)
		for _, change := range adjust {
			if err == nil {
				err = change(ctx, &in)
			}
		}
		if err != nil {
			return err
		}
		if r, served := relayIn(s.Here()); served && isRelayed(op.Spec) && a.team == "" && a.as == "" {
			return performOutside(ctx, a, r, op.Spec, in)
		}
		return perform(ctx, a, op, in, show)
	})
	return cmd
}

// perform runs an operation and prints its result.
func perform[In, Out any](ctx context.Context, a *app, op ops.Op[In, Out], in In, show func(p *page, in In, out Out)) error {
	out, err := op.Run(ctx, a.caller(), in)
	if !ops.HasResult(err) {
		return err
	}
	return cmp.Or(err, emit(a, out, func(p *page) { show(p, in, out) }))
}

// caller is the user, once the session is open.
func (a *app) caller() ops.Caller {
	c := ops.Caller{Session: a.session, Options: team.Options{Dir: a.dir}}
	if !a.json {
		c.Progress = func(step string) { fmt.Fprintln(a.stderr, safetext.Line(step)) }
	}
	if a.verbose {
		c.Output = a.stderr
	}
	return c
}

// bind gives cmd the flags of an operation, and returns what reads its input.
func bind[In, Out any](a *app, op ops.Op[In, Out], cmd *cobra.Command) func(ctx context.Context, args []string) (In, error) {
	params, flags := op.Params(), cmd.Flags()
	lists := make([][]string, len(params))
	var file textInput
	for i, p := range params {
		switch {
		case p.Flag == "":
		case p.IsSwitch():
			flags.BoolP(p.Flag, p.Letter, false, p.Help)
		case p.IsList():
			flags.StringArrayVarP(&lists[i], p.Flag, p.Letter, nil, markPlaceholder(p.Help))
		default:
			flags.StringP(p.Flag, p.Letter, "", markPlaceholder(p.Help))
		}
		if p.Text != "" {
			file.bind(cmd)
		}
	}
	return func(ctx context.Context, args []string) (in In, err error) {
		for i, given := range ops.Deal(params, args) {
			p := params[i]
			if flags.Changed(p.Flag) {
				given = lists[i]
				if !p.IsList() {
					given = []string{flags.Lookup(p.Flag).Value.String()}
				}
			}
			if text := optional(given, 0); p.Text == "editor" {
				text, err = a.compose(ctx, file, text)
				given = []string{text}
			} else if p.Text != "" && (given != nil || flags.Changed("file")) {
				text, err = a.text(ctx, file, text)
				given = []string{text}
			}
			if err == nil && given != nil {
				err = p.Set(&in, given)
			}
			if err != nil {
				break
			}
		}
		return in, err
	}
}

// markPlaceholder sets a help's first word in capitals between backticks, which
// is how pflag learns what to call the value.
func markPlaceholder(help string) string {
	for word := range strings.FieldsSeq(help) {
		word = strings.TrimRight(word, ",;:")
		if len(word) > 1 && strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ=") == "" {
			return strings.Replace(help, word, "`"+word+"`", 1)
		}
	}
	return help
}

// orEdit is compose for a text that serve has read already, and that only some uses of cmd need.
func (a *app) orEdit(cmd *cobra.Command, needed bool, text *string) (err error) {
	if needed && *text == "" && !cmd.Flags().Changed("file") && a.canEdit() {
		*text, err = a.edit("")
	}
	return err
}
