package ops

import (
	"context"

	"teamctl/internal/doctor"
	"teamctl/internal/git"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
)

// Briefing is the result of Prime.
type Briefing struct {
	Name state.MemberName `json:"name"`
	Team state.Name       `json:"team"`
	Text string           `json:"text"`
}

// Prime says all that a member who has forgotten everything needs.
func Prime() Op[None, Briefing] {
	return Define(Spec{Name: "prime", For: Members, Reads: true, Covers: []string{"whoami"},
		About: "Learn who you are, your task and files, what waits on you, and the rules."},
		func(ctx context.Context, c Caller, _ None) (Briefing, error) {
			text, err := insight.Prime(ctx, c.Session, c.Reader)
			return Briefing{c.Me(), c.Team(), text}, err
		})
}

// Status says who is doing what.
func Status() Op[None, *insight.Status] {
	return Define(Spec{Name: "status", For: Members, Reads: true,
		Covers: []string{"members", "task list --open", "plan list --open", "shutdown status", "own list"},
		About:  "List the members, the open tasks and the open requests."},
		func(ctx context.Context, c Caller, _ None) (*insight.Status, error) {
			return insight.ReadStatus(ctx, c.Session)
		})
}

// DoctorInput is the input of Doctor.
type DoctorInput struct {
	Name    string `json:"name,omitempty"    cli:"arg"       jsonschema:"only what concerns this member"`
	Symptom string `json:"symptom,omitempty" cli:"--symptom" help:"a scenario's name, or the SYMPTOM in a few words"`
	Fix     bool   `json:"fix,omitempty"     cli:"--fix"     help:"apply the fixes that lose nothing and take nothing from anyone" jsonschema:"apply the safe fixes"`
}

// Doctor needs no session, since it also serves a team that cannot be opened.
func Doctor() Op[DoctorInput, []*doctor.Finding] {
	return Define(Spec{Name: "doctor", For: Lead, About: "Find out why nothing is moving, and how to fix it."},
		func(ctx context.Context, c Caller, in DoctorInput) ([]*doctor.Finding, error) {
			found, err := doctor.Run(ctx, doctor.Options{Team: c.Options, Member: in.Name, Symptom: in.Symptom, Fix: in.Fix})
			for _, f := range found {
				f.Advice, f.Fix = c.Reader.Reword(f.Advice), c.Reader.Command(f.Fix)
				for i, e := range f.Evidence {
					f.Evidence[i].Source = c.Reader.Command(e.Source)
				}
			}
			return found, err
		})
}

// AddInput is the input of Add.
type AddInput struct {
	Name       string     `json:"name"                cli:"arg"`
	Type       string     `json:"type,omitempty"      cli:"--type"        help:"its role, a TYPE that tasks can be meant for (default implementer)" jsonschema:"such as implementer, tester or reviewer"`
	Owns       []string   `json:"owns,omitempty"      cli:"--owns"        help:"GLOBS that it holds for life and is confined to" jsonschema:"patterns that it holds for life and is confined to"`
	ReadOnly   bool       `json:"read_only,omitempty" cli:"--read-only"   help:"it holds nothing and commits nothing"`
	Path       string     `json:"-"                   cli:"--path"        help:"adopt the worktree at DIR, or make it there"`
	Branch     git.Branch `json:"-"                   cli:"--branch"      help:"its BRANCH (default team/TEAM/NAME)"`
	NoWorktree bool       `json:"-"                   cli:"--no-worktree" help:"it acts from the lead's checkout, with --as"`
}

// Added is the result of Add.
type Added struct {
	ID state.MemberName `json:"id"`
	*insight.MemberInfo
}

// Add enrols a teammate.
func Add() Op[AddInput, Added] {
	return Define(Spec{Name: "add", For: Lead, About: "Add a teammate with its own worktree. It starts no agent."},
		func(ctx context.Context, c Caller, in AddInput) (Added, error) {
			spec := lifecycle.MemberSpec{Name: in.Name, Type: in.Type, Owns: in.Owns, ReadOnly: in.ReadOnly, Branch: in.Branch,
				NoWorktree: in.NoWorktree}
			if in.Path != "" {
				paths, err := c.paths(in.Path)
				if err != nil {
					return Added{}, err
				}
				spec.Path = paths[0]
			}
			m, err := lifecycle.AddMember(ctx, c.Session, spec)
			if err != nil {
				return Added{}, err
			}
			return Added{m.Name, m}, nil
		})
}

// ShutdownRequestInput is the input of ShutdownRequest.
type ShutdownRequestInput struct {
	To     string `json:"to,omitempty"     cli:"arg"      jsonschema:"names with commas between; leave it out for every teammate"`
	Reason string `json:"reason,omitempty" cli:"--reason" help:"why, as TEXT"`
}

// ShutdownRequest asks teammates to shut down.
func ShutdownRequest() Op[ShutdownRequestInput, []*state.Request] {
	return Define(Spec{Name: "shutdown_request", For: Lead, Covers: []string{"shutdown request --all"},
		About: "Ask teammates to shut down. Each answers by mail."},
		func(ctx context.Context, c Caller, in ShutdownRequestInput) ([]*state.Request, error) {
			return lifecycle.RequestShutdown(ctx, c.Session, state.SplitList(in.To), in.Reason)
		})
}

// ShutdownApproveInput is the input of ShutdownApprove.
type ShutdownApproveInput struct {
	ID      string `json:"id"                cli:"arg"       jsonschema:"such as shutdown-3"`
	Pending string `json:"pending,omitempty" cli:"--pending" help:"hand back your unfinished task, with TEXT saying what is left" jsonschema:"what is left, if you are handing back an unfinished task"`
}

// ShutdownApprove agrees to shut down.
func ShutdownApprove() Op[ShutdownApproveInput, *state.Shutdown] {
	return Define(Spec{Name: "shutdown_approve", For: Teammates,
		About: "Agree to shut down, once all your work is committed. Then end your turn."},
		func(ctx context.Context, c Caller, in ShutdownApproveInput) (*state.Shutdown, error) {
			return lifecycle.ApproveShutdown(ctx, c.Session, in.ID, in.Pending)
		})
}

// ShutdownRejectInput is the input of ShutdownReject.
type ShutdownRejectInput struct {
	ID     string `json:"id"     cli:"arg"      jsonschema:"such as shutdown-3"`
	Reason string `json:"reason" cli:"--reason" help:"what cannot be interrupted, as TEXT" jsonschema:"what cannot be interrupted"`
}

// ShutdownReject declines to shut down.
func ShutdownReject() Op[ShutdownRejectInput, *state.Shutdown] {
	return Define(Spec{Name: "shutdown_reject", For: Teammates, About: "Keep running, only in the middle of a critical operation."},
		func(ctx context.Context, c Caller, in ShutdownRejectInput) (*state.Shutdown, error) {
			return lifecycle.RejectShutdown(ctx, c.Session, in.ID, in.Reason)
		})
}
