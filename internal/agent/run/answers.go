package run

import (
	"cmp"
	"context"
	"slices"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/toolchain"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
)

// This file fills in what a request leaves open: the check, the set-up and --allow.

// The keys of the settings that it decides.
const (
	mergeCheckKey = "merge.check"
	doneCheckKey  = "done.check"
	setupKey      = "worktree.setup"
)

// Origin says where a run's check or set-up comes from.
type Origin string

// The origins, each of which prevails over those after it.
const (
	FromFlag     Origin = "flag" // of this run, or of an earlier one on the team
	FromSettings Origin = "settings"
	FromAnswers  Origin = "remembered"
	FromProject  Origin = "project" // its manifests and lock files
	FromNowhere  Origin = "none"
)

// Commands are the user's two that a run works with.
type Commands struct {
	Check     string   `json:"check"`
	CheckFrom Origin   `json:"check_from"`
	Setup     string   `json:"setup"`
	SetupFrom Origin   `json:"setup_from"`
	FoundIn   []string `json:"found_in,omitempty"` // the project's files, for what is FromProject
	Untried   bool     `json:"untried,omitempty"`  // what was found is not run before the user agrees to it

	programs []string // that a check which was found needs
}

func (c Commands) anyFound() bool { return c.CheckFrom == FromProject || c.SetupFrom == FromProject }

// settleCommands gives the team a check and a set-up, where neither flags nor settings do.
func (p *Proposal) settleCommands(ctx context.Context) (err error) {
	if p.answers, err = clone.LoadAnswers(p.Checkout); err != nil {
		return err
	}
	origin := func(key, configured string, remembered bool) Origin {
		switch _, given := p.settings[key]; {
		case given:
			return FromFlag
		case configured != "":
			return FromSettings
		case remembered:
			return FromAnswers
		}
		return FromNowhere
	}
	p.Check, p.Setup = cmp.Or(p.Local.Merge.Check, p.Local.Done.Check), p.Local.Worktree.Setup
	p.CheckFrom = origin(mergeCheckKey, p.Check, p.answers.Check != "")
	p.SetupFrom = origin(setupKey, p.Setup, p.answers.Setup != nil)
	if p.CheckFrom == FromAnswers {
		p.Check = p.answers.Check
	}
	if p.SetupFrom == FromAnswers {
		p.Setup = *p.answers.Setup
	}
	if p.CheckFrom == FromNowhere || p.SetupFrom == FromNowhere {
		if err := p.findCommands(ctx); err != nil {
			return err
		}
	}
	if p.Check != p.Local.Merge.Check {
		p.settings[mergeCheckKey], p.settings[doneCheckKey] = p.Check, p.Check
	}
	if p.Setup != p.Local.Worktree.Setup {
		p.settings[setupKey] = p.Setup
	}
	return p.loadSettings()
}

// findCommands reads the manifests of the commit that the agents start from.
func (p *Proposal) findCommands(ctx context.Context) error {
	base, err := p.startingPoint(ctx)
	if base == "" {
		return err
	}
	repo := p.Checkout.Repo()
	files, err := repo.FilesIn(ctx, base, nil)
	if err != nil {
		return err
	}
	read := func(file string) string {
		text, _ := repo.Text(ctx, base, file) // what is no text suggests nothing
		return text
	}
	found := toolchain.Project{Files: files, Read: read}.Suggest()
	if p.CheckFrom == FromNowhere && found.Check != "" {
		p.Check, p.CheckFrom, p.programs = found.Check, FromProject, found.Programs
	}
	if p.SetupFrom == FromNowhere && found.Setup != "" {
		p.Setup, p.SetupFrom = found.Setup, FromProject
	}
	if p.anyFound() {
		p.FoundIn = found.From
	}
	return nil
}

// startingPoint is empty if this clone lacks the base.
func (p *Proposal) startingPoint(ctx context.Context) (git.Hash, error) {
	return p.Checkout.Repo().Resolve(ctx, cmp.Or(string(p.startAt), string(p.Base.Ref())))
}

// dropSetup does without a set-up that was only found, and has failed.
func (p *Proposal) dropSetup() error {
	p.Setup, p.SetupFrom, p.settings[setupKey] = "", FromNowhere, ""
	return p.loadSettings()
}

// allowFor says whether an agent gets --allow. It is nil to leave the member as it was.
// Unless the flag or an earlier answer says, it is proposed only to somebody who will be asked.
func (p *Proposal) allowFor(agent cli.Agent) *bool {
	name := string(agent.Name)
	switch {
	case p.Allow != nil || agent.Templated() || len(agent.Args) > 0: // the user has written those commands, with their permissions
		return p.Allow
	case slices.Contains(p.answers.Allowed, name):
		return new(true)
	case !p.asks:
		return nil
	}
	if !slices.Contains(p.Grants, name) {
		p.Grants = append(p.Grants, name)
	}
	return new(true)
}

// Remember keeps for later plans what the user has agreed to. Going without a check is never kept.
func (p *Proposal) Remember() error {
	if p.Idle() {
		return nil
	}
	a := p.answers
	if p.given[mergeCheckKey] != "" || p.CheckFrom == FromProject {
		a.Check = p.Check
	}
	_, setupGiven := p.given[setupKey]
	if setupGiven || p.SetupFrom == FromProject {
		a.Setup = &p.Setup
	}
	a.Allowed = slices.Concat(a.Allowed, p.Grants)
	if p.Allow != nil && !*p.Allow {
		a.Allowed = nil
	}
	return clone.SaveAnswers(p.Checkout, a)
}
