package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// Reason is why a member may or may not change a file.
type Reason string

// The reasons of a Verdict.
const (
	ReasonHeld     Reason = "held"      // the member holds it
	ReasonShared   Reason = "shared"    // the policy shares it
	ReasonUnowned  Reason = "unowned"   // nobody holds it
	ReasonOthers   Reason = "others"    // another member holds it
	ReasonReadOnly Reason = "read_only" // the member commits nothing
	ReasonStopped  Reason = "stopped"   // the member has shut down
	ReasonNoPlan   Reason = "no_plan"   // the member's plan is not approved
)

// Verdict says whether a member may change one file, and why.
type Verdict struct {
	Path    string     `json:"path"`
	Allowed bool       `json:"allowed"`
	Reason  Reason     `json:"reason"`
	Owner   MemberName `json:"owner"`
	Task    TaskID     `json:"task,omitempty"` // the owner's
}

// Why puts the verdict's reason into words.
func (d Verdict) Why() string {
	switch {
	case d.Reason == ReasonShared:
		return "shared by the team"
	case d.Reason == ReasonReadOnly:
		return "you are read-only"
	case d.Reason == ReasonStopped:
		return "you have shut down"
	case d.Reason == ReasonNoPlan:
		return "your plan is not approved"
	case d.Owner == "":
		return "held by nobody"
	case d.Task != 0:
		return fmt.Sprintf("held by %s (task %d)", d.Owner, d.Task)
	}
	return "held by " + string(d.Owner)
}

// Judge says whether m may change each path now.
func (v *View) Judge(m *Member, paths []string) ([]Verdict, error) {
	return v.JudgeChanges(m, paths, false)
}

// JudgeChanges is the one rule on who may change what. Changes already made
// stay good when the approval of their plan is later withdrawn. It reads other
// members' holdings only for paths that m does not hold.
func (v *View) JudgeChanges(m *Member, paths []string, alreadyMade bool) ([]Verdict, error) {
	task, err := v.CurrentTask(m.Name)
	if err != nil {
		return nil, err
	}
	mine, err := v.Region(m)
	if err != nil {
		return nil, err
	}
	var barred Reason
	switch {
	case m.Stopped && !m.Founder:
		barred = ReasonStopped
	case m.ReadOnly:
		barred = ReasonReadOnly
	case v.AwaitsPlan(task) && (!alreadyMade || !task.Cleared):
		barred = ReasonNoPlan
	}
	shared := v.Fold(ownership.Of(v.Charter.Policy.Shared))
	// Standing patterns confine their member, whatever the policy on unowned files.
	free := v.Charter.Commands(m) || v.Charter.Policy.Unowned != UnownedRefuse && len(m.Owns) == 0
	var others []Holder
	verdicts := make([]Verdict, len(paths))
	for i, path := range paths {
		d := Verdict{Path: path, Allowed: true}
		switch {
		case mine.Match(path):
			d.Reason, d.Owner, d.Task = ReasonHeld, m.Name, v.Held[m.Name].Task
		case shared.Match(path):
			d.Reason = ReasonShared
		default:
			if others == nil {
				if others, err = v.Holders(m.Name); err != nil {
					return nil, err
				}
				others = OrEmpty(others)
			}
			d.Reason, d.Allowed = ReasonUnowned, free
			if at := slices.IndexFunc(others, func(h Holder) bool { return h.Region.Match(path) }); at >= 0 {
				d.Reason, d.Allowed, d.Owner, d.Task = ReasonOthers, false, others[at].Name, others[at].Task
			}
		}
		if barred != "" {
			d.Reason, d.Allowed = barred, false
		}
		verdicts[i] = d
	}
	return verdicts, nil
}

// Permit refuses m's change to paths unless it may change them all.
func (v *View) Permit(m *Member, paths []string) error {
	verdicts, err := v.Judge(m, paths)
	if err != nil {
		return err
	}
	return v.Refusal(m, verdicts)
}

// Refusal names each file that is not allowed, its owner and the next command.
// It is nil when all are allowed.
func (v *View) Refusal(m *Member, verdicts []Verdict) error {
	refused := slices.DeleteFunc(slices.Clone(verdicts), func(d Verdict) bool { return d.Allowed })
	if len(refused) == 0 {
		return nil
	}
	const most = 50
	var list strings.Builder
	for _, d := range refused[:min(most, len(refused))] {
		fmt.Fprintf(&list, "\n  %s: %s", safetext.Line(d.Path), d.Why())
	}
	if len(refused) > most {
		fmt.Fprintf(&list, "\n  and %s", words.Count(len(refused)-most, "other"))
	}
	task, err := v.CurrentTask(m.Name)
	if err != nil {
		return err
	}
	first := refused[0]
	refusal := fail.NotOwner.Errorf("%s may not change %s:%s", m.Name, words.Count(len(refused), "file"), &list)
	wanted := v.obtainable(m, refused[:min(most, len(refused))])
	switch {
	case first.Reason == ReasonNoPlan:
		gate := PlanGate(task)
		refusal.Code = gate.Code
		return refusal.Hintf("%s; %s", gate.Message, gate.Hint)
	case first.Reason == ReasonReadOnly:
		return refusal.Hintf("describe the change instead: `teamctl send %s TEXT`", v.Charter.Lead)
	case first.Reason == ReasonStopped && m.Removed:
		return refusal.Hintf("%s", v.CleanUpHint(m))
	case first.Reason == ReasonStopped:
		return refusal.Hintf("leave the files as they are; `teamctl delete --force` will save them")
	case len(wanted) == 0:
		return refusal.Hintf("ask for the change with `teamctl send %s TEXT`", cmp.Or(first.Owner, v.Charter.Lead))
	case first.Owner != "" && v.Charter.Commands(m):
		return refusal.Hintf("ask for the change with `teamctl send %s TEXT`, or take the file with `teamctl own absorb %s`", first.Owner, wanted)
	case first.Owner != "":
		return refusal.Hintf("ask for the change with `teamctl send %s TEXT`, or for the file with `teamctl own take --queue %s`",
			first.Owner, wanted)
	case task == nil:
		return refusal.Hintf("you hold no task; run `teamctl claim`")
	}
	return refusal.Hintf("if your work needs it, run `teamctl own take --queue %s`", wanted)
}

// obtainable spells, for a command, those of the refused files that m could come
// to hold. Standing patterns neither grow nor move.
func (v *View) obtainable(m *Member, refused []Verdict) (typed []string) {
	for _, d := range refused {
		if owner := v.Charter.Members[d.Owner]; len(m.Owns) == 0 && (owner == nil || len(owner.Owns) == 0) {
			typed = append(typed, typedPattern(ownership.Literal(d.Path)))
		}
	}
	return typed
}

// Refused is the opposite of Allowed, for searching a list.
func (d Verdict) Refused() bool { return !d.Allowed }
