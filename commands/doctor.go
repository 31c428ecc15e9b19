package commands

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"teamctl/internal/doctor"
	"teamctl/internal/ops"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/words"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [NAME]",
		Short: "Find out why nothing is moving, and fix it",
		Long: `Examine the team, and give each finding's scenario, evidence and fix. It exits 0
for a healthy team and 1 with findings. NAME or --symptom narrows it to the one
scenario that fits, and gives nothing time to clear by itself.

--json prints an array of findings. Each has scenario, summary, advice, members (for
a deadlock, the cycle in order), evidence (a list of source and fact) and fix, a shell
command whose words in capitals are to be filled in. run_by names the member who must
run it. safe says whether --fix applies it, fixed whether that cleared it, and outcome
why not. An unresponsive member also has a state: idle, mid-execution or gone.`,
		Example: `  teamctl doctor
  teamctl doctor bob
  teamctl doctor --symptom "not responding"
  teamctl doctor --fix`,
		Args: cobra.MaximumNArgs(1),
	}
	read := bind(a, ops.Doctor(), cmd)
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		opts, err := a.options()
		in, unread := read(ctx, args)
		if err := cmp.Or(err, unread); err != nil {
			return err
		}
		found, err := ops.Doctor().Run(ctx, ops.Caller{Options: opts}, in)
		s, _ := a.open(ctx) // also for the reminder of unread mail, if the team opens at all
		if err == nil {
			err = emit(a, found, func(p *page) {
				p.diagnosis(found, in)
				if s == nil {
					return
				}
				// A short wait is no finding, but may be what the user came to see.
				if v, err := s.ReadLocal(ctx); err == nil && in.Name == "" && in.Symptom == "" {
					waits, _ := queue.Waits(v) // a malformed record is among the findings
					p.fileWaits(waits)
				}
				if !slices.ContainsFunc(found, func(f *doctor.Finding) bool { return f.Scenario == doctor.SlowCheck }) {
					if m := clone.MergingNow(s); m != nil {
						p.linef("A merge is running: %s", m.Describe(s.Now()))
					}
				}
			})
		}
		if err == nil && slices.ContainsFunc(found, func(f *doctor.Finding) bool { return !f.Fixed }) {
			return exitStatus(1)
		}
		return err
	})
	return cmd
}

func (p *page) diagnosis(found []*doctor.Finding, o ops.DoctorInput) {
	left, safe := 0, 0
	for _, f := range found {
		p.heading(string(f.Scenario) + ": " + f.Summary)
		for _, evidence := range f.Evidence {
			p.linef("  - %s (%s)", evidence.Fact, evidence.Source)
		}
		switch {
		case f.Fixed:
			p.linef("  Fixed. %s", f.Advice)
		case f.RunBy != "":
			p.linef("  %s", f.Advice)
			p.linef("  Fix, for %s to run: %s", f.RunBy, f.Fix)
		default:
			p.linef("  %s", f.Advice)
			p.linef("  Fix: %s", f.Fix)
		}
		if f.Outcome != "" {
			p.linef("  Note: %s", f.Outcome)
		}
		if !f.Fixed {
			left++
			if f.Safe {
				safe++
			}
		}
	}
	switch {
	case left == 0 && (o.Name != "" || o.Symptom != ""):
		p.heading("Nothing is wrong there.")
	case left == 0:
		p.heading("The team is healthy.")
	case safe > 0 && !o.Fix:
		p.heading(words.Count(left, "finding") + "; `teamctl doctor --fix` would fix " + number(safe) + ".")
	default:
		p.heading(words.Count(left, "finding") + ".")
	}
}
