package team

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/words"
)

// FindingFilter picks findings. Its zero value picks all.
type FindingFilter struct {
	Open     bool
	Disputed bool
	By       string
	Severity Severity
}

// Findings returns findings, gravest first, of a deleted team too.
func (s *Session) Findings(ctx context.Context, f FindingFilter) ([]*Finding, error) {
	if f.Severity = Severity(foldName(string(f.Severity))); f.Severity != "" {
		if err := oneOf("the severity", f.Severity, gravity...); err != nil {
			return nil, fail.BadFinding.Errorf("%v", err).Hintf("run `teamctl findings list` for all of them")
		}
	}
	v, err := s.readAny(ctx)
	if err != nil {
		return nil, err
	}
	by := &Member{}
	if f.By != "" {
		if by, err = v.charter.Find(f.By); err != nil {
			return nil, err
		}
	}
	read := findings.all
	if f.Open {
		read = findings.open
	}
	list, err := read(v)
	return gravestFirst(slices.DeleteFunc(list, func(x *Finding) bool {
		return f.By != "" && x.By != by.Name || f.Severity != "" && x.Severity != f.Severity || f.Disputed && len(x.Disputes) == 0
	})), err
}

// ResolveFinding closes a finding as resolved or dismissed, and tells its
// author. Anyone may resolve one; dismissing is for its author and the lead.
func (s *Session) ResolveFinding(ctx context.Context, id FindingID, status FindingStatus, note string) (*Finding, error) {
	err := checkText("note", note)
	if status == FindingDismissed {
		err = requireText("note", note, `teamctl findings resolve ID --dismiss --note "WHY"`)
	}
	if err != nil {
		return nil, err
	}
	var x *Finding
	err = s.decide(ctx, func(t *txn) (err error) {
		switch x, err = findings.get(t.view, id); {
		case err != nil:
			return err
		case x == nil:
			return fail.UnknownFinding.Errorf("there is no finding %d", id).Hintf("see them with `teamctl findings list`")
		case x.Status != FindingOpen:
			return fail.FindingClosed.Errorf("finding %d is already %s", id, x.Status).Hintf("see what is open with `teamctl findings list --open`")
		case status == FindingDismissed && x.By != t.me.Name:
			if err := t.charter.requireLead(t.me, "dismiss someone else's finding"); err != nil {
				return err
			}
		}
		x.Status, x.ResolvedBy, x.Resolution = status, t.me.Name, note
		findings.close(t, x)
		t.tell(x.By, Message{Kind: KindNotice, Body: fmt.Sprintf("Your finding is %s.\n%s", status, x.Entry())})
		t.describe(EventResolve, "mark finding %d %s", id, status)
		return nil
	})
	return x, err
}

// Synthesis is the lead's conclusion from the findings, beside all of them.
type Synthesis struct {
	ID       int         `json:"id"`
	Path     string      `json:"path"` // on the team's branch
	Disputed []FindingID `json:"disputed"`
	Report   string      `json:"report"`
}

const synthesesCounter = "counters/syntheses.toml"

// Synthesize writes a report of every finding to the branch. Where findings
// disagree it needs the lead's conclusion, and keeps both sides whole.
func (s *Session) Synthesize(ctx context.Context, conclusion string) (*Synthesis, error) {
	if err := checkText("conclusion", conclusion); err != nil {
		return nil, err
	}
	var syn *Synthesis
	err := s.decideAsLead(ctx, "synthesize the findings", func(t *txn) error {
		all, err := findings.all(t.view)
		if err != nil {
			return err
		}
		if len(all) == 0 {
			return fail.NoFindings.Errorf("there are no findings to synthesize").Hintf("reviewers record them with `teamctl findings add`")
		}
		count, err := loadOrZero[counter](t.view, synthesesCounter)
		if err != nil {
			return err
		}
		count.Last++
		put(t, synthesesCounter, count)
		syn = &Synthesis{ID: count.Last, Path: fmt.Sprintf("syntheses/%d.txt", count.Last), Disputed: []FindingID{}}
		t.settleDisputes(syn, all)
		if len(syn.Disputed) > 0 && trimText(conclusion) == "" {
			return fail.NeedsConclusion.Errorf("findings %s disagree, so the synthesis needs your conclusion", words.Join(syn.Disputed)).
				Hintf("read them with `teamctl findings list --disputed`, then run `teamctl findings synthesize \"WHICH HOLDS, and why\"`")
		}
		syn.Report = t.report(syn.ID, conclusion, gravestFirst(all))
		t.write(syn.Path, []byte(syn.Report))
		t.describe(EventSynthesis, "synthesize %s in %s", words.Count(len(all), "finding"), syn.Path)
		return nil
	})
	return syn, err
}

// settleDisputes marks the open findings that still face an open one.
func (t *txn) settleDisputes(syn *Synthesis, all []*Finding) {
	open := map[FindingID]bool{}
	for _, x := range all {
		open[x.ID] = x.Status == FindingOpen
	}
	for _, x := range all {
		if open[x.ID] && x.Synthesis == 0 && slices.ContainsFunc(x.Disputes, func(id FindingID) bool { return open[id] }) {
			x.Synthesis, syn.Disputed = syn.ID, append(syn.Disputed, x.ID)
			findings.put(t, x)
		}
	}
}

func (t *txn) report(id int, conclusion string, all []*Finding) string {
	var disputed, open, closed strings.Builder
	for _, x := range all {
		switch {
		case len(x.Disputes) > 0:
			fmt.Fprintf(&disputed, "%s  Disagrees with: finding %s\n", x.Entry(), words.Join(x.Disputes))
		case x.Status == FindingOpen:
			open.WriteString(x.Entry())
		default:
			closed.WriteString(x.Entry())
		}
	}
	report := fmt.Sprintf("Synthesis %d by %s, %s\n", id, t.me.Name, t.now.Format(time.DateOnly))
	for _, section := range [][2]string{
		{"Target", t.charter.Target.String()}, {"Conclusion", conclusion},
		{"Disagreements", disputed.String()}, {"Open findings", open.String()}, {"Closed findings", closed.String()},
	} {
		if text := trimText(section[1]); text != "" {
			report += "\n" + section[0] + "\n" + text + "\n"
		}
	}
	return report
}
