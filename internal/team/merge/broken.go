package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
)

const howToMend = "nothing was sent back; mend it with a commit or a task, " +
	"or correct the check with `teamctl config set merge.check COMMAND`"

// baseIsSound checks the branch without any new work.
func (m *merger) baseIsSound(ctx context.Context) (bool, error) {
	asItIs := trial{commit: m.tip, of: string(m.Branch) + " as it is"}
	m.checker.SetUpAt = m.tip
	m.judge.forgetPass(m.tip)
	sound, err := m.judge.passes(ctx, asItIs, once)
	if !sound && err == nil {
		checkout.DiscardWarm(ctx, m.s.Here()) // what set-up made may have gone stale
		sound, err = m.judge.passes(ctx, asItIs, twice)
	}
	switch {
	case err != nil:
		return false, err
	case sound:
		clone.ForgetBreakage(m.s)
		return true, m.sendBackConfirmed(ctx)
	}
	m.acquit()
	return false, nil
}

// seekMender lands a batch with which a broken branch passes, or else holds the
// whole line. Halving cannot find one, since any other batch may fail too. The
// newest come first: they are the likeliest to have been made for the purpose.
func (m *merger) seekMender(ctx context.Context, l line) error {
	if len(l) == 1 {
		return m.holdForBreakage(ctx, l)
	}
	for _, b := range slices.Backward(l) {
		attempt := fmt.Sprint(m.tip, state.CommitsOf(b.own))
		if m.opts.hopeless[attempt] {
			continue
		}
		with := b.With
		b.bring(m.has)
		var err error
		if b.tip, err = m.combine(ctx, m.tip, b); err != nil {
			if _, conflict := errors.AsType[*rebuff](err); !conflict {
				return err
			}
		} else if passed, err := m.passes(ctx, line{b}.trial(), once); err != nil {
			return err
		} else if passed {
			return m.advance(ctx, line{b})
		}
		b.With = with
		if m.opts.hopeless != nil {
			m.opts.hopeless[attempt] = true
		}
	}
	return m.holdForBreakage(ctx, l)
}

// holdForBreakage holds the batches, and tells the lead unless the branch has
// been broken ever since it was last told.
func (m *merger) holdForBreakage(ctx context.Context, batches []*batch) error {
	for _, b := range batches {
		b.Outcome, b.Reason = FateHeld, fmt.Sprintf("the check fails on %s as it is", m.Branch)
	}
	failure := m.judge.verdicts[m.tip].failure
	broken := &clone.Breakage{Branch: m.Branch, Commit: m.tip, Since: m.s.Now(), Reason: failure.Reason, Output: failure.Output}
	if m.tip == m.base {
		broken.Branch = m.v.Charter.Base
	}
	if failure.Unrunnable {
		broken.Reason = "the check cannot be run: " + lastLine(failure.Output)
	}
	if known := clone.BreakageNow(m.s); known != nil {
		broken.Since = known.Since
	}
	if err := clone.SaveBreakage(m.s, broken); err != nil {
		return err
	}
	m.Broken = broken
	occasion, lead := fmt.Sprint(broken.Since.UnixMilli()), m.s.Me()
	m.s.Notify(notify.Event{Kind: notify.BaseBroken, Key: occasion, Message: broken.String(), Hint: howToMend})
	m.opts.tell(Event{
		Kind: EventBaseBroken, Branch: m.Branch, Commit: m.tip, Breakage: broken,
		Code: fail.CheckFailed.Code, Message: broken.String(), Hint: howToMend,
	})

	// A merge may have nobody watching it, so the lead writes to itself, without any of the output.
	public := *broken
	public.Reason = failure.Reason
	body := fmt.Sprintf("The check fails on the base: %s.\nFinished work waits; %s.\n`teamctl merge` shows its output.", &public, howToMend)
	out := &state.Outgoing{Message: m.s.NewMessage(body), Key: state.NewSendKey(lead, "broken", occasion)}
	out.Message.Kind, out.Message.To = state.KindNotice, []state.MemberName{lead}
	_, err := m.s.Post(ctx, state.Posted{Send: out}, gitbus.Later)
	return err
}
