package state

import (
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
)

// GateRecord is all that the gate and the reviewer have had to say of a team's work.
type GateRecord struct {
	Unchanged []UnchangedTask `json:"unchanged"`
	Proposed  []ProposedTask  `json:"proposed"`
	Flags     []RaisedFlag    `json:"flags"`
	Verdicts  []WorkVerdict   `json:"verdicts"` // oldest first
}

// UnchangedTask is a completed task that needed no change.
type UnchangedTask struct {
	ID      TaskID     `json:"id"`
	Subject string     `json:"subject"`
	By      MemberName `json:"by"`
	Reason  string     `json:"reason"`
}

// ProposedTask is a task that a teammate has added, and the lead has not answered.
type ProposedTask struct {
	ID          TaskID     `json:"id"`
	Subject     string     `json:"subject"`
	Description string     `json:"description,omitempty"`
	By          MemberName `json:"by"`
	Request     RequestID  `json:"request"`
}

// FlagStatus is what has become of a flag.
type FlagStatus string

// The statuses of a flag.
const (
	FlagRaised   FlagStatus = "raised" // its author has been told, and has not finished
	FlagMended   FlagStatus = "mended" // the task was finished without it
	FlagWaiting  FlagStatus = "waiting"
	FlagPassed   FlagStatus = "passed"
	FlagRejected FlagStatus = "rejected"
)

// RaisedFlag is a flag with its fate.
type RaisedFlag struct {
	Task TaskID `json:"task"`
	Flag
	Status  FlagStatus `json:"status"`
	Because string     `json:"because,omitempty"` // its author's reason
	By      MemberName `json:"by,omitempty"`      // who has passed or rejected it
	Request RequestID  `json:"request,omitempty"`
}

func (f RaisedFlag) String() string {
	fate := string(f.Status)
	if f.By != "" {
		fate += " by " + string(f.By)
	}
	if f.Because != "" {
		fate += "; its author's reason: " + safetext.Excerpt(f.Because, 200)
	}
	return fmt.Sprintf("%s (%s)", f.Flag, fate)
}

// The verdicts on finished work, in the reviewer's words.
const (
	VerdictApprove = "approve"
	VerdictChanges = "changes"
)

// WorkVerdict is an answered review.
type WorkVerdict struct {
	Request  RequestID  `json:"request"`
	Task     TaskID     `json:"task"`
	Whole    bool       `json:"whole,omitempty"` // it is on the whole change, and has no task
	Verdict  string     `json:"verdict"`
	By       MemberName `json:"by"`
	Findings []string   `json:"findings"`
}

// EmptyGateRecord is that of a team that has done nothing.
func EmptyGateRecord() GateRecord {
	return GateRecord{Unchanged: []UnchangedTask{}, Proposed: []ProposedTask{}, Flags: []RaisedFlag{}, Verdicts: []WorkVerdict{}}
}

// GateRecord reads every task and review there has been.
func (v *View) GateRecord() (*GateRecord, error) {
	tasks, tasksErr := v.AllTasks()
	reviews, err := Collect(v.Reviews())
	if err := fail.First(tasksErr, err); err != nil {
		return nil, err
	}
	record := new(EmptyGateRecord())
	for _, task := range tasks {
		if err := record.addTask(v, task); err != nil {
			return nil, err
		}
	}
	for _, r := range slices.Backward(reviews) {
		if err := record.addReview(v, r); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(record.Flags, func(a, b RaisedFlag) int { return int(a.Task - b.Task) })
	return record, nil
}

// IsUnchanged reports whether a task is among the unchanged.
func (record *GateRecord) IsUnchanged(id TaskID) bool {
	return slices.ContainsFunc(record.Unchanged, func(task UnchangedTask) bool { return task.ID == id })
}

func (record *GateRecord) addTask(v *View, task *Task) error {
	if task.Proposed() {
		record.Proposed = append(record.Proposed, ProposedTask{task.ID, task.Subject, task.Description, task.CreatedBy, task.Awaits})
	}
	original, err := v.Original(task)
	if err != nil {
		return err
	}
	status := FlagRaised
	if task.Status == Completed {
		status = FlagMended // unless a review has it
	}
	for _, f := range task.Flags {
		record.put(RaisedFlag{Task: original.ID, Flag: f, Status: status})
	}
	reason, err := v.WhyUnchanged(task)
	if reason != "" {
		record.Unchanged = append(record.Unchanged, UnchangedTask{task.ID, task.Subject, task.Owner, reason})
	}
	return err
}

// WhyUnchanged returns the reason why a task that is over needed no change, or "" if it is no such task.
// A follow-up that makes the change after all, or takes all of it back, has the last word.
func (v *View) WhyUnchanged(task *Task) (reason string, err error) {
	if task.Mends || task.Status != Completed {
		return "", nil
	}
	all, err := v.WithFollowUps(task)
	for _, part := range all {
		if part.Open() {
			return "", err
		}
		if part == task || len(part.Files) > 0 {
			reason = part.NoChange
		}
	}
	return reason, err
}

func (record *GateRecord) addReview(v *View, r *Request) error {
	status, known := map[RequestStatus]FlagStatus{Unanswered: FlagWaiting, Approved: FlagPassed, Rejected: FlagRejected}[r.Status]
	switch {
	case r.Status == Superseded:
		status = FlagMended // unless the next review has it too
	case !known:
		status = FlagRaised
	}
	for _, f := range r.Review.Flags {
		record.put(RaisedFlag{Task: r.Task, Flag: f, Status: status, Because: r.Body, By: r.Review.By, Request: r.ID})
	}
	if r.Status != Approved && r.Status != Rejected {
		return nil
	}
	verdict := WorkVerdict{Request: r.ID, Task: r.Task, Whole: r.Review.Whole, Verdict: VerdictApprove, By: r.Review.By, Findings: []string{}}
	if r.Status == Rejected {
		verdict.Verdict = VerdictChanges
	}
	findings, err := Collect(Findings.Each(v, r.Review.Findings))
	for _, x := range findings {
		verdict.Findings = append(verdict.Findings, x.Text)
	}
	if len(findings) == 0 && r.Answer != "" {
		verdict.Findings = []string{r.Answer}
	}
	record.Verdicts = append(record.Verdicts, verdict)
	return err
}

// put replaces an earlier word on the same flag.
func (record *GateRecord) put(f RaisedFlag) {
	record.Flags = slices.DeleteFunc(record.Flags, func(old RaisedFlag) bool { return old.Task == f.Task && old.Among([]Flag{f.Flag}) })
	record.Flags = append(record.Flags, f)
}
