package run

import (
	"cmp"
	"context"
	"slices"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/preflight"
	"teamctl/internal/fail"
	"teamctl/internal/team/checkout"
)

// Inspect fills in the Warnings. It runs the set-up and the check, but none that
// were only found in the project before the user has agreed to them.
func (p *Proposal) Inspect(ctx context.Context, agreed bool) error {
	if p.Idle() {
		return nil
	}
	p.Untried = p.anyFound() && !agreed
	err := p.inspect(ctx)
	if !fail.SetupFailed.Is(err) || p.SetupFrom != FromProject {
		return err
	}
	dropped := preflight.Warning{
		Kind: preflight.SetupFails, Message: "the set-up that was found fails, so the run goes without: " + p.Setup,
		Hint: "if the project needs one, pass --setup COMMAND", Output: fail.Explain(err).Message,
	}
	if err := p.dropSetup(); err != nil {
		return err
	}
	err = p.inspect(ctx)
	p.Warnings = slices.Insert(p.Warnings, 0, dropped)
	return err
}

func (p *Proposal) inspect(ctx context.Context) (err error) {
	prospect := checkout.Prospect{Name: p.Team, Checkout: p.Checkout, Settings: p.Local, Note: p.opts.Notify}
	job := preflight.Job{Prospect: prospect, Tasks: p.Tasks, Allow: true}
	if !p.PR && !p.Joining {
		job.Lands = cmp.Or(p.Into, p.Base)
	}
	if p.PR && !p.Joining {
		job.Proposes = p.Base
	}
	for _, player := range append(slices.Clone(p.Players), p.Judge, p.Reviewer) {
		if player == nil {
			continue
		}
		agent, err := cli.Find(p.Local.Agents, string(player.Agent))
		if err != nil {
			return err
		}
		if player == p.Reviewer {
			job.Readers = append(job.Readers, agent)
			continue
		}
		job.Agents = append(job.Agents, agent)
		job.Member = cmp.Or(job.Member, player.Member)
		if player.lack != nil && !slices.Contains(job.Lacks, *player.lack) {
			job.Lacks = append(job.Lacks, *player.lack)
		}
		job.Allow = job.Allow && player.Allow
	}
	job.NoTrials, job.Programs = p.Untried, p.programs
	job.Base, err = p.startingPoint(ctx)
	if job.Base == "" {
		return err // landing says how to get the base
	}
	p.Warnings, err = job.Look(ctx)
	return err
}
