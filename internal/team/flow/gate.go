package flow

import (
	"cmp"
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/gate"
	"teamctl/internal/team/state"
	"teamctl/internal/team/template"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// Completion is what a member says as it finishes its work.
type Completion struct {
	Summary  string
	NoChange string // why the task needs no change; it serves as the summary if there is none
	Because  string // why the flagged changes are right
}

// Check checks the texts, and fills in the summary.
func (c *Completion) Check() error {
	c.NoChange, c.Because = state.TrimText(c.NoChange), state.TrimText(c.Because)
	c.Summary = cmp.Or(c.Summary, c.NoChange)
	return fail.First(template.CheckSummary(c.Summary), state.CheckText("reason", c.NoChange), state.CheckText("reason", c.Because))
}

// screened is work that the gate lets its author finish.
type screened struct {
	Completion
	work     *branches.Work
	flags    []state.Flag
	withheld bool // they keep it in this clone
}

// screen refuses work that changes nothing or is flagged, unless its author has
// given a reason. The task is nil for work that has none.
func screen(
	ctx context.Context, s Session, v *state.View, me *state.Member, task *state.Task, w *branches.Work, c Completion,
) (*screened, error) {
	if v.AwaitsPlan(task) {
		return nil, state.PlanGate(task)
	}
	if secret := gate.SecretIn(c.Summary + "\n" + c.NoChange + "\n" + c.Because); secret != "" && w.Gated() {
		return nil, fail.Flagged.Errorf("your summary or reason has %s in it, and would be published with the work", secret).
			Hintf("run `teamctl done --summary TEXT` again, without the value")
	}
	if unsaved := w.RequireSaved(me); unsaved != nil {
		return nil, fail.First(w.RequireSettled(ctx, v), unsaved) // that says more of an unfinished merge
	}
	result, err := w.Inspection()
	if err != nil {
		return nil, err
	}
	if err := requireChange(v, me, task, w, result.Changed, c); err != nil {
		return nil, err
	}
	if !w.Gated() && c.Because == "" {
		if err := requireNoSetup(ctx, s, me, w); err != nil {
			return nil, err
		}
	}
	private, err := w.Withheld()
	if err != nil {
		return nil, err
	}
	sc := &screened{Completion: c, work: w, flags: result.Flags, withheld: len(private) > 0}
	if len(sc.flags) == 0 || c.Because != "" {
		return sc, nil
	}
	// A follow-up for something else need not give the reason again.
	_, waiting, err := reviewsToReplace(v, me.Name, task)
	for _, r := range waiting {
		if len(state.FlagsBeyond(sc.flags, r.Review.Flags)) == 0 {
			sc.Because = r.Body
			return sc, nil
		}
	}
	return nil, fail.First(err, noteFlags(ctx, s, task, sc.flags), sc.refusal())
}

// requireChange holds a task that is to change files to doing so, and --no-change to its word.
func requireChange(v *state.View, me *state.Member, task *state.Task, w *branches.Work, changed bool, c Completion) error {
	if c.NoChange != "" && changed && len(w.Files) > 0 {
		return fail.ConflictingFlags.Errorf("your commits change files, so the task is not one that needs no change").
			Hintf("finish it with `teamctl done --summary TEXT`")
	}
	if task == nil || c.NoChange != "" || !w.Gated() || me.ReadOnly || v.Charter.IsReview(task) {
		return nil
	}
	earlier, err := v.EveryHandoverOf(task)
	if err != nil {
		return err
	}
	partlyLanded := slices.ContainsFunc(earlier, func(h *state.Handover) bool { return h.LandedIn != "" })
	// A follow-up must add to the work that it mends, if only a merge.
	addsSomething := !task.Mends || len(earlier) > 0 || len(w.Changes) > 0
	if changed && len(earlier) == 0 && !task.Mends && w.OnlySettles() && c.Because == "" {
		return fail.NothingChanged.Errorf("task %d is not done: your commits only settle conflicts between other work", task.ID).
			Hintf("commit your own work and run this again, or give the task up with `teamctl task release --note TEXT`. " +
				"If the merge has your work too, say so with `teamctl done --summary TEXT --because REASON`")
	}
	if changed && addsSomething || partlyLanded {
		return nil
	}
	return fail.NothingChanged.Errorf("task %d is not done: your commits change nothing", task.ID).
		Hintf("commit your work and run this again. If you cannot do the task, give it up with `teamctl task release --note TEXT`. " +
			"Only if it truly needs no change, say why with `teamctl done --no-change REASON`")
}

// requireNoSetup keeps the set-up's files out of a team that has no gate to flag them.
func requireNoSetup(ctx context.Context, s Session, me *state.Member, w *branches.Work) error {
	added, err := w.AddedFromSetup(ctx, s, me)
	if len(added) == 0 {
		return err
	}
	return fail.SetupStaged.Errorf("your commits add what this worktree's set-up made, which is not your work: %s", words.Some(added)).
		Hintf("%s; or if it belongs in the repository, say why with `teamctl done --summary TEXT --because REASON`", w.HowToRewrite())
}

func (sc *screened) refusal() error {
	mend := "take that back with a new commit"
	if sc.withheld {
		mend = sc.work.HowToRewrite()
	}
	return fail.Flagged.Errorf("your work is flagged, and nothing was handed over:%s", state.ListFlags(sc.flags)).
		Hintf("%s; or if the task needs it, say why with `teamctl done --summary TEXT --because REASON`, and it will wait for a verdict", mend)
}

// noteFlags keeps them with the task, so that the lead learns of those that were mended too.
func noteFlags(ctx context.Context, s Session, held *state.Task, flags []state.Flag) error {
	if held == nil {
		return nil
	}
	return s.Decide(ctx, func(t *state.Txn) error {
		task, err := ownTask(t.View, t.Me, held.ID)
		if err != nil || !task.Raise(flags) {
			return err
		}
		state.Tasks.Put(t, task)
		t.AboutTask(task.ID)
		t.Describe(state.EventFlag, "flag the work on task %d: %s", task.ID, flags[0])
		return nil
	})
}

// reviewsToReplace returns the number under which a task's work is reviewed, and the open reviews of its earlier part.
func reviewsToReplace(v *state.View, author state.MemberName, task *state.Task) (state.TaskID, []*state.Request, error) {
	var id state.TaskID
	if task != nil {
		original, err := v.Original(task)
		if err != nil {
			return 0, nil, err
		}
		id = original.ID
	}
	work, workErr := v.WorkBehind(author, task)
	open, err := v.OpenReviewsOf(id, author, work)
	return id, open, fail.First(workErr, err)
}

// askReview opens the review that the work needs, if it needs one, in place of
// any earlier one. It follows the handover, and comes before the task ends.
func (sc *screened) askReview(t *state.Txn, author state.MemberName, task *state.Task) (*state.Request, error) {
	policy := t.Charter.Policy
	if !policy.Gate && !policy.Review {
		return nil, nil
	}
	id, replaced, err := reviewsToReplace(t.View, author, task)
	if err != nil {
		return nil, err
	}
	for _, old := range replaced {
		t.Settle(old, state.Superseded, "")
	}
	work, err := t.WorkBehind(author, task)
	reviewable := policy.Review && (len(work) > 0 || sc.NoChange != "")
	if err != nil || len(sc.flags) == 0 && !reviewable {
		return nil, err
	}
	r := &state.Request{From: author, Task: id, Review: &state.Review{Flags: sc.flags}}
	if len(sc.flags) > 0 {
		r.Body = sc.Because
	}
	if sc.withheld {
		work = nil
	}
	if sc.withheld && task != nil {
		w := sc.work
		r.Review.Withheld = &state.Withheld{
			Task: task.ID, Ref: t.Held[author].Left.Ref, Commit: w.Tip, From: worktree.Below(w.Changes),
			Files: slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.Files, w.Settled)))),
		}
	}
	t.AskReview(r, work)
	return r, nil
}

// withhold is done for work that only a person can pass. Its commits are to be
// parked, and its task is nobody's until the verdict, so its author can go on.
func (sc *screened) withhold(t *state.Txn, task *state.Task) (*state.Finished, error) {
	if err := branches.AuditFiles(t.View, t.Me, sc.work); err != nil {
		return nil, err
	}
	branches.LeaveBehind(t, t.Me, task)
	r, err := sc.askReview(t, t.Me.Name, task)
	if err != nil {
		return nil, err
	}
	t.Vacate(task)
	task.Raise(sc.flags)
	task.Summary, task.Awaits = sc.Summary, r.ID
	state.Tasks.Put(t, task)
	t.Describe(state.EventFlag, "hold task %d for a person's verdict: %s", task.ID, task.Subject)
	return &state.Finished{Task: task.Against(nil), Unblocked: []state.TaskID{}, Review: r}, t.WakeWaiting()
}

// park takes withheld commits off the caller's branch.
func (sc *screened) park(ctx context.Context, s Session) {
	v, err := s.ReadLocal(ctx)
	if err == nil {
		_, err = branches.Park(ctx, s, v, v.Charter.Members[s.Me()], sc.work)
	}
	if err != nil {
		s.Notef("your commits will be parked at your next claim: %v", err)
	}
}

// askFirst is withhold for work without a task, which stays on its author's branch meanwhile.
func (sc *screened) askFirst(ctx context.Context, s Session) error {
	var r *state.Request
	err := s.Decide(ctx, func(t *state.Txn) (err error) {
		r, err = sc.askReview(t, t.Me.Name, nil)
		t.Describe(state.EventFlag, "ask for a person's verdict on its commits")
		return err
	})
	if err != nil {
		return err
	}
	return fail.Flagged.Errorf("only a person can pass your work, and %s asks for that:%s", r.ID, state.ListFlags(sc.flags)).
		Hintf("run `teamctl wait` for the verdict, then run this again")
}

// staysInClone reports whether the work of a task that is taken from its holder
// must be parked instead of handed on, and if so notes why for the next holder.
func staysInClone(t *state.Txn, task *state.Task, w *branches.Work) (bool, error) {
	private, err := w.Withheld()
	if len(private) == 0 {
		return false, err
	}
	task.Raise(private)
	t.AddNote(task, "Its commits so far are not handed on, because they are flagged:"+state.ListFlags(private))
	return true, nil
}
