package run

import (
	"cmp"
	"context"
	"slices"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/preflight"
	"teamctl/internal/team/checkout"
)

// Inspect fills in the Warnings. It runs the set-up and the check.
func (p *Proposal) Inspect(ctx context.Context) (err error) {
	if p.Idle() {
		return nil
	}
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
	job.Base, err = p.Checkout.Repo().Resolve(ctx, cmp.Or(string(p.startAt), string(p.Base.Ref())))
	if job.Base == "" {
		return err // landing says how to get the base
	}
	p.Warnings, err = job.Look(ctx)
	return err
}
