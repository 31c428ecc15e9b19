package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/agent/preflight"
	"teamctl/internal/agent/run"
	"teamctl/internal/fail"
	"teamctl/internal/words"
)

// approve shows a proposal, and returns nil if the run may start or is a dry one.
func (a *app) approve(ctx context.Context, o *runOptions, proposal *run.Proposal) error {
	if err := proposal.Inspect(ctx, o.yes); err != nil {
		return err
	}
	show := func(p *page) {
		p.verbose = a.verbose
		p.proposal(proposal, o.deadline.text)
	}
	refusal := preflight.Refusal(proposal.Warnings)
	switch {
	case o.dryRun || !a.json && refusal != nil:
		return fail.First(emit(a, proposal, show), refusal)
	case refusal != nil:
		return refusal
	case proposal.Idle() && (proposal.New || o.keep):
		return nil
	}
	question := "Go ahead? [y/N] "
	if len(proposal.Grants) > 0 {
		question = fmt.Sprintf("A yes lets %s do what Agents and Commands list, in this and later runs in this clone; "+
			"--allow=false withholds that.\n%s", words.Join(proposal.Grants), question)
	}
	if err := a.agree(ctx, o.yes, show, question); err != nil {
		return err
	}
	if proposal.Untried {
		return a.tryWhatWasFound(ctx, proposal)
	}
	if a.json && o.yes { // nothing has shown them
		for _, w := range proposal.Warnings {
			a.notef("%s; %s", w.Message, w.Hint)
		}
	}
	return nil
}

// tryWhatWasFound asks a second time only if that turns up trouble.
func (a *app) tryWhatWasFound(ctx context.Context, proposal *run.Proposal) error {
	shown := proposal.Warnings
	if err := proposal.Inspect(ctx, true); err != nil {
		return err
	}
	news := slices.DeleteFunc(slices.Clone(proposal.Warnings), func(w preflight.Warning) bool { return slices.Contains(shown, w) })
	if len(news) == 0 {
		return nil
	}
	show := func(p *page) { p.warnings(news) }
	if refusal := preflight.Refusal(news); refusal != nil {
		return fail.First(a.agree(ctx, true, show, ""), refusal)
	}
	return a.agree(ctx, false, show, "Go ahead all the same? [y/N] ")
}

// agree shows a page, and unless yes is set gets the user's consent to it.
func (a *app) agree(ctx context.Context, yes bool, show func(*page), question string) error {
	if !a.json {
		if err := emit(a, "", func(p *page) { show(p); p.linef("") }); err != nil {
			return err
		}
	}
	if yes {
		return nil
	}
	if !isTerminal(a.stdin) {
		return fail.NeedsConfirmation.Errorf("there is no terminal to ask at, and nothing was started").
			Hintf("run it again with --yes; --dry-run only shows what it would do")
	}
	if a.json || !isTerminal(a.stdout) {
		var p page
		show(&p)
		fmt.Fprintln(a.stderr, p.out.String())
	}
	answer, err := a.ask(ctx, question)
	if err == nil && !slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
		return fail.Declined.Errorf("nothing was started").Hintf("run it again and answer y")
	}
	return err
}
