package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"teamctl/internal/agentspec"
	"teamctl/internal/sys/proc"
	"teamctl/internal/usage"
)

// Rights say what an agent may do in a turn without asking.
type Rights int

// The rights of each role.
const (
	OwnSettings Rights = iota // teamctl grants nothing, and the CLI's own settings decide
	Teammate                  // it may edit its checkout, run commands, commit and use teamctl
	Lead                      // it may use teamctl, and neither edit nor commit
	ReadOnly                  // it may read its folder: the planner and the reviewer
	NoTools                   // it may only answer: echo-back
)

// granted reports whether the user has passed --allow.
func (r Rights) granted() bool { return r == Teammate || r == Lead }

// Turn is one prompt to an agent, and all that the agent does about it.
type Turn struct {
	Dir    string
	Prompt string
	Model  string   // empty leaves the choice to the agent
	Env    []string // the whole environment; nil inherits this process's

	Session string // the conversation to resume; empty starts one

	Rights  Rights
	Consent Consent // what Teammate and Lead rest on
	Program string  // the absolute path of teamctl
	// CheckEdits refuses a change to files, given by absolute paths. It serves a CLI that asks teamctl before it edits.
	CheckEdits func(ctx context.Context, paths []string) error

	// Schema, if set, is a JSON schema of the object that Answer.Text is to be.
	Schema []byte
	// MaxCostUSD, unless zero, ends the turn of a CLI that GivesCost.
	MaxCostUSD float64

	// Each of these may be nil.
	Log     io.Writer            // gets all that the CLI prints, in whole lines, from two goroutines
	Started func(pid int)        // is told the agent's process
	Began   func(session string) // is told the conversation as soon as that is known

	terminal bool
}

// Answer is how a turn ended.
type Answer struct {
	Text    string // the agent's last message
	Session string // resumes the conversation; empty if the agent cannot resume
	Model   string // the one that answered, if the CLI says
	Usage   usage.Report
	Context int64     // the tokens of the conversation's last request, if the CLI says
	Refused []Refusal // what the CLI did not let the agent do
	At      time.Time // when the answer arrived; zero if none did
}

// Refusal is a use of a tool for which the agent lacked the permission.
type Refusal = agentspec.Refusal

// Run runs one turn with no terminal. It returns when the turn ends or ctx does, and
// leaves no process behind. The Answer holds what is known even then, such as the
// conversation. CauseOf says what an error calls for.
func (a Agent) Run(ctx context.Context, t Turn) (Answer, error) {
	if err := a.validate(); err != nil {
		return Answer{}, err
	}
	if t.Rights == NoTools && !a.Traits().Toolless {
		return Answer{}, fmt.Errorf("%s has no switch that turns its tools off", a.Name)
	}
	answer, err := a.kind().Run(ctx, a, a.fit(t))
	for i, refusal := range answer.Refused {
		answer.Refused[i].Allow = a.allowing(t, refusal)
	}
	if err != nil {
		return answer, err
	}
	if answer.At.IsZero() {
		answer.At = time.Now()
	}
	if t.Schema != nil {
		answer.Text = objectIn(answer.Text, t.Schema)
	}
	return answer, nil
}

// fit replaces what a turn asks and the CLI cannot do, and tells a teammate's new conversation what it may run.
func (a Agent) fit(t Turn) Turn {
	traits := a.Traits()
	if t.Rights == Teammate && t.Session == "" {
		if told := a.kind().Confine(a, t).Told; told != "" {
			t.Prompt += "\n\n" + told + "\n"
		}
	}
	if t.Schema != nil && (traits.TakesSchema == nil || !traits.TakesSchema(t.Schema)) {
		t.Prompt += "\n\nYour last message must be one JSON object and nothing else. It must fit this JSON schema:\n" + string(t.Schema) + "\n"
		t.Schema = nil
	}
	return t
}

// Converse runs a CLI on this process's terminal until it exits.
func (a Agent) Converse(ctx context.Context, t Turn) error {
	if !a.Traits().Terminal {
		return fmt.Errorf("%s cannot run in a terminal", a.Name)
	}
	t.terminal = true
	cmd, cleanUp, err := a.kind().Command(a, a.fit(t)).prepare(ctx, t)
	if err != nil {
		return err
	}
	defer cleanUp()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := proc.WatchAttached(cmd, t.started); err != nil {
		return fmt.Errorf("%s: %w", a.Name, err)
	}
	return nil
}

// NeedsPromptTyped reports whether Converse leaves it to the caller to enter the prompt.
func (a Agent) NeedsPromptTyped(t Turn) bool { return a.Traits().TypedResume && t.Session != "" }

// Preview is the command line that a turn would run, for showing to the user.
func (a Agent) Preview(t Turn, terminal bool) []string {
	if a.Templated() {
		return a.template(t)
	}
	t.terminal = terminal
	return a.kind().Command(a, t).Args
}

func (t Turn) started(pid int) {
	if t.Started != nil {
		t.Started(pid)
	}
}

// getenv reads a variable of the turn's environment.
func (t Turn) getenv(name string) string {
	if t.Env == nil {
		return os.Getenv(name)
	}
	for _, entry := range slices.Backward(t.Env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// home is the home folder of the user as whom the turn runs.
func (t Turn) home() string { return cmp.Or(t.getenv("HOME"), t.getenv("USERPROFILE")) }
