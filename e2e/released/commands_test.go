package released

import (
	"slices"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"teamctl/commands"
)

// addCommand adds a command and those below it, under each of their names.
func (s surface) addCommand(parent string, cmd *cobra.Command) surface {
	for _, name := range append([]string{cmd.Name()}, cmd.Aliases...) {
		path := parent + name
		s[path] = nil
		for n := range 4 {
			if cmd.ValidateArgs(slices.Repeat([]string{"1"}, n)) == nil {
				s.add(path, "takes %d arguments", n)
			}
		}
		addFlag := func(f *pflag.Flag) {
			s.add(path, "--%s %s, by default %q", f.Name, f.Value.Type(), f.DefValue)
			if f.Shorthand != "" {
				s.add(path, "--%s is -%s", f.Name, f.Shorthand)
			}
			if f.NoOptDefVal != "" && f.Value.Type() != "bool" {
				s.add(path, "--%s alone means %q", f.Name, f.NoOptDefVal)
			}
			if f.Annotations[cobra.BashCompOneRequiredFlag] != nil {
				s.add(path, demand+"--%s", f.Name)
			}
		}
		cmd.LocalFlags().VisitAll(addFlag)
		cmd.InheritedFlags().VisitAll(addFlag)
		for _, verb := range cmd.Commands() {
			s.addCommand(path+" ", verb)
		}
	}
	return s
}

func TestCommandsAndFlagsStay(t *testing.T) {
	keeps(t, "commands.txt", surface{}.addCommand("", commands.Tree()))
}

func TestChangedCommandsAreNoticed(t *testing.T) {
	root := commands.Tree()
	before := parseSurface(surface{}.addCommand("", root).String())
	find := func(name string) *cobra.Command {
		cmd, _, _ := root.Find([]string{name})
		return cmd
	}
	root.AddCommand(&cobra.Command{Use: "added"})
	find("inbox").Flags().String("added", "", "")
	wantBreaks(t, before.breaks(surface{}.addCommand("", root)))

	find("claim").Args = cobra.NoArgs
	find("inbox").Flag("peek").DefValue = "true"
	find("inbox").Flag("limit").Shorthand = ""
	_ = find("inbox").MarkFlagRequired("added")
	root.RemoveCommand(find("whoami"))
	wantBreaks(t, before.breaks(surface{}.addCommand("", root)),
		"teamctl claim: lost takes 1 arguments",
		"teamctl inbox: lost --limit is -n",
		`teamctl inbox: lost --peek bool, by default "false"`,
		"teamctl inbox: now needs --added",
		"teamctl whoami: is gone")
}
