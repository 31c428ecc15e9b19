package run

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/planner"
	"teamctl/internal/agent/supervise"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/plan/companion"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/plan/teamfile"
	"teamctl/internal/team"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/state"
)

// Source says where a run's plan comes from, and who reads it.
type Source struct {
	Path      string // a file or a folder; empty for a goal
	Goal      string
	Planner   string    // AGENT or AGENT:MODEL
	AsWritten bool      // the rules read it
	Deadline  time.Time // at which a planner gives up; zero for none
	planfile.Options
}

// limit bounds a planner's work.
func (s Source) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.Deadline.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, s.Deadline)
}

// reading is what a run keeps of how its plan was read.
type reading struct {
	folder  planner.Folder // empty if no planner was involved
	planner string         // AGENT or AGENT:MODEL
	copies  companion.Copies
	isFresh bool // this run has read the plan
}

func (r reading) file() string {
	if r.folder == "" {
		return ""
	}
	return r.folder.Editable()
}

// ReadPlan fills in a request's plan. Any text that does not state its own tasks goes to the planner, if there is one.
func (r *Request) ReadPlan(ctx context.Context, opts team.Options, from Source) (err error) {
	here, err := personsCheckout(opts)
	if err != nil {
		return err
	}
	r.reading.isFresh = true
	if from.Path == "" {
		err = r.planGoal(ctx, opts, here, from)
	} else {
		err = r.readFile(ctx, opts, here, from)
	}
	if err == nil && len(r.reading.copies) > 0 {
		r.Plan.Brief = strings.TrimSpace(r.Plan.Brief + "\n\n" + r.reading.copies.Notice())
	}
	return err
}

func (r *Request) planGoal(ctx context.Context, opts team.Options, here git.Checkout, from Source) (err error) {
	if r.reading.copies, err = companion.Find(ctx, here, "", from.Goal); err != nil {
		return err
	}
	agent, err := r.planner(ctx, opts, here, from, &record{})
	if err != nil {
		return err
	}
	ctx, cancel := from.limit(ctx)
	defer cancel()
	r.Plan, r.reading.folder, err = agent.Goal(ctx, from.Goal, from.Options)
	return err
}

func (r *Request) readFile(ctx context.Context, opts team.Options, here git.Checkout, from Source) (err error) {
	isText := false
	from.Options.Planner = func(text *planfile.Source, options planfile.Options) (*planfile.Plan, error) {
		isText = true
		return r.readText(ctx, opts, here, from, text, options)
	}
	r.Plan, r.File, err = teamfile.ReadPlan(ctx, opts.Dir, from.Path, from.Options)
	if err != nil || isText {
		return err
	}
	cited := []string{r.Plan.Brief}
	for _, task := range r.Plan.Tasks {
		cited = append(cited, task.Subject, task.Description)
	}
	r.reading.copies, err = companion.Find(ctx, here, "", strings.Join(cited, "\n"))
	return err
}

func (r *Request) readText(
	ctx context.Context, opts team.Options, here git.Checkout, from Source, text *planfile.Source, options planfile.Options,
) (plan *planfile.Plan, err error) {
	file := ""
	if from.Path != "-" {
		file, _ = filepath.Abs(text.Path) // it has just been read
	}
	if r.reading.copies, err = companion.Find(ctx, here, file, text.Text); err != nil {
		return nil, err
	}
	if from.AsWritten {
		return text.ReadByRule(options)
	}
	last := lastRunOf(here, options.Origin)
	if from.Planner == "" && last.Planner == "" {
		// A plan that was begun as it is written goes on so, or its tasks would not be known again.
		if plan, err := text.ReadByRule(options); err == nil && wasBegun(ctx, opts, here, plan) {
			return plan, nil
		}
	}
	agent, err := r.planner(ctx, opts, here, from, last)
	if err != nil {
		return nil, err
	}
	if agent == nil {
		return text.ReadByRule(options)
	}
	ctx, cancel := from.limit(ctx)
	defer cancel()
	plan, r.reading.folder, err = agent.Read(ctx, text, options)
	return plan, err
}

// lastRunOf returns the record of the latest run of the plan with this origin. It is empty if there was none.
func lastRunOf(here git.Checkout, origin string) *record {
	last, latest := &record{}, time.Time{}
	teams, _ := os.ReadDir(clone.StateDir(here, "")) // there is none before the first team
	for _, entry := range teams {
		name := state.Name(entry.Name())
		info, statErr := os.Stat(recordPath(here, name))
		r, err := readRecord(here, name)
		if statErr == nil && err == nil && r.Origin == origin && info.ModTime().After(latest) {
			last, latest = r, info.ModTime()
		}
	}
	return last
}

// wasBegun reports whether the team that would run a plan has had its tasks, from an earlier run or an import.
func wasBegun(ctx context.Context, opts team.Options, here git.Checkout, plan *planfile.Plan) bool {
	p := &Proposal{Checkout: here, opts: opts, plan: plan, file: &teamfile.File{}}
	stored, err := p.chooseTeam(ctx)
	if err != nil {
		return false // Propose meets the same fault, and tells of it
	}
	defer stored.close()
	if stored.view == nil || stored.record.Origin == plan.Origin {
		return stored.view != nil && stored.hasRun(plan)
	}
	imported, err := flow.ImportsOf(stored.view, plan.Origin)
	return err == nil && stored.live() && slices.ContainsFunc(plan.Recognise(imported.Known(nil)), func(at int) bool { return at >= 0 })
}

// plannerCandidates lists, the best first, the agents that might read a plan, each as AGENT:MODEL.
func (r *Request) plannerCandidates(from Source, last *record, settings clone.Local) []string {
	c := r.over(last.Choices)
	withModel := func(asked string) string {
		if asked == "" || c.Model == "" || strings.Contains(asked, ":") {
			return asked
		}
		return asked + ":" + c.Model
	}
	candidates := []string{from.Planner}
	if slices.Contains(c.Agents, from.Planner) { // --model is for those agents, and may mean nothing to another
		candidates[0] = withModel(from.Planner)
	}
	if len(r.Agents) == 0 && r.Lead == "" {
		candidates = append(candidates, last.Planner)
	}
	if len(c.Agents) == 0 {
		c.Agents = []string{cli.Default(settings.Spawn.Agent)}
	}
	for _, asked := range append([]string{c.Lead}, c.Agents...) {
		candidates = append(candidates, withModel(asked))
	}
	return slices.DeleteFunc(append(candidates, last.Planner), func(asked string) bool { return asked == "" })
}

// planner returns the agent that is asked for, or else the first of the team's that has a model, or the one that read the plan before.
// For a file it returns nil if there is none. A goal then goes to a custom command, since no rule could read it.
func (r *Request) planner(ctx context.Context, opts team.Options, here git.Checkout, from Source, last *record) (*planner.Planner, error) {
	p := &planner.Planner{
		Prospect: checkout.Prospect{Name: "plan", Checkout: here, Note: opts.Notify},
		Size:     r.over(last.Choices).Size, Copies: r.reading.copies,
	}
	local, err := clone.LoadLocal(here)
	if err != nil {
		return nil, err
	}
	if p.Settings, err = r.Settings.Over(local); err != nil {
		return nil, err
	}
	// A fault in any of them is found before the plan is paid for.
	for _, asked := range slices.Backward(r.plannerCandidates(from, last, p.Settings)) {
		name, model, _ := strings.Cut(asked, ":")
		launch, err := supervise.Sketch(p.Settings, &clone.Agent{}, supervise.Request{Agent: name, Model: &model, Headless: new(true)})
		if err != nil {
			return nil, err
		}
		wasChosen := name == agentOf(from.Planner) || asked == last.Planner
		// With no --agent the team's members may have agents of their own, and the default one be absent.
		isAtHand := len(r.Agents) > 0 || cli.RequireInstalled(launch.Agent) == nil
		isLastResort := from.Path == "" && (r.reading.planner == "" || p.Agent.Templated())
		if wasChosen || !launch.Agent.Templated() && isAtHand || isLastResort {
			p.Agent, p.Model, r.reading.planner = launch.Agent, launch.Record.Model, asked
		}
	}
	if r.reading.planner == "" {
		return nil, nil
	}
	if p.Base, err = here.Repo().Resolve(ctx, "HEAD"); p.Base == "" {
		return nil, fail.First(err, fail.NoBase.Errorf("there is no commit to study, or for the work to land on").
			Hintf("commit first, if only with `git commit --allow-empty -m Start`"))
	}
	return p, nil
}

func agentOf(asked string) string {
	name, _, _ := strings.Cut(asked, ":")
	return name
}

// takeUpReading gives a team what its planning cost, and the files that go with its plan.
func (p *Proposal) takeUpReading(ctx context.Context, s *team.Session) error {
	if p.reading.folder != "" {
		if err := p.reading.folder.Book(s); err != nil {
			return err
		}
	}
	if !p.reading.isFresh {
		return nil
	}
	folder := checkout.PlanFiles(s)
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	if err := p.reading.copies.Write(folder); err != nil {
		return err
	}
	seats, err := clone.AllSeats(p.Checkout, p.Team)
	for _, seat := range seats {
		if err == nil && seat.Created && seat.Usable() {
			err = checkout.LendPlanFiles(ctx, s, seat.Checkout)
		}
	}
	return err
}

// closeReading lets a later run plan the same goal anew.
func (p *Proposal) closeReading(ctx context.Context) {
	if p.reading.folder == "" {
		return
	}
	if head, err := p.Checkout.Repo().Resolve(ctx, "HEAD"); err == nil {
		_ = p.reading.folder.Landed(head) // failing that, the later run finds nothing to do, and names the plan to remove
	}
}
