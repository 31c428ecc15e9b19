package ops

import (
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/words"
)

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
		if _, theirs := FindCall(For(Teammates), command.Argv); theirs && command.Argv[0] != "git" || asAnother(command.Argv) {
			return command.Text + " (not one of your tools: it is a teammate's)"
		}
		return command.Text + " (not one of your tools: ask the user)"
	}
}

func asAnother(argv []string) bool {
	return len(argv) > 1 && argv[0] == "teamctl" && (argv[1] == "-C" || argv[1] == "--as")
}

// RewordFlags words the operation's flags as a tool's arguments, where a hint
// names them outside a command, as in "pass --into a new branch".
func (s Spec) RewordFlags(hint string) string {
	var pairs []string
	for _, p := range s.Params() {
		switch flag := " --" + p.Flag; {
		case p.Flag == "":
		case p.Name != "":
			pairs = append(pairs, flag, fmt.Sprintf(" %q", p.Name))
		case p.Instead != "":
			pairs = append(pairs, flag+" ", " "+p.Instead)
		default:
			pairs = append(pairs, flag, flag+" (not an argument of this tool: ask the user)")
		}
	}
	// The longer flag first, so that --force is not taken for --for.
	chunks := slices.SortedFunc(slices.Chunk(pairs, 2), func(a, b []string) int { return len(b[0]) - len(a[0]) })
	flags := strings.NewReplacer(slices.Concat(chunks...)...)
	var out strings.Builder
	for _, part := range words.Parse(hint) {
		if part.Argv == nil {
			part.Text = flags.Replace(part.Text)
		}
		out.WriteString(part.Text)
	}
	return out.String()
}
