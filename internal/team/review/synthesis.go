package review

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// FindingFilter picks findings. Its zero value picks all.
type FindingFilter struct {
	Open     bool
	Disputed bool
	By       string
	Severity state.Severity
}

// Findings returns findings, gravest first, of a deleted team too.
func Findings(ctx context.Context, s Session, f FindingFilter) ([]*state.Finding, error) {
	f.Severity = state.Severity(state.FoldName(string(f.Severity)))
	if f.Severity != "" {
		if err := state.OneOf("the severity", f.Severity, state.Gravity...); err != nil {
			return nil, fail.BadFinding.Errorf("%v", err).Hintf("run `teamctl findings list` for all of them")
		}
	}
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	by := &state.Member{}
	if f.By != "" {
		if by, err = v.Charter.Find(f.By); err != nil {
			return nil, err
		}
	}
	read := state.Findings.All
	if f.Open {
		read = state.Findings.Open
	}
	list, err := read(v)
	return gravestFirst(slices.DeleteFunc(list, func(x *state.Finding) bool {
		return f.By != "" && x.By != by.Name || f.Severity != "" && x.Severity != f.Severity || f.Disputed && len(x.Disputes) == 0
	})), err
}

// ResolveFinding closes a finding as resolved or dismissed, and tells its
// author. Anyone may resolve one; dismissing is for its author and the lead.
func ResolveFinding(ctx context.Context, s Session, id state.FindingID, status state.FindingStatus, note string) (*state.Finding, error) {
	err := state.CheckText("note", note)
	if status == state.FindingDismissed {
		err = state.RequireText("note", note, `teamctl findings resolve ID --dismiss --note "WHY"`)
	}
	if err != nil {
		return nil, err
	}
	var x *state.Finding
	err = s.Decide(ctx, func(t *state.Txn) (err error) {
		switch x, err = state.Findings.Get(t.View, id); {
		case err != nil:
			return err
		case x == nil:
			return fail.UnknownFinding.Errorf("there is no finding %d", id).Hintf("see them with `teamctl findings list`")
		case x.Status != state.FindingOpen:
			return fail.FindingClosed.Errorf("finding %d is already %s", id, x.Status).Hintf("see what is open with `teamctl findings list --open`")
		case status == state.FindingDismissed && x.By != t.Me.Name:
			if err := t.Charter.RequireLead(t.Me, "dismiss someone else's finding"); err != nil {
				return err
			}
		}
		x.Status, x.ResolvedBy, x.Resolution = status, t.Me.Name, note
		state.Findings.Close(t, x)
		t.Tell(x.By, state.Message{Kind: state.KindNotice, Body: fmt.Sprintf("Your finding is %s.\n%s", status, x.Entry())})
		t.Describe(state.EventResolve, "mark finding %d %s", id, status)
		return nil
	})
	return x, err
}

// Synthesis is the lead's conclusion from the findings, beside all of them.
type Synthesis struct {
	ID       int               `json:"id"`
	Path     string            `json:"path"` // on the team's branch
	Disputed []state.FindingID `json:"disputed"`
	Report   string            `json:"report"`
}

const synthesesCounter = "counters/syntheses.toml"

// Synthesize writes a report of every finding to the branch. Where findings
// disagree it needs the lead's conclusion, and keeps both sides whole.
func Synthesize(ctx context.Context, s Session, conclusion string) (*Synthesis, error) {
	if err := state.CheckText("conclusion", conclusion); err != nil {
		return nil, err
	}
	var syn *Synthesis
	err := s.DecideAsLead(ctx, "synthesize the findings", func(t *state.Txn) error {
		all, err := state.Findings.All(t.View)
		if err != nil {
			return err
		}
		if len(all) == 0 {
			return fail.NoFindings.Errorf("there are no findings to synthesize").Hintf("reviewers record them with `teamctl findings add`")
		}
		count, err := state.LoadOrZero[state.Counter](t.View, synthesesCounter)
		if err != nil {
			return err
		}
		count.Last++
		state.Put(t, synthesesCounter, count)
		syn = &Synthesis{ID: count.Last, Path: fmt.Sprintf("syntheses/%d.txt", count.Last), Disputed: []state.FindingID{}}
		settleDisputes(t, syn, all)
		if len(syn.Disputed) > 0 && state.TrimText(conclusion) == "" {
			return fail.NeedsConclusion.Errorf("findings %s disagree, so the synthesis needs your conclusion", words.Join(syn.Disputed)).
				Hintf("read them with `teamctl findings list --disputed`, then run `teamctl findings synthesize \"WHICH HOLDS, and why\"`")
		}
		syn.Report = report(t, syn.ID, conclusion, gravestFirst(all))
		t.Write(syn.Path, []byte(syn.Report))
		t.Describe(state.EventSynthesis, "synthesize %s in %s", words.Count(len(all), "finding"), syn.Path)
		return nil
	})
	return syn, err
}

// settleDisputes marks the open findings that still face an open one.
func settleDisputes(t *state.Txn, syn *Synthesis, all []*state.Finding) {
	open := map[state.FindingID]bool{}
	for _, x := range all {
		open[x.ID] = x.Status == state.FindingOpen
	}
	for _, x := range all {
		if open[x.ID] && x.Synthesis == 0 && slices.ContainsFunc(x.Disputes, func(id state.FindingID) bool { return open[id] }) {
			x.Synthesis, syn.Disputed = syn.ID, append(syn.Disputed, x.ID)
			state.Findings.Put(t, x)
		}
	}
}

func report(t *state.Txn, id int, conclusion string, all []*state.Finding) string {
	var disputed, open, closed strings.Builder
	for _, x := range all {
		switch {
		case len(x.Disputes) > 0:
			fmt.Fprintf(&disputed, "%s  Disagrees with: finding %s\n", x.Entry(), words.Join(x.Disputes))
		case x.Status == state.FindingOpen:
			open.WriteString(x.Entry())
		default:
			closed.WriteString(x.Entry())
		}
	}
	report := fmt.Sprintf("Synthesis %d by %s, %s\n", id, t.Me.Name, t.Now.Format(time.DateOnly))
	for _, section := range [][2]string{
		{"Target", t.Charter.Target.String()}, {"Conclusion", conclusion},
		{"Disagreements", disputed.String()}, {"Open findings", open.String()}, {"Closed findings", closed.String()},
	} {
		if text := state.TrimText(section[1]); text != "" {
			report += "\n" + section[0] + "\n" + text + "\n"
		}
	}
	return report
}
