package commands

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"teamctl/internal/agent/run"
	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
	"teamctl/internal/usage"
)

// workLeft is the exit code of a run that has stopped before all had landed.
const workLeft = 6

// usualWait is how long a run that can do nothing else waits for an answer, if it can ask anyone.
const usualWait = 30 * time.Second

type runOptions struct {
	run.Choices
	plan                     run.Source
	check, setup, budget     string
	join                     string
	deadline                 deadlineFlag
	wait                     time.Duration
	allow, keep, yes, dryRun bool
	noCheck, detach          bool
	background               bool         // this is the process that --detach has started
	piped                    bytes.Buffer // a plan from standard input, for that process
	given                    func(flag string) bool
}

func (a *app) runCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run [PLAN]",
		Short: "Take a plan to landed code",
		Long: `Make a team for PLAN, start its agents headless, land their work as it is
finished, and clear the team away. Without a PLAN, run the open tasks of this
checkout's team. It shows the tasks, agents, commands and limits first, with
whatever it finds that would spoil the run, and asks. It proposes the check and
the set-up from the project's manifests, and remembers your answers in this clone.

PLAN is any text. A read-only agent, the planner, turns it or a --goal into tasks,
in a dry run too, and its reading is kept as a file that you can edit. Task Master,
Beads, Backlog.md, GitHub issues and team files state their tasks, and need none.

Before work lands, the gate flags weakened tests, changed checks and secrets, and
a reviewer that did not write it reads it. Their findings go back to its author.

A plan to approve, a question, or a task that has failed three times goes to the
agent of --lead, or else to you. That task waits, and the rest go on.

It exits 0 when all has landed, and 6 when work is left and nothing more can
move. Ctrl-C pauses. After that, or a kill, the same command carries on.`,
		Example: `  teamctl run PLAN.md
  teamctl run PLAN.md --detach --pr --budget 20usd --deadline 07:00
  teamctl run PLAN.md --agent claude,codex --size 4 --check 'make test' --allow --yes
  teamctl run --goal 'Let users export their orders as CSV'
  teamctl run --join shop --agent claude --size 2`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			request, err := a.runRequest(ctx, &o, optional(args, 0))
			if err != nil {
				return err
			}
			return a.runPlan(ctx, &o, request)
		}),
	}
	flags := cmd.Flags()
	o.given = flags.Changed
	flags.StringVar(&o.plan.Goal, "goal", "", "have the planner write the plan that reaches this `TEXT`")
	flags.StringVar(&o.plan.Planner, "planner", "", "the `AGENT`, or AGENT:MODEL, that turns the plan into tasks (default: the team's)")
	flags.BoolVar(&o.plan.AsWritten, "as-written", false, "read the plan by rule, as task import does, with no planner")
	flags.StringArrayVar(&o.Agents, "agent", nil, "the `AGENT`, or AGENT:MODEL; a list such as claude,codex makes a mixed team")
	flags.IntVar(&o.Size, "size", 0, "at most `N` agents (default: up to 4, by the size of the plan; in a team that exists, its teammates)")
	flags.StringVar(&o.Model, "model", "", "the `MODEL` of every agent that names none")
	flags.StringVar(&o.Lead, "lead", "", "give judgements to this `AGENT`, or AGENT:MODEL, before you; with --join, the lead's key")
	flags.StringVar(&o.ReviewBy, "reviewer", "",
		"the `AGENT`, or AGENT:MODEL, that reviews the work (default: the first that is no custom command)")
	flags.BoolVar(&o.NoReview, "no-review", false, "land work without a model's review; the gate's rules still apply")
	flags.BoolVar(&o.allow, "allow", false, "let the agents work without asking you: edit their worktrees, and run any command in a sandbox")
	flags.StringArrayVar(&o.AllowCmd, "allow-cmd", nil, "where no sandbox can run, also allow this `COMMAND`, such as 'make *'")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "also show each agent's whole command line")
	flags.StringVar(&o.check, "check", "", "the shell `COMMAND` that work must pass (default: as last time, or the project's tests)")
	flags.BoolVar(&o.noCheck, "no-check", false, "land the work unchecked")
	flags.StringVar(&o.setup, "setup", "", "the shell `COMMAND` that prepares each worktree (default: as last time, or by the lock files)")
	flags.StringVar(&o.budget, "budget", "", "stop when the team has used this `AMOUNT` of money or tokens, such as 20usd or 5M")
	flags.Var(&o.deadline, "deadline", "stop at this `TIME`, such as 8h or 07:00")
	flags.Var(durationFlag{&o.wait}, "wait", "wait this `DURATION` for you once nothing else can move (default 30s for an answer, if you can be told)")
	flags.StringVar((*string)(&o.Into), "into", "", "gather the work on `BRANCH`, and leave the base alone")
	flags.BoolVar(&o.PR, "pr", false, "push the work, and open one pull request for the plan with gh")
	flags.BoolVar(&o.PerTask, "pr-per-task", false, "like --pr, with a pull request for each task")
	flags.BoolVar(&o.Push, "push", false, "push the branch whenever work has landed")
	flags.StringVar(&o.Remote, "remote", "", "publish the team on this git `REMOTE`, for other machines to join; with --join, where it is")
	flags.BoolVar(&o.Signed, "signed", false, "with --remote, count only the clones that you admit")
	flags.StringVar(&o.join, "join", "", "add agents of this clone to the `TEAM` that a run elsewhere has published")
	flags.BoolVar(&o.keep, "keep", false, "keep the team and its worktrees at the end")
	flags.BoolVar(&o.plan.Sequential, "sequential", false, "make each task wait for the one before")
	flags.StringVar(&o.plan.Tag, "tag", "", "which of Task Master's lists, by its `TAG`; by default the current one")
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask, and grant nothing that you have not granted before")
	flags.BoolVar(&o.detach, "detach", false, "run in the background; the same command shows the progress, and pause stops it")
	flags.BoolVar(&o.background, backgroundFlag, false, "")
	flags.Lookup(backgroundFlag).Hidden = true
	flags.BoolVar(&o.dryRun, "dry-run", false, "only show what it would do")
	cmd.MarkFlagsMutuallyExclusive("check", "no-check")
	cmd.MarkFlagsMutuallyExclusive("as-written", "planner")
	cmd.MarkFlagsMutuallyExclusive("as-written", "goal")
	for _, leads := range strings.Fields("goal planner into pr pr-per-task push keep signed sequential tag wait reviewer no-review") {
		cmd.MarkFlagsMutuallyExclusive("join", leads)
	}
	cmd.MarkFlagsMutuallyExclusive("pr-per-task", "into")
	return cmd
}

// runRequest checks the flags, and reads the plan at a path as typed, if there is one.
func (a *app) runRequest(ctx context.Context, o *runOptions, path string) (r run.Request, err error) {
	r = run.Request{Choices: o.Choices, Join: o.join, Keep: o.keep, Settings: clone.Overrides{}}
	r.Agents, r.Asks = state.SplitList(o.Agents...), !o.yes && isTerminal(a.stdin)
	r.PR = o.PR || o.PerTask
	if o.given("allow") {
		r.Allow = &o.allow
	}
	if o.join != "" && path != "" {
		return r, fail.ConflictingFlags.Errorf("a run that joins takes the team's tasks, and no plan").Hintf("leave out %s", path)
	}
	if o.given("reviewer") && o.NoReview {
		return r, fail.ConflictingFlags.Errorf("there is both a reviewer and --no-review").Hintf("pass --reviewer or --no-review")
	}
	if name, _, _ := strings.Cut(o.ReviewBy, ":"); o.given("reviewer") && name == "" {
		return r, fail.Usage.Errorf("--reviewer names no agent").Hintf("pass --reviewer AGENT or AGENT:MODEL, or --no-review")
	}
	if o.detach {
		if err := a.requireRereadable(path); err != nil {
			return r, err
		}
	}
	if o.Signed && o.Remote == "" {
		return r, fail.Usage.Errorf("only a team on a remote is signed").Hintf("pass --remote REMOTE too")
	}
	if o.given("size") && o.Size < 1 {
		return r, fail.Usage.Errorf("a team needs an agent, and --size is %d", o.Size).Hintf("pass --size 1 or more")
	}
	if o.given("budget") {
		if _, err := usage.ParseBudget(o.budget); err != nil {
			return r, fail.Usage.Errorf("--budget: %v", err).Hintf("pass money such as 20usd, or tokens such as 5M")
		}
		r.Settings["budget.team"] = o.budget
	}
	if o.given("check") || o.noCheck {
		r.Settings["done.check"], r.Settings["merge.check"] = o.check, o.check
	}
	if o.given("setup") {
		r.Settings["worktree.setup"] = o.setup
	}
	if o.given("goal") && path != "" {
		return r, fail.ConflictingFlags.Errorf("there is both a plan and a goal").Hintf("pass a PLAN or --goal; quote a goal of several words")
	}
	if o.given("goal") || path != "" {
		err = a.readRunPlan(ctx, o, &r, path)
	}
	return r, err
}

// readRunPlan reads the plan at a path as typed, or else plans the goal. A planner gives up at the deadline.
func (a *app) readRunPlan(ctx context.Context, o *runOptions, r *run.Request, typed string) error {
	opts, err := a.options()
	if err != nil {
		return err
	}
	from := o.plan
	from.Stdin = io.TeeReader(a.stdin, &o.piped)
	if typed != "" {
		if from.Path, err = a.planPath(typed); err != nil {
			return err
		}
	}
	from.Deadline = o.deadline.from(time.Now())
	err = r.ReadPlan(ctx, opts, from)
	switch {
	case err == nil:
		a.noteAll(r.Plan.Notes)
	case !from.Deadline.IsZero() && time.Now().After(from.Deadline):
		err = fail.AgentFailed.Errorf("the deadline has passed, and the plan is not written").Hintf("run it again with a later --deadline")
	}
	return err
}

func (a *app) runPlan(ctx context.Context, o *runOptions, request run.Request) error {
	opts, err := a.options()
	if err != nil {
		return err
	}
	if request.Join != "" {
		if opts.Lead, err = optionalFingerprint(o.Lead); err != nil {
			return err
		}
	}
	proposal, err := run.Propose(ctx, opts, request)
	if running, is := errors.AsType[*run.RunningError](err); is && running.Journal.IsOpen() && !o.dryRun && !o.background {
		return a.attach(ctx, running.Journal)
	}
	if err != nil {
		return err
	}
	if o.background {
		return a.carryInBackground(ctx, o, proposal)
	}
	if err := a.approve(ctx, o, proposal); err != nil || o.dryRun {
		return err
	}
	if err := proposal.Remember(); err != nil {
		return err
	}
	a.flushNotes()
	if o.detach && !proposal.Idle() {
		return a.detach(ctx, o, proposal)
	}
	ctx, stop := outliveScreen(ctx)
	defer stop()
	screen := a.newRunScreen()
	summary, err := proposal.Carry(ctx, a.runLimits(o, proposal), screen)
	screen.clear()
	return a.endRun(summary, proposal, err)
}

func (a *app) runLimits(o *runOptions, proposal *run.Proposal) run.Limits {
	limits := run.Limits{Deadline: o.deadline.from(time.Now()), Answer: o.wait, Remedy: o.wait}
	if !o.given("wait") && (isTerminal(a.stdout) || proposal.Local.Notify.Command != "") {
		limits.Answer = usualWait
	}
	return limits
}

// endRun prints the summary. The exit status is the run's, whether or not anybody still reads.
func (a *app) endRun(summary *recap.Summary, proposal *run.Proposal, err error) error {
	if err == nil {
		err = emit(a, summary, func(p *page) { p.runSummary(summary, proposal) })
	}
	if err != nil && !a.readerHasGone(err) {
		return err
	}
	return exitWith(statusOf(summary.StoppedBy))
}

func statusOf(stop recap.Stop) int {
	switch stop {
	case recap.Done:
		return 0
	case recap.Interrupted:
		return interrupted
	}
	return workLeft
}

// outliveScreen keeps a run from dying, with its agents still at work, when its
// output has no reader. A hangup is then a Ctrl-C, except under nohup.
func outliveScreen(ctx context.Context) (context.Context, func()) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if signal.Ignored(syscall.SIGHUP) {
		return ctx, func() {}
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

// deadlineFlag is a span from the start of the work, a time of day, or a date and time.
type deadlineFlag struct {
	text string
	span time.Duration
	at   time.Time
}

func (f *deadlineFlag) String() string { return f.text }
func (f *deadlineFlag) Type() string   { return "time" }

func (f *deadlineFlag) Set(text string) error { return f.read(strings.TrimSpace(text), time.Now()) }

func (f *deadlineFlag) read(text string, now time.Time) error {
	*f = deadlineFlag{text: "after " + text}
	if (durationFlag{&f.span}).Set(text) == nil && f.span > 0 {
		return nil
	}
	for _, layout := range []string{"15:04", time.TimeOnly, "3PM", "3:04PM", time.RFC3339, time.DateTime,
		"2006-01-02 15:04", "2006-01-02T15:04"} {
		at, err := time.ParseInLocation(layout, strings.ToUpper(text), now.Location())
		if err != nil {
			continue
		}
		for day := now.Day(); !strings.HasPrefix(layout, "2006") && !at.After(now); day++ {
			at = time.Date(now.Year(), now.Month(), day, at.Hour(), at.Minute(), at.Second(), 0, now.Location())
		}
		*f = (deadlineFlag{text: "at " + at.In(now.Location()).Format("Jan 2 15:04"), at: at})
		if !at.After(now) {
			return errors.New("it has passed")
		}
		return nil
	}
	return errors.New("it must be a span such as 8h, a time of day such as 07:00, or a date and time such as 2030-01-31T07:00")
}

// from is zero if no deadline was given.
func (f *deadlineFlag) from(start time.Time) time.Time {
	if f.span > 0 {
		return start.Add(f.span)
	}
	return f.at
}
