package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"teamctl/internal/sys/proc"
	"teamctl/internal/usage"
)

// Driver runs an agent one turn at a time, with no terminal.
type Driver interface {
	// Run returns when the turn ends or ctx does, and leaves no process behind.
	// The Answer holds what is known even then. An error that is a *Setback is
	// waited out or reported, and any other is a crash.
	Run(ctx context.Context, t Turn) (Answer, error)
}

// Turn is one prompt to an agent, and all that the agent does about it.
type Turn struct {
	Dir     string
	Prompt  string
	Session string   // the conversation to resume; empty starts one
	Model   string   // empty leaves the choice to the agent
	NoTools bool     // the agent may only answer
	Consent *Consent // nil leaves every permission to the CLI's own settings
	Env     []string // the whole environment; nil inherits this process's
	// ReadOnly leaves a built-in CLI only the means to read its folder.
	ReadOnly bool
	// MaxCostUSD, unless zero, ends the turn of a CLI that knows its own prices.
	MaxCostUSD float64

	// Each of these may be nil.
	Log     io.Writer            // gets all that the CLI prints, in whole lines, from two goroutines
	Started func(pid int)        // is told the agent's process
	Began   func(session string) // is told the conversation as soon as that is known
}

// Answer is how a turn ended.
type Answer struct {
	Text    string // the agent's last message
	Session string // resumes the conversation; empty if the agent cannot resume
	Model   string // the one that answered, if the CLI says
	Usage   usage.Report
}

// ErrToolsStayOn means that a CLI cannot be run without tools.
var ErrToolsStayOn = errors.New("codex has no switch that turns its tools off")

// Run runs one turn with no terminal. Answer.Session is set even if the turn
// failed or was cancelled, provided the conversation had begun.
func (a Agent) Run(ctx context.Context, t Turn) (Answer, error) {
	if err := a.Validate(); err != nil {
		return Answer{}, err
	}
	if a.SpeaksACP() {
		return Answer{}, ErrNeedsClient
	}
	if a.Templated() {
		return a.runTemplate(ctx, t)
	}
	if a.Name == Codex && t.NoTools {
		return Answer{}, ErrToolsStayOn
	}
	// A prompt can hold teammates' words, where no hook brings them.
	mentions := strings.Contains(t.Prompt, "@")
	if a.Name == Claude && (t.NoTools || mentions) {
		// Otherwise "@path" anywhere in the prompt reads any file of the user's.
		t.Env = append((&exec.Cmd{Env: t.Env}).Environ(), "CLAUDE_CODE_DISABLE_ATTACHMENTS=1")
	}
	if a.Name == Gemini && mentions {
		// Gemini has no such switch, and on reading a file it also respaces the
		// prompt. It leaves an escaped sign alone, but passes the backslash on.
		t.Prompt = strings.ReplaceAll(t.Prompt, "@", `\@`) + "\n\nOne backslash was added before each at sign in this message. It is not part of the text: leave it out of what you write.\n"
	}
	policy, remove, err := a.writePolicy(t)
	if err != nil {
		return Answer{}, err
	}
	defer remove()
	events, err := t.execute(ctx, a.headless(t, policy), t.Prompt, io.Discard)
	if err == nil && !events.finished {
		err = fmt.Errorf("%s exited without finishing its turn", a.Name)
	}
	return events.answer, err
}

func (a Agent) runTemplate(ctx context.Context, t Turn) (Answer, error) {
	template, session := a.Resume, t.Session
	if session == "" || !a.Resumes() {
		template, session = a.Command, newUUID()
	}
	args, hasPrompt := fill(template, t.Prompt, session, t.Model)
	input := t.Prompt
	if hasPrompt {
		input = ""
	}
	// The command may be one of the CLIs in disguise, but it is resumed by our ID.
	out := &tail{keep: LongestLine}
	t.Began = nil
	events, err := t.execute(ctx, args, input, out)
	answer := events.answer
	answer.Text, answer.Session = out.String(), session
	if err == nil {
		err = quietFailure(cmp.Or(answer.Text, events.complained))
	}
	// A turn that failed may never have begun its conversation; one that was cut short has.
	if err != nil && ctx.Err() == nil || !a.Resumes() {
		answer.Session = t.Session
	}
	if !a.Resumes() {
		answer.Usage.Series = ""
	}
	return answer, err
}

// quietFailure finds the provider's error at the end of the output of a command
// that exits 0 whatever happens, as a pipeline does. An agent may also just talk
// of such errors, so the line must open as a provider's does.
func quietFailure(output string) error {
	if last := lastLines(output, 1); signs().opening.MatchString(last) {
		if setback := Diagnose(last, 0, time.Now()); setback != nil {
			return setback
		}
	}
	return nil
}

// Converse runs a built-in CLI on this process's terminal until it exits.
func (a Agent) Converse(ctx context.Context, t Turn) error {
	policy, remove, err := a.writePolicy(t)
	if err != nil {
		return err
	}
	defer remove()
	cmd := t.command(ctx, a.interactive(t, policy))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := proc.WatchAttached(cmd, t.started); err != nil {
		return fmt.Errorf("%s: %w", a.Name, err)
	}
	return nil
}

func (t Turn) command(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = t.Dir, t.Env
	return cmd
}

func (t Turn) started(pid int) {
	if t.Started != nil {
		t.Started(pid)
	}
}

// execute runs a command, and says why it failed in the best words that it gave.
func (t Turn) execute(ctx context.Context, args []string, input string, stdout io.Writer) (*eventStream, error) {
	running, end := context.WithCancelCause(ctx)
	defer end(nil)
	events := &eventStream{began: func(string) {}, giveUp: func(s *Setback) { end(s) }}
	if t.Began != nil {
		events.began = t.Began
	}
	log, said, complained := cmp.Or(t.Log, io.Discard), &tail{keep: lastWords}, &tail{keep: longestTrace}
	out, errs := &Lines{To: io.MultiWriter(EachLine(events.note), log)}, &Lines{To: log}
	cmd := t.command(running, args)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), io.MultiWriter(stdout, said, out), io.MultiWriter(complained, errs)
	err := proc.Watch(cmd, t.started)
	_, _ = out.Flush(), errs.Flush() // a log that fails has failed the command already

	var setback *Setback
	switch now := time.Now(); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded) && events.retrying != nil:
		return events, events.retrying
	case ctx.Err() != nil:
		return events, ctx.Err()
	case running.Err() != nil:
		return events, context.Cause(running)
	case events.failure != "":
		events.status = cmp.Or(events.status, geminiStatus(events.failure, cmd.ProcessState.ExitCode()))
		setback, err = events.setback(now), errors.New(events.failure)
	case err == nil:
		events.complained = complained.String()
		return events, nil
	default:
		if cmd.ProcessState.ExitCode() > 0 { // no provider kills a process
			setback = cmp.Or(events.setback(now), complaint(complained.String(), now))
			if setback == nil && events.answer.Session == "" {
				setback = Diagnose(lastLines(said.String(), 3), 0, now)
			}
		}
		if words := ending(complained.String()); words != "" {
			err = fmt.Errorf("%w: %s", err, words)
		}
	}
	if setback != nil {
		err = setback
	}
	return events, fmt.Errorf("%s: %w", args[0], err)
}

// So many bytes at the end of a command's output say why it failed, unless a
// stack trace has come after them.
const lastWords, longestTrace = 600, 16 << 10

func ending(text string) string { return strings.TrimSpace(text[max(0, len(text)-lastWords):]) }

// untraced leaves out the indented lines, as those of a stack trace are.
func untraced(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimLeft(line, " \t") != line }), "\n")
}

func lastLines(text string, n int) string {
	start := len(text)
	for ; n > 0 && start >= 0; n-- {
		start = strings.LastIndexByte(text[:start], '\n')
	}
	return text[start+1:]
}

// geminiStatus recovers the HTTP status from an exit code, which is its low byte.
func geminiStatus(failure string, exit int) int {
	if status := 400 + (exit+256-400%256)%256; exit > 0 && status < 510 && strings.HasPrefix(failure, "[API Error: ") {
		return status
	}
	return 0
}

func (a Agent) writePolicy(t Turn) (path string, remove func(), err error) {
	text := a.policy(t)
	if text == "" {
		return "", func() {}, nil
	}
	file, err := os.CreateTemp("", "teamctl-policy-*.toml")
	if err != nil {
		return "", nil, err
	}
	remove = func() { os.Remove(file.Name()) }
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		remove()
	}
	return file.Name(), remove, err
}

// newUUID makes a session ID in the form that CLIs ask for.
func newUUID() string {
	var b [16]byte
	rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
