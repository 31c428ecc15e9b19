package commands

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
)

func usageError(cmd *cobra.Command, err error) error {
	usage := fail.Usage.Errorf("%s", strings.TrimSpace(err.Error()))
	if cmd.Flags().Changed("owns") && cmd.ValidateArgs(cmd.Flags().Args()) != nil {
		return usage.Hintf("usage: %s; quote text that has spaces, and give all patterns as one quoted word: --owns 'src/api/*, go.mod'",
			cmd.UseLine())
	}
	if !cmd.HasSubCommands() {
		return usage.Hintf("usage: %s (quote text that has spaces); see `%s --help`", cmd.UseLine(), cmd.CommandPath())
	}
	return usage.Hintf("see `%s --help`", cmd.CommandPath())
}

// shield cannot occur in an argument, so it can mark one.
const shield = "\x00"

// shieldProse keeps text such as "- first step" from being read as flags.
func shieldProse(root *cobra.Command, args []string) []string {
	shielded := slices.Clone(args)
	for i, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		isProse := strings.HasPrefix(arg, "-") && strings.ContainsAny(name, " \n")
		if i > 0 && isProse && !takesValue(root, args[:i]) && !joinedValue(root, args[:i], arg) {
			shielded[i] = shield + arg
		}
	}
	return shielded
}

// joinedValue reports whether arg is a short flag with its value, as in -m'some text'.
func joinedValue(root *cobra.Command, before []string, arg string) bool {
	return len(arg) > 2 && arg[1] != '-' && arg[2] != ' ' && takesValue(root, append(slices.Clip(before), arg[:2]))
}

// takesValue reports whether args end with a flag that is waiting for its value.
func takesValue(root *cobra.Command, args []string) bool {
	cmd, _, _ := root.Find(args)
	last, waiting := args[len(args)-1], false
	check := func(flag *pflag.Flag) {
		waiting = waiting || flag.NoOptDefVal == "" && (last == "--"+flag.Name || flag.Shorthand != "" && last == "-"+flag.Shorthand)
	}
	cmd.Flags().VisitAll(check)
	root.PersistentFlags().VisitAll(check)
	return waiting
}

func unshield(args []string) []string {
	for i, arg := range args {
		args[i] = strings.TrimPrefix(arg, shield)
	}
	return args
}

// optional is argument i, or "" if there are fewer.
func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

// optionalTask reads a task's number, or zero from "".
func optionalTask(text string) (state.TaskID, error) {
	if text == "" {
		return 0, nil
	}
	return state.ParseTaskID(text)
}

// optionalTaskNot accepts at most a task's number, and points prose to its flag.
func optionalTaskNot(flag string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && strings.Contains(strings.TrimSpace(args[len(args)-1]), " ") {
			return fmt.Errorf("the text must follow %s", flag)
		}
		return cobra.MaximumNArgs(1)(cmd, args)
	}
}

// textInput is a body given as an argument, a file or standard input.
type textInput struct{ file string }

func (in *textInput) bind(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&in.file, "file", "f", "", "read the text from `FILE`, or - for standard input")
}

// text returns the body, byte for byte. The argument is "" if there was none.
func (a *app) text(ctx context.Context, in textInput, arg string) (string, error) {
	switch {
	case in.file != "" && arg != "":
		return "", fail.Usage.Errorf("the text is given twice").Hintf("pass it as an argument or with --file, not both")
	case in.file == "-" || arg == "-":
		return readText(ctx, a.stdin)
	case in.file == "":
		return arg, nil
	}
	path, err := a.path(in.file)
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", fail.NoFile.Errorf("%v", err).Hintf("pass --file a file that can be read, or - for standard input")
	}
	defer file.Close()
	return readText(ctx, file)
}

// readText reads one byte past the limit, so that the rule refuses a larger
// input without all of it being read. It gives up on Ctrl-C.
func readText(ctx context.Context, from io.Reader) (string, error) {
	var text strings.Builder
	done := make(chan error, 1)
	go func() {
		_, err := io.Copy(&text, io.LimitReader(from, state.MaxBodyBytes+1))
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return "", fail.NoFile.Errorf("%v", err).Hintf("pass --file a file that can be read")
		}
		return text.String(), nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// countFlag is a flag's whole number that cannot be negative.
type countFlag struct{ n *int }

func count(n *int, initial int) countFlag {
	*n = initial
	return countFlag{n}
}

func (f countFlag) String() string { return strconv.Itoa(*f.n) }
func (f countFlag) Type() string   { return "int" }

func (f countFlag) Set(text string) (err error) {
	if *f.n, err = strconv.Atoi(text); err != nil || *f.n < 0 {
		return errors.New("it must be a whole number, 0 or more")
	}
	return nil
}

// durationFlag is a flag's span of time, where a bare number is seconds.
type durationFlag struct{ d *time.Duration }

func (f durationFlag) String() string { return strings.TrimPrefix(f.d.String(), "0s") }
func (f durationFlag) Type() string   { return "duration" }

func (f durationFlag) Set(text string) (err error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	if *f.d, err = time.ParseDuration(text); err != nil || *f.d < 0 {
		return errors.New("it must be a span of time, such as 30s or 5m")
	}
	return nil
}
