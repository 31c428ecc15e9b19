package ops

import "teamctl/internal/words"

// ToolReader words hints for an agent that has a role's tools: a command
// becomes a call, or else says who can run it.
func ToolReader(role Role) words.Reader {
	return func(command words.Part) string {
		if call, ok := FindCall(For(role), command.Argv); ok {
			return "`" + call.Name + " " + Object(call.Args...) + "`"
		}
		return Beyond(role, command)
	}
}

// Beyond words a command that is none of a role's operations.
func Beyond(role Role, command words.Part) string {
	whom := "the lead"
	if _, theirs := FindCall(For(Teammates), command.Argv); role == Lead && theirs {
		return command.Text + " (a teammate's step)"
	} else if role == Lead {
		whom = "the user"
	}
	return command.Text + " (not one of your tools: ask " + whom + ")"
}
