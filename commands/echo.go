package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"teamctl/internal/agent/echoback"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

func (a *app) echoCommand() *cobra.Command {
	return noun("echo", "Let agents with no tools work as teammates", a.echoPromptCommand(), a.echoStepCommand(), a.echoRunCommand())
}

// withWorker adapts a command that acts for the worker named by its argument.
func (a *app) withWorker(body func(ctx context.Context, w *echoback.Worker) error) runFunc {
	return a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
		w, err := echoback.Open(ctx, s, args[0])
		if err != nil {
			return err
		}
		defer w.Close()
		return body(ctx, w)
	})
}

func (a *app) echoPromptCommand() *cobra.Command {
	var replay bool
	cmd := &cobra.Command{
		Use:   "prompt NAME",
		Short: "Print the prompt that starts a worker",
		Long: `Print the protocol, and the worker's task, files, teammates and mail. A worker
who holds no task claims one first.`,
		Example: `  teamctl echo prompt alice`,
		Args:    cobra.ExactArgs(1),
		RunE: a.withWorker(func(ctx context.Context, w *echoback.Worker) error {
			prompt, err := w.Prompt(ctx, replay)
			if err != nil {
				return err
			}
			if err := emit(a, prompt, func(p *page) { p.block(prompt.Text) }); err != nil {
				return err
			}
			return w.MarkShown(ctx, prompt.Mail)
		}),
	}
	cmd.Flags().BoolVar(&replay, "replay", false, "add the conversation so far, for an agent that has lost it")
	return cmd
}

func (a *app) echoStepCommand() *cobra.Command {
	input := textInput{file: "-"}
	cmd := &cobra.Command{
		Use:   "step NAME",
		Short: "Carry out one reply of a worker",
		Long: `Read one reply on standard input, carry out its action as NAME, and print the text
to resume the worker with. It exits 0 whenever there is such a text. While the
status is "waiting", run it again with no input to look for the answer. A
worker that is resumed meanwhile gets the answer with a later step.

A leading <think> block is passed over. An unusable reply has one of these codes:

  no_action        it has no object with an "action" field
  several_actions  it has more than one, even the same one twice
  cut_off          it ends inside an object
  bad_json         it has a broken action, even beside a whole one
  unknown_action   it names no such action
  missing_field    it lacks a field
  bad_field        a field is repeated, empty or of the wrong type, or write or
                   bash has an unknown one that would matter, such as "cwd"
  too_large        it is over 1 MiB
  not_text         it is not UTF-8`,
		Example: `  echo '{"action":"read","path":"README.md"}' | teamctl echo step alice
  teamctl echo step alice --json < /dev/null`,
		Args: cobra.ExactArgs(1),
		RunE: a.withWorker(func(ctx context.Context, w *echoback.Worker) error {
			if input.file == "-" && isTerminal(a.stdin) {
				a.notef("paste the reply, then press Ctrl-D")
			}
			reply, err := a.text(ctx, input, "")
			if err != nil {
				return err
			}
			result, err := w.Step(ctx, reply)
			if err != nil {
				return err
			}
			if err := emit(a, result, func(p *page) { p.block(result.Resume) }); err != nil {
				return err
			}
			return w.MarkShown(ctx, result.Mail)
		}),
	}
	cmd.Flags().StringVarP(&input.file, "file", "f", "-", "read the reply from `FILE`, or - for standard input")
	return cmd
}

func (a *app) echoRunCommand() *cobra.Command {
	var agent string
	opts := echoback.Options{Progress: func(worker state.MemberName, line string) {
		fmt.Fprintf(a.stderr, "%s %s: %s\n", time.Now().Format(time.TimeOnly), worker, safetext.Line(line))
	}}
	cmd := &cobra.Command{
		Use:   "run NAME[:AGENT]...",
		Short: "Drive workers until their tasks are done",
		Long: `Run each worker's agent with its tools off, carry out its replies, and go on from
task to task. Progress goes to standard error. After an interruption, the same
command carries on where it was.

It exits 1 if a worker failed or reached the turn limit, and 4 if one was still
waiting for an answer when --wait ran out.`,
		Example: `  teamctl echo run alice bob
  teamctl echo run alice:claude bob:gemini --max-turns 100`,
		Args: cobra.MinimumNArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			var hands []echoback.Hand
			for _, arg := range slices.Compact(state.SplitList(args...)) {
				hand := echoback.Hand{Name: arg, Agent: agent}
				if name, own, given := strings.Cut(arg, ":"); given {
					hand = echoback.Hand{Name: name, Agent: own}
				}
				hands = append(hands, hand)
			}
			reports, err := echoback.Run(ctx, s, hands, opts)
			if err != nil {
				return err
			}
			if err := emit(a, reports, func(p *page) { p.echoReports(reports) }); err != nil {
				return err
			}
			return echoExit(reports)
		}),
	}
	cmd.Flags().StringVar(&agent, "agent", "", "the `AGENT` for workers that name none: claude, gemini, or one from the configuration")
	cmd.Flags().Var(count(&opts.MaxTurns, 50), "max-turns", "stop a worker after `N` replies")
	cmd.Flags().Var(durationFlag{&opts.Patience}, "wait", "stop a worker that has waited `DURATION` for an answer (default no limit)")
	return cmd
}

func (p *page) echoReports(reports []echoback.Report) {
	rows := make([][]string, len(reports))
	for i, r := range reports {
		rows[i] = []string{string(r.Name), string(r.Agent), string(r.Status), number(r.Turns), words.Join(r.Completed)}
	}
	p.table([]string{"NAME", "AGENT", "STATUS", "TURNS", "COMPLETED"}, rows)
	for _, r := range reports {
		if r.Error != nil {
			p.block(fmt.Sprintf("%s: %s\nhint: %s", r.Name, r.Error.Message, r.Error.Hint))
		} else if r.Status == echoback.EndedIdle {
			p.linef("%s has no task that it can claim; see `teamctl task list --open`.", r.Name)
		}
	}
}

func echoExit(reports []echoback.Report) error {
	var exit error
	for _, r := range reports {
		if r.Status == echoback.EndedWaiting {
			exit = exitStatus(int(fail.Nothing))
		} else if r.Error != nil {
			return exitStatus(int(fail.Failure))
		}
	}
	return exit
}
