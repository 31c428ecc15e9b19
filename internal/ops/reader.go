package ops

import "teamctl/internal/words"

// ToolReader words hints for an agent that has a role's tools: a command
// becomes a call, or else says who can run it.
func ToolReader(role Role) words.Reader {
	return func(command words.Part) string {
		if call, ok := FindCall(For(role), command.Argv); ok {
			return "`" + call.Name + " " + Object(call.Args...) + "`"
		}
		if role != Lead {
			return command.Text + " (not one of your tools: ask the lead)"
		}
		if _, theirs := FindCall(For(Teammates), command.Argv); theirs && command.Argv[0] != "git" {
			return command.Text + " (not one of your tools: it is a teammate's)"
		}
		return command.Text + " (not one of your tools: ask the user)"
	}
}
