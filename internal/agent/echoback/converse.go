package echoback

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/ops"
	"teamctl/internal/safetext"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/permission"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// send is keyed by its place in the transcript, so that a step which is cut
// short and taken again delivers it once.
func (w *Worker) send(ctx context.Context, purpose string, because state.Because, to, body string) (*mail.Receipt, error) {
	key := fmt.Sprintf("echo %d %d %s", w.log.entries[0].At.UnixMilli(), w.log.replies, purpose)
	if because != "" {
		return ops.Broadcast().Run(ctx, w.caller(), ops.BroadcastInput{Because: because, Body: body, Key: key})
	}
	return ops.Send().Run(ctx, w.caller(), ops.SendInput{To: to, Body: body, Key: key})
}

func (w *Worker) tellLead(ctx context.Context, purpose, body string) error {
	charter, err := w.s.Charter(ctx)
	if err == nil {
		_, err = w.send(ctx, purpose, "", string(charter.Lead), body)
	}
	return err
}

func (w *Worker) relay(ctx context.Context, a Action) (entry, error) {
	var because state.Because
	if to := strings.ToLower(strings.TrimSpace(a.To)); to == "all" || to == "*" {
		because = a.Because
		if because == "" {
			return entry{}, fail.NeedsReason.Errorf("a message to everyone interrupts them all").
				Hintf(`name who needs it, or add "because":%q or "because":%q`, state.BecauseBlocker, state.BecauseSharedChange)
		}
	}
	receipt, err := w.send(ctx, "relay", because, a.To, a.Message)
	switch {
	case err != nil:
		return entry{}, err
	case a.Wait:
		return w.awaitMail(ctx, waitingFor("", "Sent to %s. You will be resumed when mail comes.", words.Join(receipt.To)))
	}
	return carriedOut("Sent to %s. A reply will come as mail, at a later step.", words.Join(receipt.To)), nil
}

// awaitMail ends a wait at any mail, not only the reply: two workers who each
// waited for the other's alone would wait for ever.
func (w *Worker) awaitMail(ctx context.Context, waiting entry) (entry, error) {
	unread, err := mail.Awaited(ctx, w.s)
	if unread == 0 {
		return waiting, err
	}
	return carriedOut("Your message was sent, and mail has come. If that is not the reply, it will come at a later step."), err
}

func (a Action) planText() string {
	var text strings.Builder
	for i, step := range a.Steps {
		fmt.Fprintf(&text, "%d. %s\n", i+1, step)
	}
	return text.String()
}

func (w *Worker) plan(ctx context.Context, a Action) (entry, error) {
	if err := w.begin(ctx, a, ""); err != nil {
		return entry{}, err
	}
	r, err := ops.PlanSubmit().Run(ctx, w.caller(), ops.PlanInput{Plan: a.planText()})
	if err != nil {
		return entry{}, err
	}
	return submitted(r), nil
}

func submitted(r *state.Request) entry {
	return waitingFor(r.ID, "Your plan is %s, and awaits the verdict of %s. You will be resumed with it.", r.ID, r.To)
}

// poll returns the outcome of an action that was waiting, or awaited itself if it still is.
func (w *Worker) poll(ctx context.Context, awaited entry) (entry, error) {
	if awaited.Request == "" {
		return w.awaitMail(ctx, awaited)
	}
	r, err := insight.Request(ctx, w.s, string(awaited.Request))
	if err != nil || r.Status == state.Unanswered {
		return awaited, err
	}
	outcome := entry{Status: Refused, Code: fail.Code(r.Status), Request: r.ID, Text: fmt.Sprintf("%s was %s.\n", r.ID, r.Status)}
	if r.Status == state.Approved && r.Kind != state.PlanRequest {
		return w.runApproved(ctx, *awaited.Action, r)
	}
	outcome.Text += feedback(r)
	me, err := insight.Member(ctx, w.s, "")
	switch {
	case err != nil:
		return entry{}, err
	case r.Kind != state.PlanRequest:
		outcome.Text += "Nothing was run. Find another way, or relay to the lead why you need it."
	case me.Task != r.Task:
		outcome.Text += fmt.Sprintf("Task %d is no longer yours, so do no more for it.", r.Task)
	case r.Status == state.Approved:
		outcome.Status, outcome.Code = OK, ""
		outcome.Text += "Go ahead, and keep to it."
	case r.Status != state.Superseded:
		outcome.Text += "Revise it, and send the plan action again."
	}
	return outcome, nil
}

func feedback(r *state.Request) string {
	if r.Answer == "" {
		return ""
	}
	return safetext.Frame("feedback on "+string(r.ID), r.Answer)
}

func (w *Worker) done(ctx context.Context, a Action) (entry, error) {
	if err := requireHeard(ctx, w.s); err != nil {
		return entry{}, err
	}
	if err := w.begin(ctx, a, ""); err != nil {
		return entry{}, err
	}
	finished, err := commitAndFinish(ctx, w.s, flow.Completion{Summary: a.Summary, NoChange: a.NoChange, Because: string(a.Because)})
	if opening := w.log.entries[0]; fail.NoTaskHeld.Is(err) && opening.Kind == kindPrompt && opening.Task == 0 {
		// Its prompt asked only for answers to mail, so the summary is all there is to hand in.
		return completed(0), cmp.Or(w.tellLead(ctx, "done", a.Summary), w.withdraw(ctx))
	}
	if err != nil {
		return entry{}, err
	}
	if finished.Open() {
		return entry{Status: Finished, Text: "Your work is set aside until a person has passed it. Send no more actions."}, w.withdraw(ctx)
	}
	return completed(finished.ID), w.withdraw(ctx)
}

func completed(task state.TaskID) entry {
	what := "Your work is reported to the lead."
	if task != 0 {
		what = fmt.Sprintf("Your files are committed, and task %d is completed.", task)
	}
	return entry{Status: Finished, Task: task, Text: what + " Send no more actions."}
}

// withdraw closes the permissions that a conversation leaves behind.
func (w *Worker) withdraw(ctx context.Context) error {
	for _, awaited := range w.log.awaited {
		if state.IsPermission(string(awaited.Request)) {
			if err := permission.Withdraw(ctx, w.s, awaited.Request); err != nil {
				return err
			}
		}
	}
	return nil
}

// shutDown answers a shutdown request. If the work cannot be saved, the lead is
// told why, and every file stays as it is.
func (w *Worker) shutDown(ctx context.Context, id state.RequestID) (entry, error) {
	err := commitAndShutDown(ctx, w.s, id)
	if err == nil {
		return entry{Status: Finished, Code: codeShutdown, Request: id, Text: shutDownWords}, w.withdraw(ctx)
	}
	if !concernsWorker(err) {
		return entry{}, err
	}
	outcome := refusal(err)
	outcome.Code, outcome.Request = fail.ShutdownBlocked.Code, id
	outcome.Text = "Your action was set aside, because the lead asked you to shut down. That failed: " + outcome.Text
	_, err = lifecycle.RejectShutdown(ctx, w.s, string(id), "my work cannot be committed. "+err.Error())
	return outcome, err
}
