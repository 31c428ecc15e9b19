package goal

import (
	"context"
	"os"
	"path/filepath"

	"teamctl/internal/agent/supervise"
	"teamctl/internal/team/checkout"
	"teamctl/worktree"
)

// study returns the text of a plan that can be imported. The agent works in a
// scratch worktree, which is all that keeps a custom one from the user's files.
func (r Request) study(ctx context.Context, plan Plan) (string, error) {
	seat, err := checkout.DefaultPath(r, payer)
	if err != nil {
		return "", err
	}
	// A CLI that trusts the folder of all worktrees trusts this one too.
	beside := filepath.Dir(filepath.Dir(seat))
	if err := os.MkdirAll(beside, 0o777); err != nil {
		return "", err
	}
	scratch, discard, err := worktree.ScratchIn(ctx, r.Checkout, beside, r.Base)
	if err != nil {
		return "", err
	}
	defer discard()
	planner := &supervise.Advisor{
		Role: "planner", Agent: r.Agent, Model: r.Model, Dir: scratch.Root, Settings: r.Settings,
		Ledger: plan.ledger(), Log: filepath.Join(plan.dir, "log"), Note: r.Note,
	}
	r.Notef("%s is studying the repository, to write the plan", r.Agent.Name)
	var text string
	_, err = planner.Ask(ctx, supervise.Question{Prompt: r.prompt(), Accept: func(answer string) (fault error) {
		text, fault = r.planIn(answer)
		return fault
	}})
	return text, err
}
