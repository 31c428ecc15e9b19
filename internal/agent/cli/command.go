package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// customCommand is an agent that the user describes by templates, in which {prompt},
// {session} and {model} are filled in. The prompt goes to standard input if the
// template has no place for it, and the answer is whatever the command prints.
// Its rights are what the user has made them.
type customCommand struct {
	Base
	resumes bool
}

func (c customCommand) Traits() Traits { return Traits{Resumes: c.resumes, Toolless: true} }

func (a Agent) template(t Turn) []string {
	if t.Session != "" && len(a.Resume) > 0 {
		return a.Resume
	}
	return a.Command
}

func (c customCommand) Run(ctx context.Context, a Agent, t Turn) (Answer, error) {
	session := t.Session
	if session == "" || !c.resumes {
		session = newUUID()
	}
	args, hasPrompt := fill(a.template(t), t.Prompt, session, t.Model)
	t.Began = nil // it is resumed by our ID, whichever it prints
	p := process{turn: t, command: Command{Args: args}, read: c.Reader()}
	if !hasPrompt {
		p.command.Input = t.Prompt
	}
	err := p.run(ctx)
	answer := p.Answer
	answer.Text, answer.Session = p.printed.String(), session
	if err == nil {
		err = quietFailure(cmp.Or(answer.Text, p.complained.String()), time.Now())
	}
	// A turn that failed may never have begun its conversation; one that was cut short has.
	failed := err != nil && ctx.Err() == nil
	if failed || !c.resumes {
		answer.Session = t.Session
	}
	if !c.resumes {
		answer.Usage.Series = ""
	}
	return answer, err
}

// Reader knows the output of every built-in CLI, since the command may wrap one.
func (customCommand) Reader() Reader {
	var readers []Reader
	for _, c := range builtin {
		readers = append(readers, c.Reader())
	}
	return func(record gjson.Result, p *Progress) {
		for _, read := range readers {
			read(record, p)
		}
	}
}

// fill puts values in a template. Each lands inside one argument and is never
// expanded again, so that a prompt stays text.
func fill(template []string, prompt, session, model string) (args []string, hasPrompt bool) {
	replacer := strings.NewReplacer("{prompt}", prompt, "{session}", session, "{model}", model)
	args = slices.Clone(template)
	for i, arg := range template {
		hasPrompt = hasPrompt || strings.Contains(arg, "{prompt}")
		args[i] = replacer.Replace(arg)
	}
	return args, hasPrompt
}

// newUUID makes a session ID in the form that CLIs ask for.
func newUUID() string {
	var b [16]byte
	rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
