// Package preflight looks for what would spoil an unattended run, while its
// user is still there to mend it. It needs no team, grants no trust, and leaves
// the user's checkout as it is.
package preflight

import (
	"context"

	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/state"
)

// Job is a run that has yet to start.
type Job struct {
	checkout.Prospect
	Base     git.Hash   // where the work starts
	Lands    git.Branch // the branch of this clone that the work moves, if any
	Proposes git.Branch // the branch for which pull requests are opened, if any
	Tasks    []*state.Task
	Agents   []cli.Agent
	Readers  []cli.Agent      // those that change nothing, and so need no permission
	Member   state.MemberName // one of the teammates, for a hint that needs a worktree
	Allow    bool
	Lacks    []cli.Obstacle // what keeps the teammates from a sandbox, or from ordinary work in one

	Programs []string // that the check is known to need
	NoTrials bool     // the set-up and the check may not be run yet
}

// Kind says what a Warning is about.
type Kind string

// The kinds.
const (
	SignedOut     Kind = "signed_out"
	Untrusted     Kind = "untrusted"
	NotAllowed    Kind = "not_allowed"
	NoSandbox     Kind = "no_sandbox"
	NoIdentity    Kind = "no_identity"
	NoSignature   Kind = "no_signature"
	HookFails     Kind = "hook_fails"
	NoPullRequest Kind = "no_pull_request"
	SetupFails    Kind = "setup_fails"
	CheckFails    Kind = "check_fails"
	Uncommitted   Kind = "uncommitted"
)

// Warning is something that would spoil the run. Unless it is Fatal the user may know
// better: a sign-in can be kept where teamctl does not look, and a plan may be there to mend the check.
type Warning struct {
	Kind    Kind   `json:"kind"`
	Fatal   bool   `json:"fatal,omitempty"` // the run cannot succeed, and is refused
	Message string `json:"message"`
	Hint    string `json:"hint"`
	Output  string `json:"output,omitempty"` // the end of what a check or a hook printed

	cause fail.Cause // of a Fatal one
}

// fatal makes a Warning of a refusal.
func fatal(kind Kind, cause fail.Cause, message, hint string) Warning {
	return Warning{Kind: kind, Fatal: true, Message: message, Hint: hint, cause: cause}
}

// Refusal returns the first Fatal warning as an error, or nil.
func Refusal(warnings []Warning) error {
	for _, w := range warnings {
		if w.Fatal {
			refusal := w.cause.Errorf("nothing was started, because %s", w.Message)
			refusal.Hint = w.Hint
			return refusal
		}
	}
	return nil
}

// Look returns the warnings, or an error for what leaves nothing to try: an agent
// that is not installed, or a set-up that fails.
func (j Job) Look(ctx context.Context) ([]Warning, error) {
	warnings := []Warning{}
	for _, look := range []func(context.Context) ([]Warning, error){j.agents, j.identity, j.signer, j.host, j.worktree, j.uncommitted} {
		found, err := look(ctx)
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, found...)
		if Refusal(found) != nil {
			break // the slow trials would keep the user from it
		}
	}
	return warnings, nil //nolint:nilerr // the refusal is among the warnings
}
