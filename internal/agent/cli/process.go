package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"teamctl/internal/sys/proc"
)

// Command is how the process of a turn is started.
type Command struct {
	Args  []string
	Env   []string // added to the turn's
	Input string
	// Files are written to a private folder for as long as the process runs.
	// An argument or a variable whose value is the name of one gets its path instead.
	Files map[string]string
	// Folders are made first, since a sandbox can open only those that exist.
	Folders []string
	// Tidy, if set, clears away what a killed process leaves. It is called before and after.
	Tidy func(context.Context)
}

func (c Command) prepare(ctx context.Context, t Turn) (cmd *exec.Cmd, cleanUp func(), err error) {
	var dir string
	cleanUp = func() {
		_ = os.RemoveAll(dir)
		if c.Tidy != nil {
			c.Tidy(context.WithoutCancel(ctx))
		}
	}
	cleanUp()
	for _, folder := range c.Folders {
		_ = os.MkdirAll(folder, 0o700) // the tool that needs one says so
	}
	if len(c.Files) > 0 {
		if dir, err = os.MkdirTemp("", "teamctl-turn-"); err != nil {
			return nil, nil, err
		}
	}
	for name, text := range c.Files {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			cleanUp()
			return nil, nil, err
		}
		if at := slices.Index(c.Args, name); at >= 0 {
			c.Args[at] = path
		}
		for i, entry := range c.Env {
			if variable, named := strings.CutSuffix(entry, "="+name); named {
				c.Env[i] = variable + "=" + path
			}
		}
	}
	cmd = exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env = t.Dir, t.Env
	cmd.Env = append(cmd.Environ(), c.Env...)
	return cmd, cleanUp, nil
}

// Progress is what a headless CLI has printed of its turn so far.
type Progress struct {
	Answer   Answer
	Finished bool     // it has given its answer, or its failure
	Failure  string   // the CLI's words, if the turn has failed
	Setback  *Setback // what the failure calls for; nil for a crash
	Retrying *Setback // what the CLI is trying to get past by itself
	// GiveUp ends a CLI that would wait or retry where nobody sees it.
	GiveUp *Setback
	// StatusInExit says that the exit code is the low byte of the HTTP status of the failure.
	StatusInExit bool
}

// fail records that the turn has failed.
func (p *Progress) fail(words string, setback *Setback) {
	p.Finished, p.Failure, p.Setback = true, cmp.Or(words, "the turn failed"), setback
}

// Reader takes the JSON records of one turn's output, in order.
type Reader func(record gjson.Result, p *Progress)

// parseRecord returns nothing for a line that is no JSON object.
func parseRecord(line []byte) gjson.Result {
	if len(line) == 0 || line[0] != '{' || !gjson.ValidBytes(line) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(line)
}

// exitTime is how long a CLI may take to exit after its answer. It saves the
// conversation then, but it may also wait for a server that its agent has left running.
var exitTime = 10 * time.Second

var errLingers = errors.New("it did not exit after its answer")

// Follow runs the turn of a CLI that prints a JSON record on each line.
func Follow(ctx context.Context, c CLI, a Agent, t Turn) (Answer, error) {
	p := process{turn: t, command: c.Command(a, t), read: c.Reader(), endsAtAnswer: true}
	err := p.run(ctx)
	if err == nil && !p.Finished {
		err = fmt.Errorf("%s exited without finishing its turn", a.Name)
	}
	return p.Answer, err
}

// process is one headless run of a command.
type process struct {
	turn         Turn
	command      Command
	read         Reader
	endsAtAnswer bool

	Progress
	printed, complained tail // the ends of standard output and standard error
}

// run says why the command failed, in the best words that it gave.
func (p *process) run(ctx context.Context) error {
	running, end := context.WithCancelCause(ctx)
	defer end(nil)
	cmd, cleanUp, err := p.command.prepare(running, p.turn)
	if err != nil {
		return err
	}
	defer cleanUp()
	lingering := time.AfterFunc(exitTime, func() { end(errLingers) })
	lingering.Stop()
	defer lingering.Stop()

	p.printed.keep, p.complained.keep = LongestLine, longestTrace
	log := cmp.Or(p.turn.Log, io.Discard)
	records := EachLine(func(line []byte) {
		p.note(parseRecord(line))
		switch {
		case p.GiveUp != nil:
			end(p.GiveUp)
		case p.Finished && p.endsAtAnswer:
			lingering.Reset(time.Until(p.Answer.At.Add(exitTime)))
		default:
			lingering.Stop()
		}
	})
	out, errs := &Lines{To: io.MultiWriter(records, log)}, &Lines{To: log}
	cmd.Stdin = strings.NewReader(p.command.Input)
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&p.printed, out), io.MultiWriter(&p.complained, errs)
	err = proc.Watch(cmd, p.turn.started)
	_, _ = out.Flush(), errs.Flush() // a log that fails has failed the command already

	lingered := errors.Is(context.Cause(running), errLingers)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded) && p.Retrying != nil:
		return p.Retrying
	case ctx.Err() != nil:
		return ctx.Err()
	case p.GiveUp != nil:
		return p.GiveUp
	case p.Failure == "" && (err == nil || lingered):
		return nil
	}
	return fmt.Errorf("%s: %w", p.command.Args[0], p.explain(err, cmd.ProcessState.ExitCode()))
}

func (p *process) note(record gjson.Result) {
	if !record.Exists() {
		return
	}
	session, finished := p.Answer.Session, p.Finished
	p.read(record, &p.Progress)
	if p.Answer.Session != session && p.turn.Began != nil {
		p.turn.Began(p.Answer.Session)
	}
	if p.Finished && !finished {
		p.Answer.At = time.Now()
	}
}

// explain prefers the CLI's fields to its words, and those to what it printed besides.
func (p *process) explain(exit error, code int) error {
	now, setback := time.Now(), p.Setback
	if p.Failure != "" {
		if status := 400 + (code+256-400%256)%256; p.StatusInExit && code > 0 && status < 510 {
			setback = diagnoseRequest(p.Failure, status, now)
		}
		if setback == nil {
			return errors.New(p.Failure)
		}
		return setback
	}
	if code > 0 { // no provider kills a process
		setback = complaint(p.complained.String(), now)
		if setback == nil && p.Answer.Session == "" {
			setback = providerError(p.printed.String(), 3, now)
		}
	}
	if setback != nil {
		return setback
	}
	return withLastWords(exit, p.complained.String())
}

// So many bytes at the end of a command's output say why it failed, unless a
// stack trace has come after them.
const lastWords, longestTrace = 600, 16 << 10

func withLastWords(exit error, complained string) error {
	if words := strings.TrimSpace(complained[max(0, len(complained)-lastWords):]); words != "" {
		return fmt.Errorf("%w: %s", exit, words)
	}
	return exit
}
