package echoback

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"teamctl/internal/ops"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/words"
)

// operationForms makes an action of each operation that workers are offered.
func operationForms() (all []form) {
	for _, op := range ops.For(ops.Worker) {
		spec := op.Describe()
		shape := form{verb: Verb(spec.Name), op: op, strict: true, example: spell(Verb(spec.Name), spec.Example().Args...), meaning: spec.About}
		for _, p := range spec.Params() {
			if p.Required {
				shape.required = append(shape.required, p.Name)
			} else if p.Name != "" {
				shape.optional = append(shape.optional, p.Name)
			}
		}
		all = append(all, shape)
	}
	return all
}

func spell(verb Verb, args ...ops.Arg) string {
	return ops.Object(slices.Insert(args, 0, ops.TextArg("action", string(verb)))...)
}

func (w *Worker) caller() ops.Caller {
	return ops.Caller{Session: w.s, Options: team.Options{Dir: w.s.Here().Root}, Reader: asAction}
}

// operate carries out an action that is an operation of the catalogue.
func (w *Worker) operate(ctx context.Context, op ops.Operation, a Action) (entry, error) {
	if !op.Describe().Reads {
		if err := w.begin(ctx, a, ""); err != nil {
			return entry{}, err
		}
	}
	result, err := op.Call(ctx, w.caller(), func(input any) error { return json.Unmarshal([]byte(cmp.Or(a.Input, "{}")), input) })
	if err != nil {
		return entry{}, err
	}
	data, err := safetext.JSON(result, "")
	return carriedOut("%s", safetext.Frame("result", string(data))), err
}

// asAction words a hint's command as a step that a worker can take.
func asAction(command words.Part) string {
	call, found := ops.FindCall(ops.For(ops.Worker|ops.Writer), command.Argv)
	arg := func(name, as string) ops.Arg {
		for _, given := range call.Args {
			if given.Name == name {
				return ops.Arg{Name: as, Value: given.Value}
			}
		}
		return ops.TextArg(as, "TEXT")
	}
	step := func(verb Verb, args ...ops.Arg) string {
		return fmt.Sprintf("the %s action `%s`", verb, spell(verb, args...))
	}
	switch {
	case found && call.For&ops.Worker != 0:
		return step(Verb(call.Name), call.Args...)
	case call.Name == "send":
		return step(Relay, arg("to", "to"), arg("body", "message"))
	case call.Name == "plan_submit":
		return step(Plan, ops.Arg{Name: "steps", Value: `["STEP"]`})
	case call.Name == "done":
		reasons := slices.DeleteFunc(call.Args, func(given ops.Arg) bool { return given.Name == "summary" })
		return step(Done, append([]ops.Arg{ops.TextArg("summary", "TEXT")}, reasons...)...)
	case call.Name == "wait":
		return step(Relay, ops.TextArg("to", "NAME"), ops.TextArg("message", "WHAT YOU WAIT FOR"), ops.Arg{Name: "wait", Value: "true"})
	case call.Name == "claim" || call.Name == "inbox":
		return "no action (this is done for you)"
	case command.Argv[0] == "git":
		return step(Bash, ops.TextArg("command", words.Shell(command.Argv...)))
	}
	return command.Text + " (not one of your actions: relay this to the lead)"
}
