package commands

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"teamctl/internal/team/state"
)

// slot is a place on the command line that takes a value, as the help describes
// it. Completion is derived from that description, so a new command has it at once:
// it need only use NAME, ID, TYPE, TEAM, BRANCH, REMOTE, DIR, FILE or a|b in its
// usage line or a flag's description, or end that description with ": a, b or c".
// An ID is a task's, unless candidates_id.go says otherwise.
type slot struct {
	command     string // its path below the root, such as "task assign"
	flag        string // empty for an argument
	placeholder string // such as NAME[,NAME], ID|NAME or blocker|shared-change
}

// addCompletions gives cmd and all below it completion, where they have none of their own.
func (a *app) addCompletions(cmd *cobra.Command) {
	_, path, _ := strings.Cut(cmd.CommandPath(), " ")
	arguments, inUse := readUse(cmd.Use)
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.NoOptDefVal != "" {
			return
		}
		s := slot{command: path, flag: flag.Name}
		s.placeholder, _ = pflag.UnquoteUsage(flag)
		if choices := choicesIn(flag.Usage); choices != "" {
			s.placeholder = choices
		} else if strings.Contains(inUse[flag.Name], "|") {
			s.placeholder = inUse[flag.Name]
		}
		// This fails only for a flag that has its own.
		_ = cmd.RegisterFlagCompletionFunc(flag.Name,
			func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
				return a.complete(cmd.Context(), s, nil, typed)
			})
	})
	if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			s := slot{command: path}
			if last := len(arguments) - 1; len(args) <= last {
				s.placeholder, args = arguments[len(args)], nil
			} else if last >= 0 && strings.Contains(arguments[last], "...") {
				s.placeholder = arguments[last]
			}
			return a.complete(cmd.Context(), s, args, typed)
		}
	}
	for _, verb := range cmd.Commands() {
		a.addCompletions(verb)
	}
}

// readUse returns the placeholders of a Use line's arguments, and of its flags by name.
func readUse(use string) (arguments []string, flags map[string]string) {
	flags = map[string]string{}
	words := strings.Fields(use)
	for i := 1; i < len(words); i++ {
		word := strings.TrimLeft(words[i], "[")
		if !strings.HasPrefix(word, "-") {
			arguments = append(arguments, word)
		}
		at := strings.LastIndex(word, "--")
		if at >= 0 && !strings.HasSuffix(word, "]") && i+1 < len(words) && !strings.ContainsAny(words[i+1][:1], "[-") {
			i++
			flags[word[at+2:]] = words[i]
		}
	}
	return arguments, flags
}

// choicesIn finds a list such as ": low, medium or high" in a flag's help.
func choicesIn(usage string) string {
	if !strings.Contains(usage, " or ") {
		return ""
	}
	match := regexp.MustCompile(`: ((?:[a-z_-]+, )*[a-z_-]+),? or ([a-z_-]+)(?:$|;| \(| if | under | from )`).FindStringSubmatch(usage)
	if match == nil {
		return ""
	}
	// "or one from ..." and the like name no value.
	return strings.TrimSuffix(strings.ReplaceAll(match[1], ", ", "|")+"|"+match[2], "|one")
}

// complete lists what can stand in a slot, less the values that are already given.
func (a *app) complete(ctx context.Context, s slot, given []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	a.quiet, a.offline = true, true
	// In a list, only the item after the last comma is being typed.
	head := typed[:strings.LastIndex(typed, ",")+1]
	given = append(state.SplitList(head), given...)
	var found []cobra.Completion
	for alternative := range strings.SplitSeq(s.placeholder, "|") {
		words := strings.FieldsFunc(alternative, func(c rune) bool { return strings.ContainsRune("[],.:=", c) })
		if len(words) == 0 || strings.HasPrefix(words[0], "-") {
			continue
		}
		switch words[0] {
		case "DIR":
			return nil, cobra.ShellCompDirectiveFilterDirs
		case "FILE", "PATH", "GLOB", "GLOBS":
			return nil, cobra.ShellCompDirectiveDefault
		}
		for _, c := range a.candidates(ctx, s, words[0]) {
			if strings.HasPrefix(head+c.value, typed) && !slices.Contains(given, c.value) {
				found = append(found, c.completion(head))
			}
		}
	}
	return found, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
