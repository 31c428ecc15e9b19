package echoback

import (
	"context"
	"os"
	"path/filepath"

	"teamctl/internal/fail"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
)

// trace finds out what became of an action that began and has no outcome,
// from the traces it would have left. It never runs the action.
func (w *Worker) trace(ctx context.Context, started entry) (entry, error) {
	var outcome entry
	var err error
	switch a := *started.Action; a.Verb {
	case Write:
		outcome, err = w.traceWrite(ctx, a)
	case Plan:
		outcome, err = w.tracePlan(ctx, started)
	case Done:
		outcome, err = w.traceDone(ctx, started)
	}
	if outcome.Status != "" || err != nil {
		return outcome, err
	}
	outcome = refusal(fail.OutcomeUnknown.Errorf("teamctl was interrupted during this action, so its outcome is unknown. It was not run again.").
		Hintf("check what it did, and ask for it again only if that is safe"))
	outcome.Request = started.Request
	return outcome, nil
}

func (w *Worker) traceWrite(ctx context.Context, a Action) (entry, error) {
	if typed, isScratch := scratchName(a.Path); isScratch {
		name, err := state.ParseScratchName(typed)
		if err != nil {
			return entry{}, err
		}
		note, err := mail.ReadScratch(ctx, w.s, name)
		if err != nil || note.By != w.Name() || note.Body != a.Content {
			return entry{}, err
		}
		outcome := wrote(a)
		outcome.Note, outcome.Version = name, note.Version
		return outcome, nil
	}
	file, err := w.confine(a.Path)
	if err != nil {
		return entry{}, err
	}
	_ = os.Remove(filepath.Join(w.checkout.Root, halfWritten(file)))
	if content, err := os.ReadFile(filepath.Join(w.checkout.Root, file)); err == nil && string(content) == a.Content {
		return wrote(a), nil
	}
	return entry{}, nil
}

func (w *Worker) tracePlan(ctx context.Context, started entry) (entry, error) {
	task, err := insight.Task(ctx, w.s, started.Task)
	if err != nil || task.PlanRequest == "" {
		return entry{}, err
	}
	r, err := insight.Request(ctx, w.s, string(task.PlanRequest))
	if err != nil || r.From != w.Name() || r.Body != started.Action.planText() {
		return entry{}, err
	}
	return submitted(r), nil
}

func (w *Worker) traceDone(ctx context.Context, started entry) (entry, error) {
	if started.Task == 0 {
		return entry{}, nil
	}
	task, err := insight.Task(ctx, w.s, started.Task)
	if err != nil || task.Status != state.Completed {
		return entry{}, err
	}
	return completed(task.ID), w.withdraw(ctx)
}
